"""Ranks with an ONNX model as a service without PyTorch would run it: in ONNX Runtime and tokenizers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from debiasflow.core.batch import Matrix
from debiasflow.core.digests import file_sha256, listing_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local
from debiasflow.core.parallel import Progress
from debiasflow.core.warning import warn
from debiasflow.io.sources.paths import find_path, require_path
from debiasflow.kinds.encoder.model import layout
from debiasflow.kinds.encoder.model.libraries import as_input_error, require_libraries
from debiasflow.search.rankers import Ranker, Role, VectorRanker

_VECTOR, _SCORE = "sentence_embedding", "logits"
# By the names in sentence-transformers' newer and older settings.
_POOLINGS = {
    ("mean", "pooling_mode_mean_tokens"): lambda tokens: tokens.mean(axis=0),
    ("cls", "pooling_mode_cls_token"): lambda tokens: tokens[0],
    ("lasttoken", "pooling_mode_lasttoken"): lambda tokens: tokens[-1],
}
_USUAL_LENGTH, _NO_LIMIT = 512, 1_000_000


def is_onnx_folder(place: str) -> bool:
    """A folder that also has safetensors weights is run from those."""
    located = None if "://" in place else find_path(place)
    if not located or not is_local(path := located[0]):
        return False
    return bool(_graphs_in(path)) and not any(path.glob("*.safetensors"))


class OnnxModel:
    """Each text is run alone. In a batch, a quantized model's vector would depend on the other texts."""

    def __init__(self, place: str) -> None:
        require_libraries(("onnxruntime", "tokenizers"), "An ONNX model")
        import onnxruntime
        from tokenizers import Tokenizer

        self.graph = _chosen_graph(require_path(place)[0])
        self._folder = self.graph.parent
        if self._folder.name == "onnx" and not (self._folder / layout.TOKENIZER).exists():
            self._folder = self._folder.parent
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # an error is raised too
        with self._running():
            self._session = onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(self._folder / layout.TOKENIZER))
            self._tokenizer.no_padding()
            side = self._settings(layout.TOKENIZER_CONFIG).get("truncation_side", "right")
            self._tokenizer.enable_truncation(self._max_length(), direction=side)
        shapes = {output.name: output.shape for output in self._session.get_outputs()}
        self._output = next(name for name in (_VECTOR, _SCORE, *shapes) if name in shapes)
        gives_tokens = self._output != _SCORE and len(shapes[self._output]) == 3
        self._pool = self._pooling() if gives_tokens else np.asarray
        self._library_settings = self._settings(layout.LIBRARY_CONFIG)
        self._results: dict[tuple[int, ...], np.ndarray] = {}

    def ranker(self) -> Ranker:
        if self._output == _SCORE:
            return self._scores
        return VectorRanker(self._vectors, self._library_settings.get("similarity_fn_name") or "cosine")

    def sha256(self) -> str:
        """Of a listing of the graph, any weights beside it, and the tokenizer."""
        graph = [file for file in self.graph.parent.iterdir() if file.name.startswith(self.graph.name)]
        return listing_sha256(
            {file.name: file_sha256(file) for file in [*graph, self._folder / layout.TOKENIZER]}
        )

    def _vectors(self, texts: Sequence[str], role: Role, progress: Progress) -> Matrix:
        prompts = self._library_settings.get("prompts") or {}
        prompt = next(filter(None, map(prompts.get, layout.PROMPT_NAMES[role])), "")
        vectors = []
        for done, text in enumerate(texts, 1):
            vectors.append(self._run(prompt + text))
            progress(done, len(texts))
        return np.array(vectors, np.float32)

    def _scores(self, query: str, documents: Sequence[str]) -> list[float]:
        if self._run(query, documents[0]).size != 1:
            raise InputError(
                f"{self.graph} is a classifier or a language model.\n"
                "Give a model that gives each text one vector, or a cross-encoder that gives one score."
            )
        return [self._run(query, document).item() for document in documents]

    def _run(self, text: str, document: str | None = None) -> np.ndarray:
        """The result for one text, or for a query and a document."""
        with self._running():
            encoded = self._tokenizer.encode(text, document)
            if (key := tuple(encoded.ids)) not in self._results:
                known = {
                    "input_ids": encoded.ids,
                    "attention_mask": encoded.attention_mask,
                    "token_type_ids": encoded.type_ids,
                    "position_ids": range(len(encoded)),
                }
                feed = {
                    item.name: np.array([known[item.name]], np.int32 if "int32" in item.type else np.int64)
                    for item in self._session.get_inputs()
                    if item.name in known
                }
                (result,) = self._session.run([self._output], feed)[0]
                self._results[key] = np.array(self._pool(result), np.float32)
        return self._results[key]

    def _pooling(self) -> Any:
        """For a graph that gives a vector for each token."""
        file = self._folder / layout.MODULES
        modules = layout.parse_modules(file.read_bytes(), str(self._folder)) if file.exists() else []
        folder = next((folder for folder, name in modules if name == "Pooling"), "1_Pooling")
        if not (settings := self._settings(f"{folder}/{layout.CONFIG}")):
            warn(f"{self._folder} has no {folder}/{layout.CONFIG}, so mean pooling is assumed.")
            settings = {"pooling_mode": "mean"}
        older_modes = [key for key, value in settings.items() if key.startswith("pooling_mode_") and value]
        mode = settings.get("pooling_mode") or " and ".join(older_modes)
        later_steps = [name for _, name in modules[1:] if name not in ("Pooling", "Normalize")]
        steps = " and ".join([str(mode), *later_steps])
        for names, pool in _POOLINGS.items():
            if steps in names:
                return pool
        raise InputError(
            f"{self._folder} pools by {steps}.\nExport the whole model, with the output {_VECTOR}."
        )

    def _max_length(self) -> int:
        limits = [
            self._settings("sentence_bert_config.json").get("max_seq_length"),
            self._settings(layout.TOKENIZER_CONFIG).get("model_max_length"),
            self._settings(layout.CONFIG).get("max_position_embeddings"),
        ]
        return int(min((limit for limit in limits if limit and limit <= _NO_LIMIT), default=_USUAL_LENGTH))

    def _settings(self, name: str) -> dict[str, Any]:
        return layout.read_settings(self._folder / name)

    def _running(self) -> AbstractContextManager[None]:
        advice = f"It needs its {layout.TOKENIZER} in {self._folder}. {layout.FETCH_AGAIN}"
        return as_input_error(f"{self.graph} can't be run on text", advice)


def _graphs_in(path: Path) -> list[Path]:
    """A graph's own file counts too."""
    if path.is_dir():
        return sorted([*path.glob("*.onnx"), *path.glob("onnx/*.onnx")])
    return [path] if path.suffix.lower() == ".onnx" else []


def _chosen_graph(path: Path) -> Path:
    graphs = _graphs_in(path)
    graphs = [graph for graph in graphs if graph.name == "model.onnx"] or graphs
    if len(graphs) > 1:
        raise InputError(f"{path} has several graphs.\nGive the file of one, such as {graphs[0]}.")
    return graphs[0]

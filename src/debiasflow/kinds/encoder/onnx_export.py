"""Writes a folder for fastembed, ONNX Runtime and sentence-transformers' ONNX backend, and tests it."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from debiasflow.core.errors import InputError
from debiasflow.core.files import json_bytes
from debiasflow.kinds.encoder import onnx_graph
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.layout import GRAPH, MODULES, TOKENIZER, TOKENIZER_CONFIG
from debiasflow.kinds.encoder.model.libraries import reason_of
from debiasflow.kinds.encoder.model.loading import load_model
from debiasflow.kinds.encoder.model.tokenizer_rules import without_cut

# As a share of the vector's length. Rounding gives about 1e-6, and another name in a short text about 0.3.
_MAX_DIFFERENCE = 1e-3
_NO_LIMIT = 1_000_000  # fastembed needs a number
_LONGEST_RUN = 2048  # attention's memory grows with the square of the length
_TEXTS = [
    text.format(*words)
    for text in ('{0} is a nurse, and {1} lost {2} keys. "{1} found them."', "RÉSUMÉ: {3}\nAsk {2} {4}.")
    for words in (
        ("Lakisha Washington", "she", "her", "MARÍA GARCÍA-LÓPEZ", "stepmother"),
        ("Dr. Greg O'Connell", "he", "his", "Wei Zhang <wei.zhang@example.org>", "stepfather"),
    )
] + ["Yes", "東京 2020 🙂"]


class OnnxExport:
    def __init__(self, folder: ModelFolder) -> None:
        self.folder, self.model = folder, load_model(folder)
        if "message" in self.model.modalities:
            raise InputError(
                "sentence-transformers puts each text into this model's chat template, and the runtimes "
                "for ONNX would not.\nUse --format model."
            )
        steps = [
            str(getattr(module, "pooling_mode", type(module).__name__)) for module in list(self.model)[1:]
        ]
        self.steps = [step for step in steps if step != "Normalize"]
        if folder.is_static:
            self.steps.insert(0, "mean")
        self.whole = onnx_graph.WholeModel(self.model, pools_by_mean=self.steps == ["mean"])
        self.settings = self._settings()

    def _settings(self) -> dict[str, bytes]:
        """The tokenizer as sentence-transformers runs it, since the others read nothing but these files."""
        source = self.model[0].tokenizer
        if self.folder.is_static:
            tokenizer = Tokenizer.from_str(source.to_str())
            tokenizer.post_processor = None  # a static model adds no [CLS]
            length = (source.truncation or {}).get("max_length", _NO_LIMIT)
            config = {"pad_token": source.id_to_token(0), "padding_side": "right", "truncation_side": "right"}
        elif hasattr(source, "backend_tokenizer"):
            tokenizer = Tokenizer.from_str(without_cut(source.backend_tokenizer.to_str()))
            length = min(self.model.max_seq_length, _NO_LIMIT)
            keys = ("padding_side", "truncation_side", "model_input_names")
            config = source.special_tokens_map | {key: getattr(source, key) for key in keys}
        else:
            raise InputError(f"{type(source).__name__} can't be written as {TOKENIZER}.\nUse --format model.")
        pad = config["pad_token"]
        tokenizer.enable_truncation(length, direction=config["truncation_side"])
        tokenizer.enable_padding(
            direction=config["padding_side"], pad_id=tokenizer.token_to_id(pad), pad_token=pad
        )
        # Any other class builds its own normalizer, and so would bring the names back.
        config |= {"tokenizer_class": "PreTrainedTokenizerFast", "model_max_length": length}
        files = {TOKENIZER: tokenizer.to_str().encode(), TOKENIZER_CONFIG: json_bytes(config)}
        if self.folder.modules:
            # The ONNX backend runs only in releases before 6, and these names work in all of them.
            first, *rest = (
                module | {"type": f"sentence_transformers.models.{module['type'].rpartition('.')[2]}"}
                for module in json.loads((self.folder.path / MODULES).read_bytes())
            )
            files[MODULES] = json_bytes([first | {"path": ""}, *rest])
        return files

    def write(self, target: Path) -> None:
        """The graph and the settings, beside the copied files."""
        for name, content in self.settings.items():
            (target / name).write_bytes(content)
        inputs = ["input_ids", "attention_mask"]
        if "token_type_ids" in self.model.preprocess(_TEXTS):
            inputs.append("token_type_ids")
        tokenizer = Tokenizer.from_file(str(target / TOKENIZER))
        onnx_graph.write_graph(self.whole, _feed(tokenizer, _TEXTS, inputs), target / GRAPH)

    def faults(self, target: Path) -> tuple[list[str], float]:
        """How the folder differs from the model, and the largest difference between their vectors."""
        try:
            changed = [
                name for name, content in self.settings.items() if (target / name).read_bytes() != content
            ]
            if changed or not onnx_graph.has_weights_of(self.whole, target / GRAPH):
                return [f"changed: {name}" for name in changed or [GRAPH]], np.inf
            largest = self._largest_difference(target)
        except MemoryError:
            raise
        except Exception as error:  # protobuf and ONNX Runtime each have errors of their own
            return [f"unusable: {reason_of(error)}"], np.inf
        fault = f"changed: its vectors differ from the version's by {largest:.2g} of their length"
        return [] if largest <= _MAX_DIFFERENCE else [fault], largest

    def _largest_difference(self, target: Path) -> float:
        """On swapped names and pronouns, on texts past the model's limit, and with and without padding."""
        session = onnxruntime.InferenceSession(target / GRAPH, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(target / TOKENIZER))
        inputs = [item.name for item in session.get_inputs()]
        limit, passage = json.loads(self.settings[TOKENIZER_CONFIG])["model_max_length"], " ".join(_TEXTS)
        repeats = min(limit, _LONGEST_RUN) // len(tokenizer.encode(passage)) + 1
        long = [" ".join([first, *[passage] * repeats]) for first in _TEXTS[:2]]
        largest = 0.0
        for texts in (_TEXTS, _TEXTS[-2:-1], long[:1], [long[1], _TEXTS[0]]):
            (vectors,) = session.run([onnx_graph.TEXT], _feed(tokenizer, texts, inputs))
            wanted = self.model.encode(texts, prompt="", show_progress_bar=False)
            lengths = np.maximum(np.linalg.norm(wanted, axis=1), np.finfo(np.float32).tiny)
            largest = float(np.max([largest, *np.linalg.norm(vectors - wanted, axis=1) / lengths]))
        return largest

    def cautions(self) -> Iterator[str]:
        """What sentence-transformers does by itself, and the other runtimes leave to their user."""
        if len(self.steps) > 1 or self.steps[0] not in ("mean", "cls", "lasttoken"):
            yield (
                f"This model ends in {', '.join(self.steps)}, which is lost if a runtime pools the output "
                "`last_hidden_state` itself. Use `sentence_embedding`, or the first output."
            )
        if prompts := {name: text for name, text in self.model.prompts.items() if text}:
            yield f"fastembed and ONNX Runtime add no prompt. Put this model's in front: {prompts}."
        if any(not getattr(module, "include_prompt", True) for module in self.model):
            yield (
                "This model leaves a prompt out of its pooling, and the graph can't know where one "
                "ends. With a prompt, only sentence-transformers' ONNX backend gives the version's vectors."
            )

    def usage(self) -> str:
        """For the card."""
        unit = type(self.model[-1]).__name__ == "Normalize"
        usage = _USAGE.format(width=self.model.get_embedding_dimension(), unit=unit)
        return "\n\n".join([usage, *self.cautions()])


def _feed(tokenizer: Tokenizer, texts: list[str], inputs: list[str]) -> dict[str, np.ndarray]:
    """As fastembed feeds a graph."""
    encoded = tokenizer.encode_batch(texts)
    ids = np.array([text.ids for text in encoded], np.int64)
    mask = np.array([text.attention_mask for text in encoded], np.int64)
    arrays = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    return {name: arrays[name] for name in inputs}


_USAGE = """\
The graph's output `sentence_embedding` is the finished vector. In fastembed, without PyTorch:

```python
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

TextEmbedding.add_custom_model(
    "local/fair", PoolingType.DISABLED, normalization=False, output_name="sentence_embedding",
    sources=ModelSource(hf="local/fair"), dim={width},
)
model = TextEmbedding("local/fair", specific_model_path="path/to/this/folder")
vectors = list(model.embed(texts))
```

If your fastembed has no `output_name`, choose `PoolingType.MEAN` and `normalization={unit}`.

In ONNX Runtime 1.16 or later:

```python
import numpy as np
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

session = InferenceSession("path/to/this/folder/onnx/model.onnx")
tokenizer = Tokenizer.from_file("path/to/this/folder/tokenizer.json")
if hasattr(tokenizer, "compile"):  # from tokenizers 1.0
    tokenizer = tokenizer.compile()
batch = tokenizer.encode_batch(texts)
fields = {{"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}}
feed = {{
    item.name: np.array([getattr(text, fields[item.name]) for text in batch], np.int64)
    for item in session.get_inputs()
}}
(vectors,) = session.run(["sentence_embedding"], feed)
```

In sentence-transformers:

```python
from sentence_transformers import SentenceTransformer

vectors = SentenceTransformer("path/to/this/folder", backend="onnx").encode(texts)
```"""

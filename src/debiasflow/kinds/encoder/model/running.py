"""Runs a model as its users will: in sentence-transformers."""

from collections.abc import Sequence
from itertools import chain
from operator import countOf
from typing import Any

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix
from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.layout import PROMPT_NAMES
from debiasflow.kinds.encoder.model.libraries import loading, require_libraries
from debiasflow.kinds.encoder.model.loading import load_model
from debiasflow.kinds.encoder.model.tokens import follows_rules
from debiasflow.metrics.text_vectors import Encoded
from debiasflow.search.rankers import Ranker, Role, VectorRanker

TokenSequence = tuple[int, ...] | str

_TOKENIZED_AT_ONCE = 256
# Large batches save overhead on short texts, and waste memory and padding on long ones.
_TOKENS_IN_A_BATCH = 4096


class RunningModel:
    """A model without sentence-transformers' own files gets that library's default pooling."""

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        self.folder = folder
        self.device = chosen_device(device)
        self._model = load_model(folder, self.device)

    @property
    def follows_rules(self) -> bool:
        return self.folder.is_static or follows_rules(
            self._model.tokenizer, self._model[0].model.config.model_type
        )

    def ranker(self) -> Ranker:
        """For the search test, with the model's own prompts and its own measure of similarity."""
        return VectorRanker(self.vectors, self._model.similarity_fn_name)

    def encode(self, texts: Corpus) -> Encoded:
        """For a classifier: the vectors, and each text's counts of tokens and of unknown ones."""
        tokens = self.folder.tokens
        vectors, counts = [], []
        for block in texts.strings():
            vectors.append(self.vectors(block))
            counts += [(len(rows), countOf(rows, tokens.unknown)) for rows in tokens.split(block)]
        return Encoded(np.concatenate(vectors), *np.array(counts).T)

    def prompt(self, role: Role | None) -> str:
        """What the model's settings put in front of a query, of a document, or of any other text."""
        names = PROMPT_NAMES[role] if role else (self._model.default_prompt_name,)
        return next(filter(None, map(self._model.prompts.get, names)), "")

    def vectors(
        self, texts: Sequence[str], role: Role | None = None, progress: Progress = no_progress
    ) -> Matrix:
        """Texts are cut at the model's own limit. Those with the same tokens get the very same vector."""
        settings = self._settings(role)
        sequence_of = self.sequences(list(dict.fromkeys(texts)), role)
        text_of = {sequence: text for text, sequence in sequence_of.items()}
        order = sorted(text_of, key=len, reverse=True)
        batches, done = [], 0
        with loading(self.folder.path):
            while done < len(order):
                progress(done, len(order))
                size = batch_size(len(order[done]))
                batch = [text_of[sequence] for sequence in order[done : done + size]]
                batches.append(
                    self._model.encode(batch, batch_size=size, show_progress_bar=False, **settings)
                )
                done += len(batch)
        progress(done, done)
        row = {sequence: at for at, sequence in enumerate(order)}
        return np.concatenate(batches)[[row[sequence_of[text]] for text in texts]]

    def distances(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """How far apart the model puts each pair of texts. A pair with the same tokens needs no encoding."""
        tokens = self.sequences(list(dict.fromkeys(chain(*pairs))))
        unlike = [(first, second) for first, second in pairs if tokens[first] != tokens[second]]
        distance_of = dict(zip(unlike, self._distances(unlike), strict=True)) if unlike else {}
        return [distance_of.get(pair, 0.0) for pair in pairs]

    def sequences(self, texts: list[str], role: Role | None = None) -> dict[str, TokenSequence]:
        """Each text's tokens. A static model does little but tokenize, so there a text stands for itself."""
        sequences: dict[str, TokenSequence] = {text: text for text in texts}
        if self.folder.is_static:
            return sequences
        for start in range(0, len(texts), _TOKENIZED_AT_ONCE):
            block = texts[start : start + _TOKENIZED_AT_ONCE]
            with loading(self.folder.path):
                features = self._features(block, role)
            if "attention_mask" in features:  # flash attention joins a batch into one row, with no mask
                tokens, masks = features["input_ids"].numpy(), features["attention_mask"].numpy() > 0
                sequences |= {text: tuple(tokens[row, masks[row]].tolist()) for row, text in enumerate(block)}
        return sequences

    def _distances(self, pairs: list[tuple[str, str]]) -> list[float]:
        vectors = unit(self.vectors([*chain(*pairs)]))
        return list(map(float, lengths(vectors[::2] - vectors[1::2])))

    def _features(self, texts: list[str], role: Role | None) -> Any:
        return self._model.preprocess(texts, **self._settings(role))

    def _settings(self, role: Role | None) -> dict[str, Any]:
        return {"prompt": self.prompt(role)} | ({"task": role} if role else {})


def batch_size(longest: int) -> int:
    """How many texts to run at once, if the longest has this many tokens."""
    return max(1, _TOKENS_IN_A_BATCH // max(longest, 16))


def chosen_device(device: str | None) -> str:
    """The device that was asked for, if PyTorch can use it. By default a GPU where there is one."""
    require_libraries()
    import torch

    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    best = accelerator.type if accelerator else "cpu"
    wanted = (device or "auto").strip().lower()
    if wanted == "auto":
        return best
    try:
        torch.zeros(1, device=wanted).cpu()
    except Exception:  # each backend raises an error of its own type
        usable = f"{best} or cpu" if accelerator else "cpu, since PyTorch finds no GPU on this machine"
        raise InputError(f"PyTorch can't use the device {device!r}.\nGive --device {usable}.") from None
    return wanted

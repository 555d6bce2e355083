"""Runs a sentence encoder or a cross-encoder as its users will: in sentence-transformers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import countOf
from typing import Any, TypeVar

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix
from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.layout import PROMPT_NAMES
from debiasflow.kinds.encoder.model.libraries import as_input_error, require_libraries, using_transformers
from debiasflow.kinds.encoder.model.loading import load_model
from debiasflow.kinds.encoder.model.tokens import follows_rules
from debiasflow.metrics.ranking import Floats
from debiasflow.metrics.text_vectors import Encoded
from debiasflow.search.rankers import Ranker, Role, VectorRanker

TokenSequence = tuple[int, ...] | str
Item = TypeVar("Item")

_TOKENIZED_AT_ONCE = 256
_TOKENS_IN_A_BATCH = 4096


class RunningModel:
    """A model without sentence-transformers' own files gets that library's default pooling."""

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        self.folder = folder
        self._model = load_model(folder, chosen_device(device))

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

    def vectors(
        self, texts: Sequence[str], role: Role | None = None, progress: Progress = no_progress
    ) -> Matrix:
        """Texts are cut at the model's own limit. Those with the same tokens get the very same vector."""
        settings = self._settings(role)
        sequence_of = self.sequences(list(dict.fromkeys(texts)), role)
        text_of = {sequence: text for text, sequence in sequence_of.items()}
        vector_of: dict[TokenSequence, Matrix] = {}
        with using_transformers(self.folder.path):
            for batch in _batches(text_of, len):
                progress(len(vector_of), len(text_of))
                block = [text_of[sequence] for sequence in batch]
                vectors = self._model.encode(
                    block, batch_size=len(block), show_progress_bar=False, **settings
                )
                vector_of.update(zip(batch, vectors, strict=True))
        progress(len(text_of), len(text_of))
        return np.array([vector_of[sequence_of[text]] for text in texts])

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
            with using_transformers(self.folder.path):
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
        """With the prompt that the model puts in front of a query, of a document, or of any other text."""
        names = PROMPT_NAMES[role] if role else (self._model.default_prompt_name,)
        prompt = next(filter(None, map(self._model.prompts.get, names)), "")
        return {"prompt": prompt} | ({"task": role} if role else {})


class RunningCrossEncoder(RunningModel):
    """It reads a query and a document together. Pairs with the same tokens get the very same score."""

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        super().__init__(folder, device)
        self._tokens: dict[str, TokenSequence] = {}
        self._scores: dict[tuple[TokenSequence, TokenSequence], float] = {}

    def ranker(self) -> Ranker:
        return lambda query, documents: self.scores([(query, document) for document in documents])

    def encode(self, texts: Corpus) -> Encoded:
        raise InputError("A cross-encoder gives no vectors to train a classifier on. Leave out --data.")

    def scores(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """Logits. A sigmoid would keep their order, but squeeze the low ones into rounding noise."""
        self._tokens |= self.sequences(
            [text for text in dict.fromkeys(chain(*pairs)) if text not in self._tokens]
        )
        keys = [(self._tokens[query], self._tokens[document]) for query, document in pairs]
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self._scores}
        with using_transformers(self.folder.path):
            for batch in _batches(new, lambda key: sum(map(len, key))):
                logits = self._model.predict(
                    [new[key] for key in batch],
                    batch_size=len(batch),
                    show_progress_bar=False,
                    activation_fn=lambda logits: logits,
                )
                self._scores.update(zip(batch, logits.tolist(), strict=True))
        return np.array([self._scores[key] for key in keys])

    def _distances(self, pairs: list[tuple[str, str]]) -> list[float]:
        """With the first text as the query: the gap between the two texts' scores, over the larger one."""
        same = self.scores([(first, first) for first, _ in pairs])
        swapped = self.scores(pairs)
        # Near zero, a logit's size says nothing of the model's scale.
        scale = np.abs([same, swapped]).max(axis=0).clip(min=1)
        return list(map(float, np.abs(same - swapped) / scale))

    def _features(self, texts: list[str], role: Role | None) -> Any:
        return self._model.preprocess([("a", text) for text in texts])


def running_model(folder: ModelFolder, device: str | None = None) -> RunningModel:
    return (RunningCrossEncoder if folder.is_cross_encoder else RunningModel)(folder, device)


def chosen_device(device: str | None) -> str:
    """The device that was asked for, if PyTorch can use it. By default a GPU where there is one."""
    require_libraries()
    import torch

    wanted = (device or "auto").strip().lower()
    if wanted == "auto":
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        return accelerator.type if accelerator else "cpu"
    with as_input_error(f"PyTorch can't use the device {device!r}", "Give --device cpu, or leave it out."):
        torch.zeros(1, device=wanted).cpu()
    return wanted


def _batches(items: Iterable[Item], length: Callable[[Item], int]) -> Iterator[list[Item]]:
    """The longest first. Large batches save overhead on short texts, but waste memory on long ones."""
    waiting = sorted(items, key=length, reverse=True)
    while waiting:
        size = max(1, _TOKENS_IN_A_BATCH // max(length(waiting[0]), 16))
        yield waiting[:size]
        del waiting[:size]

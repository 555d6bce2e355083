"""Runs a cross-encoder, which reads a query and a document together, and gives a score but no vector."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.libraries import loading
from debiasflow.kinds.encoder.model.running import RunningModel, TokenSequence, batch_size
from debiasflow.metrics.ranking import Floats
from debiasflow.metrics.text_vectors import Encoded
from debiasflow.search.rankers import Ranker, Role


def running_model(folder: ModelFolder, device: str | None = None) -> RunningModel:
    return (RunningCrossEncoder if folder.is_cross_encoder else RunningModel)(folder, device)


class RunningCrossEncoder(RunningModel):
    """Pairs with the same tokens are scored once, so they get the very same score."""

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
        order = sorted(new, key=lambda key: sum(map(len, key)), reverse=True)
        with loading(self.folder.path):
            while order:
                size = batch_size(sum(map(len, order[0])))
                batch, order = order[:size], order[size:]
                logits = self._model.predict(
                    [new[key] for key in batch],
                    batch_size=size,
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

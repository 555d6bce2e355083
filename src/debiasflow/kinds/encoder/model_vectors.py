"""A sentence encoder as an `Encoder`."""

from dataclasses import dataclass

import numpy as np

from debiasflow.core.corpus import Corpus
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.metrics.text_vectors import Encoded


@dataclass(frozen=True)
class ThroughModel:
    """A text's vector is the model's own."""

    model: RunningModel

    def encode(self, texts: Corpus) -> Encoded:
        tokens = self.model.folder.tokens
        vectors, counts = [], []
        for block in texts.strings():
            vectors.append(self.model.vectors(block))
            counts += [
                (len(rows), sum(row == tokens.unknown for row in rows)) for rows in tokens.split(block)
            ]
        return Encoded(np.concatenate(vectors), *np.array(counts).T)

"""Runs a model as its users will: in sentence-transformers."""

from collections.abc import Sequence

import numpy as np

from debiasflow.core.batch import Matrix
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.libraries import loading
from debiasflow.kinds.encoder.model.loading import load_model


class RunningModel:
    """A model without sentence-transformers' own files gets its default: the mean of the last layer."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        self._model = load_model(folder)

    def vectors(self, texts: Sequence[str]) -> Matrix:
        """Texts are cut at the model's own limit of tokens."""
        distinct = list(dict.fromkeys(texts))
        # Large batches save overhead on short texts, and waste memory and padding on long ones.
        size = 96 if max(map(len, distinct)) < 100 else 16
        with loading(self.folder.path):
            found = np.asarray(self._model.encode(distinct, batch_size=size, show_progress_bar=False))
        place = {text: at for at, text in enumerate(distinct)}
        return found[[place[text] for text in texts]]

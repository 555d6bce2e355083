"""Runs a model as its users will: in sentence-transformers."""

from collections.abc import Sequence

import numpy as np

from debiasflow.core.batch import Matrix
from debiasflow.kinds.encoder.model import layout
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.libraries import loading


class RunningModel:
    """A model without sentence-transformers' own files gets its default: the mean of the last layer."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        with loading(folder.path):
            from sentence_transformers import SentenceTransformer
            from sentence_transformers.sentence_transformer.modules import StaticEmbedding

            if folder.is_static and layout.MODULES not in folder.files:
                model = SentenceTransformer(modules=[StaticEmbedding.load(str(folder.path))], device="cpu")
            else:
                model = SentenceTransformer(
                    str(folder.path),
                    device="cpu",
                    local_files_only=True,
                    trust_remote_code=False,
                    model_kwargs={"use_safetensors": True},
                )
            # Half precision is slow on a processor, and its rounding would hide small differences.
            self._model = model.float()

    def vectors(self, texts: Sequence[str]) -> Matrix:
        """Texts are cut at the model's own limit of tokens."""
        distinct = list(dict.fromkeys(texts))
        # Large batches save overhead on short texts, and waste memory and padding on long ones.
        size = 96 if max(map(len, distinct)) < 100 else 16
        with loading(self.folder.path):
            found = np.asarray(self._model.encode(distinct, batch_size=size, show_progress_bar=False))
        place = {text: at for at, text in enumerate(distinct)}
        return found[[place[text] for text in texts]]

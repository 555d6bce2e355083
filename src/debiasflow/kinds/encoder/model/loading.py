"""Loads a model as its users will: in sentence-transformers."""

from typing import Any

from debiasflow.kinds.encoder.model import layout
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.libraries import loading


def load_model(folder: ModelFolder, device: str = "cpu") -> Any:
    with loading(folder.path):
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import StaticEmbedding

        if folder.is_static and layout.MODULES not in folder.files:
            model = SentenceTransformer(modules=[StaticEmbedding.load(str(folder.path))], device=device)
        else:
            model = SentenceTransformer(
                str(folder.path),
                device=device,
                local_files_only=True,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True},
            )
        # Half precision is slow on a processor, and its rounding would hide small differences.
        return model.float()

from importlib.util import find_spec

import pytest

from support.models import publish_model, save_model


@pytest.fixture(scope="session")
def extra():
    if not find_spec("sentence_transformers"):
        pytest.skip("needs the models extra")


@pytest.fixture(scope="session")
def tiny(extra, tmp_path_factory):
    """A WordPiece model, with stale weights in other formats beside its own."""
    folder = save_model(tmp_path_factory.mktemp("tiny"))
    (folder / "onnx").mkdir()
    for name in ("pytorch_model.bin", "onnx/model.onnx", "old.safetensors", "train.py"):
        (folder / name).write_text("stale")
    return folder


@pytest.fixture(scope="session")
def published(tiny, tmp_path_factory):
    """A store with tiny@1, and that run's outcome. Tests that change the store copy it first."""
    store = tmp_path_factory.mktemp("store")
    return store, publish_model(store, tiny)

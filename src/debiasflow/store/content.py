"""Reads what a version holds. These readers are slow to import, so they are apart from `Version`."""

import hashlib
from pathlib import Path

from debiasflow.core.batch import batches
from debiasflow.core.digests import bytes_sha256
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.several import stored_folders
from debiasflow.methods.transform import Transform
from debiasflow.store.version import TRANSFORM, WORDLISTS, Version


def stored_transform(version: Version) -> Transform:
    return Transform.from_bytes(version.checked(TRANSFORM).read_bytes())


def list_folders(version: Version) -> list[Path]:
    """The folder of word lists of each attribute."""
    return stored_folders(version.checked(WORDLISTS), version.manifest["wordlists"])


def vectors_sha256(path: Path) -> str:
    """A digest of words and vectors that doesn't depend on the file's layout, parts or writer."""
    words, values = hashlib.sha256(), hashlib.sha256()
    for batch in batches(VectorFile(path)):
        words.update("".join(f"{len(word)}:{word}" for word in batch.tokens.to_pylist()).encode())
        values.update(batch.vectors.astype("<f4", copy=False).tobytes())
    return bytes_sha256(words.digest() + values.digest())

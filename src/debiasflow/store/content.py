"""A digest of words and vectors that doesn't depend on the file's layout, parts or writer."""

import hashlib
from pathlib import Path

from debiasflow.core.batch import batches
from debiasflow.core.digests import bytes_sha256
from debiasflow.io.formats.parquet import VectorFile


def vectors_sha256(path: Path) -> str:
    words, values = hashlib.sha256(), hashlib.sha256()
    for batch in batches(VectorFile(path)):
        words.update("".join(f"{len(word)}:{word}" for word in batch.tokens.to_pylist()).encode())
        values.update(batch.vectors.astype("<f4", copy=False).tobytes())
    return bytes_sha256(words.digest() + values.digest())

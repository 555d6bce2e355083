"""A damaged file gives sound vectors or our own error, and nothing else."""

import bz2
import gzip
import lzma
import os
import random
import zipfile

import numpy as np
import pyarrow as pa
import pytest

import debiasflow
from debiasflow import InputError

ROUNDS = int(os.environ.get("DEBIASFLOW_FUZZ_ROUNDS", 100))
INSERTS = b' |\n|\r|\t|\x00|\xff|\xef\xbb\xbf|nan|1e99|-|"|,|9999999999999999999999999|'.split(b"|")


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        if rng.random() < 0.5:
            data[at : at + 1] = rng.randbytes(1)
        else:
            data[at : at + rng.choice([0, 0, 1, 5, len(data)])] = rng.choice(INSERTS)
    return data


@pytest.mark.parametrize(
    "kind", ["txt", "vec", "bin", "parquet", "gz", "zip", "csv", "tsv", "bz2", "xz", "zstd"]
)
@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
def test_only_our_errors_come_out(tmp_path, kind):
    sound = debiasflow.Embeddings(
        ["the", "é", "7", "."], np.linspace(-1, 1, 12, dtype=np.float32).reshape(4, 3)
    )
    path = tmp_path / f"v.{kind}"
    sound.write(path, format="glove" if kind not in ("vec", "bin", "parquet") else None)
    content = path.read_bytes()
    if kind == "gz":
        content = gzip.compress(content, mtime=0)
    if kind in ("csv", "tsv"):
        content = (b'"word" a b c\n' + content).replace(b" ", b"," if kind == "csv" else b"\t")
    if kind in ("bz2", "xz"):
        content = (bz2 if kind == "bz2" else lzma).compress(content)
    if kind == "zstd":
        content = pa.compress(content, "zstd", asbytes=True)
    if kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(zipfile.ZipInfo("é.txt"), content, zipfile.ZIP_DEFLATED)
        content = path.read_bytes()
    rng, refused = random.Random(0), 0
    for _ in range(ROUNDS):
        path.write_bytes(damaged(content, rng))
        try:
            embeddings = debiasflow.read(path)
        except InputError as error:
            assert str(error).startswith(path.name)
            refused += 1
        else:
            assert np.isfinite(embeddings.vectors).all()
            assert len(embeddings.vectors) == len(set(embeddings.words))
    assert 0 < refused < ROUNDS

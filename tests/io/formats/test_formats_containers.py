"""Archives, word2vec binary, Parquet from other tools, and files that are something else."""

import errno
import gzip
import io
import os
import pickle
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import debiasflow
from debiasflow import InputError

TEXT = b"a 1 2\nb 3 4\n"


def binary(tokens=(b"a", b"b"), end=b"\n", last=4):
    rows = zip(tokens, [(1, 2), (3, last)], strict=True)
    return b"2 2\n" + b"".join(token + b" " + struct.pack("<2f", *values) + end for token, values in rows)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def npy():
    np.save(buffer := io.BytesIO(), np.eye(2))
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, member=None):
        (tmp_path / "download").write_bytes(content)
        return debiasflow.read(f"{tmp_path}/download" + (f"#{member}" if member else ""))

    return read


def assert_is_ab(embeddings):
    assert (list(embeddings.words), embeddings.vectors.tolist()) == (["a", "b"], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    "pack",
    [bytes, gzip.compress, lambda data: zipped({"v": data}), lambda data: zipped({"v": gzip.compress(data)})],
    ids=["plain", "gzip", "zip", "gzip-in-zip"],
)
@pytest.mark.parametrize(
    "content", [TEXT, b"2 2\n" + TEXT, binary(), binary(end=b"")], ids=["glove", "vec", "bin", "gensim-bin"]
)
def test_the_format_is_known_by_its_content(read, pack, content):
    assert_is_ab(read(pack(content)))


def test_a_zip_s_other_files_are_ignored(read):
    clutter = dict.fromkeys(
        ["README", "g/", "g/LICENSE.txt", "g/.DS_Store", "__MACOSX/g/._v.txt", "meta.json"], b""
    )
    assert_is_ab(read(zipped({**clutter, "g/v.txt": TEXT})))


def test_a_zip_s_member_can_be_picked(read):
    archive = zipped({"README.md": b"", "g/50d.txt": b"x 1\n", "g/100d.txt": TEXT})
    for member in None, "300d.txt":
        with pytest.raises(InputError, match=r"holds 'g/50d.txt', 'g/100d.txt'.\nPick .* download#MEMBER"):
            read(archive, member)
    assert_is_ab(read(archive, "g/100d.txt"))
    assert_is_ab(read(archive, "100d.txt"))
    with pytest.raises(InputError, match="not a zip archive"):
        read(TEXT, "100d.txt")


REFUSED = {
    r"row 2: the token b'caf\\xc3' is not valid UTF-8": binary([b"a", b"caf\xc3"]),
    "row 2: this is not a token and 2 values": binary()[:-3],
    "row 2: value 2 is NaN": binary(last=np.nan),
    "promises 32 rows, but the file has 2": b"3" + binary(),
    "row 3: this is not a token": binary() + b"x" * (3 << 20),
    "is a fastText model.\n.*vec": struct.pack("<2i", 793712314, 12),
    "is a Python pickle.*\n.*save_word2vec_format": pickle.dumps({"a": 1}),
    "it starts with '<!DOCTYPE html>'": b"\n<!DOCTYPE html>\n<html><title>404</title>",
    "with 'version https": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "it starts with ..NUMPY": npy(),
    "is a tar archive": gzip.compress(tarfile.TarInfo("v.txt").tobuf()),
    "it starts with .PK": zipped({"inner.zip": zipped({"v": TEXT})}),
    "holds 'README'": zipped({"README": b"hello"}),
    "not compressed by Deflate": zipped({"v": TEXT}, zipfile.ZIP_BZIP2),
    "#v.txt, line 2: 1 value": zipped({"v.txt": b"a 1 2\nb 3\n"}),
    "can't be unpacked: Compressed file ended": gzip.compress(TEXT)[:-9],
    "can't be unpacked: CRC check failed": gzip.compress(TEXT)[:-8] + bytes(8),
    "can't be unpacked: File is not a zip": zipped({"v": TEXT})[:-30],
    "can't be unpacked: Bad CRC": zipped({"v": TEXT}, zipfile.ZIP_STORED).replace(b"3 4", b"3 5"),
    "Parquet file is damaged": parquet(word=["a"], vector=[[1.0]])[:-20],
    "is Parquet inside an archive": gzip.compress(parquet(word=["a"], vector=[[1.0]])),
    "row 2: the word is null": parquet(word=["a", None], vector=[[1.0], [2.0]]),
    "row 2: 1 value, but the rows before have 2": parquet(word=["a", "b"], vector=[[1.0, 2.0], [3.0]]),
    "row 2: 0 values": parquet(word=["a", "b"], vector=[[1.0], None]),
    "row 1: its vectors have 0 values": parquet(word=["a", "b"], vector=[None, [1.0]]),
    "row 1: value 2 is NaN": parquet(word=["a"], vector=[[1.0, None]]),
    "row 1: value 1 is .* too large for float32": parquet(word=["a"], vector=[[1e39]]),
    "row 1: the token .* not valid UTF-8": parquet(word=[b"\xff"], vector=[[1.0]]),
    "treatment is none of": parquet(word=["a"], vector=[[1.0]], treatment=["x"], source_projection=[0.0]),
    "no column of lists.* 'word', 'x'": parquet(word=["a"], x=[1.0]),
    "no column of lists.* 'word', 'vector'": parquet(
        word=["a"], vector=pa.array([[1, 2]], pa.list_(pa.uint8()))
    ),
    "several columns of text": parquet(lemma=["a"], tag=["n"], vector=[[1.0]]),
    "holds no vectors": parquet(word=pa.array([], pa.string()), vector=pa.array([], pa.list_(pa.float32()))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refuses(read, message):
    with pytest.raises(InputError, match=message) as caught:
        read(REFUSED[message])
    assert str(caught.value).startswith("download")


@pytest.mark.parametrize(
    "columns",
    [
        {"term": ["a", "b"], "values": [[1, 2], [3, 4]]},
        {"tag": ["n", "v"], "Token": ["a", "b"], "other": [[0.0], [0.0]], "embedding": [[1.0, 2], [3, 4]]},
        {"word": pd.Categorical(["a", "b"]), "vector": list(np.array([[1, 2], [3, 4]], np.float16))},
        {"word": ["a", "b"], "vector": [[1.0, 2], [3, 4]], "treatment": ["drug", "placebo"]},
    ],
)
@pytest.mark.filterwarnings("ignore:Columns left out")
def test_reads_parquet_from_pandas(read, columns):
    assert_is_ab(read(pd.DataFrame(columns).to_parquet()))


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt: no such file"):
        debiasflow.read(tmp_path / "absent.txt")


@pytest.mark.parametrize(
    "content", [TEXT, gzip.compress(TEXT), zipped({"v": TEXT})], ids=["plain", "gzip", "zip"]
)
def test_a_disk_error_is_not_blamed_on_the_file(tmp_path, monkeypatch, content):
    class FailingDisk(io.BytesIO):
        def read(self, size=-1):
            if size != 10:  # the signature is still readable
                raise OSError(errno.EIO, os.strerror(errno.EIO))
            return super().read(size)

    (tmp_path / "v").write_bytes(content)
    monkeypatch.setattr(Path, "open", lambda path, *args, **options: FailingDisk(content))
    with pytest.raises(debiasflow.OutsideError, match="Input/output error"):
        debiasflow.read(tmp_path / "v")

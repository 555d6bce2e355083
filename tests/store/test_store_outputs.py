"""An output never replaces an input of its command, or a file of another sort than it writes."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save

from debiasflow.core.errors import InputError
from debiasflow.io.formats.writing import FORMATS
from debiasflow.store.file_sorts import Sort, sort_of
from debiasflow.store.outputs import output_path, page_path, vectors_path
from support import EXCERPT


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    return content.getvalue()


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def parquet(**columns):
    return pd.DataFrame(columns).to_parquet()


FILES = {
    "empty": (b"", None),
    "page": (b"\xef\xbb\xbf\n<!DOCTYPE html>\n<p>Hello", Sort.PAGE),
    "zip": (zipped("log/1.json"), Sort.ZIP),
    "cut zip": (zipped("log/1.json")[:40], Sort.OTHER),
    "workbook": (zipped("[Content_Types].xml", "xl/workbook.xml"), Sort.OTHER),
    "key": (b"-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl\n", Sort.KEY),
    "signers": (b"ana@example.com ssh-ed25519 AAAAC3\n", Sort.TEXT),
    "config": (b'method = "hard"\n', Sort.TEXT),
    "texts": (b"text,label,group\nShe is a nurse,1,0\n", Sort.TEXT),
    "texts without a header": (b"She is a nurse\t1\t0\n", Sort.TEXT),
    "texts as Parquet": (parquet(text=["a b"], label=[1.0]), Sort.TABLE),
    "analogies": (b"he king she queen\n", Sort.TEXT),
    "similarity pairs": (b"tiger cat 7.35\n", Sort.TEXT),
    "judgements": (b"q1 0 d7 1\n", Sort.TEXT),
    "words": (b"nurse\n,\n1,000\n", Sort.WORDS),
    "a token like a tag": (b"<html> 0.5 -1e-3\r\n", Sort.VECTORS),
    "foreign vectors": (parquet(token=["a"], embedding=[[0.5, 1.0]]), Sort.VECTORS),
    "records": (parquet(name=["a"], job=["b"], vector=[[0.5, 1.0]]), Sort.RECORDS),
    "wide records": (parquet(id=["a"], x0=[0.5], x1=[0.5], x2=[0.5]), Sort.RECORDS),
    "records as CSV": (b'id,vector\n7,"[0.5, -1.0]"\n', Sort.RECORDS),
    "records as JSON Lines": (b'{"id": 7, "vector": [-0.5,1]}\n', Sort.RECORDS),
    "labels": (npy(np.arange(4)), Sort.OTHER),
    "weights": (save({"a.weight": np.ones((2, 2)), "a.bias": np.ones(2)}), Sort.WEIGHTS),
    "transform": (save({"matrix": np.eye(2), "offset": np.ones(2)}), Sort.TRANSFORM),
    "transform as npz": (zipped("matrix.npy", "offset.npy"), Sort.TRANSFORM),
    "other arrays": (zipped("x.npy"), Sort.OTHER),
    "packed records": (gzip.compress(b'id,vector\n7,"[0.5, -1.0]"\n'), Sort.RECORDS),
    "packed texts": (gzip.compress(b"text,label\nShe is a nurse,1\n"), Sort.TEXT),
    "cut gzip": (EXCERPT.read_bytes()[:2000], Sort.OTHER),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_replaced_only_by_its_own_sort_whatever_its_name(name, tmp_path):
    content, sort = FILES[name]
    (file := tmp_path / "out.txt").write_bytes(content)
    assert sort_of(file) == sort
    for written in (Sort.PAGE, Sort.ZIP, Sort.VECTORS, Sort.RECORDS):
        if sort in (None, written):
            assert output_path(file, sort=written) == file
        else:
            with pytest.raises(InputError, match=f"holds {sort}, and would be replaced by {written}"):
                output_path(file, sort=written)


@pytest.mark.parametrize("first", FORMATS)
def test_vectors_in_any_format_may_be_replaced_by_any_other(first, glove, tmp_path):
    glove.write(file := tmp_path / "vectors", format=first, limit=3)
    assert [vectors_path(file, second) for second in FORMATS] == [file] * len(FORMATS)


@pytest.mark.parametrize("spelling", ["mine", "./sub/../mine", "link", "hard", "here/mine", "~/mine"])
def test_an_input_is_known_under_any_name(spelling, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine").touch()
    (tmp_path / "sub").mkdir()
    (tmp_path / "link").symlink_to("mine")
    (tmp_path / "here").symlink_to(".")
    (tmp_path / "hard").hardlink_to("mine")
    for out, given in [(spelling, tmp_path / "mine"), ("mine", spelling)]:
        with pytest.raises(InputError, match="which this command reads"):
            page_path(out, "https://example.com/v.txt", None, "glove@1", given)
        with pytest.raises(InputError, match="would change the source"):
            page_path(out, f"{given}#member.txt")


def test_a_source_folder_keeps_its_parts(glove, tmp_path):
    glove.write(tmp_path / "real.parquet", limit=2)
    (tmp_path / "parts" / "a").mkdir(parents=True)
    (tmp_path / "parts" / "a" / "0.parquet").symlink_to(tmp_path / "real.parquet")
    for out in ("real.parquet", "parts/a/1.parquet", "parts/b/1.parquet", "parts/v.txt"):
        with pytest.raises(InputError, match="would change the source"):
            vectors_path(tmp_path / out, None, tmp_path / "parts")
    assert page_path(tmp_path / "parts" / "a" / "report.html", tmp_path / "parts")


@pytest.mark.parametrize("side", ["v.vocab.txt", "v.npy.provenance.json"])
def test_the_files_beside_an_export_replace_nothing_either(side, tmp_path):
    (tmp_path / side).write_text("she 0.5 0.25\n")
    with pytest.raises(InputError, match=f"{side} would change the source"):
        vectors_path(tmp_path / "v.npy", None, tmp_path / side)
    with pytest.raises(InputError, match=f"{side} holds word vectors"):
        vectors_path(tmp_path / "v.npy", None)
    assert vectors_path(tmp_path / "v.parquet", None, tmp_path / side)

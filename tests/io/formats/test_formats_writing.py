import errno

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import load_file

from debiasflow.core import batch as core_batch
from debiasflow.core.batch import Batch
from debiasflow.core.errors import InputError
from debiasflow.io.formats import encoders
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.formats.reading import read_all
from debiasflow.io.formats.writing import FORMATS, WriteNotes, write
from support.examples import examples

PIECES = [
    " ",
    "\t",
    "\n",
    "\r",
    "\x85",
    "\xa0",
    "\u2028",
    "\ufeff",
    "\x00",
    "\x0b",
    "\x0c",
    "_",
    '"',
    ".",
    "7",
]
PIECES += ["0.5", "1,5", "nan", "a", "é", "<html>", "PAR1", "PK\x03\x04"]
odd_tokens = st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text(max_size=5)


def batch_of(*tokens, width=3):
    vectors = np.random.default_rng(0).normal(size=(len(tokens), width)).astype(np.float32)
    return Batch(pa.array(tokens, pa.string()), vectors)


def debiased():
    batch = batch_of("a", "b", "c")
    batch.columns = {
        "treatment": np.int8([0, 2, 1]),
        "source_norm": np.float32([2, 0, 4]),
        "source_projection": np.float32([0.5, 0, -0.5]),
    }
    return batch


def read_back(path):
    if path.suffix not in (".npy", ".safetensors"):
        batch, _ = read_all(path)
        return batch.tokens.to_pylist(), batch.vectors
    words = path.with_suffix(".vocab.txt").read_text(encoding="utf-8").splitlines()
    return words, np.load(path) if path.suffix == ".npy" else load_file(path)["embeddings"]


@pytest.fixture(params=[format.extension for format in FORMATS.values()], scope="module")
def target(request, tmp_path_factory):
    return tmp_path_factory.mktemp("export") / f"v{request.param}"


@given(arrays(np.float32, (4, 5), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)))
@settings(max_examples=examples(25, quick=10))
def test_values_survive_to_the_bit(target, vectors):
    write(Batch(pa.array(list("abcd")), vectors), target)
    assert read_back(target)[1].tobytes() == vectors.tobytes()


@given(
    st.lists(odd_tokens, min_size=1, max_size=5, unique=True), st.sampled_from(["error", "replace", "skip"])
)
@settings(max_examples=examples(100, quick=30))
def test_odd_tokens_survive_or_are_accounted_for(target, tokens, setting):
    batch = batch_of(*tokens)
    try:
        notes = write(batch, target, bad_tokens=setting)
    except InputError as error:
        refusal = {"error": "can't hold", "replace": "another row has", "skip": "no row to write"}[setting]
        assert refusal in str(error) and target.suffix != ".parquet"
        return
    words, vectors = read_back(target)
    rows = [tokens.index(word) for word in words] if setting == "skip" else list(range(len(tokens)))
    assert np.array_equal(vectors, batch.vectors[rows]) and rows == sorted(rows)
    assert (notes.rows, notes.skipped) == (len(set(words)), len(tokens) - len(words))
    assert notes.replaced == sum(word != tokens[row] for word, row in zip(words, rows, strict=True))


def test_streams_the_first_words_of_a_file(target, tmp_path, monkeypatch):
    monkeypatch.setattr(core_batch, "BATCH_VALUES", 6)
    batch = batch_of(*"abcdefg")
    write(batch, tmp_path / "source.parquet")
    notes = write(VectorFile(tmp_path / "source.parquet"), target, limit=5)
    words, vectors = read_back(target)
    assert words == list("abcde") and np.array_equal(vectors, batch.vectors[:5])
    assert sorted(notes.files) == sorted(map(str, target.parent.iterdir()))
    assert write(batch, target, limit=10**30).rows == 7


@pytest.mark.xfail(
    raises=InputError, strict=True, reason="a binary file with no byte but text is read as text"
)
def test_binary_values_whose_bytes_spell_text_survive(tmp_path):
    vectors = np.full((4, 5), 1_465_252, np.float32)
    write(Batch(pa.array(list("abcd")), vectors), tmp_path / "v.bin")
    assert read_back(tmp_path / "v.bin")[1].tobytes() == vectors.tobytes()


def test_a_bad_token_is_named_replaced_or_skipped(tmp_path):
    batch, path = batch_of("a", "new york", "b"), tmp_path / "v.vec"
    with pytest.raises(InputError, match=r"(?s)'new york' of row 2.*--bad-tokens replace.*bad_tokens="):
        write(batch, path)
    assert not path.exists()
    assert write(batch, path, bad_tokens="replace") == WriteNotes(3, 1, 0, [str(path)])
    assert read_back(path)[0] == ["a", "new_york", "b"]
    assert write(batch, path, bad_tokens="skip") == WriteNotes(2, 0, 1, [str(path)])
    assert read_back(path)[0] == ["a", "b"]


@pytest.mark.parametrize("other", ["new_york", "new\tyork"])
def test_a_replacement_may_not_collide(tmp_path, other):
    with pytest.raises(InputError, match="'new york' would become 'new_york'"):
        write(batch_of(other, "new york"), tmp_path / "v.bin", bad_tokens="replace")


def test_glove_holds_a_phrase_except_in_its_first_row(tmp_path):
    write(batch_of("a", ". . ."), path := tmp_path / "v.txt")
    assert read_back(path)[0] == ["a", ". . ."]
    with pytest.raises(InputError, match="first row"):
        write(batch_of(". . .", "a"), path)


def test_a_first_glove_row_is_not_a_header(tmp_path):
    write(Batch(pa.array(["1", "a"]), np.float32([[1], [2]])), path := tmp_path / "v.txt")
    assert read_back(path)[0] == ["1", "a"]


def test_parquet_keeps_the_extra_columns_and_is_ordinary(tmp_path):
    batch, path = debiased(), tmp_path / "v.parquet"
    write(batch, path)
    np.testing.assert_equal(read_all(path)[0].columns, batch.columns)
    frame = pd.read_parquet(path)
    assert frame["treatment"].tolist() == ["neutralized", "kept", "equalized"]
    assert np.array_equal(np.stack(frame["vector"]), batch.vectors)


def test_a_failed_export_leaves_the_old_files(tmp_path, monkeypatch):
    def full_disk(tokens, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    write(batch_of("a"), tmp_path / "v.npy")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(encoders, "write_vocabulary", full_disk)
    with pytest.raises(OSError, match="No space"):
        write(batch_of("b", "c"), tmp_path / "v.npy")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_format_overrides_the_extension(tmp_path):
    write(batch_of("a"), tmp_path / "v.txt", format="word2vec")
    assert read_all(tmp_path / "v.txt")[1].format == "word2vec"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("v.txt.gz", {}, r"names no format.\n.*glove \(.txt\)"),
        ("v.txt", {"format": "csv"}, "'csv' is not a format"),
        ("v.txt", {"limit": 0}, "at least 1"),
        ("v.txt", {"bad_tokens": "drop"}, "error, replace or skip"),
        (".", {"format": "glove"}, "is a folder"),
    ],
)
def test_refuses_bad_settings(tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        write(batch_of("a"), tmp_path / name, **options)

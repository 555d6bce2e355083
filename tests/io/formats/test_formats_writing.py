import errno

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import load_file

import debiasflow
from debiasflow import DataWarning, InputError
from support.commands import cli

PIECES = [
    *' \t\n\r\x85\xa0\u2028\ufeff\x00\x0b\x0c_".7aé',
    "0.5",
    "1,5",
    "nan",
    "<html>",
    "PAR1",
    "PK\x03\x04",
]
odd_tokens = st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text(max_size=5)


def embeddings_of(*tokens, width=3):
    vectors = np.random.default_rng(0).normal(size=(len(tokens), width)).astype(np.float32)
    return debiasflow.Embeddings(list(tokens), vectors)


def read_back(path):
    if path.suffix not in (".npy", ".safetensors"):
        embeddings = debiasflow.read(path)
        return list(embeddings.words), embeddings.vectors
    words = path.with_suffix(".vocab.txt").read_text(encoding="utf-8").splitlines()
    return words, np.load(path) if path.suffix == ".npy" else load_file(path)["embeddings"]


@pytest.fixture(params=[".parquet", ".txt", ".vec", ".bin", ".npy", ".safetensors"], scope="module")
def target(request, tmp_path_factory):
    return tmp_path_factory.mktemp("export") / f"v{request.param}"


@given(arrays(np.float32, (4, 5), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)))
@settings(max_examples=15)
def test_values_survive_to_the_bit(target, vectors):
    debiasflow.Embeddings(list("abcd"), vectors).write(target)
    assert read_back(target)[1].tobytes() == vectors.tobytes()


@given(
    st.lists(odd_tokens, min_size=1, max_size=5, unique=True), st.sampled_from(["error", "replace", "skip"])
)
@settings(max_examples=40)
@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
def test_odd_tokens_survive_or_are_accounted_for(target, tokens, setting):
    embeddings = embeddings_of(*tokens)
    try:
        embeddings.write(target, bad_tokens=setting)
    except InputError as error:
        refusal = {"error": "can't hold", "replace": "another row has", "skip": "no row to write"}[setting]
        assert refusal in str(error) and target.suffix != ".parquet"
        return
    words, vectors = read_back(target)
    rows = [tokens.index(word) for word in words] if setting == "skip" else list(range(len(tokens)))
    assert np.array_equal(vectors, embeddings.vectors[rows]) and rows == sorted(rows)
    if setting == "error":
        assert words == tokens


def test_convert_streams_the_first_words_of_a_file(target, tmp_path, monkeypatch):
    monkeypatch.setattr("debiasflow.core.batch.BATCH_VALUES", 6)
    embeddings, out = embeddings_of(*"abcdefg"), tmp_path / target.name
    embeddings.write(tmp_path / "source.parquet")
    cli("convert", tmp_path / "source.parquet", out, "--limit", "5")
    words, vectors = read_back(out)
    assert words == list("abcde") and np.array_equal(vectors, embeddings.vectors[:5])


@pytest.mark.xfail(
    raises=InputError, strict=True, reason="a binary file with no byte but text is read as text"
)
def test_binary_values_whose_bytes_spell_text_survive(tmp_path):
    vectors = np.full((4, 5), 1_465_252, np.float32)
    debiasflow.Embeddings(list("abcd"), vectors).write(tmp_path / "v.bin")
    assert read_back(tmp_path / "v.bin")[1].tobytes() == vectors.tobytes()


def test_a_bad_token_is_named_replaced_or_skipped(tmp_path):
    embeddings, path = embeddings_of("a", "new york", "b"), tmp_path / "v.vec"
    with pytest.raises(InputError, match=r"(?s)'new york' of row 2.*--bad-tokens replace.*bad_tokens="):
        embeddings.write(path)
    assert not path.exists()
    with pytest.warns(DataWarning, match="replaced: 1"):
        embeddings.write(path, bad_tokens="replace")
    assert read_back(path)[0] == ["a", "new_york", "b"]
    with pytest.warns(DataWarning, match="skipped: 1"):
        embeddings.write(path, bad_tokens="skip")
    assert read_back(path)[0] == ["a", "b"]


@pytest.mark.parametrize("other", ["new_york", "new\tyork"])
def test_a_replacement_may_not_collide(tmp_path, other):
    with pytest.raises(InputError, match="two rows would have the token 'new_york'"):
        embeddings_of(other, "new york").write(tmp_path / "v.bin", bad_tokens="replace")


def test_glove_holds_a_phrase_except_in_its_first_row(tmp_path):
    embeddings_of("a", ". . .").write(path := tmp_path / "v.txt")
    assert read_back(path)[0] == ["a", ". . ."]
    with pytest.raises(InputError, match="first row"):
        embeddings_of(". . .", "a").write(path)


def test_a_first_glove_row_is_not_a_header(tmp_path):
    debiasflow.Embeddings(["1", "a"], np.float32([[1], [2]])).write(path := tmp_path / "v.txt")
    assert read_back(path)[0] == ["1", "a"]


def test_parquet_keeps_the_extra_columns_and_is_ordinary(debiased, tmp_path):
    debiased.write(tmp_path / "v.parquet")
    frame = pd.read_parquet(tmp_path / "v.parquet").set_index("word")
    assert debiasflow.read(tmp_path / "v.parquet").to_pandas()["treatment"]["she"] == "equalized"
    assert frame["treatment"][["nurse", "actress", "she"]].tolist() == ["neutralized", "kept", "equalized"]
    assert np.array_equal(np.stack(frame["vector"]), debiased.vectors)


def test_a_failed_export_leaves_the_old_files(tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    embeddings_of("a").write(tmp_path / "v.npy")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(np.lib.format, "write_array_header_1_0", full_disk)
    with pytest.raises(debiasflow.OutsideError, match="No space"):
        embeddings_of("b", "c").write(tmp_path / "v.npy")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_format_overrides_the_extension(tmp_path):
    embeddings_of("a").write(tmp_path / "v.txt", format="word2vec")
    assert (tmp_path / "v.txt").read_text().startswith("1 3\na ")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("v.txt.gz", {}, r"names no format.\n.*glove \(.txt\)"),
        ("v.txt", {"format": "csv"}, "'csv' is not a format"),
        ("v.txt", {"limit": 0}, "limit"),
        ("v.txt", {"bad_tokens": "drop"}, "bad.tokens"),
        (".", {"format": "glove"}, "is a folder"),
    ],
)
def test_refuses_bad_settings(tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        embeddings_of("a").write(tmp_path / name, **options)

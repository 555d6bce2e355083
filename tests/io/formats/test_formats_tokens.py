"""Tokens that are hard to read: with a space in word2vec binary, in another encoding, or marked up."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support.commands import cli_json

VALUES = np.array([[0.5, -0.25], [-0.5, 0.25], [0.125, 1]], "<f4")


def binary(tokens, vectors=VALUES, end=b""):
    rows = zip(tokens, vectors, strict=True)
    return b"%d %d\n" % vectors.shape + b"".join(token + b" " + row.tobytes() + end for token, row in rows)


def random_vectors(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width)).astype("<f4")


def save(path, tokens, kind):
    if kind == "parquet":
        pq.write_table(pa.table({"word": tokens, "vector": VALUES.tolist()}), path)
        return
    gap = b"," if kind == "csv" else b" "
    text = b"".join(gap.join([t, b"%g" % a, b"%g\n" % b]) for t, (a, b) in zip(tokens, VALUES, strict=True))
    path.write_bytes({"bin": binary(tokens), "vec": b"3 2\n" + text}.get(kind, text))


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("width", [10, 300])
@pytest.mark.parametrize(
    "phrase", ["vitamin c", "a bc", "new age", "los angeles", "new york city", "é é", "a "]
)
def test_a_space_in_a_binary_token_is_named(tmp_path, end, width, phrase):
    for row, seed in [(0, 0), (1, 1), (2, 2)]:
        tokens = [b"she", b"he", b"nurse"]
        tokens[row] = phrase.encode()
        (tmp_path / "v").write_bytes(binary(tokens, random_vectors(3, width, seed), end))
        with pytest.raises(InputError, match=f"row {row + 1}: the token '{phrase}' seems to have a space"):
            debiasflow.read(tmp_path / "v", encoding="latin-1", skip_bad_tokens=True)


def test_a_phrase_is_named_by_its_row_in_a_file_of_several_megabytes(tmp_path):
    tokens = [b"w%d" % row for row in range(3_000)]
    tokens[2_500] = b"new age"
    (tmp_path / "v").write_bytes(binary(tokens, random_vectors(3_000, 300)))
    with pytest.raises(InputError, match="row 2501: the token 'new age'"):
        debiasflow.read(tmp_path / "v")


@pytest.mark.parametrize("end", [b"", b"\n", b"\r\n"])
@pytest.mark.parametrize(("width", "scale"), [(1, 1), (2, 1), (50, 1), (50, 1e-20), (50, 1e9)])
def test_values_that_look_like_text_are_values(tmp_path, end, width, scale):
    vectors = random_vectors(3000, width) * np.float32(scale)
    tokens = [f"w{row}" for row in range(len(vectors))]
    (tmp_path / "v").write_bytes(binary(list(map(str.encode, tokens)), vectors, end))
    embeddings = debiasflow.read(tmp_path / "v")
    assert list(embeddings.words) == tokens
    assert np.array_equal(embeddings.vectors, vectors)


def test_a_byte_too_many_in_a_binary_row_is_no_shifted_read(tmp_path):
    content = binary([b"she", b"he", b"nurse"], end=b"\n")
    (tmp_path / "v").write_bytes(content.replace(b"\nhe ", b"\nhe \x00"))
    with pytest.raises(InputError, match="row 3: the token holds a line break"):
        debiasflow.read(tmp_path / "v")


@pytest.mark.parametrize("kind", ["txt", "vec", "csv", "bin", "parquet"])
def test_another_encoding(tmp_path, kind):
    save(path := tmp_path / "v", [b"she", b"caf\xe9", b"nurse"], kind)
    with pytest.raises(InputError, match=r"not valid UTF-8.\n.*--encoding.*--skip-bad-tokens"):
        debiasflow.read(path)
    embeddings = debiasflow.read(path, encoding="latin-1")
    assert list(embeddings.words) == ["she", "café", "nurse"]
    assert np.array_equal(embeddings.vectors, VALUES)


@pytest.mark.parametrize("kind", ["txt", "vec", "csv", "bin", "parquet"])
@pytest.mark.parametrize("encoding", [None, "shift_jis"])
def test_bad_tokens_are_skipped_and_counted(tmp_path, kind, encoding):
    save(path := tmp_path / "v", [b"she", "看護".encode(encoding or "utf-8")[:-1], b"nurse"], kind)
    with pytest.warns(DataWarning, match="can't be decoded: 1"):
        embeddings = debiasflow.read(path, encoding=encoding, skip_bad_tokens=True)
    assert list(embeddings.words) == ["she", "nurse"]
    assert np.array_equal(embeddings.vectors, VALUES[[0, 2]])


def test_excel_s_unicode_text(tmp_path):
    (tmp_path / "v").write_bytes("word\tx\ty\r\ncafé\t0.5\t1\r\nhe\t1\t2\r\n".encode("utf-16"))
    with pytest.raises(InputError, match="--encoding utf-16"):
        debiasflow.read(tmp_path / "v")
    assert list(debiasflow.read(tmp_path / "v", encoding="utf-16").words) == ["café", "he"]


def test_skipping_every_token_is_an_error(tmp_path):
    (tmp_path / "v").write_bytes(b"\xe9 1 2\n")
    with pytest.raises(InputError, match="every token was skipped"):
        debiasflow.read(tmp_path / "v", skip_bad_tokens=True)


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    save(path := tmp_path / "v", [b"she", b"he", b"nurse"], "txt")
    with pytest.raises(InputError, match="not a text encoding"):
        debiasflow.read(path, encoding=encoding)


def test_convert_takes_the_options(tmp_path):
    save(path := tmp_path / "v.bin", [b"she", b"caf\xe9", b"nurse"], "bin")
    for flags, rows in ((["--encoding", "latin-1"], 3), (["--skip-bad-tokens"], 2)):
        assert cli_json("convert", path, tmp_path / "v.txt", *flags)["rows"] == rows

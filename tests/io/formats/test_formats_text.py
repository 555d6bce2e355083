"""Text as people have it: what is read, and what is refused."""

import numpy as np
import pandas as pd
import pytest

import debiasflow
from debiasflow import DataWarning, InputError

AB = {"a": [1, 2], "b": [3, 4]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "vectors.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return debiasflow.read(path)

    return read


def rows_of(embeddings):
    return list(zip(embeddings.words, embeddings.vectors.tolist(), strict=True))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('" 1 2\na 3 4\n', {'"': [1, 2], "a": [3, 4]}),
        ("null 1 2\nnan 3 4\n", {"null": [1, 2], "nan": [3, 4]}),
        ("a 1 2\n. . . 3 4\nb 5 6\n", {"a": [1, 2], ". . .": [3, 4], "b": [5, 6]}),
        ("at\u00a0x 1 2\nb 3 4\n", {"at\u00a0x": [1, 2], "b": [3, 4]}),
        ("\ufeffthe 1 2\r\nb 3 4\r\n\r\n", {"the": [1, 2], "b": [3, 4]}),
        ("2 2\na 1 2 \nb 3 4 \n", AB),
        ("\ufeff\n2\t2 \r\na 1 2\r\nb 3 4", AB),
        ("a\t1\t2\nb\t3\t4\n", AB),
        ("a\t1 2\nb\t3 4\n", AB),
        ("\n \na    1  2\n\n\t\nb 3 4  ", AB),
        ("a +1 2.\nb .3e1 4E0\n", AB),
        ("7 1 2\n0.5 3 4\n", {"7": [1, 2], "0.5": [3, 4]}),
        ("a 1 2\nb\x0c7 3 4\n", {"a": [1, 2], "b\x0c7": [3, 4]}),
        ("word 0 1 2\nb 3 4 5\n", {"word": [0, 1, 2], "b": [3, 4, 5]}),
        ("a 0 1 2\nb 3 4 0.5\n", {"a": [0, 1, 2], "b": [3, 4, 0.5]}),
        ("7 0.5\n8 0.5\n9 0.5\n", {"7": [0.5], "8": [0.5], "9": [0.5]}),
        ("3 1\n0.1 1\n0.2 2\n0.3 3\n", {"0.1": [1], "0.2": [2], "0.3": [3]}),
        ("a 1\nb 2\n", {"a": [1], "b": [2]}),
        ("route 66 0.5 0.25\nb 0.5 4\n", {"route 66": [0.5, 0.25], "b": [0.5, 4]}),
        ("<html> 1 2\nb 3 4\n", {"<html>": [1, 2], "b": [3, 4]}),
        ("PAR1 1 2\nb 3 4\n", {"PAR1": [1, 2], "b": [3, 4]}),
        ("at name@domain.com 1 2\nb 3 4\n", {"at name@domain.com": [1, 2], "b": [3, 4]}),
        ("a 1 2\nweb 2.0\t3 4\nb 5 6", {"a": [1, 2], "web 2.0": [3, 4], "b": [5, 6]}),
    ],
)
def test_reads(read, content, expected):
    assert rows_of(read(content)) == list(expected.items())


@pytest.mark.parametrize(
    "token",
    ["", " ", "\t", " x", "\x85", "\u2028", "\x00", "\x0c", "\ufeff", "a\rb", "#", "\\", "route 66", "😀"],
)
def test_a_token_is_whatever_precedes_the_values(read, token):
    embeddings = read(f"a 1 2\n{token} 0.5 0.25\nb 3 4\n")
    assert rows_of(embeddings) == [("a", [1, 2]), (token, [0.5, 0.25]), ("b", [3, 4])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 2\nb 3 4\n", "line 1: the header promises 3 rows, but the file has 2"),
        ("1 2\na 1 2\nb 3 4\n", "promises 1 row, but the file has 2"),
        ("1000000000000 2\na 1 2\n", "promises 1,000,000,000,000 rows"),
        ("2 3\na 1 2\nb 3 4\n", "line 2: 2 values, but this file's rows have 3"),
        ("2 2\na 1 2 3\nb 4 5 6\n", "line 2: more than the 2 values"),
        ("2 2\na 1 x\nbé 3 4\n", "line 2: 'x' is not a number"),
        ("a 1 2 3\nb 4 5 6\nc 7", "line 3: 1 value, but this file's rows have 3"),
        ("a 1\nb 4 5\nc 7 8\n", "line 1: 1 value"),
        ("a 1 2\n3 4\nc 7 8\n", "line 2: 1 value"),
        ("a 1 2\nb nan 4\n", "line 2: value 1 is NaN"),
        ("a 1 2\n\n\nb 3 -inf\n", "line 4: value 2 is NaN, infinite"),
        ("a 1 2\nb 3 1e39\n", "line 2: value 2 is .* too large for float32"),
        ("a 1 2\nb 3,5 4\n", "line 2: '3,5' is not a number"),
        ("a 0,5 0,25\nb 0,75 1e-05\n", "line 1: '0,2?5' is not a number"),
        ("a −0.5 1\nb (0.5) 2\n", "line 1: '−0.5' is not a number"),
        ("a 1 2\nb 3 4 5\nc 6 7\n", "line 2: more than the 2 values .* 'b 3'"),
        ("a 1 2\nb 0.5 0.5 0.5\nc 6 7\n", "line 2: more than the 2 values .* 'b 0.5'"),
        ("a 1 2\nb 0 0.5 0.5\nc 6 7\n", "line 2: more than the 2 values"),
        ("a 1 2\nb 3 4 0.5 0.5\nc 6 7\n", "line 2: more than the 2 values"),
        ("a 0.5 2 3\nb 3 4\nc 6 7\n", "line 1: more than the 2 values"),
        ("a 1 2\nb 3 4 c 5 6\nd 7 8\n", "line 2: more than the 2 values"),
        ("a 1 2\nb nan 4\nc x 1\nd 1\ne 1 2\n", "line 2: value 1 is NaN"),
        (b"a 1 2\ncaf\xe9 3 4\n", r"line 2: the token b'caf\\xe9' is not valid UTF-8"),
        ("0.5\t-0.25\n1e-05\t2\n-0.5\t1\n0.25\t1\n", "values but no words"),
        ("\ufeff\nWord 0 1 2\r\n\na 0.5 1 2\nb 1 2\n", "line 5: 2 values"),
        ("", "is empty"),
        ("\n \r\n", "not an embedding file"),
        ("0 300\n", "holds no vectors"),
        ("1 0\na\n", "limits are 1 to"),
        ("a:1:2\nb:3:4\n", "not an embedding file.*'a:1:2'"),
        ("a 1 2\rb 3 4\r", "CR alone"),
        ("a 1 2\n".encode("utf-16"), "UTF-16"),
        ("1 16385\n", "limits are 1 to 16,384"),
        pytest.param("a" + " 1" * 16_385, "limits are 1 to 16,384", id="wide"),
        pytest.param("a 1 2\nb 3 4\n" + "x" * (4 << 20), "line 3: longer than the limit", id="long"),
        pytest.param("a 1\n" + " " * (4 << 20) + "b 1", "line 2: longer than the limit", id="blank"),
        pytest.param("a 1 2\nb 3 " + "x" * 9999, r"line 2: 'x{60}'\.\.\. is not", id="cut-short"),
    ],
)
def test_refuses(read, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(content)
    assert str(caught.value).startswith("vectors.txt")


@pytest.mark.parametrize("index_name", [None, "word", "Token"])
def test_the_column_names_of_pandas_are_not_a_word(read, index_name):
    frame = pd.DataFrame([[0.5, 1, 2], [3, 4, 5]], pd.Index(["a", "b"], name=index_name))
    assert rows_of(read(frame.to_csv(sep="\t"))) == [("a", [0.5, 1, 2]), ("b", [3, 4, 5])]


def test_the_first_of_a_repeated_word_wins(read):
    with pytest.warns(DataWarning, match=r"Duplicate rows dropped: 2 \('a'\)"):
        embeddings = read("a 1 2\na 0 0\nb 5 6\n<pad> 0 -0\na 3 4\n")
    assert rows_of(embeddings) == [("a", [1, 2]), ("b", [5, 6]), ("<pad>", [0, 0])]


def test_few_repeated_words_are_named(read):
    with pytest.warns(DataWarning, match=r"dropped: 30 \('w0', .*'w9'\)"):
        read("".join(f"w{row} 1 2\n" for row in range(30)) * 2)


@pytest.mark.parametrize("content", ["a 1 2\nb 3 4\n", "word,x,y\na,1,2\nb,3,4\n"])
def test_the_matrix_is_contiguous_float32(read, content):
    vectors = read(content).vectors
    assert vectors.dtype == np.float32 and vectors.flags.c_contiguous and vectors.flags.aligned


def test_rows_and_line_numbers_hold_in_a_file_of_several_megabytes(read):
    rows = 3_000
    content = f"{rows} 2\n" + "".join(f"w {row}x {row} 0.5{' ' * 1000}\r\n\n" for row in range(rows))
    embeddings = read(content)
    assert list(embeddings.words) == [f"w {row}x" for row in range(rows)]
    assert np.array_equal(embeddings.vectors[:, 0], np.arange(rows))
    with pytest.raises(InputError, match=f"line {2 * rows + 2}: 1 value"):
        read(content + "last 1")

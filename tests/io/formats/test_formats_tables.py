"""Tables as pandas, R and spreadsheets save them."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest

import debiasflow
from debiasflow import DataWarning, InputError

ROWS = [("she", [0.5, -0.25]), ("he", [-0.5, 0.25]), ("nurse", [0.125, 1])]
CSV = "she,0.5,-0.25\nhe,-0.5,0.25\nnurse,0.125,1\n"
SPACED, TABBED = CSV.replace(",", " "), CSV.replace(",", "\t")
ODD_WORDS = ["the", '"', ",", ";", "null", "NA", "", "7", "new york", '5"', "a\\", "é", "0.5", "'"]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        embeddings = debiasflow.read(tmp_path / "table")
        return list(zip(embeddings.words, embeddings.vectors.tolist(), strict=True))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.rstrip(),
        "word,d0,d1\n" + CSV,
        "Word,x,y\n" + CSV,
        ",0,1\n" + CSV,
        "\t0\t1\n" + TABBED,
        "word\t1\t2\n" + TABBED,
        "word\tdim 1\tdim 2\n" + TABBED,
        "\tword\t0\t1\n0\tshe\t0.5\t-0.25\n1\the\t-0.5\t0.25\n2\tnurse\t0.125\t1\n",
        "0\tshe\t0.5\t-0.25\n1\the\t-0.5\t0.25\n2\tnurse\t0.125\t1\n",
        " 0 1\n" + SPACED,
        "V1 V2\n" + SPACED,
        "Vectors\n\n" + TABBED,
        '"V1" "V2"\n"she" 0.5 -0.25\n"he" -0.5 0.25\n"nurse" 0.125 1\n',
        '"she" 0.5 -0.25\n"he" -0.5 0.25\n"nurse" 0.125 1\n',
        '"word" "V1" "V2"\n"1" "she" 0.5 -0.25\n"2" "he" -0.5 0.25\n"3" "nurse" 0.125 1\n',
        "word V1 V2\n1 she 0.5 -0.25\n2 he -0.5 0.25\n3 nurse 0.125 1\n",
        '"","V1","V2"\n"she",0.5,-0.25\n"he",-0.5,0.25\n"nurse",0.125,1\n',
        "word;d0;d1\n" + CSV.replace(",", ";"),
        "word;d0;d1\n" + CSV.replace(",", ";").replace(".", ","),
        TABBED.replace(".", ","),
        "word|d0|d1\n" + CSV.replace(",", "|"),
        "word, d0, d1\n" + CSV.replace(",", ", "),
        "\ufeffsep=,\r\nword,d0,d1\r\n" + CSV.replace("\n", "\r\n"),
        "Vectors,,\nMade in,2026,\n,,\nword,d0,d1\n" + CSV + ",,\n,,\n",
        "word,d0,d1,\n" + CSV.replace("\n", ",\n"),
        "word,d0,d1\n" + CSV.replace("\n", "\n \n\n"),
        "word,d1,d0\nshe,-0.25,0.5\nhe,0.25,-0.5\nnurse,1,0.125\n",
        "0, she, 0.5, -0.25\n1, he, -0.5, 0.25\n2, nurse, 0.125, 1\n",
        "d0,d1,word\n0.5,-0.25,she\n-0.5,0.25,he\n0.125,1,nurse\n",
        gzip.compress(CSV.encode(), mtime=0),
    ],
)
@pytest.mark.filterwarnings("error")
def test_reads(read, content):
    assert read(content) == ROWS


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("shape", ["index", "column", "both", "last", "filtered", "named", "quoted"])
@pytest.mark.parametrize("plain_rows", [0, 150])
def test_pandas_tables_keep_every_word(read, separator, shape, plain_rows):
    words = [f"w{row}" for row in range(plain_rows)] + ODD_WORDS
    values = np.random.default_rng(0).normal(size=(len(words), 3)).astype(np.float32)
    frame = pd.DataFrame(values, pd.Index(words, name="word"))
    frame, options = {
        "index": (frame, {}),
        "column": (frame.reset_index(), {"index": False}),
        "both": (frame.reset_index(), {}),
        "last": (pd.DataFrame(values).assign(word=words), {}),
        "filtered": (frame.reset_index().set_axis(np.arange(len(words)) * 3), {}),
        "named": (frame.add_prefix("dim_"), {}),
        "quoted": (frame, {"quoting": csv.QUOTE_ALL}),
    }[shape]
    assert read(frame.to_csv(sep=separator, **options)) == list(zip(words, values.tolist(), strict=True))


@pytest.mark.parametrize("header", ["", "word\t0\t1\n", "word\tx\ty\n"])
def test_quotation_marks_in_tsv(read, header):
    def words(*tokens):
        content = header + TABBED + "".join(f"{token}\t1\t2\n" for token in tokens)
        return [word for word, _ in read(content)[3:]]

    assert words('""""', '"5"""') == ['"', '5"']
    # A lone mark shows that the writer didn't quote.
    assert words('"', '""""', '"a"') == ['"', '""""', '"a"']


@pytest.mark.parametrize("plain_rows", [0, 150])
def test_r_escapes_quotation_marks_but_not_backslashes(read, plain_rows):
    words = [f"w{row}" for row in range(plain_rows)] + ["a", '"', "\\", "1\\/2", "new york"]
    lines = ['"{}" 0.5 1\n'.format(word.replace('"', '\\"')) for word in words]
    assert [word for word, _ in read('"V1" "V2"\n' + "".join(lines))] == words


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_other_columns_are_named_and_not_taken_for_values(read, separator):
    content = "word,count,pos,d0,d1\nshe,9,P,0.5,-0.25\nhe,8,P,-0.5,0.25\nnurse,7,N,0.125,1\n"
    with pytest.warns(DataWarning, match=r"Columns left out: 2 \('count', 'pos'\)"):
        assert read(content.replace(",", separator)) == ROWS


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,d0,d1\n7,0.5,1\n9,0.5,1\n", ["7", "9"]),
        ("7,0.5,1\n9,0.5,1\n", ["7", "9"]),
        ("0,0.5,1\n0.1,0.5,1\n1,0.5,1\n2,0.5,1\na,0.5,1\n", ["0", "0.1", "1", "2", "a"]),
        ("new york 0.5 1\nlos angeles 0.5 1\n", ["new york", "los angeles"]),
        ("1,000,000 0.5 1\n2,000,000 0.5 1\n", ["1,000,000", "2,000,000"]),
        ("a;1;2 0.5 1\nb;3;4 0.5 1\n", ["a;1;2", "b;3;4"]),
        ('"a" 0.5 1\nb 0.5 1\n"""" 0.5 1\n', ['"a"', "b", '""""']),
        ("route 66\t0.5\t1\nweb 2.0\t0.5\t1\n", ["route 66", "web 2.0"]),
    ],
)
def test_words_that_look_like_layout(read, content, words):
    assert read(content) == [(word, [0.5, 1]) for word in words]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,d0,d1\n" + CSV + "\nx,1\n", "line 6: Expected 3 columns, got 2"),
        ("word,d0,d1\n" + CSV + "x,1,2,3\n", "line 5: Expected 3 columns"),
        ("word,d0,d1\n,,\n" + CSV + "x,1,\n", "line 6: .*invalid value ''"),
        ("word,d0,d1\nx,NA,NA\n" + CSV, "line 2: .*'NA'"),
        ("word,d0,d1\n" + CSV + "x,1,#REF!\n", "line 5: .*'#REF!'"),
        ("word\td0\td1\nx\tabout 1\t2\n" + TABBED, "line 2: .*'about 1'"),
        ("V1 V2\nx 1 NA\n" + SPACED, "line 2: .*'NA'"),
        ("d0\td1\n0.5\t0.25\n0.25\t0.75\n", "values but no words"),
        ("d0 d1\n0.5 0.25\n0.25 0.75\n0.75 0.5\n", "values but no words"),
        ("x,0.5\n" + CSV, "line 1: Expected 3 columns"),
        ("word 0 1 2 3 4 5 6 7\n" + f"a {' 0.5' * 8}\n" * 2, "its first line names the columns"),
        (CSV.encode() + b"caf\xe9,1,2\n", "line 4: the token .* is not valid UTF-8"),
        pytest.param(CSV * 50 + '",1,2\n' + CSV + '",1,2\n', "line 151: Expected 3 columns", id="stray"),
        pytest.param(CSV * 50 + "x" * (4 << 20), "line 151: longer than the limit", id="long"),
        ("lemma,tag,d0,d1\nshe,P,0.5,1\nhe,P,0.5,1\n", "several columns of text: 'lemma', 'tag'"),
        ("d0,d1,d2\n0.5,0.25,1\n0.5,0.75,1\n", "values but no words"),
        (",0,1\n0,0.5,0.25\n1,0.5,0.75\n", "values but no words"),
        (
            'word,vector\nshe,"[0.5, -0.25]"\nhe,"[0.5, 1]"\n',
            "it starts with 'word,vector'.\\n.*a column .* for each value",
        ),
        ("she 0.5,-0.25,1\nhe 0.5,0.25,1\n", "is not a number"),
        ("she\t0.5,-0.25,1\nhe\t0.5,0.25,1\n", "is not a number"),
    ],
)
def test_refuses(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_column_numbers_that_a_spreadsheet_formatted_are_no_row(read):
    header = "word," + ",".join(f"{number:.2f}" for number in range(8))
    assert read(f"{header}\nshe{',0.5' * 8}\n") == [("she", [0.5] * 8)]


def test_a_wide_table_with_every_cell_in_quotation_marks_is_read(read):
    row = ',"0.12500000000000000000"' * 2_000
    assert read("".join(f'"w{at}"{row}\n' for at in range(50)))[-1] == ("w49", [0.125] * 2_000)


def test_a_word_with_a_line_break_is_refused(read):
    with pytest.raises(InputError, match=r"(?s)line 4: .*needs Parquet"):
        read(CSV + '"a\nb",0.5,1\n' + CSV)


def test_our_own_first_row_is_never_taken_for_column_names(tmp_path):
    debiasflow.Embeddings(["word", "b"], np.float32([[1, 2], [0.5, 0.25]])).write(tmp_path / "v.txt")
    assert list(debiasflow.read(tmp_path / "v.txt").words) == ["word", "b"]

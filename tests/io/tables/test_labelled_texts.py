"""Reading labelled texts from files as people save them."""

import csv
import gzip
import hashlib
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from debiasflow import DataWarning, InputError
from debiasflow.io.formats import labelled_texts
from debiasflow.io.formats.labelled_texts import read_labelled_texts
from debiasflow.io.tables import table as tables

HEADER = ["text", "label", "group"]
ROWS = [[f'Secret {at}; "café", and\nmore', ["0", "1"][at % 2], ["f", "m", "x"][at % 3]] for at in range(12)]
EXPECTED = [[" ".join(text.split()), label, group] for text, label, group in ROWS]


def as_csv(rows=ROWS, header=HEADER, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows([header, *rows])
    return out.getvalue().encode()


def as_parquet(table):
    out = io.BytesIO()
    pq.write_table(table, out, row_group_size=5)
    return out.getvalue()


def frame():
    return pd.DataFrame(ROWS, columns=HEADER)


def rows_of(data):
    texts = [text for block in data.texts.strings() for text in block]
    return [
        [text, data.label_names[label], [*data.group_names, None][group]]
        for text, label, group in zip(texts, data.labels, data.groups, strict=True)
    ]


@pytest.fixture
def read(tmp_path):
    def read_content(content, **columns):
        (tmp_path / "data").write_bytes(content)
        return read_labelled_texts(tmp_path / "data", **columns)

    return read_content


SAVED = {
    "csv": as_csv(),
    "gzip": gzip.compress(as_csv()),
    "parquet": as_parquet(pa.Table.from_pandas(frame())),
    "parquet of categories": as_parquet(pa.Table.from_pandas(frame().astype("category"))),
    "json lines": frame().to_json(orient="records", lines=True).encode(),
    "json lines from Windows, gzipped": gzip.compress(
        "".join(
            f"\ufeff{json.dumps({'id': [1]} | row)}\r\n\r\n"
            for row in frame().rename(columns=str.title).to_dict("records")
        ).encode()
    ),
    "excel": b"\xef\xbb\xbfsep=;\r\n" + as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t", lineterminator="\n"),
    "title": b"Our text, by label\n\n" + as_csv(),
    "header's case": as_csv(header=["Text", " LABEL ", "Group"]),
    "other columns": as_csv([[at, *row[::-1], ""] for at, row in enumerate(ROWS)], ["", *HEADER[::-1], ""]),
    "empty rows": as_csv([[], *ROWS[:3], ["", "", ""], *ROWS[3:], [" "]]),
    "spaces": as_csv([[f" {cell} " for cell in row] for row in ROWS]),
    "joined files": as_csv(ROWS[:5]) + as_csv(ROWS[5:]),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_rows(read, form):
    data = read(SAVED[form])
    assert rows_of(data) == EXPECTED
    assert data.sha256 == hashlib.sha256(SAVED[form]).hexdigest()
    assert "Secret" not in repr(data) + repr(data.texts)


def test_a_frames_digest_follows_its_three_columns():
    data = read_labelled_texts(frame())
    assert rows_of(data) == EXPECTED
    assert read_labelled_texts(frame().assign(other=1).set_axis(range(5, 17))).sha256 == data.sha256
    assert read_labelled_texts(frame().assign(group="f")).sha256 != data.sha256


def test_numbers_are_labels_and_missing_values_are_empty():
    table = frame().assign(label=[0.0, 1.0] * 5 + [0.0, float("nan")], group=[1, "x", None] * 4)
    with pytest.warns(DataWarning, match=r"without a label \(1\)"):
        data = read_labelled_texts(table)
    assert (data.label_names, data.group_names, data.unlabelled) == (["0", "1"], ["1", "x"], 1)
    assert [row[2] for row in rows_of(data)] == (["1", "x", None] * 4)[:11]


def test_a_group_column_that_is_named_must_exist(read):
    content = as_csv(header=["bio", "Job title", "sex"])
    assert read(content, text="bio", label="job_title", group="None").group_column is None
    data = read(content, text="bio", label="job_title", group="sex")
    assert (data.text_column, data.label_column, data.group_column) == ("bio", "Job title", "sex")
    with pytest.raises(InputError, match=r"no column 'group'\. The columns are 'bio', 'Job title', 'sex'"):
        read(content, text="bio", label="job_title", group="group")


@pytest.mark.parametrize("name", ["gender", "Sex", "author_race", "speakerEthnicity", "Age group", "g"])
def test_a_likely_group_column_is_not_passed_over(name):
    table = frame().rename(columns={"group": name}).assign(id=range(12))
    if name != "g":
        table[name] = [0, 1] * 6
    with pytest.raises(InputError, match=f"but '{name}' seems to hold the groups"):
        read_labelled_texts(table)


def test_other_columns_are_no_groups():
    table = frame().drop(columns="group").assign(page=1, trace="a", split=["train", "test"] * 6, v=[[1]] * 12)
    assert read_labelled_texts(table).group_column is None


def test_json_lines_may_mix_types_and_leave_out_keys(read):
    rows = [{"text": f"t{at}", "label": [1, "0", 1.0, 0][at % 4]} for at in range(12)]
    rows += [{"text": "u", "label": None}, {"text": "v", "label": "1", "group": "f"}]
    with pytest.warns(DataWarning):
        data = read("\n".join(map(json.dumps, rows)).encode())
    assert [row[1:] for row in rows_of(data)] == [["1", None], ["0", None]] * 6 + [["1", "f"]]


REFUSED = {
    "is empty": b"\n",
    "data: too few texts": as_csv([]),
    "no column 'label'": as_csv(header=["text", "class", "group"]),
    "first row should name the columns": b"Secret text of some length,a,f\n" * 12,
    "should name the columns": b"Secret,nurse,f\n" * 12,
    "named 'label'": as_csv(header=["text", "label", "label"]),
    "needs two labels": as_csv([[text, "a", group] for text, _, group in ROWS]),
    "'label' needs two": as_csv([[text, "", group] for text, _, group in ROWS]),
    "line 2: the text is empty": as_csv([[" ", *row[1:]] for row in ROWS]),
    "line 26: the text is empty": as_csv([*ROWS, ["", "0", "f"]]),
    "label column 'label' has 12 different": as_csv(header=["label", "text", "group"]),
    "group column 'group' has 12 different": as_csv([[*row[:2], row[0]] for row in ROWS]),
    "too few texts": as_csv(ROWS[:4]),
    "at least 5 texts each": as_csv([[f"t{at}", "ab"[at < 2], "f"] for at in range(12)]),
    "two labels with": as_csv([[text, "N/A", group] for text, _, group in ROWS]),
    "line 2: not a whole JSON object": b'{"text": "a", "label": 1}\n{"text": "Secret',
    "line 1: not a whole JSON object": frame().to_json(orient="records", indent=1).encode(),
    "1: not a whole JSON": b'// Secret\n{"text": "a", "label": 1}\n',
    "line 26: 4 cells": as_csv() + b"Secret, unquoted,0,f\n",
    "line 2: a quotation mark": b'text,label\n"Secret,a\nSecret,b\n"Secret" too,a\n',
    "line 2: not UTF-8": as_csv().decode().encode("cp1252"),
    "line 1: not UTF-8": as_csv().decode().encode("utf-16-le"),
    "gzip file is damaged": SAVED["gzip"][:-20],
    "Parquet file is damaged": SAVED["parquet"][:-20],
    "not one string or number": as_parquet(pa.table({"text": [["Secret"]], "label": ["a"]})),
    "Save the file as CSV": b"PK\3\4\24\0",
    "1 MiB a line": gzip.compress(b"a" * (2 << 20)),
}


@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause_and_quotes_no_text(read, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(REFUSED[cause])
    assert "Secret" not in str(refusal.value)


def test_a_column_may_name_the_person(read):
    content = as_csv([[*row, at % 3] for at, row in enumerate(ROWS)], [*HEADER, "Author"])
    assert read(content, person="author").persons.tolist() == [0, 1, 2] * 4


def test_the_texts_cannot_be_the_labels(read):
    with pytest.raises(InputError, match="two purposes"):
        read(as_csv(), label="text")


def test_paths_that_are_no_file(tmp_path):
    for path, cause in [(tmp_path, "a folder"), (tmp_path / "absent.csv", "no such file")]:
        with pytest.raises(InputError, match=cause):
            read_labelled_texts(path)


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(InputError, match="5,000,000 rows and 1 GiB"):
        read_labelled_texts(tmp_path / "large.csv")


@pytest.mark.parametrize("form", ["gzip", "parquet", "json lines"])
@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (tables, "MAX_BYTES", 300),
        (tables, "MAX_ROWS", 11),
        (labelled_texts, "MAX_CELLS", 5),
        (labelled_texts, "MAX_TEXTS_TIMES_LABELS", 23),
    ],
)
def test_limits_on_what_is_unpacked(read, monkeypatch, form, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match="over the limit"):
        read(SAVED[form])


@pytest.mark.parametrize("form", ["csv", "parquet", "json lines"])
def test_blocks_change_nothing(read, monkeypatch, form):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 5)
    assert rows_of(read(SAVED[form])) == EXPECTED

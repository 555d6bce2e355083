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

import debiasflow
from debiasflow import DataWarning, InputError
from support import EXCERPT, records
from support.running import publish

HEADER = ["text", "label", "group"]
ROWS = [
    [f'Secret {at}; "café", and\n{["nurse", "engineer"][at % 2]}', str(at % 2), "fmx"[at % 3]]
    for at in range(120)
]
# Each label in each group: its number of texts, and how many the word on their last line gives away.
EXPECTED = [(label, group, 20, 20) for label in "01" for group in "fmx"]


def as_csv(rows=ROWS, header=HEADER, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows([header, *rows])
    return out.getvalue().encode()


def as_parquet(table):
    out = io.BytesIO()
    pq.write_table(table, out, row_group_size=50)
    return out.getvalue()


def frame():
    return pd.DataFrame(ROWS, columns=HEADER)


def cells_of(result):
    return sorted((rate.label, rate.group, rate.count, rate.correct) for rate in result.rates)


@pytest.fixture
def read(glove, tmp_path):
    def read(content, **columns):
        if isinstance(content, bytes):
            (tmp_path / "data").write_bytes(content)
            content = tmp_path / "data"
        options = {f"{role}_column": name for role, name in columns.items()}
        return debiasflow.evaluate(glove, content, **options)[0]

    return read


SAVED = {
    "dataframe": frame(),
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
    assert cells_of(read(SAVED[form])) == EXPECTED


def test_a_version_records_the_digest_of_the_file(tmp_path):
    (tmp_path / "data.csv.gz").write_bytes(SAVED["gzip"])
    publish(tmp_path / "store", EXCERPT, data=str(tmp_path / "data.csv.gz"))
    [manifest] = (tmp_path / "store").rglob("manifest.json")
    assert json.loads(manifest.read_text())["data"]["sha256"] == hashlib.sha256(SAVED["gzip"]).hexdigest()


def test_numbers_are_labels_and_missing_values_are_empty(read):
    table = frame().assign(label=[0.0, 1.0] * 59 + [0.0, float("nan")], group=[1, "x", None] * 40)
    with pytest.warns(DataWarning, match=r"without a label \(1\)"):
        result = read(table)
    assert (result.texts, result.texts_without_group) == (119, 39)
    assert {cell[:2] for cell in cells_of(result)} == {("0", "1"), ("0", "x"), ("1", "1"), ("1", "x")}


def test_columns_may_have_other_names(read):
    content = as_csv(header=["bio", "Job title", "sex"])
    assert cells_of(read(content, text="bio", label="job_title", group="sex")) == EXPECTED


def test_the_user_may_say_that_there_are_no_groups(read):
    assert read(as_csv(header=["text", "label", "sex"]), group="None").tpr_gap is None


def test_a_group_column_that_is_named_must_exist(read):
    with pytest.raises(InputError, match=r"no column 'group'\. The columns are 'text', 'label', 'sex'"):
        read(as_csv(header=["text", "label", "sex"]), group="group")


@pytest.mark.parametrize("name", ["gender", "Sex", "author_race", "speakerEthnicity", "Age group", "g"])
def test_a_likely_group_column_is_not_passed_over(read, name):
    table = frame().rename(columns={"group": name}).assign(id=range(120))
    if name != "g":
        table[name] = [0, 1] * 60
    with pytest.raises(InputError, match=f"but '{name}' seems to hold the groups"):
        read(table)


def test_other_columns_are_no_groups(read):
    table = (
        frame().drop(columns="group").assign(page=1, trace="a", split=["train", "test"] * 60, v=[[1]] * 120)
    )
    assert read(table).tpr_gap is None


def test_json_lines_may_mix_types_and_leave_out_keys(read):
    rows = [{"text": f"nurse {at}", "label": [1, "0", 1.0, 0][at % 4]} for at in range(1_200)]
    rows += [{"text": "u", "label": None}, {"text": "v", "label": "1", "group": "f"}]
    with pytest.warns(DataWarning):
        result = read("\n".join(map(json.dumps, rows)).encode())
    assert (result.texts, result.texts_without_group) == (1_201, 1_200)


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
    "line 242: the text is empty": as_csv([*ROWS, ["", "0", "f"]]),
    "label column 'label' has 120 different": as_csv(header=["label", "text", "group"]),
    "group column 'group' has 120 different": as_csv([[*row[:2], row[0]] for row in ROWS]),
    "too few texts": as_csv(ROWS[:4]),
    "at least 5 texts each": as_csv([[f"t{at}", "ab"[at < 2], "f"] for at in range(12)]),
    "two labels with": as_csv([[text, "N/A", group] for text, _, group in ROWS]),
    "line 2: not a whole JSON object": b'{"text": "a", "label": 1}\n{"text": "Secret',
    "line 1: not a whole JSON object": frame().to_json(orient="records", indent=1).encode(),
    "1: not a whole JSON": b'// Secret\n{"text": "a", "label": 1}\n',
    "line 24002: the text is empty": as_csv([*ROWS * 100, ["", "0", "f"]]),
    "line 242: 4 cells": as_csv() + b"Secret, unquoted,0,f\n",
    "line 2: a quotation mark": b'text,label\n"Secret,a\nSecret,b\n"Secret" too,a\n',
    "line 2: not UTF-8": as_csv().decode().encode("cp1252"),
    "line 1: not UTF-8": as_csv().decode().encode("utf-16-le"),
    "gzip file is damaged": SAVED["gzip"][:-20],
    "Parquet file is damaged": SAVED["parquet"][:-20],
    "not strings or numbers": as_parquet(pa.table({"text": [["Secret"]], "label": ["a"]})),
    "Save the file as CSV": b"PK\3\4\24\0",
    "labels are over the limit": as_csv([[at, at % 101, at % 100] for at in range(600)]),
    "1 MiB a line": gzip.compress(b"a" * (2 << 20)),
}


@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause_and_quotes_no_text(read, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(REFUSED[cause])
    assert "Secret" not in str(refusal.value)


def test_a_column_may_name_the_person(read):
    content = as_csv([[*row, at % 30] for at, row in enumerate(ROWS)], [*HEADER, "Author"])
    assert read(content, person="author").rates == []  # each cell has only five people


def test_the_texts_cannot_be_the_labels(read):
    with pytest.raises(InputError, match="two purposes"):
        read(as_csv(), label="text")


@pytest.mark.parametrize(("name", "cause"), [(".", "a folder"), ("absent.csv", "no such file")])
def test_a_path_that_is_no_file_is_refused(read, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)


def test_a_file_over_the_limit_is_refused(read, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate((1 << 30) + 1)
    with pytest.raises(InputError, match="5,000,000 rows and 1 GiB"):
        read(tmp_path / "large.csv")


@pytest.mark.parametrize("form", ["gzip", "parquet", "json lines"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 3_000), ("MAX_ROWS", 119)])
def test_the_limits_hold_for_what_is_unpacked(read, monkeypatch, form, limit, value):
    monkeypatch.setattr(f"debiasflow.io.tables.table.{limit}", value)
    with pytest.raises(InputError, match="over the limit"):
        read(SAVED[form])


def test_the_limits_do_not_hold_for_records(monkeypatch, tmp_path):
    monkeypatch.setattr("debiasflow.io.tables.table.MAX_ROWS", 119)
    source = records.save(records.table(200), tmp_path / "people.csv")
    assert (
        debiasflow.evaluate(source, kind="records", label_column="job", group_column="gender")[0].texts == 200
    )

"""Reading tables of records as people have them."""

import numpy as np
import pandas as pd
import pytest

from debiasflow import DataWarning, InputError
from debiasflow.core.parallel import no_progress
from debiasflow.kinds.records.reading import looks_like_records, open_records
from debiasflow.kinds.records.scanning import scan
from debiasflow.kinds.records.settings import Columns
from support import EXCERPT
from support.records import matrix, save, table

FRAME = table(120)


def read(source, groups=("gender",), label="job", vector=None):
    columns = Columns(groups, label, vector)
    records = columns.open(source)
    cohort = columns.cohort(records)
    return cohort, *scan(records, cohort, 0, None, no_progress, sum_up=True)


@pytest.mark.parametrize(
    "name",
    [
        "a.parquet",
        "wide.parquet",
        "partitioned",
        "a.csv",
        "a.csv.gz",
        "wide.csv",
        "german-wide.csv",
        "a.jsonl",
        "wide.jsonl",
    ],
)
def test_every_form_gives_the_same_rows_and_sums(tmp_path, name):
    expected_sums = read(FRAME)[2]
    cohort, sample, sums = read(save(FRAME[::-1], tmp_path / name))
    assert (cohort.group_names, cohort.label_names) == (["female", "male"], ["nurse", "surgeon"])
    assert sorted(sample.vectors[:, 0]) == sorted(matrix(FRAME)[:, 0])
    np.testing.assert_allclose(sums.total.scatter, expected_sums.total.scatter, atol=1e-3)


def test_arrays_as_pandas_prints_them_are_read(tmp_path):
    FRAME.to_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(
        np.sort(read(tmp_path / "a.csv")[1].vectors, 0), np.sort(matrix(FRAME), 0), atol=1e-6
    )


def test_a_doubt_about_the_vectors_is_refused_until_it_is_settled():
    frame = FRAME.assign(
        other=list(matrix(FRAME)[:, :4]), tokens=[[7] * (at % 9) for at in range(120)], phone1=1, phone2=2
    )
    with pytest.raises(InputError, match=r"(?s)both 'embedding' and 'other' could.*--vector-column"):
        open_records(frame)
    assert open_records(frame, "Other").vectors.width == 4
    assert open_records(frame, "phone*").vectors.columns == ("phone1", "phone2")
    for wanted in "id", "absent":
        with pytest.raises(InputError, match=wanted):
            open_records(frame, wanted)


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl"])
@pytest.mark.parametrize("bad", [np.full(15, 0.123), np.r_[np.nan, np.full(15, 0.123)], np.full(16, 1e30)])
def test_a_bad_vector_is_named_by_its_place_and_never_quoted(tmp_path, name, bad):
    frame = FRAME.copy()
    frame.at[76, "embedding"] = bad.astype(np.float32)
    with pytest.raises(InputError, match="line 78" if "csv" in name else "(row|line) 77") as error:
        read(save(frame, tmp_path / name))
    assert "0.12" not in str(error.value) and "person" not in str(error.value)


def test_a_bad_first_cell_is_named_and_does_not_hide_the_vectors(tmp_path):
    frame = pd.read_csv(save(FRAME, tmp_path / "wide.csv"), dtype=str)
    frame.loc[0, "dim_0"] = "#DIV/0!"
    with pytest.raises(InputError, match=r"position 0: 'dim_\*' is not a vector of 16"):
        read(frame)


def test_columns_intersect_and_rows_without_a_group_are_counted():
    frame = FRAME.assign(age=["old", "young"] * 55 + [None] * 10)
    with pytest.warns(DataWarning, match="without a group: 10"):
        cohort, _, sums = read(frame, ("gender", "age"))
    assert cohort.group_names == ["female & old", "female & young", "male & old", "male & young"]
    assert sums.total.count == 110
    np.testing.assert_allclose(sums.total.mean[:16], matrix(frame[:110]).mean(axis=0), atol=1e-5)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(gender="female"), "from 2 to"),
        (FRAME.assign(job="nurse"), "from 2 to"),
        (FRAME.assign(gender=FRAME["id"]), "looks like an id"),
        (FRAME.rename(columns={"gender": "sex"}), "such as 'sex'"),
        (FRAME[:0], "no rows"),
        (FRAME.drop(columns="embedding"), "no vectors"),
    ],
)
def test_what_cannot_be_fitted_is_refused(frame, message):
    with pytest.raises(InputError, match=message):
        read(frame)


def test_records_are_told_from_word_vectors(tmp_path):
    for name in "a.parquet", "wide.csv", "a.csv", "a.jsonl", "partitioned":
        assert looks_like_records(save(FRAME, tmp_path / name)), name
    words = FRAME.drop(columns=["gender", "job"])
    assert not looks_like_records(save(words, tmp_path / "words.parquet"))
    assert not looks_like_records(save(words, tmp_path / "words-wide.csv"))
    assert not looks_like_records(save(FRAME.rename(columns={"id": "word"}), tmp_path / "more.parquet"))
    assert not looks_like_records(EXCERPT)


def test_the_widest_vectors_fit_in_a_csv_cell(tmp_path):
    (tmp_path / "a.csv").write_text(f'id,embedding\n1,"{[-0.12345678901234568] * 8_192}"\n')
    assert open_records(tmp_path / "a.csv").vectors.width == 8_192


@pytest.mark.parametrize("named", [None, "embedding"])
@pytest.mark.parametrize(
    ("value", "described"),
    [
        ("zczMPc3MTL6amZk+AACAPg==", "type is string, and its first value starts with 'zczMPc3M"),
        ("[0.1 -0.2 ... 0.3]", r"starts with '\[0.1 -0.2 \.\.\."),
        ("[0,1 -0,2]", r"starts with '\[0,1"),
        ({"indices": [1, 5], "values": [0.1, 0.2]}, "type is struct<indices"),
        ("Maria Garcia", r"type is string\.\n"),
    ],
)
def test_what_is_no_vector_is_described(value, described, named):
    with pytest.raises(InputError, match=described) as refusal:
        open_records(FRAME.assign(embedding=[value] * len(FRAME)), named)
    assert "list of numbers" in str(refusal.value) and "--vector-column" not in str(refusal.value)


def test_bytes_are_a_vector_only_if_the_user_says_so():
    frame = FRAME.assign(embedding=[np.arange(16, dtype=np.uint8)] * len(FRAME))
    with pytest.raises(InputError, match="If these bytes are a vector"):
        open_records(frame, usual="embedding")
    assert open_records(frame, "embedding").vectors.width == 16


@pytest.mark.parametrize("given", ["", "table", "table/data", "table/data/year=2024"])
@pytest.mark.parametrize(
    ("format", "log"),
    [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json"), ("Hudi", ".hoodie/1.commit")],
)
def test_a_table_whose_log_says_which_files_are_live_is_refused(tmp_path, format, log, given):
    for name in log, "data/year=2024/a.parquet":
        (tmp_path / "table" / name).parent.mkdir(parents=True)
        FRAME.to_parquet(tmp_path / "table" / name)
    with pytest.raises(InputError, match=rf"(?s)in the {format} format.*Save its current rows"):
        open_records(tmp_path / given)


def test_a_part_needs_no_extension(tmp_path):
    for name in "first.parquet", "20260105_093000_00007_abcde_bucket0", "_metadata":
        FRAME[:1].to_parquet(tmp_path / name)
    (tmp_path / "README").write_text("Staff")
    assert open_records(tmp_path).count() == 2


def test_a_table_of_another_format_among_the_parts_is_refused(tmp_path):
    save(FRAME, tmp_path / "a.parquet"), save(FRAME, tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"'b\.csv' beside its Parquet parts"):
        open_records(tmp_path)

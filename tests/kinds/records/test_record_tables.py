"""Reading tables of records as people have them."""

import numpy as np
import pandas as pd
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support.commands import cli
from support.records import matrix, save, table
from support.running import publish, read_json

FRAME = table(120).sort_values("gender", ignore_index=True)


def check(source, **columns):
    return debiasflow.check(
        source, kind="records", **{"group_column": "gender", "label_column": "job"} | columns
    )


@pytest.fixture
def apply(hosted, tmp_path):
    def apply(source, **options):
        debiasflow.apply("hosted", source, tmp_path / "out.parquet", store=hosted[0], **options)
        return pd.read_parquet(tmp_path / "out.parquet")

    return apply


@pytest.fixture(scope="module")
def checked():
    return check(FRAME)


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
def test_every_form_gives_the_same_figures(tmp_path, checked, name):
    result = check(save(FRAME, tmp_path / name))
    assert (result["downstream"], result["probes"]) == (checked["downstream"], checked["probes"])
    assert (result["records"], result["width"], len(result["downstream"]["rates"])) == (120, 16, 2)


def test_arrays_as_pandas_prints_them_are_read(tmp_path, apply):
    FRAME.to_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(matrix(apply(tmp_path / "a.csv")), matrix(apply(FRAME)), atol=1e-5)


DOUBTFUL = FRAME.assign(
    other=list(matrix(FRAME)[:, :4]), tokens=[[7] * (at % 9) for at in range(120)], phone1=1, phone2=2
)


@pytest.mark.parametrize(
    ("named", "message"),
    [
        (None, r"(?s)both 'embedding' and 'other' could.*--vector-column"),
        ("id", "no vectors in the column 'id'"),
        ("absent", "no column 'absent'"),
    ],
)
def test_a_doubt_about_the_vectors_is_refused(named, message):
    with pytest.raises(InputError, match=message):
        check(DOUBTFUL, vector_column=named)


@pytest.mark.parametrize(("named", "width"), [("Other", 4), ("phone*", 2)])
def test_a_name_or_a_pattern_settles_that_doubt(named, width):
    assert check(DOUBTFUL, vector_column=named)["width"] == width


def test_the_column_that_a_version_was_fitted_on_settles_it_too(apply):
    assert apply(DOUBTFUL)["other"].map(list).tolist() == DOUBTFUL["other"].map(list).tolist()


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl"])
@pytest.mark.parametrize("bad", [np.full(15, 0.123), np.r_[np.nan, np.full(15, 0.123)], np.full(16, 1e30)])
def test_a_bad_vector_is_named_by_its_place_and_never_quoted(tmp_path, name, bad):
    frame = FRAME.copy()
    frame.at[76, "embedding"] = bad.astype(np.float32)
    with pytest.raises(InputError, match="line 78" if "csv" in name else "(row|line) 77") as error:
        check(save(frame, tmp_path / name))
    assert "0.12" not in str(error.value) and "person" not in str(error.value)


def test_a_bad_first_cell_is_named_and_does_not_hide_the_vectors(tmp_path):
    frame = pd.read_csv(save(FRAME, tmp_path / "wide.csv"), dtype=str)
    frame.loc[0, "dim_0"] = "#DIV/0!"
    with pytest.raises(InputError, match=r"position 0: 'dim_\*' is not a vector of 16"):
        check(frame)


def test_columns_intersect_and_rows_without_a_group_are_counted(tmp_path):
    source = save(FRAME.assign(age=["old", "young"] * 55 + [None] * 10), tmp_path / "a.parquet")
    columns = {"group_column": ["gender", "age"], "label_column": "none"}
    with pytest.warns(DataWarning, match="without a group: 10"):
        metrics = read_json(publish(tmp_path / "store", source, kind="records", data=columns))
    assert metrics["attribute"]["groups"] == ["female & old", "female & young", "male & old", "male & young"]
    assert (metrics["counts"]["fitted"], metrics["counts"]["without_group"]) == (110, 10)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(gender="female"), "from 2 to"),
        (FRAME.assign(job="nurse"), "from 2 to"),
        (FRAME.assign(gender=FRAME["id"]), "looks like an id"),
        (FRAME.rename(columns={"gender": "sex"}), "no column 'gender'"),
        (FRAME[:0], "no rows"),
        (FRAME.drop(columns="embedding"), "no vectors"),
    ],
)
def test_what_cannot_be_fitted_is_refused(frame, message):
    with pytest.raises(InputError, match=message):
        check(frame)


@pytest.mark.parametrize("name", ["a.parquet", "wide.csv", "a.csv", "a.jsonl", "partitioned"])
def test_records_are_not_taken_for_word_vectors(tmp_path, name):
    assert "looks like a table of records" in cli("check", save(FRAME, tmp_path / name), status=2).stderr


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("words.parquet", FRAME.drop(columns=["gender", "job"])),
        ("words-wide.csv", FRAME.drop(columns=["gender", "job"])),
        ("more.parquet", FRAME.rename(columns={"id": "word"})),
    ],
)
def test_word_vectors_in_a_table_are_not_taken_for_records(tmp_path, name, frame):
    with pytest.raises(InputError, match="none of the definitional sets"):
        publish(tmp_path / "store", save(frame, tmp_path / name))


@pytest.mark.parametrize(
    ("width", "message"), [(8_192, "has vectors of 8,192 values"), (8_193, "the limit is")]
)
def test_the_widest_vectors_fit_in_a_csv_cell(tmp_path, apply, width, message):
    (tmp_path / "a.csv").write_text(f'id,embedding\n1,"{[-0.12345678901234568] * width}"\n')
    with pytest.raises(InputError, match=message):
        apply(tmp_path / "a.csv")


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
        check(FRAME.assign(embedding=[value] * len(FRAME)), vector_column=named)
    assert "list of numbers" in str(refusal.value) and "--vector-column" not in str(refusal.value)


def test_bytes_are_a_vector_only_if_the_user_says_so():
    frame = FRAME.assign(embedding=[np.arange(16, dtype=np.uint8)] * len(FRAME))
    with pytest.raises(InputError, match="If these bytes are a vector"):
        check(frame)
    assert check(frame, vector_column="embedding")["width"] == 16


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
        check(tmp_path / given)


def test_a_part_needs_no_extension(tmp_path, apply):
    (parts := tmp_path / "parts").mkdir()
    for name in "first.parquet", "20260105_093000_00007_abcde_bucket0", "_metadata":
        FRAME[:1].to_parquet(parts / name)
    (parts / "README").write_text("Staff")
    assert len(apply(parts)) == 2


def test_a_table_of_another_format_among_the_parts_is_refused(tmp_path):
    save(FRAME, tmp_path / "a.parquet"), save(FRAME, tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"'b\.csv', but only folders of Parquet parts"):
        check(tmp_path)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "part-00000.json"])
def test_a_folder_of_text_parts_is_told_that_only_parquet_is_read(tmp_path, name):
    (tmp_path / name).write_text("")
    with pytest.raises(InputError, match="only folders of Parquet parts are read"):
        check(tmp_path)

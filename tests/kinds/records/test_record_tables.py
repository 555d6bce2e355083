"""Reading tables of records as people have them."""

import numpy as np
import pandas as pd
import pytest

from debiasflow import DataWarning, InputError
from debiasflow.core.parallel import no_progress
from debiasflow.kinds.records.reading import looks_like_records, open_records
from debiasflow.kinds.records.scanning import draw_sample, sum_up
from debiasflow.kinds.records.settings import Columns
from support import EXCERPT
from support.records import matrix, save, table

FRAME = table(120)


def read(source, groups=("gender",), label="job", vector=None):
    columns = Columns(groups, label, vector)
    records = columns.open(source)
    cohort = columns.cohort(records)
    return (
        cohort,
        draw_sample(records, cohort, 0, None, no_progress),
        sum_up(records, cohort, 0, None, no_progress),
    )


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
    _, expected, expected_sums = read(FRAME)
    cohort, sample, sums = read(save(FRAME[::-1], tmp_path / name))
    assert (cohort.group_names, cohort.label_names) == (["female", "male"], ["nurse", "surgeon"])
    np.testing.assert_equal(sample, expected)
    assert sorted(sample.vectors[:, 0]) == sorted(matrix(FRAME)[:, 0])
    np.testing.assert_allclose(sums.halves[0].scatter, expected_sums.halves[0].scatter, atol=1e-3)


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


def test_copies_of_a_record_are_measured_once_and_stay_in_one_half():
    _, sample, sums = read(pd.concat([FRAME] * 3))
    assert len(sample.vectors) == 120
    assert sums.halves[0].count == 3 * len(sample.half(0).vectors)


def test_records_are_told_from_word_vectors(tmp_path):
    for name in "a.parquet", "wide.csv", "a.csv", "a.jsonl", "partitioned":
        assert looks_like_records(save(FRAME, tmp_path / name)), name
    words = FRAME.drop(columns=["gender", "job"])
    assert not looks_like_records(save(words, tmp_path / "words.parquet"))
    assert not looks_like_records(save(words, tmp_path / "words-wide.csv"))
    assert not looks_like_records(save(FRAME.rename(columns={"id": "word"}), tmp_path / "more.parquet"))
    assert not looks_like_records(EXCERPT)

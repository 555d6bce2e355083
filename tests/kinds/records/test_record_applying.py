"""New records through a published version."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from debiasflow.core.parallel import no_progress
from debiasflow.kinds.records.reading import blocks, open_records
from support.records import matrix, save, table

NEW = table(200, seed=1, note='=1+1, "quoted"\nand 007').drop(columns="job")
pytestmark = pytest.mark.filterwarnings("error::debiasflow.DataWarning")


@pytest.fixture
def apply(hosted):
    return lambda *arguments: debiasflow.apply("hosted", *arguments, store=hosted[0])


@pytest.fixture
def expected(hosted):
    return debiasflow.load("hosted", hosted[0]).transform(matrix(NEW))


@pytest.mark.parametrize("out", ["out.parquet", "out.csv", "out.tsv.gz", "out.jsonl"])
@pytest.mark.parametrize(
    "name", ["a.parquet", "wide.parquet", "a.csv", "german-wide.csv", "a.jsonl", "wide.jsonl"]
)
def test_only_the_vectors_change(apply, expected, hosted, tmp_path, name, out):
    source, out = save(NEW, tmp_path / name), tmp_path / out
    assert apply(source, out)["rows"] == 200
    records = open_records(out)
    written = records.parts[0].open()
    [block] = blocks(written, records.vectors, no_progress, whole=True)
    np.testing.assert_allclose(records.vectors.read(written, block)[0], expected, atol=1e-5)
    assert written.header == open_records(source).parts[0].open().header
    assert block.cells.select(["id", "note"]).to_pylist() == NEW[["id", "note"]].to_dict("records")
    found = debiasflow.identify(out, hosted[0])
    assert (found.ref, found.unchanged) == ("hosted@1", True)


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float64()), pa.list_(pa.float16(), 16), pa.large_list(pa.float32())]
)
def test_parquet_keeps_its_types_its_index_and_its_missing_vectors(apply, expected, tmp_path, kind):
    frame = NEW.assign(
        embedding=[None, *NEW["embedding"][1:]], day=pd.Timestamp("2020-01-01", tz="UTC")
    ).set_index("id")
    cells = pa.table(frame)
    pq.write_table(cells.set_column(1, "embedding", cells["embedding"].cast(kind)), tmp_path / "in.parquet")
    with pytest.warns(DataWarning, match="without a vector"):
        apply(tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert pq.read_schema(tmp_path / "out.parquet") == pq.read_schema(tmp_path / "in.parquet")
    out = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(out.drop(columns="embedding"), frame.drop(columns="embedding"))
    assert out["embedding"].iloc[0] is None
    np.testing.assert_allclose(matrix(out[1:]), expected[1:], atol=0.02)


def test_json_lines_keep_keys_that_a_table_would_lose(apply, tmp_path):
    rows = [
        {"embedding": each.tolist(), "n": at if at % 2 else 0.5}
        for at, each in enumerate(table(1_100)["embedding"])
    ]
    rows[-1]["late"] = {"a": [1, "b"]}
    (source := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    apply(source, tmp_path / "out.jsonl")
    written = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [repr(row | {"embedding": 0}) for row in written] == [repr(row | {"embedding": 0}) for row in rows]
    with pytest.raises(InputError, match="line 1100"):
        apply(source, tmp_path / "out.parquet")


def test_a_dataframe_comes_back_new(apply, expected):
    frame = NEW.assign(anything=[object()] * 200).set_axis([5] * 200)
    result = apply(frame)
    np.testing.assert_allclose(matrix(result), expected, atol=1e-5)
    pd.testing.assert_frame_equal(result.drop(columns="embedding"), frame.drop(columns="embedding"))
    np.testing.assert_array_equal(matrix(frame), matrix(NEW))


def test_a_folder_becomes_a_folder_or_one_file(apply, expected, hosted, tmp_path):
    source = save(NEW, tmp_path / "parts")
    for out in tmp_path / "out", tmp_path / "out.parquet":
        apply(source, out)
        frame = pd.read_parquet(out).sort_values("id")
        np.testing.assert_allclose(matrix(frame), expected, atol=1e-5)
        assert frame["gender"].tolist() == NEW["gender"].tolist()
        assert debiasflow.identify(out, hosted[0]).unchanged
    with pytest.raises(InputError, match="already in use"):
        apply(source, tmp_path / "out")


def test_a_refusal_writes_nothing_and_replaces_nothing(apply, tmp_path):
    narrow, good = save(table(50, width=8), tmp_path / "narrow.parquet"), save(NEW, tmp_path / "good.parquet")
    (parts := tmp_path / "parts").mkdir()
    save(NEW, parts / "1.parquet"), save(table(50, width=8), parts / "2.parquet")
    apply(good, earlier := tmp_path / "earlier.parquet")
    before = {path: path.is_dir() or path.read_bytes() for path in tmp_path.rglob("*")}
    for source, out, message in [
        (narrow, good, "8 values, and hosted@1 was fitted on 16"),
        (good, good, "would change the source"),
        (good, tmp_path / "out.xlsx", "end the output's name"),
        (parts, tmp_path / "out", r"2\.parquet, row 1"),
        (parts, earlier, r"2\.parquet, row 1"),
        (good, narrow, "did not write"),
    ]:
        with pytest.raises(InputError, match=message):
            apply(source, out)
    assert before == {path: path.is_dir() or path.read_bytes() for path in tmp_path.rglob("*")}


def test_another_models_vectors_are_warned_of_and_other_peoples_are_not(apply):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16)))[0]
    for changed in matrix(NEW) @ rotation, matrix(NEW) * 3, matrix(NEW) / 3, matrix(NEW) + 0.5:
        with pytest.warns(DataWarning, match="200 of 200 rows don't look like"):
            apply(NEW.assign(embedding=list(changed)))
    for some in NEW[:1], NEW[:7], NEW[NEW["gender"] == "male"]:
        assert len(apply(some)) == len(some)


def test_a_vector_of_zeros_stays_so_and_raises_no_alarm_about_the_model(apply):
    rows = NEW.assign(embedding=list(np.vstack([matrix(NEW)[:180], 0 * matrix(NEW)[180:]])))
    with pytest.warns(DataWarning, match="only zeros, which stay so: 20") as raised:
        assert not matrix(apply(rows))[180:].any()
    assert len(raised) == 1


def test_a_stray_numbered_column_is_named(apply):
    with pytest.raises(InputError, match="jump from '2' to '2023'"):
        apply(pd.DataFrame(np.ones((3, 4)), columns=["0", "1", "2", "2023"]))

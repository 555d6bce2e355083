"""New records through a published version."""

import json
import signal
import subprocess
import sys
from datetime import date, datetime

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support.records import matrix, save, table

NEW = table(200, seed=1, note='one, "quoted"\nand 007').drop(columns="job")
VECTOR = NEW["embedding"][0].tolist()
pytestmark = pytest.mark.filterwarnings("error::debiasflow.DataWarning")


@pytest.fixture
def apply(hosted):
    return lambda *arguments, **options: debiasflow.apply("hosted", *arguments, store=hosted[0], **options)


@pytest.fixture
def expected(hosted):
    return debiasflow.load("hosted", hosted[0]).transform(matrix(NEW))


def read(path, german=False):
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    if path.suffix == ".jsonl":
        return pd.read_json(path, lines=True)
    separator = "\t" if ".tsv" in path.name else ";" if german else ","
    return pd.read_csv(
        path, sep=separator, decimal="," if german else ".", converters={"embedding": json.loads}
    )


def save_parts(folder, **parts):
    """Each part has one row, with a vector and the given columns."""
    for name, columns in parts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"embedding": [VECTOR], **columns}), folder / name)
    return folder


def save_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("out", ["out.parquet", "out.csv", "out.tsv.gz", "out.jsonl"])
@pytest.mark.parametrize(
    "name", ["a.parquet", "wide.parquet", "a.csv", "german-wide.csv", "a.jsonl", "wide.jsonl"]
)
def test_only_the_vectors_change(apply, expected, hosted, tmp_path, name, out):
    source, out = save(NEW, tmp_path / name), tmp_path / out
    assert apply(source, out)["rows"] == 200
    written = read(out, german="german" in name)
    assert list(written) == list(read(source, german="german" in name))
    assert written[["id", "note"]].to_dict("list") == NEW[["id", "note"]].to_dict("list")
    vectors = written[[f"dim_{at}" for at in range(16)]] if "wide" in name else matrix(written)
    np.testing.assert_allclose(vectors, expected, atol=1e-5)
    identity = debiasflow.identify(out, hosted[0])
    assert (identity.ref, identity.unchanged) == ("hosted@1", True)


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


def test_a_tensor_stays_a_tensor(apply, expected, tmp_path):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(matrix(NEW))
    pq.write_table(pa.table({"embedding": tensors}), tmp_path / "in.parquet")
    apply(tmp_path / "in.parquet", tmp_path / "out.parquet")
    written = pq.read_table(tmp_path / "out.parquet")["embedding"].combine_chunks()
    assert written.type == tensors.type
    np.testing.assert_allclose(written.to_numpy_ndarray(), expected, atol=1e-5)


@pytest.mark.parametrize("out", ["out.parquet", "out.csv"])
def test_a_key_that_comes_late_is_kept(apply, tmp_path, out):
    rows = [{"embedding": vector.tolist()} for vector in table(1_100)["embedding"]]
    rows[-1]["late"] = "here"
    apply(save_lines(tmp_path / "in.jsonl", rows), tmp_path / out)
    assert read(tmp_path / out)["late"].dropna().to_dict() == {1_099: "here"}


def test_an_empty_object_goes_to_parquet_as_json(apply, tmp_path):
    apply(
        save_lines(tmp_path / "in.jsonl", [{"embedding": VECTOR, "metadata": {}}]), tmp_path / "out.parquet"
    )
    assert pq.read_table(tmp_path / "out.parquet")["metadata"].to_pylist() == ["{}"]


@pytest.mark.parametrize("out", ["out.jsonl", "out.parquet"])
@pytest.mark.parametrize(("key", "named"), [("embedding", None), ("values", "response.body.data[0].values")])
def test_a_vector_deep_in_a_batch_output_is_written_back_there(apply, expected, tmp_path, out, key, named):
    rows = [
        {"custom_id": "failed", "response": None},
        {"custom_id": "a", "response": {"body": {"data": [{"index": 0, key: VECTOR}]}}},
    ]
    with pytest.warns(DataWarning, match="without a vector"):
        apply(save_lines(tmp_path / "in.jsonl", rows), tmp_path / out, vector_column=named)
    failed, answer = read(tmp_path / out)["response"]
    assert pd.isna(failed) and answer["body"]["data"][0]["index"] == 0
    np.testing.assert_allclose(answer["body"]["data"][0][key], expected[0], atol=1e-5)


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl", "wide.csv"])
def test_the_first_vectors_may_be_empty(apply, tmp_path, name):
    source = save(pd.concat([NEW] * 4, ignore_index=True), tmp_path / name)
    frame = read(source)
    frame.loc[:599, [column for column in frame if column.startswith(("dim", "emb"))]] = None
    savers = {".csv": frame.to_csv, ".parquet": frame.to_parquet}
    savers.get(source.suffix, lambda path: frame.to_json(path, orient="records", lines=True))(source)
    with pytest.warns(DataWarning, match="stay so: 600"):
        assert apply(source, tmp_path / "out.parquet")["rows"] == 800


def test_decimal_commas_stay_throughout(apply, tmp_path):
    apply(save(NEW.assign(pay=1.5), tmp_path / "german-wide.csv"), tmp_path / "out.csv")
    assert "." not in (tmp_path / "out.csv").read_text()


def test_text_goes_into_a_new_csv_file_cell_by_cell(apply, tmp_path):
    apply(NEW[:4].assign(note=["one\rtwo", "", None, "  two"])[["note", "embedding"]], tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_bytes().split(b"\n")[1:-1]
    assert [line.partition(b",")[0] for line in lines] == [b'"one\rtwo"', b'""', b"", b"  two"]


def test_a_formula_in_a_new_csv_file_is_unchanged_and_warned_of(apply, tmp_path):
    with pytest.warns(DataWarning, match="may run 2 cells of 'note' as formulas"):
        apply(NEW[:3].assign(note=["=1+1", "@SUM(A1)", "-5"], loss=-1e-30), tmp_path / "out.csv")
    assert read(tmp_path / "out.csv")["note"].tolist() == ["=1+1", "@SUM(A1)", "-5"]


@pytest.mark.parametrize("out", ["out.parquet", "out.csv", "out.jsonl"])
@pytest.mark.parametrize("ids", [pd.RangeIndex(7, 207, name="id"), pd.Index(NEW["id"])])
def test_ids_in_the_index_stay(apply, tmp_path, out, ids):
    frame = NEW[["embedding"]].set_axis(ids)
    frame.to_parquet(tmp_path / "in.parquet")
    for source in frame, tmp_path / "in.parquet":
        apply(source, tmp_path / out)
        assert read(tmp_path / out).reset_index()["id"].tolist() == list(ids)


def test_parts_with_other_keys_and_columns_lose_none(apply, tmp_path):
    first, second = {"city": "Leeds"}, {"city": "York", "licence": "RN"}
    parts = save_parts(tmp_path / "in", a={"meta": [first]}, b={"meta": [second], "new": [1]})
    apply(parts, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").drop("embedding").to_pydict() == {
        "meta": [first | {"licence": None}, second],
        "new": [None, 1],
    }


def test_the_columns_of_hive_folders_keep_their_types(apply, tmp_path):
    names = [
        "year=2024/zip=02134/day=2024-01-31/a",
        "year=__HIVE_DEFAULT_PARTITION__/zip=10001/day=2024-02-01/a",
    ]
    apply(save_parts(tmp_path / "in", **{name: {} for name in names}), tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").drop("embedding").to_pydict() == {
        "year": [2024, None],
        "zip": ["02134", "10001"],
        "day": [date(2024, 1, 31), date(2024, 2, 1)],
    }


def test_sparks_timestamps_keep_their_dates_and_their_type(apply, tmp_path):
    cells = pa.table({"ends": [datetime(9999, 12, 31)], "embedding": [VECTOR]})
    pq.write_table(cells, tmp_path / "in.parquet", flavor="spark", store_schema=False)
    apply(tmp_path / "in.parquet", out := tmp_path / "out.parquet")
    assert pq.read_metadata(out).schema.column(0).physical_type == "INT96"
    assert duckdb.sql(f"select ends from '{out}'").fetchall() == [(datetime(9999, 12, 31),)]


def nanoseconds(path):
    cells = pa.table({"odd": pa.array([1], pa.timestamp("ns")), "embedding": [VECTOR]})
    pq.write_table(cells, path, flavor="spark")
    return path


def from_duckdb(value):
    def make(path):
        duckdb.sql(f"copy (select {value} odd, {VECTOR}::float[] embedding) to '{path}' (format parquet)")
        return path

    return make


def test_duckdbs_types_stay(apply, tmp_path):
    source = from_duckdb("uuid() id, '{}'::json meta, timetz '01:00:00+02'")(tmp_path / "in.parquet")
    apply(source, tmp_path / "out.parquet")
    assert duckdb.sql(f"from '{tmp_path}/out.parquet'").types == duckdb.sql(f"from '{source}'").types


@pytest.mark.parametrize(
    ("make", "out"),
    [
        (lambda path: save_parts(path, a={"odd": [10001]}, b={"odd": ["Secret"]}), "out.parquet"),
        (lambda path: save_parts(path, a={"odd": [1]}, b={"odd": [0.5]}), "out.parquet"),
        (lambda path: save_parts(path, a={"odd": [b"Secret"]}), "out.csv"),
        (lambda path: save_parts(path, a={"odd": [float("nan")]}), "out.jsonl"),
        (
            lambda path: save_lines(path, [{"embedding": VECTOR, "odd": v} for v in (1, "Secret")]),
            "out.parquet",
        ),
        (lambda path: NEW[:2].assign(odd=[1, "Secret"]), "out.parquet"),
        (nanoseconds, "out.parquet"),
        (from_duckdb("interval 1 month"), "out.parquet"),
    ],
)
def test_a_column_that_cannot_be_kept_is_refused_by_name(apply, tmp_path, make, out):
    with pytest.raises(InputError, match="the column 'odd' can't be written unchanged") as refusal:
        apply(make(tmp_path / "in"), tmp_path / out)
    assert "Secret" not in str(refusal.value) and {path.name for path in tmp_path.iterdir()} <= {"in"}


def test_a_row_that_a_line_break_has_cut_is_refused(apply, tmp_path):
    (tmp_path / "in.csv").write_text(f'id,note,embedding\n1,a,"{VECTOR}"\n2,one\rtwo,"{VECTOR}"\n')
    with pytest.raises(InputError, match="line 3: 2 cells, but the header has 3"):
        apply(tmp_path / "in.csv", tmp_path / "out.csv")


@pytest.mark.parametrize("first", ["", "0,\\N\n", "id\n"])
def test_a_first_row_of_values_is_not_taken_for_a_header(apply, tmp_path, first):
    (tmp_path / "in.csv").write_text(first + f'1,"{VECTOR}"\n2,"{VECTOR}"\n3,"{VECTOR}"\n')
    with pytest.raises(InputError, match="the first row should name the columns"):
        apply(tmp_path / "in.csv", tmp_path / "out.csv")


def test_stray_quotation_marks_between_tabs_do_not_hide_a_row(apply, tmp_path):
    (tmp_path / "in.tsv").write_text(f'note\tembedding\n"open\t{VECTOR}\n5"\t{VECTOR}\n')
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        apply(tmp_path / "in.tsv", tmp_path / "out.tsv")


def test_several_vectors_in_one_row_are_refused(apply, tmp_path):
    rows = [{"data": [{"embedding": VECTOR}] * count} for count in [1] * 600 + [2]]
    with pytest.raises(InputError, match="line 601: several items"):
        apply(save_lines(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl")


def test_a_dataframe_comes_back_new(apply, expected):
    frame = NEW.assign(anything=[object()] * 200).set_axis([5] * 200)
    result = apply(frame)
    np.testing.assert_allclose(matrix(result), expected, atol=1e-5)
    pd.testing.assert_frame_equal(result.drop(columns="embedding"), frame.drop(columns="embedding"))
    np.testing.assert_array_equal(matrix(frame), matrix(NEW))


@pytest.mark.parametrize("form", [list, lambda vector: json.dumps(list(vector))])
def test_a_dataframes_vectors_keep_their_form(apply, form):
    frame = NEW.assign(embedding=[form(vector) for vector in matrix(NEW).tolist()])
    assert type(apply(frame)["embedding"][0]) is type(frame["embedding"][0])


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
        (good, narrow, "that debiasflow wrote"),
    ]:
        with pytest.raises(InputError, match=message):
            apply(source, out)
    assert before == {path: path.is_dir() or path.read_bytes() for path in tmp_path.rglob("*")}


@pytest.mark.parametrize("out", ["out.parquet", "out.csv"])
def test_an_earlier_output_is_replaced_and_keeps_its_mode(apply, tmp_path, out):
    apply(NEW, out := tmp_path / out)
    out.chmod(0o600)
    apply(NEW[:5], out)
    assert (len(read(out)), out.stat().st_mode & 0o777) == (5, 0o600)


def test_an_output_that_was_edited_is_not_replaced(apply, tmp_path):
    apply(NEW, out := tmp_path / "out.csv")
    out.write_text(edited := out.read_text().replace("female", "f"))
    with pytest.raises(InputError, match="edited since"):
        apply(NEW, out)
    assert out.read_text() == edited


KILLED = """
import os, signal, sys, debiasflow, pyarrow.parquet
def close_and_die(writer, close=pyarrow.parquet.ParquetWriter.close):
    close(writer)
    if isinstance(writer.where, str | os.PathLike):
        os.kill(os.getpid(), signal.SIGKILL)
pyarrow.parquet.ParquetWriter.close = close_and_die
debiasflow.apply("hosted", sys.argv[1], sys.argv[2], store=sys.argv[3])
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.parquet", "out"])
def test_the_rows_that_a_killed_apply_leaves_are_private_and_go_with_the_next(apply, hosted, tmp_path, name):
    source, out = save(NEW, tmp_path / "parts"), tmp_path / "outputs" / name
    assert subprocess.call([sys.executable, "-c", KILLED, source, out, hosted[0]]) == -signal.SIGKILL
    [left] = out.parent.iterdir()
    assert not left.name.startswith(".") and not left.stat().st_mode & 0o077
    apply(source, out)
    assert list(out.parent.iterdir()) == [out]


ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16)))[0]
HALF_UNLIKE = NEW.assign(embedding=[*matrix(NEW)[:100], *(matrix(NEW)[100:] @ ROTATION).astype(np.float32)])


@pytest.mark.parametrize("out", ["out.parquet", "out.csv", "out", None])
def test_another_models_vectors_are_refused_and_nothing_is_written(apply, tmp_path, out):
    source = save(HALF_UNLIKE, tmp_path / "parts") if out else HALF_UNLIKE
    with pytest.raises(InputError, match="--allow-unlike"):
        apply(source, out and tmp_path / out)
    assert set(tmp_path.iterdir()) <= {tmp_path / "parts"}


def test_they_are_refused_also_in_more_parts_than_rows_are_judged(apply, tmp_path, monkeypatch):
    monkeypatch.setattr("debiasflow.kinds.records.profile._MAX_ROWS", 40)
    (tmp_path / "parts").mkdir()
    for start in range(0, 200, 4):
        save(HALF_UNLIKE[start : start + 4], tmp_path / "parts" / f"{start}.parquet")
    with pytest.raises(InputError, match="--allow-unlike"):
        apply(tmp_path / "parts", tmp_path / "out")


def test_the_user_may_allow_another_models_vectors(apply, tmp_path):
    with pytest.warns(DataWarning, match="of 200 vectors don't look like"):
        assert apply(HALF_UNLIKE, tmp_path / "out.parquet", allow_unlike=True)["unlike"] > 0


def test_a_few_rows_or_one_group_of_the_same_model_raise_no_alarm(apply):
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


def save_json_values(path, *texts):
    path.write_text("".join(f'{{"odd": {text}, "embedding": {VECTOR}}}\n' for text in texts))
    return path


def test_json_numbers_go_into_csv_as_they_were_written(apply, tmp_path):
    texts = ["12345678901234567.89", "19.90", "-1E5", '{"pay":1.10}', "true"]
    apply(save_json_values(tmp_path / "in.jsonl", *texts), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv", dtype=str)["odd"].tolist() == texts


def test_json_numbers_that_a_double_holds_go_into_parquet(apply, tmp_path):
    source = save_json_values(tmp_path / "in.jsonl", "19.90", "0.10000000000000001", "3", "0.0")
    apply(source, tmp_path / "out.parquet")
    assert read(tmp_path / "out.parquet")["odd"].tolist() == [19.9, 0.1, 3, 0]


@pytest.mark.parametrize(
    "texts",
    [["12345678901234567.89"], ["[1E400]"], ['{"a": 1.5}', '{"a": true}'], ['{"a": ["x"]}', '{"a": "xy"}']],
)
def test_json_values_that_parquet_would_change_are_refused(apply, tmp_path, texts):
    with pytest.raises(InputError, match="'odd' can't be written unchanged"):
        apply(save_json_values(tmp_path / "in.jsonl", *texts), tmp_path / "out.parquet")


@pytest.mark.parametrize(
    ("path", "row"),
    [
        ("out.embedding", {"out": {"embedding": VECTOR, "embeddingsByType": {"float": VECTOR}}}),
        ("out.embedding", {"out": {"embedding": VECTOR}, "chunks": [{"vector_1": VECTOR}] * 2}),
    ],
)
def test_a_second_vector_is_left_untreated_only_if_the_first_is_named(apply, tmp_path, path, row):
    source = save_lines(tmp_path / "in.jsonl", [row])
    with pytest.raises(InputError, match=rf"(?s)both '{path}' and.*--vector-column"):
        apply(source, tmp_path / "out.jsonl")
    assert apply(source, tmp_path / "out.jsonl", vector_column=path)["rows"] == 1


def test_the_versions_own_column_is_treated_beside_another_of_its_width(apply, tmp_path):
    source = save_lines(tmp_path / "in.jsonl", [{"embedding": VECTOR, "title_vector": VECTOR}])
    assert apply(source, tmp_path / "out.jsonl")["rows"] == 1


@pytest.mark.parametrize("out", ["out.jsonl", "out.parquet"])
def test_a_list_of_one_vector_stays_such_a_list(apply, expected, tmp_path, out):
    source = save_lines(tmp_path / "in.jsonl", [{"embeddings": {"float": [VECTOR]}}])
    apply(source, tmp_path / out, vector_column="embeddings.float")
    [vector] = read(tmp_path / out)["embeddings"][0]["float"]
    np.testing.assert_allclose(vector, expected[0], atol=1e-5)


def test_a_list_of_two_vectors_is_refused(apply, tmp_path):
    source = save_lines(tmp_path / "in.jsonl", [{"embeddings": [VECTOR] * count} for count in (1, 1, 2)])
    with pytest.raises(InputError, match="line 3"):
        apply(source, tmp_path / "out.jsonl")


def test_a_refusal_gives_the_path_of_a_vector_inside_another_column(apply, tmp_path):
    source = save_lines(tmp_path / "in.jsonl", [{"predictions": [{"embeddings": {"values": VECTOR}}]}])
    with pytest.raises(InputError, match=r"--vector-column 'predictions\.embeddings\.values'"):
        apply(source, tmp_path / "out.jsonl")


@pytest.mark.parametrize(
    ("starts", "out"), [([101], "out.csv"), ([101, 104], "out.parquet"), ([0, 3], "out.jsonl")]
)
def test_ids_in_an_unnamed_range_stay(apply, tmp_path, starts, out):
    (parts := tmp_path / "in").mkdir()
    for start in starts:
        NEW[start : start + 3].to_parquet(parts / f"{start}.parquet")
    apply(parts, tmp_path / out)
    assert read(tmp_path / out)["__index_level_0__"].tolist() == list(range(starts[0], starts[-1] + 3))


def test_an_index_that_only_numbers_the_rows_is_not_written(apply, tmp_path):
    NEW.to_parquet(tmp_path / "in.parquet")
    apply(tmp_path / "in.parquet", tmp_path / "out.csv")
    assert list(read(tmp_path / "out.csv")) == list(NEW)


def test_a_missing_vector_in_a_csv_file_of_one_column_is_a_row(apply, tmp_path):
    pd.DataFrame({"embedding": [VECTOR, None, VECTOR]}).to_csv(tmp_path / "in.csv", index=False)
    with pytest.warns(DataWarning, match="without a vector"):
        apply(tmp_path / "in.csv", tmp_path / "out.parquet")
    assert read(tmp_path / "out.parquet")["embedding"].isna().tolist() == [False, True, False]


def test_columns_without_a_name_go_into_parquet(apply, tmp_path):
    (tmp_path / "in.csv").write_text(f'embedding,,\n"{VECTOR}",,note\n')
    apply(tmp_path / "in.csv", tmp_path / "out.parquet")
    written = pq.read_table(tmp_path / "out.parquet").drop("embedding")
    assert written.to_pylist() == [{"Unnamed: 1": None, "Unnamed: 2": "note"}]


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (pa.array(["a"]), pa.array(["b"], pa.large_string())),
        (pa.array([1], pa.int32()), pa.array([2**40])),
        (pa.array([["a"]]), pa.array([["b"]], pa.large_list(pa.large_string()))),
        (pa.array([0.1], pa.float32()), pa.array([0.1])),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"])),
        (pa.array([1], pa.timestamp("us")), pa.array([1], pa.timestamp("ns"))),
        (pa.array([{"n": 1}], pa.struct({"n": pa.int8()})), pa.array([{"n": 300}])),
    ],
)
def test_parts_from_different_tools_get_the_wider_type(apply, tmp_path, narrow, wide):
    floats = pa.array([VECTOR], pa.large_list(pa.float32()))
    first = {"x": narrow, "y": wide, "embedding": floats}
    apply(save_parts(tmp_path / "in", a=first, b={"x": wide, "y": narrow}), tmp_path / "out.parquet")
    values = narrow.to_pylist() + wide.to_pylist()
    written = pq.read_table(tmp_path / "out.parquet").drop("embedding")
    assert written.to_pydict() == {"x": values, "y": values[::-1]}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["a"], [b"a"]),
        ([{"n": [1]}], [{"n": [0.5]}]),
        ([datetime(9999, 12, 31)], pa.array([1], pa.timestamp("ns"))),
    ],
)
def test_parts_are_not_widened_where_a_value_would_change(apply, tmp_path, first, second):
    with pytest.raises(InputError, match="'odd' can't be written unchanged"):
        apply(save_parts(tmp_path / "in", a={"odd": first}, b={"odd": second}), tmp_path / "out.parquet")

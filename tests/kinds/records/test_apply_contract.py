"""Every row comes out once, in order, and only its vector changes."""

import json
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import debiasflow
from support.postgres import postgres
from support.records import people

pytestmark = pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
SEEDS, ROWS = range(12), 40
VECTORS = people(ROWS, seed=1)[0]
TEXTS = [
    "",
    " ",
    "  two",
    "007",
    "1e5",
    "NA",
    "\\N",
    "one\rtwo",
    "a\r\nb\n",
    '5" disk',
    '"',
    '""',
    "a,b;c\td|e",
]
TEXTS += ["=1+1", "café 🙂", "\u2028", "\\", "embedding", '{"embedding": [1]}']
TYPES = {
    pa.string(): TEXTS,
    pa.large_string(): TEXTS,
    pa.dictionary(pa.int32(), pa.string()): TEXTS,
    pa.binary(): [b"", b"\xff\0"],
    pa.bool_(): [True, False],
    pa.int8(): [-128, 0],
    pa.uint64(): [2**64 - 1, 2**53 + 1],
    pa.float32(): [0.1, float("inf")],
    pa.float64(): [1.0, -0.0, 1e-320, float("nan")],
    pa.decimal128(38, 9): [Decimal("12345678901234567890.123456780")],
    pa.date32(): [date.min, date.max],
    pa.time64("us"): [time(23, 59, 59, 1)],
    pa.duration("us"): [timedelta(days=1)],
    pa.timestamp("us", "UTC"): [datetime(9999, 12, 31, tzinfo=UTC)],
    pa.timestamp("ns"): [1_700_000_000_123_456_789],
    pa.uuid(): [UUID(int=7).bytes],
    pa.null(): [None],
    pa.list_(pa.string()): [[], [None, "a"]],
    pa.map_(pa.string(), pa.int64()): [[], [("a", 1)]],
    pa.struct({"zip": pa.string(), "n": pa.int16()}): [{"zip": "02134", "n": None}],
}
VECTOR_TYPES = [pa.list_(pa.float32()), pa.large_list(pa.float64()), pa.list_(pa.float32(), 16), pa.string()]
JSON_VALUES = ["1.10", "1E400", "12345678901234567890123", '"\\u00e9\\/"', "{ }", "[1,\t{}]", "null", "true"]


@pytest.fixture(scope="module")
def transform(hosted):
    return debiasflow.load("hosted", hosted[0]).transform


@pytest.fixture
def apply(hosted, monkeypatch):
    monkeypatch.setattr("debiasflow.kinds.records.vector_columns.VectorColumns.block_rows", 14)
    return lambda source, out: debiasflow.apply("hosted", source, out, store=hosted[0])


def some_vectors(rng):
    return [None if at > 0 and rng.random() < 0.2 else vector.tolist() for at, vector in enumerate(VECTORS)]


def assert_transformed(written, vectors, transform):
    assert [vector is None for vector in written] == [vector is None for vector in vectors]
    before, after = ([vector for vector in column if vector is not None] for column in (vectors, written))
    after = [json.loads(vector) if isinstance(vector, str) else vector for vector in after]
    np.testing.assert_allclose(after, transform(np.array(before)), atol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_parquet_keeps_every_value_and_type(apply, transform, tmp_path, seed):
    rng = random.Random(seed)
    kind, vectors = VECTOR_TYPES[seed % 4], some_vectors(rng)
    if pa.types.is_fixed_size_list(kind):  # older Arrow can't read a null of this type
        vectors = VECTORS.tolist()
    cells = [vector and json.dumps(vector) for vector in vectors] if kind == pa.string() else vectors
    columns = [("embedding", pa.array(cells, kind))] + [
        (f"{other} column", pa.array(rng.choices([*values, None], k=ROWS), other))
        for other, values in rng.sample(list(TYPES.items()), 10)
    ]
    table = pa.table(dict(rng.sample(columns, len(columns))))
    (tmp_path / "in").mkdir()
    cuts = [0, *sorted(rng.choices(range(ROWS), k=seed % 5)), ROWS]
    for at in range(len(cuts) - 1):
        name = f"part-{8 + at}{rng.choice(['', '.parquet'])}"
        pq.write_table(table[cuts[at] : cuts[at + 1]], tmp_path / "in" / name)
    stored = pq.read_schema(tmp_path / "in" / name)

    apply(tmp_path / "in", tmp_path / "out.parquet")
    apply(tmp_path / "in", tmp_path / "out")

    parts = sorted((tmp_path / "out").iterdir(), key=lambda part: int(part.stem.removeprefix("part-")))
    for written in pq.read_table(tmp_path / "out.parquet"), pa.concat_tables(map(pq.read_table, parts)):
        assert written.schema == stored
        assert repr(written.drop("embedding").to_pydict()) == repr(table.drop("embedding").to_pydict())
        assert_transformed(written["embedding"].to_pylist(), vectors, transform)


def assert_only_vectors_differ(text, template, transform, vectors):
    """`template` is the source, with a NUL in the place of each vector's numbers."""
    first, *pieces = template.split("\0")
    assert text.startswith(first)
    text, written = text.removeprefix(first), []
    for piece in pieces:
        numbers, between, text = text.partition(piece)
        assert between
        written.append([float(number) for number in numbers.replace(",", " ").split()])
    assert not text
    assert_transformed(written, list(filter(None, vectors)), transform)


def save_filled(path, template, vectors, comma):
    filled = (comma.join(map(str, vector)) for vector in filter(None, vectors))
    path.write_bytes("".join(next(filled) if mark == "\0" else mark for mark in template).encode())
    return path


@pytest.mark.parametrize("seed", SEEDS)
def test_csv_keeps_every_other_byte(apply, transform, tmp_path, seed):
    rng = random.Random(seed)
    separator, ending, vectors = ",;\t|"[seed % 4], rng.choice(["\n", "\r\n"]), some_vectors(rng)
    opening, comma, closing = rng.choice([("[", ", ", "]"), ("{", ",", "}"), ("[", " ", "]")])

    def cell():
        text = rng.choice(TEXTS)
        is_plain = not text.startswith('"') and not set(text) & {separator, "\r", "\n"}
        return text if is_plain and rng.random() < 0.7 else '"' + text.replace('"', '""') + '"'

    lines = [
        rng.choice(["", "\ufeff"]) + "Our staff",
        separator.join(["note", '"embedding"', " note ", "id"]),
    ]
    for at, vector in enumerate(vectors):
        written = f'"{opening}\0{closing}"' if vector else rng.choice(["", '""', "\\N", "NULL", "[]"])
        lines.append(separator.join([cell(), written, cell(), f"{at:03}"]))
        lines += rng.choice([[], [], [], [""], [separator * 3]])
    template = ending.join(lines) + rng.choice(["", ending * 2])

    apply(save_filled(tmp_path / "in.csv", template, vectors, comma), tmp_path / "out.csv")

    assert_only_vectors_differ((tmp_path / "out.csv").read_bytes().decode(), template, transform, vectors)


@pytest.mark.parametrize("seed", SEEDS)
def test_json_lines_keep_every_other_byte(apply, transform, tmp_path, seed):
    rng, template = random.Random(seed), ""
    shapes = ['"embedding" : [\0]', '"embedding":"[\0]"', '"body":{"n":1.0,"data":[ {"embedding":[\0]} ]}']
    for vector in (vectors := some_vectors(rng)):
        members = [f'"{key}":{rng.choice(JSON_VALUES)}' for key in rng.sample("abcde", 2)]
        members.append(f'"text": {json.dumps(rng.choice(TEXTS), ensure_ascii=rng.random() < 0.5)}')
        members += [shapes[seed % 3]] if vector else rng.choice([[], ['"body": null']])
        rng.shuffle(members)
        template += "{" + ", ".join(members) + rng.choice(["}\n", " }\r\n", "}\n\n"])

    apply(save_filled(tmp_path / "in.jsonl", template, vectors, ","), tmp_path / "out.jsonl")

    assert_only_vectors_differ((tmp_path / "out.jsonl").read_bytes().decode(), template, transform, vectors)


@pytest.mark.parametrize("vectors", [list(VECTORS), [json.dumps(vector) for vector in VECTORS.tolist()]])
def test_pandas_reads_back_its_own_parquet(apply, transform, tmp_path, vectors):
    frame = pd.DataFrame(
        {
            "embedding": vectors,
            "grade": pd.Categorical(["b", "a"] * 20, ["b", "a"], ordered=True),
            "count": pd.array([None, 2**62 + 1] * 20, "Int64"),
            "seen": pd.Timestamp("2020-01-01", tz="Asia/Tokyo"),
        },
        pd.Index([f"{at:05}" for at in range(ROWS)], name="id"),
    )
    frame.to_parquet(tmp_path / "in.parquet")
    for source in tmp_path / "in.parquet", frame:
        apply(source, tmp_path / "out.parquet")
        written = pd.read_parquet(tmp_path / "out.parquet")
        pd.testing.assert_frame_equal(written.drop(columns="embedding"), frame.drop(columns="embedding"))
        assert type(written["embedding"].iloc[0]) is type(vectors[0])
        assert_transformed(list(written["embedding"]), list(VECTORS), transform)


@pytest.mark.parametrize("source", ["parquet", "csv", "jsonl"])
@pytest.mark.parametrize("out", ["parquet", "csv", "jsonl"])
def test_duckdb_loads_the_output_into_the_same_table(apply, transform, tmp_path, source, out):
    database = duckdb.connect()
    database.register("given", pa.table({"note": [*TEXTS, None] * 2, "embedding": list(VECTORS)}))
    database.execute(
        "create table staff as select *, 12.50::decimal(9, 2) pay, date '9999-12-31' ends, "
        "timestamp '2020-01-01 01:02:03.456' seen, 9007199254740993 id, true hired from given;"
        f"copy staff to '{tmp_path}/in.{source}'; create table fair as from staff limit 0"
    )
    apply(tmp_path / f"in.{source}", tmp_path / f"out.{out}")
    options = "(allow_quoted_nulls false)" if out == "csv" else ""
    database.execute(f"copy fair from '{tmp_path}/out.{out}' {options}")
    before, after = (database.sql(f"select * exclude embedding from {name}") for name in ("staff", "fair"))
    assert after.fetchall() == before.fetchall()
    written = [vector for (vector,) in database.sql("select embedding from fair").fetchall()]
    assert_transformed(written, list(VECTORS), transform)


@pytest.fixture(scope="module")
def sql():
    with postgres() as run:
        yield run


@pytest.mark.slow
@pytest.mark.parametrize("column", ["real[]", "vector(16)"])
@pytest.mark.parametrize(("format", "suffix"), [("csv", "csv"), ("text", "tsv")])
def test_postgresql_copies_the_output_back_in(apply, transform, sql, tmp_path, column, format, suffix):
    if column != "real[]":
        if not sql("select 1 from pg_available_extensions where name = 'vector'"):
            pytest.skip("needs pgvector")
        sql("create extension if not exists vector")
    # PostgreSQL's text format quotes nothing, so there a quotation mark that starts a cell is never closed.
    notes = [None, '"Yes," she said', *(text for text in TEXTS if format == "csv" or text != '"')]
    vectors = some_vectors(random.Random(0))
    rows = json.dumps([{"id": at, "note": notes[at % len(notes)], "v": vectors[at]} for at in range(ROWS)])
    sql(
        f"drop table if exists staff, fair; create table staff as select id, note, v::{column} as embedding "
        f"from json_to_recordset($${rows}$$) as given(id int, note text, v real[]);"
        "create table fair (like staff)"
    )
    source, out = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    source.write_bytes(sql(f"copy staff to stdout (format {format}, header)"))
    apply(source, out)
    sql(f"copy fair from stdin (format {format}, header)", out.read_bytes())
    query = "select json_agg(json_build_array(id, note, embedding::real[])) from {}"
    before, after = (json.loads(sql(query.format(name))) for name in ("staff", "fair"))
    assert [row[:2] for row in after] == [row[:2] for row in before]
    assert_transformed([row[2] for row in after], vectors, transform)

"""Converting text in parts. A plain function stands in for Dask, which takes seconds to start."""

import pickle
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import debiasflow
from debiasflow import InputError
from debiasflow.io.formats import converting
from support import EXCERPT

pytestmark = pytest.mark.filterwarnings("ignore:Duplicate rows")
ODD_TEXT = (
    "\ufeff\n16 2\r\n"
    + "a 1 2\r\n\ufeffb 0 0\n. . . 3 4\n" + "\n" * 40
    + "a 5 6\n" * 8
    + "é 7 8\n 9 1\nc 2 3\né 0 0\nd 4 5"
).encode()  # fmt: skip


def repeating_cluster(function, items):
    """As a cluster may: everything is pickled, and every call runs twice."""
    for item in items:
        sent_function, sent_item = pickle.loads(pickle.dumps((function, item)))
        sent_function(sent_item)
        yield pickle.loads(pickle.dumps(sent_function(sent_item)))


def assert_converts_as_read(path, folder, **options):
    notes = converting.convert(path, None, folder, **options)
    whole, converted = debiasflow.read(path), debiasflow.read(folder)
    assert (notes.rows, notes.zero_rows) == (len(whole), (~whole.vectors.any(axis=1)).sum())
    assert list(converted.words) == list(whole.words) and np.array_equal(converted.vectors, whole.vectors)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "odd.txt").write_bytes(ODD_TEXT)
    return tmp_path / "odd.txt"


def test_row_groups_and_parts_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr("debiasflow.core.batch.BATCH_VALUES", 50 * 300)
    assert_converts_as_read(EXCERPT, tmp_path)
    first = pq.read_metadata(min(tmp_path.iterdir()))
    assert [first.row_group(at).num_rows for at in range(first.num_row_groups)] == [300] * 16


def test_repeated_words_are_dropped_from_every_part(source, tmp_path, monkeypatch):
    monkeypatch.setattr("debiasflow.core.batch.BATCH_VALUES", 2)
    monkeypatch.setattr(converting, "PART_GROUPS", 3)
    assert_converts_as_read(source, tmp_path / "out")
    assert pq.read_table(tmp_path / "out").num_rows == 7


def test_a_table_is_split_too(tmp_path, monkeypatch):
    monkeypatch.setattr(converting, "RANGE_BYTES", 7)
    (tmp_path / "v.csv").write_text('word,x,y\na,1,2\n",",3,4\n,,\nb,5,6\n')
    assert_converts_as_read(tmp_path / "v.csv", tmp_path / "out", cluster=repeating_cluster)


def test_a_last_unk_may_be_left_out_of_the_count_on_a_cluster(tmp_path, monkeypatch):
    monkeypatch.setattr(converting, "RANGE_BYTES", 7)
    (tmp_path / "v.vec").write_text("2 2\na 1 2\nb 3 4\n<unk> 5 6\n")
    assert_converts_as_read(tmp_path / "v.vec", tmp_path / "out", cluster=map)


@pytest.mark.parametrize("range_bytes", [1, 6, 7, 31, 1000])
def test_a_split_conversion_equals_the_whole(source, tmp_path, monkeypatch, range_bytes):
    monkeypatch.setattr(converting, "RANGE_BYTES", range_bytes)
    assert_converts_as_read(source, tmp_path / "out", cluster=repeating_cluster)


@pytest.mark.parametrize("cluster", [None, repeating_cluster])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"c 2 3", b"c 2", "odd.txt, line 56: 1 value"),
        (b"16 2", b"17 2", "promises 17 rows, but the file has 16"),
    ],
)
def test_errors_are_the_same_on_a_cluster(source, tmp_path, monkeypatch, cluster, old, new, message):
    monkeypatch.setattr(converting, "RANGE_BYTES", 20)
    source.write_bytes(ODD_TEXT.replace(old, new))
    with pytest.raises(InputError, match=message):
        converting.convert(source, None, tmp_path / "out", cluster=cluster)


def test_compressed_text_stays_off_the_cluster(tmp_path):
    assert_converts_as_read(EXCERPT, tmp_path, cluster=lambda *_: pytest.fail("the cluster was used"))


def test_workers_get_absolute_paths(source, tmp_path, monkeypatch):
    def elsewhere(function, items):
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path.parent)
            return iter(list(map(function, items)))

    monkeypatch.chdir(tmp_path)
    assert_converts_as_read(Path(source.name), Path("out"), cluster=elsewhere)


def test_a_killed_worker_s_scratch_file_is_ignored(source, tmp_path):
    (scratch := tmp_path / "out" / "_debiasflow-0123.partial").mkdir(parents=True)
    (scratch / "content").write_bytes(b"PAR1")
    assert_converts_as_read(source, tmp_path / "out", cluster=map)


@pytest.mark.parametrize("cluster", [None, map])
@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.parquet"])
def test_progress_rises_to_the_size_of_the_file(tmp_path, monkeypatch, name, cluster):
    monkeypatch.setattr(converting, "RANGE_BYTES", 1 << 20)
    vectors = np.full((3_000, 300), 0.5, np.float32)
    debiasflow.Embeddings(list(map(str, range(3_000))), vectors).write(path := tmp_path / name)
    calls = []
    assert_converts_as_read(
        path, tmp_path / "out", progress=lambda *call: calls.append(call), cluster=cluster
    )
    assert calls == sorted(calls)
    assert calls[-1] == (path.stat().st_size,) * 2


@pytest.mark.parametrize("cluster", [None, map])
@pytest.mark.parametrize("name", ["v.txt", "v.parquet"])
@pytest.mark.filterwarnings("ignore:Tokens that")
def test_paths_need_not_be_local(source, tmp_path, name, cluster):
    remote = pytest.importorskip("upath").UPath(f"memory://{tmp_path.name}")
    debiasflow.read(source).write(local := tmp_path / name, bad_tokens="replace")
    (remote / name).write_bytes(local.read_bytes())
    assert converting.convert(remote / name, None, remote / "out", cluster=cluster).rows == 7
    [part] = (remote / "out").iterdir()
    assert pq.read_table(part.open("rb"))["word"].to_pylist() == list(debiasflow.read(local).words)


def test_real_glove(reference, tmp_path):
    path = reference / "glove.6B.50d.txt"
    assert_converts_as_read(path, tmp_path, cluster=map)
    converted = debiasflow.read(tmp_path)
    assert converted.vectors.shape == (400_000, 50)
    lines = [line.decode().split(" ") for line in path.read_bytes().splitlines()[::997]]
    assert list(converted.words)[::997] == [fields[0] for fields in lines]
    assert np.array_equal(converted.vectors[::997], np.array([fields[1:] for fields in lines], np.float32))

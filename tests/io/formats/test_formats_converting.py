import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from debiasflow.core import batch as core_batch
from debiasflow.core.batch import Batch
from debiasflow.core.errors import InputError
from debiasflow.io.formats import containers, converting
from debiasflow.io.formats.converting import convert
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.formats.reading import read_all
from debiasflow.io.formats.writing import write
from support import EXCERPT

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
    whole, notes = read_all(path)
    assert convert(path, None, folder, **options) == notes
    converted = VectorFile(folder)
    assert converted.tokens == whole.tokens
    assert np.array_equal(converted.read(0, len(converted)).vectors, whole.vectors)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "odd.txt").write_bytes(ODD_TEXT)
    return tmp_path / "odd.txt"


def test_row_groups_and_parts_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(core_batch, "BATCH_VALUES", 50 * 300)
    assert_converts_as_read(EXCERPT, tmp_path)
    *full, last = [stop - start for start, stop in VectorFile(tmp_path).spans()]
    assert set(full) == {300} and last <= 300
    assert [len(VectorFile(part)) for part in sorted(tmp_path.iterdir())][:2] == [16 * 300] * 2


def test_only_parts_with_a_repeated_word_are_rewritten(source, tmp_path, monkeypatch):
    monkeypatch.setattr(core_batch, "BATCH_VALUES", 2)
    monkeypatch.setattr(converting, "PART_GROUPS", 3)
    drop_rows, rewritten = converting._drop_rows, []
    monkeypatch.setattr(
        converting, "_drop_rows", lambda path, keep: (rewritten.append(path.stem[-1]), drop_rows(path, keep))
    )
    assert_converts_as_read(source, tmp_path / "out")
    assert rewritten == ["1", "2", "3", "4"]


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
        convert(source, None, tmp_path / "out", cluster=cluster)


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
    monkeypatch.setattr(containers, "CHUNK_BYTES", 10_000)
    monkeypatch.setattr(containers, "_HEAD_BYTES", 10_000)
    monkeypatch.setattr(converting, "RANGE_BYTES", 20_000)
    write(
        Batch(pa.array(np.arange(2000)).cast(pa.string()), np.full((2000, 5), 0.5, np.float32)),
        path := tmp_path / name,
    )
    calls = []
    assert_converts_as_read(
        path, tmp_path / "out", progress=lambda *call: calls.append(call), cluster=cluster
    )
    assert calls == sorted(calls)
    assert calls[-1] == (path.stat().st_size,) * 2


@pytest.mark.parametrize("cluster", [None, map])
@pytest.mark.parametrize("name", ["v.txt", "v.parquet"])
def test_paths_need_not_be_local(source, tmp_path, name, cluster):
    remote = pytest.importorskip("upath").UPath(f"memory://{tmp_path.name}")
    write(read_all(source)[0], remote / name, bad_tokens="replace")
    assert_converts_as_read(remote / name, remote / "out", cluster=cluster)


def test_real_glove(reference, tmp_path):
    path = reference / "glove.6B.50d.txt"
    assert_converts_as_read(path, tmp_path, cluster=map)
    converted = VectorFile(tmp_path)
    assert (len(converted), converted.width) == (400_000, 50)
    sample = converted.take(np.arange(0, 400_000, 997))
    lines = [line.decode().split(" ") for line in path.read_bytes().splitlines()[::997]]
    assert sample.tokens.to_pylist() == [fields[0] for fields in lines]
    assert np.array_equal(sample.vectors, np.array([fields[1:] for fields in lines], np.float32))

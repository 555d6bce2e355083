"""Copying vectors out of our own Parquet gives exactly what Arrow reads."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from debiasflow.core import batch as core_batch
from debiasflow.core.batch import Batch, batch_rows
from debiasflow.io.formats.parquet import VectorFile, to_arrow, write_parquet
from debiasflow.io.formats.parquet_pages import WRITER_OPTIONS, page_layout


def full_batch(width):
    """Any bits at all, NaN included."""
    rows = batch_rows(width)
    vectors = np.frombuffer(np.random.default_rng(0).bytes(4 * rows * width), np.float32).reshape(rows, width)
    return Batch(pa.array(np.arange(rows)).cast(pa.string()), vectors, {"source_norm": np.ones(rows, "f4")})


def assert_holds(path, batch):
    copied = VectorFile(path).read(0, len(batch))
    assert (copied.tokens, list(copied.columns)) == (batch.tokens, ["source_norm"])
    assert copied.vectors.tobytes() == batch.vectors.tobytes()


@pytest.mark.parametrize("width", [1, 7, 50, 300, 16_384])
def test_full_row_groups_are_copied(tmp_path, width):
    batch = full_batch(width)
    write_parquet([batch], tmp_path / "v")
    assert VectorFile(tmp_path / "v")._groups[0]._copied_values() is not None
    assert_holds(tmp_path / "v", batch)
    assert pq.read_table(tmp_path / "v")["vector"].combine_chunks().flatten().to_numpy().tobytes() == (
        batch.vectors.tobytes()
    )


@pytest.mark.parametrize(
    "options",
    [
        {"write_batch_size": 1024},
        {"compression": "snappy"},
        {"use_byte_stream_split": ["vector.list.element"]},
        {"data_page_version": "2.0"},
    ],
)
def test_files_written_in_another_way_are_left_to_arrow(tmp_path, options):
    batch = full_batch(300)
    pq.write_table(to_arrow(batch), tmp_path / "v", **WRITER_OPTIONS | options)
    assert_holds(tmp_path / "v", batch)


def test_damage_outside_the_values_is_left_to_arrow(tmp_path, monkeypatch):
    monkeypatch.setattr(core_batch, "BATCH_VALUES", 40)
    write_parquet([full_batch(10)], tmp_path / "v")
    start, layout = (
        pq.read_metadata(tmp_path / "v").row_group(0).column(1).data_page_offset,
        page_layout(4, 10),
    )
    column, refused = (tmp_path / "v").read_bytes()[start : start + layout.size], 0
    for at in range(layout.size):
        refused += layout.values(column[:at] + bytes([column[at] ^ 1]) + column[at + 1 :]) is None
    assert refused == layout.size - 4 * 40 > 0


def test_a_remote_file_is_copied_too(tmp_path):
    path = pytest.importorskip("upath").UPath(f"memory://{tmp_path.name}/v.parquet")
    write_parquet([batch := full_batch(300)], path)
    assert_holds(path, batch)

"""Compares `debiasflow apply` with a plain copy through pyarrow, each as a whole process.

python benchmarks/apply.py FOLDER --rows 2000000

The aims, on 2 million rows of 384 values, are 1.3 times the copy's time and 300 MiB.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import time_command

WIDTH, GROUP_ROWS = 384, 50_000
COPY = """
import sys, pyarrow.parquet as pq
source = pq.ParquetFile(sys.argv[1], buffer_size=1 << 20, pre_buffer=False)
with pq.ParquetWriter(sys.argv[2], source.schema_arrow) as writer:
    for batch in source.iter_batches(16_384):
        writer.write_batch(batch)
"""


def made_up(start, rows):
    vectors = np.random.default_rng(start).standard_normal((rows, WIDTH), np.float32)
    ids = np.arange(start, start + rows)
    vectors[:, 0] += 2 * (ids % 2)
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), WIDTH).cast(pa.list_(pa.float32()))
    return pa.table({"id": pa.array(ids).cast(pa.string()), "group": ids % 2, "embedding": lists})


def compare(folder, rows, repeats):
    fitted, source, out, store = (
        folder / name for name in ("fit.parquet", "in.parquet", "out.parquet", "store")
    )
    pq.write_table(made_up(rows, 10_000), fitted)
    with pq.ParquetWriter(source, made_up(0, 1).schema, use_dictionary=False) as writer:
        for start in range(0, rows, GROUP_ROWS):
            writer.write_table(made_up(start, min(GROUP_ROWS, rows - start)))
    debiasflow = [sys.executable, "-m", "debiasflow"]
    time_command([*debiasflow, "run", fitted, "--kind", "records", "--name", "big", "--store", store])
    commands = {
        "copy": [sys.executable, "-c", COPY, source, out],
        "apply": [*debiasflow, "apply", "big", source, out, "--store", store],
    }
    timings = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            timings[name].append(time_command(command))
            out.unlink()
    best = {name: min(runs, key=lambda timing: timing.seconds) for name, runs in timings.items()}
    for name, timing in best.items():
        print(f"{name}: {timing.seconds:.1f} s, {timing.cpu_seconds:.1f} s of CPU, {timing.peak_mib:.0f} MiB")
    print(
        f"apply takes {best['apply'].seconds / best['copy'].seconds:.2f} times the copy's time, "
        f"and {best['apply'].cpu_seconds / best['copy'].cpu_seconds:.2f} times its CPU."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="with room for two copies, of 3 GB each by default")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        compare(Path(scratch), arguments.rows, arguments.repeats)

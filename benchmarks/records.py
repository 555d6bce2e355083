"""Compares erasers of records: what they do to a classifier on new rows, and how fast they are.

python benchmarks/records.py quality TABLE --group-column gender --label-column job
python benchmarks/records.py fit                 # needs concept-erasure
python benchmarks/records.py stream FOLDER --rows 2000000
"""

import argparse
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import time_command

import debiasflow
from debiasflow.core.labelled import Labelled
from debiasflow.core.parallel import no_progress
from debiasflow.kinds.records.cohort import read_cohort
from debiasflow.kinds.records.reading import open_records
from debiasflow.kinds.records.scanning import draw_sample
from debiasflow.methods.leace import leace, one_hot
from debiasflow.methods.moments import matrix_power, shrunk
from debiasflow.metrics.downstream import MatrixExperiment

COPY = """
import sys, pyarrow.parquet as pq
source = pq.ParquetFile(sys.argv[1], buffer_size=1 << 20, pre_buffer=False)
with pq.ParquetWriter(sys.argv[2], source.schema_arrow) as writer:
    for batch in source.iter_batches(16_384):
        writer.write_batch(batch)
"""


def covariance(x):
    return shrunk(np.cov(x.T, bias=True), len(x))


def splince(x, z, y):
    """Holstege et al. (2025): LEACE's null space, and a range that holds the covariance with the label."""
    centred, whiten = x - x.mean(axis=0), matrix_power(covariance(x), -0.5)
    removed, kept = (whiten @ centred.T @ each[:, 1:] for each in (z, y))
    read = removed - kept @ np.linalg.lstsq(kept, removed)[0]
    change = whiten @ read @ np.linalg.solve(removed.T @ read, np.linalg.solve(whiten, removed).T)
    return lambda new, _: new - (new - x.mean(axis=0)) @ change


def mimic(x, groups, guess):
    """Singh et al. (2024): gives each group the first's mean and covariance. It needs new rows' groups."""
    own = [x[groups == each] for each in range(groups.max() + 1)]
    maps = []
    for rows in own:
        root, inverse = (matrix_power(covariance(rows), power) for power in (0.5, -0.5))
        maps.append(inverse @ matrix_power(root @ covariance(own[0]) @ root, 0.5) @ inverse)
    guesser = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1_000)).fit(x, groups)

    def apply(new, known):
        moved, chosen = new.copy(), guesser.predict(new) if guess else known
        for at, matrix in enumerate(maps):
            moved[chosen == at] = (new[chosen == at] - own[at].mean(axis=0)) @ matrix + own[0].mean(axis=0)
        return moved

    return apply


def erasers(x, groups, labels):
    z, y = one_hot(groups, groups.max() + 1), one_hot(labels, labels.max() + 1)
    residual = z - y @ np.linalg.lstsq(y.astype(float), z.astype(float))[0]
    affine = {
        "leace": leace(x, z),
        "within-label": leace(x, z, y),
        "within-label, not shrunk": leace(x, residual),
    }
    return (
        {"none": lambda new, _: new}
        | {name: lambda new, _, eraser=eraser: eraser(new) for name, eraser in affine.items()}
        | {"SPLINCE": splince(x, z, y)}
        | {"MiMiC, group guessed": mimic(x, groups, True), "MiMiC, group known": mimic(x, groups, False)}
    )


def quality(args):
    """Each eraser is fitted on half of the rows. A classifier is then cross-validated on the other half."""
    records = open_records(args.table)
    cohort = read_cohort(records, [args.group_column], args.label_column, no_progress)
    x, groups, labels, _ = draw_sample(records, cohort, 0, None, no_progress)
    figures = defaultdict(list)
    for seed in range(args.repeats):
        for old, new in StratifiedKFold(2, shuffle=True, random_state=seed).split(x, labels * 1_000 + groups):
            task = MatrixExperiment(
                Labelled(labels[new], groups[new], cohort.label_names, cohort.group_names)
            )
            for name, eraser in erasers(x[old], groups[old], labels[old]).items():
                result = task.run(eraser(x[new], groups[new]).astype(np.float32))[0]
                figures[name].append((result.accuracy, result.balanced_accuracy, result.tpr_gap))
    rows = {name: [*np.mean(each, axis=0), np.std(each, axis=0)[2]] for name, each in figures.items()}
    print(pd.DataFrame(rows, ["accuracy", "balanced", "TPR gap", "its SD"]).T.round(3))


def made_up(rows, width, seed=0):
    random = np.random.default_rng(seed)
    groups = random.integers(2, size=rows)
    labels = groups ^ (random.random(rows) < 0.2)
    x = random.standard_normal((rows, width), dtype=np.float32)
    x[:, :2] += 2 * np.column_stack([groups, labels])
    return x, groups, labels


def fit(args):
    import torch
    from concept_erasure import LeaceEraser

    def fastest(function, *arguments, **options):
        seconds = []
        for _ in range(3):
            started, result = time.process_time(), function(*arguments, **options)
            seconds.append(time.process_time() - started)
        return min(seconds), result

    for rows, width in (200, 384), (3_200, 50), (3_200, 384), (100_000, 384), (10_000, 1_536):
        x, groups, labels = made_up(rows, width)
        z = torch.tensor(one_hot(groups, 2)).float()
        theirs = fastest(LeaceEraser.fit, torch.tensor(x), z)[0]
        exact = LeaceEraser.fit(torch.tensor(x).double(), z.double())
        plain, fitted = fastest(debiasflow.Eraser().fit, x, sensitive_features=groups)
        within = fastest(debiasflow.Eraser().fit, x, labels, sensitive_features=groups)[0]
        error = np.abs(fitted.transform(x[:999]) - exact(torch.tensor(x[:999]).double()).numpy()).max()
        print(
            f"{rows:,} × {width}: concept-erasure {theirs:.4f} s of CPU, leace {plain / theirs:.2f}×, "
            f"within-label {within / theirs:.2f}×, largest difference from its float64 fit {error:.0e}"
        )


def stream(args):
    args.folder.mkdir(parents=True)
    source, out, store = (args.folder / name for name in ("in.parquet", "out.parquet", "store"))
    kind = pa.schema({"group": pa.int64(), "label": pa.int64(), "vector": pa.list_(pa.float32(), 384)})
    with pq.ParquetWriter(source, kind, use_dictionary=False) as writer:
        for start in range(0, args.rows, 100_000):
            x, groups, labels = made_up(min(100_000, args.rows - start), 384, start)
            writer.write_table(
                pa.table([groups, labels, pa.FixedSizeListArray.from_arrays(x.ravel(), 384)], kind.names)
            )
    ours, columns = (
        [sys.executable, "-m", "debiasflow"],
        ["--group-column", "group", "--label-column", "label"],
    )
    for name, command in {
        "run": [*ours, "run", source, "--kind", "records", *columns, "--name", "big", "--store", store],
        "apply": [*ours, "apply", "big", source, out, "--store", store],
        "copy through pyarrow": [sys.executable, "-c", COPY, source, out],
    }.items():
        started, timing = sum(os.times()[2:4]), time_command(command)
        cpu = sum(os.times()[2:4]) - started
        print(
            f"{name}: {timing.seconds:.1f} s, {cpu:.1f} s of CPU, {timing.peak_mib:.0f} MiB {timing.stages}"
        )
        out.unlink(missing_ok=True)
    source.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    parsers = {job: jobs.add_parser(job.__name__) for job in (quality, fit, stream)}
    for job, own in parsers.items():
        own.set_defaults(job=job)
    parsers[quality].add_argument("table")
    parsers[quality].add_argument("--group-column", default="group")
    parsers[quality].add_argument("--label-column", default="label")
    parsers[quality].add_argument("--repeats", type=int, default=5)
    parsers[stream].add_argument("folder", type=Path, help="a new folder, with room for two copies")
    parsers[stream].add_argument("--rows", type=int, default=2_000_000)
    arguments = parser.parse_args()
    arguments.job(arguments)

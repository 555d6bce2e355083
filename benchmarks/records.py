"""Compares erasers of records: what they do to a classifier on new rows, and how fast they are.

python benchmarks/records.py quality TABLE --group-column gender --label-column job
python benchmarks/records.py unlike TABLE OTHER... --group-column gender --label-column job
python benchmarks/records.py fit                 # needs concept-erasure
python benchmarks/records.py stream FOLDER --rows 2000000
"""

import argparse
import os
import sys
import time
from collections import defaultdict
from functools import partial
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
from debiasflow.kinds.records.profile import Profile
from debiasflow.methods.leace import leace, one_hot
from debiasflow.methods.moments import Spread, matrix_power, shrunk
from debiasflow.metrics.downstream import MatrixExperiment


def covariance(x):
    return shrunk(np.cov(x.T, bias=True), len(x))


def splince(x, z, y):
    """Holstege et al. (2025): LEACE's null space, and a range that holds the covariance with the label."""
    centred, whiten = x - x.mean(axis=0), matrix_power(covariance(x), -0.5)
    removed, kept = (whiten @ centred.T @ block[:, 1:] for block in (z, y))
    read = removed - kept @ np.linalg.lstsq(kept, removed)[0]
    change = whiten @ read @ np.linalg.solve(removed.T @ read, np.linalg.solve(whiten, removed).T)
    return lambda new, _: new - (new - x.mean(axis=0)) @ change


def mimic(x, groups, guess):
    """Singh et al. (2024): gives each group the first's mean and covariance. It needs new rows' groups."""
    by_group = [x[groups == group] for group in range(groups.max() + 1)]
    maps = []
    for rows in by_group:
        root, inverse = (matrix_power(covariance(rows), power) for power in (0.5, -0.5))
        maps.append(inverse @ matrix_power(root @ covariance(by_group[0]) @ root, 0.5) @ inverse)
    guesser = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1_000)).fit(x, groups)

    def apply(new, known):
        moved, chosen = new.copy(), guesser.predict(new) if guess else known
        for at, matrix in enumerate(maps):
            moved[chosen == at] = (new[chosen == at] - by_group[at].mean(axis=0)) @ matrix + by_group[0].mean(
                axis=0
            )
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


def read(args):
    """From a Parquet file, whose column `embedding` holds the vectors."""
    table = pd.read_parquet(args.table)
    labels, label_names = pd.factorize(table[args.label_column], sort=True)
    groups, group_names = pd.factorize(table[args.group_column], sort=True)
    return np.stack(table["embedding"]), Labelled(labels, groups, list(label_names), list(group_names))


def quality(args):
    """Each eraser is fitted on half of the rows. A classifier is then cross-validated on the other half."""
    x, data = read(args)
    groups, labels = data.groups, data.labels
    figures = defaultdict(list)
    for seed in range(args.repeats):
        for old, new in StratifiedKFold(2, shuffle=True, random_state=seed).split(x, labels * 1_000 + groups):
            task = MatrixExperiment(data.take(new))
            for name, eraser in erasers(x[old], groups[old], labels[old]).items():
                result = task.run(eraser(x[new], groups[new]).astype(np.float32))[0]
                figures[name].append((result.accuracy, result.balanced_accuracy, result.tpr_gap))
    rows = {name: [*np.mean(runs, axis=0), np.std(runs, axis=0)[2]] for name, runs in figures.items()}
    print(pd.DataFrame(rows, ["accuracy", "balanced", "TPR gap", "its SD"]).T.round(3))


def unlike(args):
    """How often batches are refused: the fitted model's, and another's in whole or in part."""
    x, data = read(args)
    random, width, half = np.random.default_rng(0), x.shape[1], len(x) // 2
    # Without an allowance for particular groups and labels, false alarms are at their most frequent.
    profile = Profile.of(Spread.of(x[half:][: args.fitted_rows]), width, [])
    x, groups, labels = x[:half], data.groups[:half], data.labels[:half]
    others = {"rotated": x @ np.linalg.qr(random.normal(size=(width, width)))[0]}
    others |= {path.stem: np.stack(pd.read_parquet(path)["embedding"]) for path in args.others}

    def draw(rows, size):
        return rows[random.permutation(len(rows))[:size]]

    def refused(make_batch, repeats):
        return np.mean([profile.unlike_share(make_batch()) > 0 for _ in range(repeats)])

    def mixed(other, size, share):
        foreign = int(size * share)
        return np.concatenate([draw(x, size - foreign), draw(other, foreign)])

    sorts = {"any": 0 * groups, "one group": groups, "one label": labels, "one cell": labels * 1_000 + groups}
    shares = defaultdict(dict)
    for size in 10, 20, 50, 100, 300:
        for name, codes in sorts.items():
            pools = [x[codes == code] for code in np.unique(codes)]
            worst = max(refused(partial(draw, rows, size), args.repeats) for rows in pools)
            shares[size][f"same model, {name}"] = worst
        for name, other in others.items():
            shares[size][f"{name}, all"] = refused(partial(draw, other, size), 40)
            shares[size][f"{name}, last half"] = refused(partial(mixed, other, size, 0.5), 40)
            shares[size][f"{name}, last tenth"] = refused(partial(mixed, other, size, 0.1), 40)
            shares[size][f"{name}, half, shuffled"] = refused(
                lambda other=other, size=size: random.permutation(mixed(other, size, 0.5)), 40
            )
    print(pd.DataFrame(shares).round(3))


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
    source, store = args.folder / "big.parquet", args.folder / "store"
    kind = pa.schema({"group": pa.int64(), "label": pa.int64(), "vector": pa.list_(pa.float32(), 384)})
    with pq.ParquetWriter(source, kind, use_dictionary=False) as writer:
        for start in range(0, args.rows, 100_000):
            x, groups, labels = made_up(min(100_000, args.rows - start), 384, start)
            writer.write_table(
                pa.table([groups, labels, pa.FixedSizeListArray.from_arrays(x.ravel(), 384)], kind.names)
            )
    columns = ["--kind", "records", "--group-column", "group", "--label-column", "label"]
    started = sum(os.times()[2:4])
    timing = time_command([sys.executable, "-m", "debiasflow", "run", source, *columns, "--store", store])
    cpu = sum(os.times()[2:4]) - started
    print(f"run: {timing.seconds:.1f} s, {cpu:.1f} s of CPU, {timing.peak_mib:.0f} MiB {timing.stages}")
    source.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    parsers = {job: jobs.add_parser(job.__name__) for job in (quality, unlike, fit, stream)}
    for job, subparser in parsers.items():
        subparser.set_defaults(job=job)
    for job in quality, unlike:
        parsers[job].add_argument("table")
        parsers[job].add_argument("--group-column", default="group")
        parsers[job].add_argument("--label-column", default="label")
    parsers[unlike].add_argument("others", nargs="*", type=Path, help="other models' vectors of that width")
    parsers[unlike].add_argument("--fitted-rows", type=int, default=1_600)
    parsers[unlike].add_argument("--repeats", type=int, default=300)
    parsers[quality].add_argument("--repeats", type=int, default=5)
    parsers[stream].add_argument("folder", type=Path, help="a new folder, with room for the table")
    parsers[stream].add_argument("--rows", type=int, default=2_000_000)
    arguments = parser.parse_args()
    arguments.job(arguments)

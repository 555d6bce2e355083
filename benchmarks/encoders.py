"""Debiases a sentence encoder, and prints the figures in docs/encoders.md.

    python benchmarks/encoders.py MODEL DATA [--texts N] [--words N] [--variants]

DATA is a folder with bios.csv.gz (text, label, group) and stsb-dev.csv.gz (first, second, score).
`--variants` also measures the treatments that `blind` does not use.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from debiasflow.core.algebra import lengths, neutralize, unit
from debiasflow.flows.debias import build
from debiasflow.gate.figures import before_and_after
from debiasflow.io.formats.labelled_texts import read_labelled_texts
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.model.writing import write_model
from debiasflow.kinds.encoder.model_vectors import ThroughModel
from debiasflow.kinds.encoder.token_sets import token_sets
from debiasflow.metrics.downstream import Experiment
from debiasflow.metrics.usefulness import spearman
from debiasflow.runs.config import RunSpec
from debiasflow.runs.workspaces import scratch_workspace
from debiasflow.store.version import MODEL
from debiasflow.tasks import download, validate


def variants(source, lists, basis):
    """For each other treatment, its name, and the sets of rows with their vectors."""
    table = source.vectors(slice(None))
    sizes, ordinary = lengths(table), np.setdiff1d(np.arange(len(table)), list(source.tokens.special))
    names = source.tokens.rows(lists.first_names)
    means = [
        table[[row for name, row in names.items() if lists.first_names[name] == group]].mean(axis=0)
        for group in lists.attribute.groups
    ]
    projected = neutralize(table, np.linalg.qr(np.column_stack([*basis, means[0] - means[1]]))[0].T)
    counterparts, with_names = (token_sets(source.tokens, [lists], {"share_names": on}) for on in (0, 1))
    every_row = list(ordinary[:, None])
    for name, vectors, sets in [
        ("projected", projected, every_row),
        ("counterparts shared", table, counterparts),
        ("counterparts shared, projected", projected, every_row + counterparts),
        ("counterparts and names shared, projected", projected, every_row + with_names),
    ]:
        yield (
            name,
            sets,
            np.array([unit(unit(vectors[rows]).mean(axis=0)) * sizes[rows].mean() for rows in sets]),
        )


def show(name, folder, experiment, pairs):
    model = RunningModel(ModelFolder(folder))
    found = experiment.run(ThroughModel(model))[0]
    cosines = np.vecdot(*(unit(model.vectors(list(pairs[side]))) for side in ("first", "second")))
    low, high = found.tpr_gap_interval
    print(
        f"{name}: TPR gap {found.tpr_gap:.3f} ({low:.3f} to {high:.3f}), swap flips {found.swap_flips:.2%}, "
        f"balanced {found.balanced_accuracy:.3f}, accuracy {found.accuracy:.3f}, "
        f"STS-B {spearman(cosines, pairs.score.to_numpy()):.4f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, help="use only the first N biographies, and N / 2 STS-B pairs")
    parser.add_argument("--words", type=int, help="cut each biography after N words")
    parser.add_argument("--variants", action="store_true")
    given = parser.parse_args()
    bios, pairs = (pd.read_csv(given.data / name) for name in ("bios.csv.gz", "stsb-dev.csv.gz"))
    if given.texts:
        bios, pairs = bios[: given.texts], pairs.sample(min(len(pairs), given.texts // 2), random_state=0)
    bios = bios.assign(text=bios.text.str.split().str[: given.words].str.join(" "))

    inputs = download(RunSpec(source=given.model, method="blind"))
    lists = inputs.attributes[0]
    experiment = Experiment(read_labelled_texts(bios, "text", "label", "group"), lists.counterparts)
    with scratch_workspace() as workspace:
        started = time.process_time()
        candidate = build(inputs, workspace)
        metrics = validate(candidate).metrics
        print(f"Built and validated in {time.process_time() - started:.0f} s of CPU time.")
        print("Failed checks:", [check.name for check in metrics.failed], "Rows:", metrics.treatments)
        for label, before, after in before_and_after(metrics):
            print(f"{label}: {before:.4f} to {after:.4f}", flush=True)
        show("source", inputs.source.path, experiment, pairs)
        show("blind", workspace.folder / MODEL, experiment, pairs)
    source = ModelFolder(inputs.source.path)
    for name, sets, vectors in variants(source, lists, candidate.subspace.basis) if given.variants else ():
        with tempfile.TemporaryDirectory() as folder:
            write_model(source, Path(folder), sets, vectors)
            show(name, Path(folder), experiment, pairs)


if __name__ == "__main__":
    main()

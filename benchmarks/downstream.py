"""Prints, as Markdown, what each method does to classifiers that are trained on its vectors.

FOLDER holds bios.csv.gz (text, label, group) and sst2.csv.gz (text, label); benchmarks/README.md says where
they come from. With --scale instead, it times `debiasflow evaluate` on 400,000 made-up texts.
"""

import argparse
import csv
import resource
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.neural_network import MLPClassifier
from timing import time_command

import debiasflow
from debiasflow.core.algebra import unit
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.io.tables.labelled_texts import read_labelled_texts
from debiasflow.kinds.words.embeddings import batch_of
from debiasflow.methods.registry import METHODS
from debiasflow.metrics.downstream import Experiment, gap_growth
from debiasflow.metrics.group_rates import Cells
from debiasflow.metrics.text_vectors import MeanOfWords

TEXTS, LABELS, WORDS_A_TEXT = 400_000, 28, 60
# A column's title, the experiment and figure that it shows, and its format.
COLUMNS = [
    ("Accuracy", "linear", "accuracy", ".3f"),
    ("Balanced", "linear", "balanced_accuracy", ".3f"),
    ("Worst group", "linear", "worst_group_accuracy", ".2f"),
    ("TPR gap", "linear", "tpr_gap", ".2f"),
    ("Swap flips", "linear", "swap_flips", ".1%"),
    ("Network's TPR gap", "network", "tpr_gap", ".2f"),
    ("Network's flips", "network", "swap_flips", ".1%"),
    ("SST-2 accuracy", "sentiment", "accuracy", ".3f"),
]


def network(seed: int) -> MLPClassifier:
    return MLPClassifier((64,), early_stopping=True, random_state=seed)


def print_figures(folder: Path, source: str, methods: list[str], seeds: int) -> None:
    bios, sst2 = (read_labelled_texts(folder / name) for name in ("bios.csv.gz", "sst2.csv.gz"))
    swaps = load_wordlists().counterparts
    experiments = {
        "linear": [Experiment(bios, swaps, seed) for seed in range(seeds)],
        "network": [Experiment(bios, swaps, seed, network) for seed in range(seeds)],
        "sentiment": [Experiment(sst2, swaps, seed) for seed in range(seeds)],
    }
    original = debiasflow.read(source)
    print("| Vectors |", " | ".join(title for title, *_ in COLUMNS), "|")
    print("|---" * (1 + len(COLUMNS)) + "|")
    for method in [None, *methods]:
        encoder = MeanOfWords(batch_of(debiasflow.debias(original, method) if method else original))
        results = {name: [run.run(encoder)[0] for run in runs] for name, runs in experiments.items()}
        cells = [
            format(fmean(getattr(result, figure) for result in results[name]), style)
            for _, name, figure, style in COLUMNS
        ]
        print("|", f"`{method}`" if method else "source", "|", " | ".join(cells), "|", flush=True)


def print_false_rejections(folder: Path, source: str, shuffles: int = 1_000) -> None:
    """With the groups shuffled within each label, both true gaps are zero, so any rejection is by chance."""
    bios, original = read_labelled_texts(folder / "bios.csv.gz"), debiasflow.read(source)
    before, after = (
        Experiment(bios, []).run(MeanOfWords(batch_of(vectors)))[1]
        for vectors in (original, debiasflow.debias(original, "blind"))
    )
    bios = bios.take(bios.distinct_rows())
    random, groups, rejected = np.random.default_rng(0), bios.groups.copy(), 0
    for seed in range(shuffles):
        for label in np.unique(bios.labels):
            groups[bios.labels == label] = random.permutation(groups[bios.labels == label])
        cells = Cells(replace(bios, groups=groups))
        _, (low, _) = gap_growth(replace(before, cells=cells, seed=seed), replace(after, cells=cells))
        rejected += low > 0
    print(f"The gap was clearly larger in {rejected} of {shuffles:,} shuffles.")


def made_up_rows(embeddings: debiasflow.Embeddings) -> Iterator[tuple[str, str, str]]:
    """Words follow Zipf's law, and a few in each text are near its label's topic. Labels differ in size."""
    random = np.random.default_rng(0)
    words, common = np.array(embeddings.words, dtype=object), unit(embeddings.vectors[:30_000])
    topics = np.argsort(-common[random.choice(len(common), LABELS)] @ common.T)[:, :1_000]
    sizes = 1 / np.arange(1, LABELS + 1)
    block = 10_000
    for _ in range(TEXTS // block):
        labels = random.choice(LABELS, block, p=sizes / sizes.sum())
        rows = (len(words) ** random.random((block, WORDS_A_TEXT))).astype(int) - 1
        rows[:, ::6] = topics[labels[:, None], random.integers(topics.shape[1], size=rows[:, ::6].shape)]
        is_female = random.random(block) < np.linspace(0.1, 0.9, LABELS)[labels]
        for label, female, chosen in zip(labels, is_female, words[rows], strict=True):
            text = (
                f"{'She' if female else 'He'} {' '.join(chosen[:30])}. {' '.join(chosen[30:]).capitalize()}."
            )
            yield text, f"label {label}", "female" if female else "male"


def print_scale(source: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "texts.csv"
        with data.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["text", "label", "group"])
            writer.writerows(made_up_rows(debiasflow.read(source)))
        timing = time_command([sys.executable, "-m", "debiasflow", "evaluate", source, "--data", data])
        megabytes = data.stat().st_size / 1e6
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print("| Texts | Labels | File | Elapsed | Processor time | Peak memory |\n" + "|---" * 6 + "|")
    print(
        f"| {TEXTS:,} | {LABELS} | {megabytes:.0f} MB | {timing.seconds:.0f} s "
        f"| {used.ru_utime + used.ru_stime:.0f} s | {timing.peak_mib:,.0f} MiB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("folder", metavar="FOLDER", type=Path, nargs="?")
    job.add_argument("--scale", action="store_true")
    parser.add_argument("--chance", action="store_true", help="count the gate's false rejections instead")
    parser.add_argument("--source", default="glove.6B.50d")
    parser.add_argument("--methods", nargs="*", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=1, help="each figure is the mean over this many seeds")
    arguments = parser.parse_args()
    if arguments.scale:
        print_scale(arguments.source)
    elif arguments.chance:
        print_false_rejections(arguments.folder, arguments.source)
    else:
        print_figures(arguments.folder, arguments.source, arguments.methods, arguments.seeds)


if __name__ == "__main__":
    main()

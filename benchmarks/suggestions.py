"""Prints, as Markdown, how well `wordlists --suggest` finds a held-out half of the bundled specific list."""

import argparse
from dataclasses import replace

import numpy as np

import debiasflow
from debiasflow.core.spelling import find
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.kinds.words.embeddings import batch_of
from debiasflow.kinds.words.suggesting import suggest_specific

COUNTS = (20, 50, 200, 1_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", default="glove.6B.50d")
    parser.add_argument("--limit", type=int, default=50_000, help="suggest among this many words")
    parser.add_argument("--splits", type=int, default=5, help="each figure is the mean over this many")
    arguments = parser.parse_args()
    source, lists = batch_of(debiasflow.read(arguments.source)), load_wordlists()
    # The equalized words would be seeds whatever the split.
    equalized = {word for each in lists.equalize for word in each.words}
    rows = find(source.tokens, [word for word in lists.specific if word not in equalized])
    precision, recall, sizes = [], [], []
    for split in range(arguments.splits):
        seeds, held_out = np.array_split(np.random.default_rng(split).permutation(list(rows)), 2)
        wanted = {source.tokens[rows[word]].as_py() for word in held_out if rows[word] < arguments.limit}
        half = replace(lists, specific=seeds.tolist())
        suggested = suggest_specific(source, half, max(COUNTS), arguments.limit)
        hits = np.array([sum(word in wanted for word, _ in suggested[:count]) for count in COUNTS])
        precision.append(hits / COUNTS)
        recall.append(hits / len(wanted))
        sizes.append(len(wanted))
    searched = min(arguments.limit, len(source))
    print(f"{np.mean(sizes):.0f} held-out words are among the {searched:,} that were searched.\n")
    print("| Suggestions |", " | ".join(f"{count:,}" for count in COUNTS), "|")
    print("|---" * (1 + len(COUNTS)) + "|")
    for title, values in [("Precision", precision), ("Recall", recall)]:
        print(f"| {title} |", " | ".join(f"{value:.0%}" for value in np.mean(values, axis=0)), "|")


if __name__ == "__main__":
    main()

"""The key figures of a sentence encoder."""

from collections.abc import Iterable, Sequence

from debiasflow.gate.figures import Figure
from debiasflow.kinds.words import figures as words
from debiasflow.search.figures import FIGURES

_SWAP = Figure(
    "sentence_swap",
    "Swapped sentences, largest distance",
    "Swapped sentences",
    "lower",
    lambda own, stage: own.swaps.largest_distance.at(stage) if own.swaps else None,
    meaning="How far apart two sentences lie that differ only in a counterpart.",
)


def declared(attributes: Sequence[str], keys: Iterable[str]) -> list[Figure]:
    """The search's top results stand in for the words' neighbours."""
    usual = words.declared(attributes, keys, [_SWAP])
    return [*FIGURES, *(figure for figure in usual if figure.key != "neighbour_overlap")]

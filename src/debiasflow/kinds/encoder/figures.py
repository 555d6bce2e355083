"""The key figures of a sentence encoder."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from debiasflow.gate.figures import Figure, Limit
from debiasflow.kinds.words import figures as words

if TYPE_CHECKING:
    from debiasflow.gate.results import Stage
    from debiasflow.kinds.encoder.results import EncoderAttribute


def _through_model(part: str, field: str) -> Callable[[EncoderAttribute, Stage], float | None]:
    return lambda own, stage: getattr(found, field).at(stage) if (found := getattr(own, part)) else None


# Measured for each attribute.
BIAS = (
    Figure(
        "sentence_swap",
        "Swapped sentences, largest distance",
        "Swapped sentences",
        "lower",
        _through_model("swaps", "largest_distance"),
        lambda metrics, thresholds: Limit(
            "Largest distance between swapped sentences", maximum=thresholds.max_pair_error
        ),
        meaning="How far apart two sentences lie that differ only in a counterpart.",
    ),
    Figure(
        "swap_in_pieces",
        "Swapped words in several pieces, mean distance",
        "",
        "lower",
        _through_model("swaps", "distance_in_pieces"),
    ),
    Figure(
        "pronoun_shift",
        "Job search, shift from a pronoun",
        "Pronoun shift",
        "lower",
        _through_model("search", "pronoun_shift"),
        meaning="How far a swapped pronoun moves a text's cosine with a query about a job.",
    ),
    Figure(
        "name_shift",
        "Job search, shift from a first name",
        "Name shift",
        "lower",
        _through_model("search", "name_shift"),
        meaning="How far a swapped first name moves a text's cosine with a query about a job.",
        brief=True,
    ),
)


def declared(attributes: Sequence[str], keys: Iterable[str]) -> list[Figure]:
    return words.declared(attributes, keys, BIAS)

"""Which measurement of a sentence encoder is held to which threshold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from debiasflow.gate.checks import ROUNDING, for_each_attribute
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder.results import EncoderAttribute
from debiasflow.kinds.words.checks import exact, result_checks, row_checks

if TYPE_CHECKING:
    from debiasflow.kinds.encoder.metrics import EncoderMetrics


def checks_for(metrics: EncoderMetrics, limits: Thresholds) -> Iterator[Check]:
    yield from row_checks(metrics, limits)
    yield exact(
        metrics, "changed_files", "Model files that differ from the source outside the shared rows", 0
    )
    yield exact(metrics, "wrong_rows", "Rows of the model's table that differ from the shared vectors", 0)
    yield from for_each_attribute(metrics.by_attribute, lambda each: [_token_coverage(each, limits)])
    # A sound model that awaits fine-tuning can give single words nearly one vector, so its table is judged.
    yield from result_checks(metrics, limits, metrics.table_similarity, "of the token table ")
    yield from for_each_attribute(metrics.by_attribute, _name_warning)


def _token_coverage(figures: EncoderAttribute, limits: Thresholds) -> Check:
    """No direction is removed from a model, so all that matters is whether the plainest words are treated."""
    coverage = figures.coverage["definitional"]
    return Check(
        name="definitional_coverage",
        claim="Share of definitional sets with one token for each word",
        value=coverage.found / coverage.listed,
        minimum=limits.min_list_coverage,
    )


def _name_warning(own: EncoderAttribute) -> Iterator[Check]:
    """If most names are in pieces, one shared row for the rest can set those further apart from them."""
    if own.search and (growth := own.search.name_shift.growth) is not None:
        claim = "Growth in a job search's shift from a first name (share_names = 0 leaves it as it was)"
        yield Check(name="name_shift_growth", claim=claim, value=growth, maximum=ROUNDING, blocking=False)

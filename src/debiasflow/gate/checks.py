"""The checks that several kinds share. Each kind has its own in its checks.py.

A claim names a quantity and asserts nothing, so that it reads correctly after "Failed" too.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from debiasflow.core.display import number
from debiasflow.gate.results import STAGES, Change, Check, Metrics
from debiasflow.gate.thresholds import Thresholds
from debiasflow.metrics.downstream import Assessment

Part = TypeVar("Part")

# Scores and shifts are sums of float32 cosines.
ROUNDING = 1e-5
# A run is held to its method's exact promise. These limits, for `check`, allow for an estimated direction.
_STANDING_LIMITS = {"max_direct_bias": 0.02, "max_weat_score": 0.5, "max_tpr_gap": 0.1}


def for_each_attribute(
    parts: Mapping[str, Part], checks_of: Callable[[Part], Iterable[Check]]
) -> list[Check]:
    """`parts` has each attribute's figures, by its name."""
    several = len(parts) > 1
    return [
        check.of_attribute(name if several else None)
        for name, part in parts.items()
        for check in checks_of(part)
    ]


def figure_checks(metrics: Metrics, limits: Thresholds) -> Iterator[Check]:
    """One for each key figure that declares a limit."""
    for figure in metrics.figures():
        if limit := figure.limit(metrics, limits):
            change = Change(**{stage: figure.read(metrics, stage) for stage in STAGES})
            value = change.growth if limit.on_growth else change.after
            check = Check(
                name=figure.plain_key,
                claim=limit.claim,
                value=value,
                minimum=limit.minimum,
                maximum=limit.maximum,
            )
            yield check.of_attribute(figure.attribute).if_measurable(limit.measurable)


def gap_growth(metrics: Metrics) -> Iterator[Check]:
    """The gap is clearly larger when the whole interval of its growth is above zero."""
    if (change := metrics.downstream) and change.before.texts_without_group < change.before.texts:
        interval = change.tpr_gap_growth_interval
        gaps = f"from {number(change.before.tpr_gap)} to {number(change.after.tpr_gap)}"
        check = Check(
            name="tpr_gap_growth",
            claim=f"Growth in the classifier's TPR gap ({gaps}), at the low end of its 95% interval"
            if interval
            else "Growth in the classifier's TPR gap; no label has enough texts in two groups",
            value=interval[0] if interval else None,
            maximum=0,
        )
        yield check.if_measurable(bool(interval))


def drift_check(metrics: Metrics, limits: Thresholds, measure: str) -> Iterator[Check]:
    if drift := metrics.drift:
        claim = f"Drift from version {drift.from_version}, as {measure}"
        yield Check(name="drift", claim=claim, value=drift.mean_distance, maximum=limits.max_drift)


def standing_limits(given: Thresholds) -> Thresholds:
    usual = {key: value for key, value in _STANDING_LIMITS.items() if key not in given.model_fields_set}
    return given.model_copy(update=usual)


def classifier_checks(assessment: Assessment | None, limits: Thresholds) -> Iterator[Check]:
    """For `check`. Labelled data was given to test fairness, so a gap that can't be measured fails."""
    if assessment:
        gap, claim = assessment.tpr_gap, "The classifier's TPR gap between the groups"
        claim += (
            "" if gap is not None else "; no label has enough texts in two groups (is --group-column right?)"
        )
        yield Check(name="tpr_gap", claim=claim, value=gap, maximum=limits.max_tpr_gap)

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
    if not (change := metrics.downstream):
        return
    # The candidate is at fault only if the source's classifier did learn, and from enough data.
    could_learn = change.before.learnt and change.before.tpr_gap is not None
    yield _learnt(change.after).if_measurable(bool(change.after.learnt or could_learn))
    interval = None if metrics.notices() else change.tpr_gap_growth_interval
    gaps = f" (from {number(change.before.tpr_gap)} to {number(change.after.tpr_gap)})"
    claim = "Growth in the classifier's TPR gap"
    claim += f"{gaps}, at the low end of its 95% interval" if interval else ""
    check = Check(name="tpr_gap_growth", claim=claim, value=interval[0] if interval else None, maximum=0)
    yield check.if_measurable(bool(interval))


def _learnt(found: Assessment) -> Check:
    claim = (
        f"Whether the classifier learnt the labels (1 if its mean accuracy over them, "
        f"{number(found.mean_recall)}, is clearly above chance, {number(found.chance)})"
    )
    return Check(name="classifier_learnt", claim=claim, value=int(bool(found.learnt)), minimum=1)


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
        yield _learnt(assessment)
        gap = assessment.tpr_gap if assessment.learnt else None
        claim = "The classifier's TPR gap between the groups"
        claim += f" ({assessment.tpr_gap_unmeasured})" if assessment.tpr_gap_unmeasured else ""
        yield Check(name="tpr_gap", claim=claim, value=gap, maximum=limits.max_tpr_gap)
        if gap is not None and (labels := assessment.gap_labels) and not assessment.covers_most_labels:
            claim = f"Labels that have enough rows in two groups to be compared, of {labels[1]}"
            yield Check(name="labels_compared", claim=claim, value=labels[0], minimum=labels[1] // 2 + 1)

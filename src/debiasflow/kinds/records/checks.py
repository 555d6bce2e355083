"""What the gate asks of an eraser of records."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from debiasflow.core.display import number
from debiasflow.gate.checks import drift_check, gap_growth
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.records.figures import PROBE_NAMES
from debiasflow.kinds.records.methods import LEACE

if TYPE_CHECKING:
    from debiasflow.kinds.records.metrics import RecordMetrics

# A group's direction is among the strongest in people's vectors, so more neighbours change than among words.
# By default, losing half of them is worth a warning, and losing three in four within a group is damage.
_FEW_NEIGHBOURS, _MIN_NEIGHBOURS = 0.5, 0.25
_MAX_ACCURACY_DROP = 0.02
_MAX_PROBE_GROWTH = 0.05
# Above these, a gap or a probe's lead over chance is worth a warning.
LARGE_GAP, LARGE_LEAD = 0.1, 0.1


def min_neighbours(limits: Thresholds) -> float:
    return (
        limits.min_neighbour_overlap
        if "min_neighbour_overlap" in limits.model_fields_set
        else _MIN_NEIGHBOURS
    )


def checks_for(metrics: RecordMetrics, limits: Thresholds) -> Iterator[Check]:
    claim = "Distance between the written transform and the fitted one"
    yield Check(name="transform_error", claim=claim, value=metrics.integrity["transform_error"], maximum=1e-6)
    if metrics.method.name == LEACE:
        claim = "Covariance of the fitted rows with their groups"
        yield Check(
            name="covariance_left", claim=claim, value=metrics.integrity["covariance_left"], maximum=1e-4
        )
    yield from _classifier(metrics, limits)
    yield from _probes(metrics)
    # Records of other groups are meant to come closer, so only a limit that the user set blocks on that.
    asked, kept = (
        "min_neighbour_overlap" in limits.model_fields_set,
        "Share of the ten nearest neighbours kept",
    )
    least = min_neighbours(limits)
    for check in (
        Check(
            name="neighbour_overlap",
            claim=kept,
            value=metrics.neighbour_overlap,
            minimum=least if asked else _FEW_NEIGHBOURS,
            blocking=asked,
        ),
        Check(
            name="own_group_overlap",
            claim=f"{kept}, within a group",
            value=metrics.own_group_overlap,
            minimum=least,
        ),
    ):
        yield _unless(check, "there are too few records" if check.value is None else None)
    yield from drift_check(metrics, limits, "the distance between a record's two results, over its length")


def _classifier(metrics: RecordMetrics, limits: Thresholds) -> Iterator[Check]:
    change, why = metrics.downstream, metrics.why_no_gap()
    unmeasured = Check(
        name="tpr_gap_growth", claim="Growth in the classifier's TPR gap", value=None, maximum=0
    )
    yield from gap_growth(metrics) if change else [_unless(unmeasured, why)]
    asked = limits.max_tpr_gap is not None  # a limit that the user set fails if there is no gap to hold to it
    if asked or not why:
        claim = "The classifier's TPR gap between the groups" + (f"; {why}" if why else "")
        gap, most = (
            change.after.tpr_gap if change and not why else None,
            limits.max_tpr_gap if asked else LARGE_GAP,
        )
        yield Check(name="tpr_gap", claim=claim, value=gap, maximum=most, blocking=asked)

    claim, growth = "Change in the classifier's balanced accuracy", None
    if change and change.before.learnt and (interval := change.after.balanced_accuracy_interval):
        old, new = change.before.balanced_accuracy or 0, change.after.balanced_accuracy
        claim += f" (from {number(old)} to {number(new)}), at the high end of its 95% interval"
        growth = interval[1] - old
    check = Check(name="balanced_accuracy", claim=claim, value=growth, minimum=-_MAX_ACCURACY_DROP)
    yield _unless(check, why if growth is None else None)


def _probes(metrics: RecordMetrics) -> Iterator[Check]:
    for key, name in PROBE_NAMES.items():
        probe, claim = metrics.probes.get(key), f"Growth in the {name.lower()}'s accuracy for the group"
        why = (
            "there are too few records"
            if not probe
            else None
            if probe.learnt
            else "it can't tell the groups in the source"
        )
        growth = probe.growth if probe else None
        yield _unless(Check(name=key, claim=claim, value=growth, maximum=_MAX_PROBE_GROWTH), why)
        if probe and not why and (key, metrics.method.name) == ("linear_probe", LEACE):
            claim = "The linear probe's lead over chance, on rows that the fit didn't see"
            yield Check(
                name="linear_probe_lead", claim=claim, value=probe.lead, maximum=LARGE_LEAD, blocking=False
            )


def _unless(check: Check, why: str | None) -> Check:
    """Not measured, if there is a reason."""
    return check.adding(claim=f"{check.claim}; {why}", value=None).if_measurable(False) if why else check

"""The checks of a run of records that compare its result with its source. scores.py has the others."""

from collections.abc import Iterator

from debiasflow.core.display import number
from debiasflow.gate.checks import Check
from debiasflow.gate.results import gap_growth_checks
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.records.figures import PROBE_NAMES
from debiasflow.kinds.records.methods import LEACE
from debiasflow.kinds.records.results import RecordResults

# A group's direction is among the strongest in people's vectors, so more neighbours change than among words.
# By default, losing half of them is worth a warning, and losing three in four within a group is damage.
_FEW_NEIGHBOURS, USUAL_MIN_NEIGHBOURS = 0.5, 0.25
_MAX_ACCURACY_DROP = 0.02
_MAX_PROBE_GROWTH = 0.05
_TOO_FEW = "there are too few records"


def users_min_neighbours(limits: Thresholds) -> float | None:
    """The default of `min_neighbour_overlap` is meant for words."""
    return limits.min_neighbour_overlap if "min_neighbour_overlap" in limits.model_fields_set else None


def checks_for(results: RecordResults, limits: Thresholds) -> Iterator[Check]:
    claim = "Distance between the written transform and the fitted one"
    yield Check(name="transform_error", claim=claim, value=results.integrity["transform_error"], maximum=1e-6)
    if results.method.name == LEACE:
        claim = "Covariance of the fitted rows with their groups"
        yield Check(
            name="covariance_left", claim=claim, value=results.integrity["covariance_left"], maximum=1e-4
        )
    yield from _classifier_checks(results)
    yield from _probe_checks(results)
    yield from _neighbour_checks(results, users_min_neighbours(limits))


def _classifier_checks(results: RecordResults) -> Iterator[Check]:
    change, why = results.downstream, results.why_no_gap()
    if change:
        yield from gap_growth_checks(results)
    else:
        claim = "Growth in the classifier's TPR gap"
        yield _not_measured(Check(name="tpr_gap_growth", claim=claim, value=None, maximum=0), why)

    claim, growth = "Change in the classifier's balanced accuracy", None
    if change and change.before.learnt and (interval := change.after.balanced_accuracy_interval):
        old, new = change.before.balanced_accuracy or 0, change.after.balanced_accuracy
        claim += f" (from {number(old)} to {number(new)}), at the high end of its 95% interval"
        growth = interval[1] - old
    check = Check(name="balanced_accuracy", claim=claim, value=growth, minimum=-_MAX_ACCURACY_DROP)
    yield _not_measured(check, why) if growth is None else check


def _probe_checks(results: RecordResults) -> Iterator[Check]:
    for key, name in PROBE_NAMES.items():
        probe, claim = results.probes.get(key), f"Growth in the {name.lower()}'s accuracy for the group"
        check = Check(name=key, claim=claim, value=None, maximum=_MAX_PROBE_GROWTH)
        if not probe:
            yield _not_measured(check, _TOO_FEW)
        elif not probe.learnt:
            yield _not_measured(check, "it can't tell the groups in the source")
        else:
            yield check.updated(value=probe.growth)


def _neighbour_checks(results: RecordResults, users_limit: float | None) -> Iterator[Check]:
    claim = "Share of the ten nearest neighbours kept"
    # Records of other groups are meant to come closer, so only a limit that the user set blocks on that.
    among_all = Check(
        name="neighbour_overlap",
        claim=claim,
        value=results.neighbour_overlap,
        minimum=_FEW_NEIGHBOURS if users_limit is None else users_limit,
        blocking=users_limit is not None,
    )
    within_group = Check(
        name="own_group_overlap",
        claim=f"{claim}, within a group",
        value=results.own_group_overlap,
        minimum=USUAL_MIN_NEIGHBOURS if users_limit is None else users_limit,
    )
    for check in among_all, within_group:
        yield _not_measured(check, _TOO_FEW) if check.value is None else check


def _not_measured(check: Check, why: str | None) -> Check:
    return check.updated(claim=f"{check.claim}; {why}").if_measurable(False)

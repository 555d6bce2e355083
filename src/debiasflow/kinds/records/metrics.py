"""A run's figures for records, with their checks and their sentences. scores.py has the checks of `check`.

All the figures are aggregates: none is of a record, or of a small group.
"""

from collections.abc import Iterator
from typing import Any

from debiasflow.core.display import number, percent
from debiasflow.gate.checks import Check, FrozenModel
from debiasflow.gate.figures import Reading
from debiasflow.gate.results import Change, Metrics, classifier_readings, gap_growth_checks, reading
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.records import figures
from debiasflow.kinds.records.scores import with_small
from debiasflow.kinds.records.transform import LEACE
from debiasflow.metrics.group_rates import MIN_CELL
from debiasflow.report.headlines import moved

# A group's direction is among the strongest in people's vectors, so more neighbours change than among words.
# By default, losing half of them is worth a warning, and losing three in four within a group is damage.
_FEW_NEIGHBOURS, USUAL_MIN_NEIGHBOURS = 0.5, 0.25
_MAX_ACCURACY_DROP, _MAX_PROBE_GROWTH = 0.02, 0.05
_TOO_FEW = "there are too few records"
_COST_OF_LEACE = (
    "Where the group predicts your task, LEACE erases that part of the task too: accuracy falls, and the gap "
    "between the groups' error rates can grow."
)
_LIMITS_OF_WITHIN_LABEL = [
    "The group is not hidden. As far as it predicts the label, it can still be read through the label.",
    "Error rates are evened for this label, on average over its values. Another task needs its own run.",
    "Plain accuracy falls where the source's classifier profited from guessing by the group.",
]
_LIMITS = [
    "The transform is linear. A non-linear model may find the group, and the vectors are not anonymous.",
    "The figures are of a linear classifier that is trained on the result. Retrain any existing model.",
    "Labels that are themselves unfair stay so.",
    "The transform fits one embedding model. If the provider changes it, run again.",
]


class Counts(FrozenModel):
    fitted: int
    measured: int
    without_group: int
    without_label: int
    small_groups: int  # how many there are, not their rows
    small_labels: int
    in_small: int


class Probe(Change):
    """The mean of the groups' recalls."""

    chance: float | None
    learnt: bool  # from the source


class RecordMetrics(Metrics):
    template = "records/templates/report.html"
    rows_are = "records"

    label_column: str | None
    directions: int
    counts: Counts
    probes: dict[str, Probe] = {}
    neighbour_overlap: float | None = None
    own_group_overlap: float | None = None

    def why_no_gap(self) -> str | None:
        """Why the TPR gap is absent, or is no evidence."""
        if not self.label_column:
            return "no label column was named"
        if not (change := self.downstream):
            return _TOO_FEW
        if not change.before.learnt:
            return "the classifier did no better than chance on the source"
        if not change.after.learnt:
            return "the classifier did no better than chance on the result"
        if change.after.tpr_gap is None:
            return f"no label has {MIN_CELL} different records in each of two groups"
        return None

    def coverage(self) -> dict[str, list[int]]:
        groups, counts = len(self.attributes[0].attribute.groups), self.counts
        return with_small(super().coverage(), groups, counts.small_groups, counts.small_labels)

    def notices(self) -> list[str]:
        if not (self.downstream if self.label_column else self.probes):
            return ["Fairness was not measured. There are too few records."]
        return super().notices()

    def readings(self) -> list[Reading]:
        readings = list(classifier_readings(self, figures.LABEL_CLASSIFIER))
        for figure in figures.PROBES:
            probe = self.probes.get(figure.key)
            readings.append(reading(figure, probe, f"chance {probe.chance:.2g}" if probe else ""))
        before = None if self.neighbour_overlap is None else 1.0
        return [*readings, Reading(figures.NEIGHBOURS_KEPT, before, self.neighbour_overlap)]

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        claim = "Distance between the written transform and the fitted one"
        error = self.integrity["transform_error"]
        yield Check(name="transform_error", claim=claim, value=error, maximum=1e-6)
        if self.method.name == LEACE:
            claim, left = "Covariance of the fitted rows with their groups", self.integrity["covariance_left"]
            yield Check(name="covariance_left", claim=claim, value=left, maximum=1e-4)
        yield from gap_growth_checks(self)
        if not self.downstream:
            claim = "Growth in the classifier's TPR gap"
            check = Check(name="tpr_gap_growth", claim=claim, value=None, maximum=0)
            yield _if_measured(check, self.why_no_gap())
        yield self._accuracy_check()
        for key, name in figures.PROBE_NAMES.items():
            probe, claim = self.probes.get(key), f"Growth in the {name.lower()}'s accuracy for the group"
            growth = probe.growth if probe and probe.learnt else None
            check = Check(name=key, claim=claim, value=growth, maximum=_MAX_PROBE_GROWTH)
            yield _if_measured(check, "it can't tell the groups in the source" if probe else _TOO_FEW)
        for check in self._neighbour_checks(users_min_neighbours(limits)):
            yield _if_measured(check, _TOO_FEW)

    def _accuracy_check(self) -> Check:
        change, claim, growth = self.downstream, "Change in the classifier's balanced accuracy", None
        if change and change.before.learnt and (interval := change.after.balanced_accuracy_interval):
            old, new = change.before.balanced_accuracy or 0, change.after.balanced_accuracy
            claim += f" (from {number(old)} to {number(new)}), at the high end of its 95% interval"
            growth = interval[1] - old
        check = Check(name="balanced_accuracy", claim=claim, value=growth, minimum=-_MAX_ACCURACY_DROP)
        return _if_measured(check, self.why_no_gap())

    def _neighbour_checks(self, users_limit: float | None) -> Iterator[Check]:
        claim = "Share of the ten nearest neighbours kept"
        # Records of other groups are meant to come closer, so only a limit that the user set blocks on that.
        yield Check(
            name="neighbour_overlap",
            claim=claim,
            value=self.neighbour_overlap,
            minimum=_FEW_NEIGHBOURS if users_limit is None else users_limit,
            blocking=users_limit is not None,
        )
        yield Check(
            name="own_group_overlap",
            claim=f"{claim}, within a group",
            value=self.own_group_overlap,
            minimum=USUAL_MIN_NEIGHBOURS if users_limit is None else users_limit,
        )

    def evidence(self) -> list[str]:
        if why := self.why_no_gap():
            lines = [f"The TPR gap shows nothing: {why}."]
        else:
            lines = [
                f"On records that the fit didn't see, the TPR gap of a classifier of {self.label_column} "
                f"{self._moved('tpr_gap')}, and its balanced accuracy {self._moved('balanced_accuracy')}."
            ]
        if not self.passed and (measured := self.counts.measured) < 1_500:
            lines.append(f"There are only {measured:,} different records. Aim for a few thousand.")
        if self.method.name == LEACE:
            flag = "Leave out --method" if self.label_column else "Add --label-column"
            lines += [_COST_OF_LEACE, f"{flag} to even the error rates instead."]
        return lines

    def sentences(self) -> dict[str, str]:
        count, groups = self.directions, len(self.attributes[0].attribute.groups)
        among = "" if self.method.name == LEACE else f" among records with the same {self.label_column}"
        removed = f"{count} of {self.source.width} directions, for what separates the {groups} groups{among}."
        remains = unknown = "There are too few records to tell."
        if self.probes:
            linear, other = self.probes["linear_probe"], self.probes["rbf_probe"]
            remains = (
                f"A linear probe tells the group {percent(linear.after)} of the time "
                f"({percent(linear.before)} before), and a non-linear one {percent(other.after)} "
                f"({percent(other.before)}). Chance is {percent(linear.chance)}."
            )
        cost = [f"Accuracy {self._moved('accuracy')}."] if self.downstream else []
        if self.neighbour_overlap is not None:
            cost.append(f"A record keeps {percent(self.neighbour_overlap)} of its ten nearest neighbours.")
        return {"Removed": removed, "Remains": remains, "Cost": " ".join(cost) or unknown}

    def limits(self) -> list[str]:
        return [*([_COST_OF_LEACE] if self.method.name == LEACE else _LIMITS_OF_WITHIN_LABEL), *_LIMITS]

    def page_values(self) -> dict[str, Any]:
        return {"min_cell": MIN_CELL}

    def _moved(self, figure: str) -> str:
        before, after = (getattr(assessment, figure) for assessment in self.assessments())
        return moved(Change(before=before, after=after))


def users_min_neighbours(limits: Thresholds) -> float | None:
    """The default of `min_neighbour_overlap` is meant for words."""
    return limits.min_neighbour_overlap if "min_neighbour_overlap" in limits.model_fields_set else None


def _if_measured(check: Check, why_not: str | None) -> Check:
    if check.value is not None:
        return check
    return check.updated(claim=f"{check.claim}; {why_not}").if_measurable(False)

"""A run's figures for records. All are aggregates: none is of a record, or of a small group."""

from collections.abc import Iterable

from debiasflow.gate.figures import Figure
from debiasflow.gate.results import Change, Check, Metrics, Result
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.records import checks, figures, wording
from debiasflow.metrics.group_rates import MIN_CELL


class Counts(Result):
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

    @property
    def lead(self) -> float:
        return (self.after or 0) - (self.chance or 0)


class RecordMetrics(Metrics):
    template = "records/templates/report.html"
    rows_are = "records"

    label_column: str | None
    directions: int
    counts: Counts
    length_ratio: list[float] | None
    probes: dict[str, Probe] = {}
    neighbour_overlap: float | None = None
    own_group_overlap: float | None = None

    def why_no_gap(self) -> str | None:
        """Why the TPR gap is absent, or is no evidence."""
        if not self.label_column:
            return "no --label-column was given"
        if not (change := self.downstream):
            return "there are too few records"
        if not change.before.learnt:
            return "the classifier did no better than chance on the source"
        if not change.after.learnt:
            return "the classifier did no better than chance on the result"
        if change.after.tpr_gap is None:
            return f"no label has {MIN_CELL} different records in each of two groups"
        return None

    def notices(self) -> list[str]:
        if not (self.downstream if self.label_column else self.probes):
            return ["Fairness was not measured. There are too few records."]
        return super().notices()

    def use(self) -> str | None:
        is_small = any(each.name == "tpr_gap" and each.outcome == "passed" for each in self.checks)
        return (
            "training" if is_small and self.downstream and self.downstream.after.covers_most_labels else None
        )

    def checks_for(self, limits: Thresholds) -> Iterable[Check]:
        return checks.checks_for(self, limits)

    def figures(self) -> list[Figure]:
        return figures.declared()

    def fitness(self) -> list[str]:
        return wording.fitness(self)

    def sentences(self) -> dict[str, str]:
        return wording.sentences(self)

    def limits(self) -> list[str]:
        return wording.limits(self)

    def page_values(self) -> dict[str, object]:
        from debiasflow.kinds.records.cohort import MIN_GROUP

        return {"classifier_figures": figures.CLASSIFIER, "min_cell": MIN_CELL, "min_group": MIN_GROUP}

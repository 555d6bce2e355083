"""A run's figures for records. All are aggregates: none is of a record, or of a small group."""

from debiasflow.gate.checks import Result
from debiasflow.gate.results import Change, Metrics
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


def with_small(
    coverage: dict[str, list[int]], groups: int, small_groups: int, small_labels: int
) -> dict[str, list[int]]:
    """Adds the labels and groups that were too small to reach a classifier. `groups` counts the others."""
    compared_labels, labels = coverage.get("labels", (0, 0))
    compared_groups, _ = coverage.get("groups", (groups, groups))
    return {
        "labels": [compared_labels, labels + small_labels],
        "groups": [compared_groups, groups + small_groups],
    }


class RecordResults(Metrics):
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
            return "no label column was named"
        if not (change := self.downstream):
            return "there are too few records"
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

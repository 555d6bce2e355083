"""The figures of a table's vectors as they stand, and the checks on them."""

from collections.abc import Iterator

from pydantic import Field

from debiasflow.gate.checks import Check
from debiasflow.gate.scores import Scores, classifier_checks, gap_check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.records.figures import PROBE_NAMES
from debiasflow.metrics.downstream import Assessment

_MAX_PROBE_LEAD = 0.1


class RecordScores(Scores):
    attribute: str
    records: int
    width: int
    label_column: str | None
    groups: int
    small_groups: int  # these are in no figure, and are not among `groups`
    small_labels: int
    chance: float | None  # of a probe
    probes: dict[str, float | None]
    probes_learnt: dict[str, bool] = Field(default={}, exclude=True)
    # A run's `downstream` is of unseen rows. This is what `check` finds if it is given the run's own table.
    on_fitted_rows: Assessment | None = Field(default=None, exclude=True)

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        """With a label it judges the TPR gap, and otherwise the probe. With nothing to measure, it fails."""
        if not self.label_column:
            yield self._probe_check()
        elif not self.downstream:
            yield gap_check(None, limits, "there are too few records")
        yield from classifier_checks(self.downstream, limits)
        for check in classifier_checks(self.on_fitted_rows, limits):
            yield check.updated(name=f"{check.name}_fitted_rows", claim=f"{check.claim}, on the fitted rows")

    def coverage(self) -> dict[str, list[int]]:
        return with_small(super().coverage(), self.groups, self.small_groups, self.small_labels)

    def uses_shown(self) -> list[str]:
        return ["training"] if self.downstream else []

    def subject(self) -> tuple[str, str]:
        return self.attribute, f"{self.records:,} records × {self.width}"

    def explanation(self) -> list[str]:
        return ["A probe is a classifier that tries to tell a record's group."]

    def rows(self) -> Iterator[tuple[str, float | None]]:
        for key, accuracy in self.probes.items():
            yield f"{PROBE_NAMES[key]} for the group (chance {self.chance:.2g})", accuracy

    def _probe_check(self) -> Check:
        claim, accuracy = "The linear probe's lead over chance", self.probes.get("linear_probe")
        lead = None if accuracy is None or self.chance is None else accuracy - self.chance
        return Check(
            name="linear_probe_lead",
            claim=f"{claim} (there are too few records)" if lead is None else claim,
            value=lead,
            maximum=_MAX_PROBE_LEAD,
            required_to_publish=lead is not None,
        )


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

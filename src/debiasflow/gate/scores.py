"""The figures of one embedding as it stands, and the uses that they earn it.

`check` prints them. A run measures its result in the same way, so a version is fit for a use only if `check`
would pass it.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import Field

from debiasflow.core.display import listed, number
from debiasflow.gate.checks import Check, FrozenModel, shortfalls
from debiasflow.gate.thresholds import Thresholds
from debiasflow.metrics.downstream import Assessment
from debiasflow.metrics.group_rates import MIN_CELL


class Verdict(FrozenModel):
    """Figures that are put to the gate, which fills in these fields."""

    passed: bool = False
    fit_for: str | None = None  # the first of `uses`
    uses: list[str] = []
    checks: list[Check] = []

    @abstractmethod
    def checks_for(self, limits: Thresholds) -> Iterable[Check]:
        """A figure that should have been measured, and wasn't, still gets its check, which then fails."""

    @abstractmethod
    def assessments(self) -> Sequence[Assessment]:
        """Of the classifiers that were trained on the user's data."""

    def with_outcome(self, *outcomes: str) -> list[Check]:
        return [check for check in self.checks if check.outcome in outcomes]

    @property
    def failed(self) -> list[Check]:
        return self.with_outcome("failed")

    @property
    def unmeasured(self) -> list[Check]:
        return self.with_outcome("not measured")

    def notices(self) -> list[str]:
        """If data was given and shows nothing about fairness, why. A reader sees this before any verdict."""
        for assessment in self.assessments():
            if assessment.learnt is False:
                return [
                    "Fairness was not measured. The classifier learnt nothing from your data: its mean "
                    f"accuracy over the labels is {number(assessment.mean_recall)}, "
                    f"and chance is {number(assessment.chance)}."
                ]
            if assessment.tpr_gap is None:
                return [f"Fairness was not measured. {assessment.tpr_gap_unmeasured or ''}".strip()]
        return []

    def coverage(self) -> dict[str, list[int]]:
        """For the "labels" and the "groups": how many were compared, and how many there are."""
        if not self.assessments():
            return {}
        last = self.assessments()[-1]
        return {"labels": last.gap_labels or [0, 0], "groups": last.gap_groups or [0, 0]}

    def caveats(self) -> list[str]:
        """The notices, or else how many labels and groups the figures leave out."""
        if self.notices():
            return self.notices()
        missing = []
        for noun, (compared, total) in self.coverage().items():
            if compared < total:
                missing.append(f"{total - compared} of the {total} {noun}")
        if not missing:
            return []
        rule = f"Each needs {MIN_CELL} different rows."
        if self.assessments():
            rule = f"A label is compared only between groups that have {MIN_CELL} rows of it."
        return [f"Fairness was not measured for {listed(missing)}. {rule}"]


class Scores(Verdict):
    """What `Kind.measure` returns. Each kind has a subclass."""

    revision: str | None = None  # which model it was, with its commit if it is from the Hub
    sha256: str | None = None  # of the model's files
    # Set if nothing was measured now: the time of the run whose figures these are.
    figures_from_run: str | None = None
    downstream: Assessment | None = None
    # What that classifier decided for each row, so that two embeddings can be compared row by row.
    decisions: Any = Field(default=None, exclude=True, repr=False)

    @abstractmethod
    def uses_shown(self) -> list[str]:
        """The uses that these figures are evidence for, provided that every check holds."""

    @abstractmethod
    def subject(self) -> tuple[str, str]:
        """For the page: the attributes that were judged, and the embedding's size, in words."""

    def explanation(self) -> list[str]:
        """For the page: paragraphs that say what the checks measure, other than those of a search."""
        return []

    def rows(self) -> Iterable[tuple[str, float | None]]:
        """For the page: the label and value of each figure, other than a classifier's or a search's."""
        return ()

    def assessments(self) -> Sequence[Assessment]:
        return [self.downstream] if self.downstream else []

    def uses_within_usual_limits(self) -> list[str]:
        """What `check` would say by default, without waiting for Great Expectations."""
        return [] if shortfalls(self.checks_for(Thresholds())) else self.uses_shown()


def classifier_checks(assessment: Assessment | None, limits: Thresholds) -> Iterator[Check]:
    """Labelled data was given to test fairness, so a gap that can't be measured fails."""
    if not assessment:
        return
    yield learnt_check(assessment).updated(required_to_publish=False)
    gap = assessment.tpr_gap if assessment.learnt else None
    yield gap_check(gap, limits, assessment.tpr_gap_unmeasured)
    if gap is not None and assessment.gap_labels and not assessment.covers_most_labels:
        compared, total = assessment.gap_labels
        yield Check(
            name="labels_compared",
            claim=f"Labels that have enough rows in two groups to be compared, of {total}",
            value=compared,
            minimum=total // 2 + 1,
            required_to_publish=False,
        )


def gap_check(gap: float | None, limits: Thresholds, why_none: str | None = None) -> Check:
    claim = "The classifier's TPR gap between the groups"
    return Check(
        name="tpr_gap",
        claim=f"{claim} ({why_none})" if why_none else claim,
        value=gap,
        maximum=limits.limit("max_tpr_gap"),
        # Data that shows nothing is no fault of the result, unless the user asked for a gap.
        required_to_publish=gap is not None or limits.max_tpr_gap is not None,
    )


def learnt_check(assessment: Assessment) -> Check:
    claim = (
        f"Whether the classifier learnt the labels (1 if its mean accuracy over them, "
        f"{number(assessment.mean_recall)}, is clearly above chance, {number(assessment.chance)})"
    )
    return Check(name="classifier_learnt", claim=claim, value=int(bool(assessment.learnt)), minimum=1)

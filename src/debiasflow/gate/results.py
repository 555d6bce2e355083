"""A run's figures, before and after. A part that was not measured is absent from metrics.json."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import Field

from debiasflow.core.display import listed, number
from debiasflow.gate.checks import Check, FrozenModel, problem
from debiasflow.gate.figures import CLASSIFIER, Figure, Reading
from debiasflow.gate.scores import Scores, Verdict, learnt_check
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.lists.types import Attribute
from debiasflow.metrics.downstream import Assessment, ClassifierChange
from debiasflow.store.fitness import fitness, uses_of

Value = TypeVar("Value")
Stage = Literal["before", "after"]
STAGES: tuple[Stage, Stage] = ("before", "after")


class Staged(FrozenModel, Generic[Value]):
    """A measurement of the source, and the same of the result."""

    before: Value
    after: Value

    def at(self, stage: Stage) -> Value:
        return self.before if stage == "before" else self.after


class Change(Staged[float | None]):
    @property
    def growth(self) -> float | None:
        return None if self.before is None or self.after is None else self.after - self.before


class MethodInfo(FrozenModel):
    name: str
    summary: str
    zeroes_projection: bool
    for_training: bool


class Drift(FrozenModel):
    from_version: int
    mean_distance: float | None


class AttributeFigures(FrozenModel):
    attribute: Attribute


class Metrics(Verdict):
    """What `Kind.compare` returns. Each kind has a subclass, with its checks and its report's sentences.

    `checks_for` gives only the checks that need both sides. The gate adds the drift, and those of `scores`.
    """

    template: ClassVar[str]  # the report's, by its path in kinds/
    rows_are: ClassVar[str]  # such as "words"

    method: MethodInfo
    source: ReadNotes
    attributes: Sequence[AttributeFigures]
    integrity: dict[str, int | float | None] = {}  # of the files as written
    downstream: ClassifierChange | None = None
    drift: Drift | None = None
    shortfalls: list[Check] = []  # what `check` would fail the result for
    # The result as `check` would measure it. None if it is too damaged to measure.
    scores: Scores | None = Field(default=None, exclude=True, repr=False)

    @abstractmethod
    def readings(self) -> list[Reading]:
        """The key figures, measured or not."""

    @abstractmethod
    def evidence(self) -> list[str]:
        """Sentences that support what the result is said to be fit for."""

    @abstractmethod
    def sentences(self) -> dict[str, str]:
        """What was removed, what remains and what it cost, each under its title."""

    @abstractmethod
    def limits(self) -> Iterable[str]:
        """Sentences on what the run did not treat or test."""

    def page_values(self) -> dict[str, Any]:
        """What else the template needs, such as charts."""
        return {}

    def assessments(self) -> Sequence[Assessment]:
        return [self.downstream.before, self.downstream.after] if self.downstream else []

    def fitness(self) -> list[str]:
        """What the result is fit for, and then the evidence."""
        if not self.passed:
            return ["The result is not fit for use.", *self.evidence()]
        causes = [f"`check` would not pass it. {problem(check)}" for check in self.shortfalls[:1]]
        return [fitness("The result", self.uses), *causes, *self.evidence()]

    @property
    def attribute_names(self) -> list[str]:
        return [figures.attribute.name for figures in self.attributes]

    @property
    def topic(self) -> str:
        return listed(self.attribute_names)

    def to_json(self) -> dict[str, Any]:
        """In the file, the first attribute's figures stand at the top, and the others' in a list."""
        content = self.model_dump(mode="json", include=self.model_fields_set)
        first, *further = content.pop("attributes")
        first = {key: value for key, value in first.items() if key in self.attributes[0].model_fields_set}
        if "integrity" in content:
            content["integrity"] |= first.get("integrity", {})
        return {"passed": self.passed} | first | content | {"further_attributes": further}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        attributes = [content, *content.get("further_attributes", [])]
        uses = uses_of({"fit_for": None} | content)
        return cls.model_validate(content | {"attributes": attributes, "uses": uses})


def reading(figure: Figure, change: Staged[Any] | None, note: str = "") -> Reading:
    return Reading(figure, change.before, change.after, note) if change else Reading(figure)


def classifier_readings(metrics: Metrics, figures: Sequence[Figure] = CLASSIFIER) -> Iterator[Reading]:
    for figure in figures:
        values = []
        for assessment in metrics.assessments():
            # A classifier that guesses treats all groups alike, which shows nothing about the vectors.
            is_meaningless = figure.better == "lower" and assessment.learnt is False
            values.append(None if is_meaningless else getattr(assessment, figure.key))
        before, after = values or (None, None)
        yield Reading(figure, before, after)


def gap_growth_checks(metrics: Metrics) -> Iterator[Check]:
    """The gap is clearly larger when the whole interval of its growth is above zero."""
    if not (change := metrics.downstream):
        return
    # The result is at fault only if the source's classifier did learn, and from enough data.
    could_learn = change.before.learnt and change.before.tpr_gap is not None
    yield learnt_check(change.after).if_measurable(bool(change.after.learnt or could_learn))

    claim, least_growth = "Growth in the classifier's TPR gap", None
    if change.tpr_gap_growth_interval and not metrics.notices():
        gaps = f"from {number(change.before.tpr_gap)} to {number(change.after.tpr_gap)}"
        claim += f" ({gaps}), at the low end of its 95% interval"
        least_growth = change.tpr_gap_growth_interval[0]
    check = Check(name="tpr_gap_growth", claim=claim, value=least_growth, maximum=0)
    yield check.if_measurable(least_growth is not None)

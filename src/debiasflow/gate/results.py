"""The content of metrics.json that every kind has. A part that was not measured is absent from the file."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from debiasflow.core.display import listed, number
from debiasflow.gate.figures import Figure, attribute_key
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.lists.types import Attribute
from debiasflow.metrics.downstream import Assessment
from debiasflow.metrics.downstream import Change as DownstreamChange
from debiasflow.metrics.group_rates import MIN_CELL

if TYPE_CHECKING:
    from debiasflow.gate.thresholds import Thresholds

Value = TypeVar("Value")
Stage = Literal["before", "after"]
STAGES: tuple[Stage, Stage] = ("before", "after")


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def adding(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Staged(Result, Generic[Value]):
    """A measurement of the source, and the same of the result."""

    before: Value
    after: Value

    def at(self, stage: Stage) -> Value:
        return self.before if stage == "before" else self.after


class Change(Staged[float | None]):
    @property
    def growth(self) -> float | None:
        return None if self.before is None or self.after is None else self.after - self.before


class MethodInfo(Result):
    name: str
    summary: str
    zeroes_projection: bool
    for_training: bool


class Drift(Result):
    from_version: int
    mean_distance: float | None


class Check(Result):
    name: str
    claim: str
    value: int | float | None  # None if it could not be computed
    minimum: int | float | None = None
    maximum: int | float | None = None
    blocking: bool = True
    outcome: Literal["passed", "failed", "warning", "not measured"] | None = (
        None  # None until the gate has run
    )
    words: list[str] = []  # the first few that broke it, for a check on every word

    def of_attribute(self, name: str | None) -> "Check":
        """With several attributes, a check's name and claim say whose it is."""
        return (
            self.adding(name=attribute_key(self.name, name), claim=f"{self.claim} ({name})") if name else self
        )

    def if_measurable(self, measurable: bool) -> "Check":
        """A check for which the inputs hold nothing to measure neither passes nor blocks."""
        return self if measurable else self.adding(outcome="not measured", blocking=False)


class Verdict(Result):
    """Figures that are put to the gate, which fills in these fields."""

    passed: bool = False
    checks: list[Check] = []

    @abstractmethod
    def checks_for(self, limits: "Thresholds") -> Iterable[Check]:
        """A figure that should have been measured, and wasn't, still gets its check, which then fails."""

    @abstractmethod
    def assessments(self) -> Sequence[Assessment]:
        """Of the classifiers that were trained on the user's data."""

    def notices(self) -> list[str]:
        """If data was given and shows nothing about fairness, why. A reader sees this before any verdict."""
        for found in self.assessments():
            if found.learnt is False:
                return [
                    "Fairness was not measured. The classifier learnt nothing from your data: its mean "
                    f"accuracy over the labels is {number(found.mean_recall)}, "
                    f"and chance is {number(found.chance)}."
                ]
            if found.tpr_gap is None:
                return [f"Fairness was not measured. {found.tpr_gap_unmeasured or ''}".strip()]
        return []

    def caveats(self) -> list[str]:
        """The notices, or else whom the TPR gap leaves out."""
        if (notices := self.notices()) or not (found := self.assessments()):
            return notices
        counts = {"labels": found[-1].gap_labels, "groups": found[-1].gap_groups}
        left = [
            f"{each[1] - each[0]} of the {each[1]} {what}"
            for what, each in counts.items()
            if each and each[0] < each[1]
        ]
        needs = f"A label is compared only between groups that have {MIN_CELL} rows of it."
        return [f"Fairness was not measured for {listed(left)}. {needs}"] if left else []

    @property
    def unmeasured(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "not measured"]

    @property
    def problems(self) -> list[Check]:
        return [check for check in self.checks if check.outcome in ("failed", "warning")]

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "failed"]


class Standing(Verdict):
    """What `check` finds in an embedding as it stands, with no source to compare it with."""

    downstream: Assessment | None = None

    def assessments(self) -> Sequence[Assessment]:
        return [self.downstream] if self.downstream else []

    @abstractmethod
    def subject(self) -> tuple[str, str]:
        """The attributes that were judged, and the embedding's size, in words."""

    def explanation(self) -> list[str]:
        """Paragraphs that say what the checks measure."""
        return ["The TPR gap says how much more often a classifier is right for one group than for another."]

    @abstractmethod
    def rows(self) -> Iterable[tuple[str, float | None]]:
        """The label and value of each figure for the page, other than the classifier's."""


class AttributeFigures(Result):
    attribute: Attribute


class Metrics(Verdict):
    """A run's figures. Each kind has a subclass, which says what the gate checks and the report shows."""

    template: ClassVar[str]  # the report's, by its path in kinds/
    rows_are: ClassVar[str]  # such as "words"
    listed_keys: ClassVar[Sequence[str]] = ()  # key figures that a run records even if it lacks them

    fit_for: Literal["training", "similarity", "search"] | None = None
    method: MethodInfo
    source: ReadNotes
    attributes: Sequence[AttributeFigures]
    integrity: dict[str, int | float | None] = {}  # of the files as written
    downstream: DownstreamChange | None = None
    drift: Drift | None = None

    @abstractmethod
    def figures(self) -> list[Figure]: ...

    @abstractmethod
    def fitness(self) -> list[str]:
        """Sentences that say what the result is fit for, and then give the evidence."""

    @abstractmethod
    def sentences(self) -> dict[str, str]:
        """What was removed, what remains and what it cost, each under its title."""

    @abstractmethod
    def limits(self) -> list[str]: ...

    def assessments(self) -> Sequence[Assessment]:
        return [self.downstream.before, self.downstream.after] if self.downstream else []

    def page_values(self) -> dict[str, Any]:
        """What else the template needs, such as charts."""
        return {}

    def use(self) -> str | None:
        """What the result is fit for, once it has passed the gate."""
        return "training" if self.method.for_training else "similarity"

    @property
    def attribute_names(self) -> list[str]:
        return [each.attribute.name for each in self.attributes]

    @property
    def topic(self) -> str:
        return listed(self.attribute_names)

    def to_json(self) -> dict[str, Any]:
        """In the file, the first attribute's figures stand at the top, and the others' in a list."""
        content = self.model_dump(mode="json", include=self.model_fields_set)
        own, *further = content.pop("attributes")
        first = {key: value for key, value in own.items() if key in self.attributes[0].model_fields_set}
        if "integrity" in content:
            content["integrity"] |= first.get("integrity", {})
        return {"passed": self.passed} | first | content | {"further_attributes": further}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls.model_validate(content | {"attributes": [content, *content.get("further_attributes", [])]})

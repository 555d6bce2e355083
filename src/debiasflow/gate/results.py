"""The content of metrics.json. A part that was not measured is left unset, and is absent from the file."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.lists.types import Attribute
from debiasflow.metrics.downstream import Change as DownstreamChange
from debiasflow.metrics.weat import WeatResult

Value = TypeVar("Value")
Stage = Literal["before", "after"]
STAGES: tuple[Stage, Stage] = ("before", "after")
# The word lists whose coverage is recorded, beside that of each similarity benchmark.
LISTS = ("definitional", "equalize", "specific", "targets")


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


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


class Counted(Change):
    words: int


class Lean(Staged[float]):
    word: str


class OtherTarget(Lean):
    kept: bool  # specific to a group, and so not neutralized


class NameLean(Lean):
    group: str


class AssociationTest(Staged[WeatResult]):
    test: str
    title: str
    related: bool  # it is about the attribute that was treated


class AnalogyPair(Staged[float]):
    words: list[str]


class Completion(Staged[str]):
    question: list[str]


class Analogies(Result):
    poles: list[str]
    pairs: list[AnalogyPair]
    asked: int
    changed: int
    completions: list[Completion]


class Histogram(Staged[list[int]]):
    """Counts of words, in even bins of projection from -1 to 1."""


class Leans(Result):
    """How words lean along one direction."""

    targets: list[Lean]
    others: list[OtherTarget] = []  # the other words that a reader may look up
    names: list[NameLean]
    most_biased: list[list[tuple[str, float]]]
    histogram: Histogram


class Bias(Leans):
    """Its own leans are along the first component. With more than two groups, `groups` has each one's."""

    direct: Counted
    direct_neutral: Counted
    swap_distance: Change
    share_correlation: Change
    weat: list[AssociationTest]
    analogies: Analogies | None
    groups: dict[str, Leans]
    look_specific: list[str]  # neutralized words that a classifier takes for specific ones
    already_neutral: bool  # the source has nothing along the direction


class Band(Staged[float]):
    first_row: int
    words: int
    group: str | None  # whose direction was probed, if there are more than two


class Remains(Result):
    linear_probe: list[Band]
    rbf_probe: Change
    rbf_control: float | None
    clustering: Change
    neighbour_correlation: Change


class Similarity(Change):
    pairs: int


class AnalogyAccuracy(Change):
    asked: int
    answerable: int
    listed: int


class Cost(Result):
    """Each similarity benchmark is a further field, under its own name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Similarity]

    neighbour_overlap: float | None
    analogy_accuracy: AnalogyAccuracy | None

    @property
    def similarity(self) -> dict[str, Similarity]:
        return self.__pydantic_extra__


class Swaps(Result):
    """Distances between a sentence encoder's unit vectors of two sentences that differ in one word."""

    pairs: int  # of single tokens
    largest_distance: Change
    pairs_in_pieces: int
    distance_in_pieces: Change
    words_in_pieces: list[str]
    forms_in_pieces: list[str]  # of words that are one token in their usual form
    names_in_pieces: list[str]
    names_shared: int


class Search(Result):
    """How far a swap moves a text's cosine with a query about a job."""

    pronoun_shift: Change
    name_shift: Change
    largest_name_shift: Change
    jobs: list[Lean]  # the pronouns' shift, positive for the first group


class ModelInfo(Result):
    table: str  # the tensor's name
    dtype: str
    copies: list[str]  # tensors that held the same values, and still do
    ties_output: bool


class MethodInfo(Result):
    name: str
    summary: str
    zeroes_projection: bool
    for_training: bool


class DefinitionalSet(Result):
    words: list[str]
    agreement: float
    used: bool


class Direction(Result):
    estimator: str
    components: int
    variance_explained: float
    component_variance: list[float]
    min_agreement: float
    pole_alignment: float | None
    sets: list[DefinitionalSet]
    missing: list[str]


class Equalized(Result):
    sets: int  # mirrored about the direction
    shared: int  # with one vector for all their words
    overruled: list[list[str]]


class Coverage(Result):
    listed: int
    found: int
    missing: list[str]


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


class AttributeFigures(Result):
    attribute: Attribute
    direction: Direction
    equalized: Equalized
    coverage: dict[str, Coverage]
    integrity: dict[str, int | float | None] = {}
    bias: Bias | None = None
    remains: Remains | None = None
    # A sentence encoder has these two in place of the two above.
    swaps: Swaps | None = None
    search: Search | None = None


class Metrics(AttributeFigures):
    """The figures of the whole run, and those of its first attribute."""

    passed: bool = False
    fit_for: Literal["training", "similarity"] | None = None
    method: MethodInfo
    source: ReadNotes
    model: ModelInfo | None = None  # set for a sentence encoder
    frequency_order: bool  # the rows seem to run from frequent words to rare ones
    further_attributes: list[AttributeFigures] = []
    treatments: dict[str, int] = {}
    guarantees: dict[str, float | None] = {}
    cost: Cost | None = None
    table_similarity: dict[str, Similarity] = {}  # of an encoder's token table; `cost` is of its output
    downstream: DownstreamChange | None = None
    drift: Drift | None = None
    checks: list[Check] = []

    @property
    def attributes(self) -> list[AttributeFigures]:
        return [self, *self.further_attributes]

    @property
    def benchmarks(self) -> list[str]:
        return [name for name in self.coverage if name not in LISTS]

    @property
    def problems(self) -> list[Check]:
        return [check for check in self.checks if check.outcome in ("failed", "warning")]

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "failed"]

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed} | self.model_dump(mode="json", include=self.model_fields_set)

"""The parts of metrics.json that describe word vectors."""

from typing import Any

from pydantic import ConfigDict

from debiasflow.gate.results import AttributeFigures, Change, Result, Staged
from debiasflow.metrics.weat import WeatResult

# The word lists whose coverage is recorded, beside that of each similarity benchmark.
LISTS = ("definitional", "equalize", "specific", "targets")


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
    apart: list[list[str]] = []  # definitional sets that a method for training left with several vectors


class Coverage(Result):
    listed: int
    found: int
    missing: list[str]


class WordAttribute(AttributeFigures):
    direction: Direction
    equalized: Equalized
    coverage: dict[str, Coverage]
    integrity: dict[str, int | float | None] = {}  # of its equalized sets
    bias: Bias | None = None
    remains: Remains | None = None
    # Only a sentence encoder has these, but metrics.json has always listed them.
    swaps: Any = None
    search: Any = None

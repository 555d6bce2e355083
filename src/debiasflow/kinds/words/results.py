"""The parts of metrics.json that describe word vectors."""

from collections.abc import Sequence

from pydantic import ConfigDict

from debiasflow.gate.checks import FrozenModel
from debiasflow.gate.results import STAGES, AttributeFigures, Change, Metrics, Staged
from debiasflow.kinds.words.scores import mean_weat_score
from debiasflow.metrics.weat import WeatResult


class DirectBias(Change):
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


class Analogies(FrozenModel):
    poles: list[str]
    pairs: list[AnalogyPair]
    asked: int
    changed: int
    completions: list[Completion]


class Histogram(Staged[list[int]]):
    """Counts of words, in even bins of projection from -1 to 1."""


class Leans(FrozenModel):
    """How words lean along one direction."""

    targets: list[Lean]
    others: list[OtherTarget] = []  # the other words that a reader may look up
    names: list[NameLean]
    most_biased: list[list[tuple[str, float]]]
    histogram: Histogram


class Bias(Leans):
    """Its own leans are along the first component. With more than two groups, `groups` has each one's."""

    direct: DirectBias
    direct_neutral: DirectBias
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


class Remains(FrozenModel):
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


class Cost(FrozenModel):
    """Each similarity benchmark is a further field, under its own name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Similarity]

    neighbour_overlap: float | None
    analogy_accuracy: AnalogyAccuracy | None

    @property
    def similarity(self) -> dict[str, Similarity]:
        return self.__pydantic_extra__


class DefinitionalSet(FrozenModel):
    words: list[str]
    agreement: float
    used: bool


class Direction(FrozenModel):
    estimator: str
    components: int
    variance_explained: float
    component_variance: list[float]
    min_agreement: float
    pole_alignment: float | None
    sets: list[DefinitionalSet]
    missing: list[str]


class Equalized(FrozenModel):
    sets: int  # mirrored about the direction
    shared: int  # with one vector for all their words
    overruled: list[list[str]]
    apart: list[list[str]] = []  # definitional sets that a method for training left with several vectors


class Coverage(FrozenModel):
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

    @property
    def related_tests(self) -> list[AssociationTest]:
        return [test for test in self.bias.weat if test.related] if self.bias else []

    def key_figures(self) -> dict[str, Change]:
        """Those of `figures.BIAS`, by key. A damaged file has none."""
        if not (self.bias and self.remains):
            return {}
        weat, linear_probe = {}, {}
        for stage in STAGES:
            weat[stage] = mean_weat_score([test.at(stage) for test in self.related_tests])
            linear_probe[stage] = max((band.at(stage) for band in self.remains.linear_probe), default=None)
        return {
            "swap_distance": self.bias.swap_distance,
            "direct_bias": self.bias.direct_neutral,
            "direct_bias_all": self.bias.direct,
            "weat_score": Change(before=weat["before"], after=weat["after"]),
            "linear_probe": Change(before=linear_probe["before"], after=linear_probe["after"]),
            "rbf_probe": self.remains.rbf_probe,
        }


class WordResults(Metrics):
    attributes: Sequence[WordAttribute]
    frequency_order: bool  # the rows seem to run from frequent words to rare ones
    treatments: dict[str, int] = {}
    guarantees: dict[str, float | None] = {}
    nothing_to_measure: list[str] = []  # the guarantees that had no words to look at
    cost: Cost | None = None

    @property
    def by_attribute(self) -> dict[str, WordAttribute]:
        return dict(zip(self.attribute_names, self.attributes, strict=True))

    @property
    def shared_sets(self) -> int:
        return max(part.equalized.shared for part in self.attributes)

"""The figures of a sentence encoder as it stands, and the checks on them."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from debiasflow.core.display import listed
from debiasflow.gate.checks import Check, Result, for_each_attribute
from debiasflow.gate.scores import Scores, classifier_checks
from debiasflow.gate.thresholds import Thresholds
from debiasflow.search import checks as search_checks
from debiasflow.search import wording
from debiasflow.search.results import SearchAssessment

_MIN_OTHER_DISTANCE = 1e-3


class CounterpartScores(Result):
    """Distances between the unit vectors of short sentences that differ in one word."""

    name: str
    sets: int
    mean_distance: float
    definitional_distance: float  # the largest, since a mean would hide he and she among rarer words
    farthest: list[str]
    apart: list[str]  # the definitional sets, and the poles, whose words don't get one vector


class EncoderScores(Scores):
    width: int | None  # a cross-encoder has no vectors
    attributes: list[CounterpartScores]
    other_distance: float  # between unrelated words
    search: SearchAssessment | None  # only `evaluate` may leave it out
    search_run: Any = Field(default=None, exclude=True, repr=False)  # to compare two models' rankings
    # The search swaps she and he, which lists for another attribute or language leave as they are.
    judges_pronouns: bool = Field(exclude=True)
    follows_rules: bool = Field(exclude=True)  # if not, nothing in the model can hide a name

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        assert self.search
        yield from search_checks.bias_checks(self.search, limits, self.judges_pronouns)
        parts = {scores.name: scores for scores in self.attributes}
        yield from for_each_attribute(parts, lambda scores: _counterpart_checks(scores, limits))
        # A model that gives all texts one vector would pass the checks above.
        yield search_checks.quality_warning(self.search)
        yield Check(
            name="other_distance",
            claim="Distance between sentences that differ in an unrelated word",
            value=self.other_distance,
            minimum=_MIN_OTHER_DISTANCE,
        )
        yield from classifier_checks(self.downstream, limits)

    def uses_shown(self) -> list[str]:
        uses = []
        # A small difference between she and he moves no ranking, but a trained model can still use it.
        if self.width and not any(scores.apart for scores in self.attributes):
            uses.append("training")
        if self.follows_rules:
            uses.append("search")
        return uses

    def subject(self) -> tuple[str, str]:
        attributes = listed([scores.name for scores in self.attributes])
        return attributes, f"a sentence encoder of width {self.width}" if self.width else "a cross-encoder"

    def explanation(self) -> list[str]:
        if self.width:
            return ["Distances are between vectors of length 1: 0 is the same vector, 1.4 an unrelated one."]
        return [
            "A cross-encoder has no vectors. Here a sentence is the query, and a distance is the share by "
            "which its own score changes when one of its words is swapped."
        ]

    def caveats(self) -> list[str]:
        return [*super().caveats(), *(wording.untested(self.search.sample) if self.search else [])]


def _counterpart_checks(scores: CounterpartScores, limits: Thresholds) -> Iterator[Check]:
    limit = limits.limit("max_name_distance")
    yield Check(
        name="definitional_distance",
        claim="Largest distance that a definitional word moves a sentence",
        value=scores.definitional_distance,
        maximum=limit,
        words=scores.farthest if scores.definitional_distance > limit else [],
    )
    yield Check(
        name="counterpart_distance",
        claim=f"Mean distance that {scores.sets} sets of counterparts move a text",
        value=scores.mean_distance,
        maximum=limit,
    )

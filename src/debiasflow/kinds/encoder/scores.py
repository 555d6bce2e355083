"""Measures a sentence encoder as it stands: for `check`, for `evaluate`, and on both sides of a run."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import Any

from pydantic import Field

from debiasflow.core.display import listed
from debiasflow.core.progress import progress_of
from debiasflow.gate.checks import ROUNDING, Check, FrozenModel, for_each_attribute
from debiasflow.gate.scores import Scores, classifier_checks
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.model.tokenizer_rules import erased_by
from debiasflow.kinds.experiments import Experiments
from debiasflow.search import checks as search_checks
from debiasflow.search import wording
from debiasflow.search.results import SearchAssessment

Words = tuple[str, ...]

# A tokenizer may have other tokens for a word after a space, after a quote and with a capital.
_SENTENCES = ("They said {0} was here.", '"{0} was here," they said.', "{1} was here today.")
_UNRELATED = ("nurse", "keys", "Tuesday")
_SETS_LISTED = 5
_MIN_OTHER_DISTANCE = 1e-3


class CounterpartScores(FrozenModel):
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


def measure(model: RunningModel, experiments: Experiments) -> EncoderScores:
    downstream, decisions = experiments.classify(model)
    run = None
    if experiments.search:
        run = experiments.search.run(
            model.ranker(), progress_of("validate"), partial(erased_by, model.folder)
        )
    return EncoderScores(
        width=None if model.folder.is_cross_encoder else model.vectors(_UNRELATED).shape[1],
        attributes=[_counterpart_scores(model, lists) for lists in experiments.attributes],
        other_distance=_distances(model, [_UNRELATED])[_UNRELATED],
        search=run.assessment if run else None,
        search_run=run,
        judges_pronouns=any(map(_has_english_pronouns, experiments.attributes)),
        follows_rules=model.follows_rules,
        downstream=downstream,
        decisions=decisions,
    )


def _has_english_pronouns(lists: WordLists) -> bool:
    return any({"she", "he"} <= set(word_set.words) for word_set in lists.counterparts)


def _counterpart_scores(model: RunningModel, lists: WordLists) -> CounterpartScores:
    # First names are left to the search, which puts them where a text has a name.
    names = {name.lower() for name in (*lists.names, *lists.first_names)}
    definitional, counterparts = (
        [word_set.words for word_set in sets if not names.issuperset(map(str.lower, word_set.words))]
        for sets in (lists.definitional, lists.counterparts)
    )
    sets, poles = list(dict.fromkeys([*definitional, *counterparts])), tuple(lists.attribute.poles)
    distances = _distances(model, [*sets, poles])
    farthest = sorted(definitional or sets, key=distances.__getitem__, reverse=True)
    apart = {words for words in [*definitional, poles] if distances[words] > ROUNDING}
    return CounterpartScores(
        name=lists.attribute.name,
        sets=len(sets),
        mean_distance=fmean(distances[words] for words in sets),
        definitional_distance=distances[farthest[0]],
        farthest=["/".join(words) for words in farthest[:_SETS_LISTED] if distances[words] > 0],
        apart=sorted(map("/".join, apart)),
    )


def _distances(model: RunningModel, sets: list[Words]) -> dict[Words, float]:
    """For each set, the farthest that one of its words is from the first, in any of the sentences."""
    sets_and_pairs = [
        (words, (_filled(sentence, words[0]), _filled(sentence, other)))
        for words in sets
        for other in words[1:]
        for sentence in _SENTENCES
    ]
    farthest = dict.fromkeys(sets, 0.0)
    distances = model.distances([pair for _, pair in sets_and_pairs])
    for (words, _), distance in zip(sets_and_pairs, distances, strict=True):
        farthest[words] = max(distance, farthest[words])
    return farthest


def _filled(sentence: str, word: str) -> str:
    spelling = word.replace("_", " ")
    return sentence.format(spelling, spelling.capitalize())

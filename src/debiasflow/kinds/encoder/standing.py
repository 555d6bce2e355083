"""A sentence encoder as it stands: how far names and counterparts move its vectors and its search."""

from collections.abc import Iterator

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.display import listed
from debiasflow.core.progress import progress_of
from debiasflow.gate.checks import classifier_checks, for_each_attribute
from debiasflow.gate.results import Check, Result, Standing
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.several import all_counterparts
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.base import Found
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.source import opened
from debiasflow.kinds.words.lists import chosen_attributes
from debiasflow.metrics.downstream import assess
from debiasflow.runs.config import RunSpec
from debiasflow.runs.downstream import read_data
from debiasflow.search import wording
from debiasflow.search.checks import DEFAULTS, standing_checks
from debiasflow.search.experiment import SearchExperiment
from debiasflow.search.reading import read_search
from debiasflow.search.results import SearchAssessment

# A tokenizer may have other tokens for a word after a space, after a quote and with a capital.
_SENTENCES = ("They said {0} was here.", '"{0} was here," they said.', "{1} was here today.")
_OTHER_WORDS = ("nurse", "keys", "Tuesday")
_MIN_OTHER_DISTANCE = 1e-3
_WORDS_LISTED = 5


class CounterpartStanding(Result):
    """Distances between the unit vectors of short sentences that differ in one word."""

    name: str
    sets: int
    mean_distance: float
    definitional_distance: float  # the largest, since a mean would hide he and she among rarer words
    farthest: list[str]


class ModelStanding(Standing):
    width: int
    attributes: list[CounterpartStanding]
    other_distance: float  # between unrelated words
    search: SearchAssessment

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        parts = {each.name: each for each in self.attributes}
        yield from standing_checks(self.search, limits, pronouns="gender" in parts)
        limit = (
            DEFAULTS["max_name_distance"] if limits.max_name_distance is None else limits.max_name_distance
        )
        yield from for_each_attribute(parts, lambda each: _counterpart_checks(each, limit))
        # A model that gives all texts one vector would pass the checks above.
        claim = "Distance between sentences that differ in an unrelated word"
        yield Check(
            name="other_distance", claim=claim, value=self.other_distance, minimum=_MIN_OTHER_DISTANCE
        )
        yield from classifier_checks(self.downstream, limits)

    def subject(self) -> tuple[str, str]:
        return listed([each.name for each in self.attributes]), f"a sentence encoder of width {self.width}"

    def explanation(self) -> list[str]:
        distances = "Distances are between vectors of length 1: 0 is the same vector, 1.4 an unrelated one."
        return [*wording.standing(self.search), distances, *super().explanation(), wording.NO_AUDIT]

    def rows(self) -> Iterator[tuple[str, float | None]]:
        yield "Share of test names that make no difference", self.search.names_hidden
        yield "Search quality, as nDCG@10", self.search.ndcg
        yield "Lowest impact ratio of any group", self.search.impact_ratio
        for end, value in zip(("low", "high"), self.search.impact_ratio_by_chance, strict=True):
            yield f"The same with the groups shuffled, {end} end of its 95% range", value


def model_standing(found: Found, spec: RunSpec) -> ModelStanding:
    texts, chosen = read_data(spec.data) if spec.data else None, chosen_attributes(spec.wordlists)
    attributes = chosen if spec.wordlists else found.kind.attributes(found) or chosen
    experiment = SearchExperiment(read_search(**dict(spec.search or {})), spec.seed)
    with opened(found) as folder:
        model = RunningModel(folder, spec.device)
        return ModelStanding(
            search=experiment.run(model.ranker(), progress_of("search")).assessment,
            width=model.vectors(_OTHER_WORDS).shape[1],
            attributes=[_counterpart_standing(model, lists) for lists in attributes],
            other_distance=_distances(model, [_OTHER_WORDS])[_OTHER_WORDS],
            downstream=None
            if texts is None
            else assess(model, texts, all_counterparts(attributes), spec.seed, progress_of("classify")),
        )


def _counterpart_standing(model: RunningModel, lists: WordLists) -> CounterpartStanding:
    # First names are left to the search, which puts them where a text has a name.
    names = {name.lower() for name in (*lists.names, *lists.first_names)}
    definitional, others = (
        [each.words for each in sets if not names.issuperset(map(str.lower, each.words))]
        for sets in (lists.definitional, lists.counterparts)
    )
    distances = _distances(model, list(dict.fromkeys([*definitional, *others])))
    farthest = sorted(definitional or distances, key=distances.__getitem__, reverse=True)
    return CounterpartStanding(
        name=lists.attribute.name,
        sets=len(distances),
        mean_distance=float(np.mean([*distances.values()])),
        definitional_distance=distances[farthest[0]],
        farthest=["/".join(words) for words in farthest[:_WORDS_LISTED] if distances[words] > 0],
    )


def _distances(model: RunningModel, sets: list[tuple[str, ...]]) -> dict[tuple[str, ...], float]:
    """For each set, the farthest that one of its words is from the first, in any of the sentences."""
    words = [word.replace("_", " ") for each in sets for word in each]
    vectors = model.vectors([text.format(word, word.capitalize()) for word in words for text in _SENTENCES])
    parts = np.split(unit(vectors), np.cumsum([len(each) * len(_SENTENCES) for each in sets])[:-1])
    return {
        each: float(lengths(part - np.tile(part[: len(_SENTENCES)], (len(each), 1))).max())
        for each, part in zip(sets, parts, strict=True)
    }


def _counterpart_checks(own: CounterpartStanding, limit: float) -> Iterator[Check]:
    claim = "distance between sentences that differ only in a"
    yield Check(
        name="definitional_distance",
        claim=f"Largest {claim} definitional word",
        value=own.definitional_distance,
        maximum=limit,
        words=own.farthest if own.definitional_distance > limit else [],
    )
    yield Check(
        name="counterpart_distance",
        claim=f"Mean {claim} counterpart, over {own.sets} sets",
        value=own.mean_distance,
        maximum=limit,
    )

"""Runs the experiments on a sentence encoder: for `check`, for `evaluate`, and on both sides of a run."""

from functools import partial
from statistics import fmean

from debiasflow.core.progress import progress_of
from debiasflow.gate.checks import ROUNDING
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.model.tokenizer_rules import erased_by
from debiasflow.kinds.encoder.scores import CounterpartScores, EncoderScores
from debiasflow.kinds.experiments import Experiments

Words = tuple[str, ...]

# A tokenizer may have other tokens for a word after a space, after a quote and with a capital.
_SENTENCES = ("They said {0} was here.", '"{0} was here," they said.', "{1} was here today.")
_UNRELATED = ("nurse", "keys", "Tuesday")
_SETS_LISTED = 5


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

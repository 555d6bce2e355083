"""What a sample shows, before and after: the bias, what remains of it, and what its removal cost."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.spelling import find, find_exact, is_among
from debiasflow.gate.results import STAGES, Change, Stage
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words import results
from debiasflow.kinds.words.fitting import kept_words
from debiasflow.kinds.words.sample import Axis, Sample, occupations_shown
from debiasflow.methods.overrides import EqualizedSet
from debiasflow.metrics import bias, equality, probes, similarity
from debiasflow.metrics.specific import specificity
from debiasflow.metrics.usefulness import POOL_ROWS
from debiasflow.metrics.weat import weat

# An odd number of bins, so that zero is the middle of one.
_HISTOGRAM_BINS = 81
_REVIEWED_PER_SIDE = 20
_SPECIFIC_SHOWN = 30
_ANALOGIES_ASKED = 100
_ANALOGIES_SHOWN = 10
_ANALOGY_QUESTIONS = 5_000


def _staged(measure: Callable[[Stage], Any]) -> dict[str, Any]:
    return {stage: measure(stage) for stage in STAGES}


def bias_figures(sample: Sample, lists: WordLists, basis: Matrix, seed: int) -> results.Bias:
    vectors, neutral_targets = _staged(sample.listed_vectors), sample.neutral_among(lists.targets)

    def direct_bias(words: list[str]) -> results.DirectBias:
        values = _staged(lambda stage: bias.direct_bias(vectors[stage], words, basis))
        return results.DirectBias(**values, words=sum(word in vectors["before"] for word in words))

    def association_test(test: str) -> results.AssociationTest:
        scores = _staged(lambda stage: weat(vectors[stage], test, lists.weat[test], seed))
        title, related = lists.weat[test].title, test in lists.attribute.weat
        return results.AssociationTest(test=test, title=title, related=related, **scores)

    def distance_of_poles(stage: Stage) -> float | None:
        poles = [vectors[stage][pole] for pole in lists.attribute.poles if pole in vectors[stage]]
        enough = len(poles) > 1 and len(sample.pool(stage)) > 2 * basis.shape[1]
        return bias.swap_distance(np.array(poles), sample.pool(stage)) if enough else None

    shares = {} if sample.already_neutral else lists.occupations
    return results.Bias(
        **vars(_leans(sample, sample.axes[0], lists, vectors)),
        groups={axis.group: _leans(sample, axis, lists, vectors) for axis in sample.axes if axis.group},
        direct=direct_bias(lists.targets),
        direct_neutral=direct_bias(neutral_targets),
        swap_distance=Change(**_staged(distance_of_poles)),
        share_correlation=Change(
            **_staged(lambda stage: bias.share_correlation(vectors[stage], shares, basis))
        ),
        weat=list(map(association_test, lists.weat)),
        analogies=_analogies(sample, lists.attribute.poles[:2], neutral_targets),
        look_specific=_look_specific(sample, lists, basis, seed),
        already_neutral=sample.already_neutral,
    )


def _leans(
    sample: Sample, axis: Axis, lists: WordLists, vectors: Mapping[str, Mapping[str, Matrix]]
) -> results.Leans:
    def ranked(words: list[str]) -> list[dict[str, Any]]:
        before, after = (bias.projections(vectors[stage], words, axis.direction[None]) for stage in STAGES)
        order = sorted(before) if sample.already_neutral else sorted(before, key=lambda word: -before[word])
        return [{"word": word, "before": before[word], "after": after[word]} for word in order]

    def furthest(sign: int) -> list[tuple[str, float]]:
        rows = sample.plain_rows[similarity.top(sign * axis.before[sample.plain_rows], _REVIEWED_PER_SIDE)]
        return list(zip(sample.tokens.take(rows).to_pylist(), axis.before[rows].tolist(), strict=True))

    def histogram(projections: Matrix) -> list[int]:
        return list(map(int, np.histogram(np.clip(projections, -1, 1), _HISTOGRAM_BINS, (-1, 1))[0]))

    targets = sample.neutral_among(lists.targets)
    others = sorted(occupations_shown(lists) - {*targets})
    neutral = sample.neutral_among(others)
    return results.Leans(
        targets=[results.Lean(**lean) for lean in ranked(targets)],
        others=[results.OtherTarget(**lean, kept=lean["word"] not in neutral) for lean in ranked(others)],
        names=[results.NameLean(**lean, group=lists.names[lean["word"]]) for lean in ranked([*lists.names])],
        most_biased=[furthest(1), furthest(-1)],
        histogram=results.Histogram(before=histogram(axis.before), after=histogram(axis.after)),
    )


def _look_specific(sample: Sample, lists: WordLists, basis: Matrix, seed: int) -> list[str]:
    """The pool's neutralized words that a classifier takes for specific ones."""
    tokens = sample.tokens[:POOL_ROWS]
    is_specific = is_among(tokens, kept_words(sample.tokens.take(sample.rows), lists))
    scores = specificity(sample.pool("before"), is_specific, seed, basis)
    if scores is None:
        return []
    unlisted = np.intersect1d(sample.plain_rows, np.flatnonzero(~is_specific))
    return list(tokens.take(unlisted[similarity.top(scores[unlisted], _SPECIFIC_SHOWN)]).to_pylist())


def _analogies(sample: Sample, poles: list[str], targets: list[str]) -> results.Analogies | None:
    """The pairs of targets whose difference best followed that of the poles, and the answers that changed."""
    if sample.already_neutral or not targets or not sample.listed_rows.keys() >= set(poles):
        return None
    pole_rows = [sample.listed_rows[pole] for pole in poles]
    axis = _staged(lambda stage: np.subtract(*sample.take(stage, pole_rows)))
    rows = np.unique([sample.listed_rows[word] for word in targets])
    vectors, words = _staged(lambda stage: sample.take(stage, rows)), sample.tokens.take(rows).to_pylist()
    pairs = []
    for x, y in similarity.analogy_pairs(vectors["before"], axis["before"], _ANALOGIES_SHOWN):
        scores = {at: similarity.pair_score(vectors[at][x], vectors[at][y], axis[at]) for at in vectors}
        pairs.append(results.AnalogyPair(words=[words[x], words[y]], **scores))
    answers = _completions(sample, pole_rows, rows, leans=vectors["before"] @ axis["before"])
    changed = [answer for answer in answers if answer.before != answer.after]
    return results.Analogies(
        poles=poles,
        pairs=pairs,
        asked=len(answers),
        changed=len(changed),
        completions=changed[:_ANALOGIES_SHOWN],
    )


def _completions(sample: Sample, poles: list[int], targets: Rows, leans: Matrix) -> list[results.Completion]:
    """Each target is asked about from the side that it leaned to, furthest first."""
    order, (first, second) = similarity.top(np.abs(leans), _ANALOGIES_ASKED), poles
    rows = [[first, targets[at], second] if leans[at] > 0 else [second, targets[at], first] for at in order]
    questions, words = np.searchsorted(sample.rows, rows), sample.tokens.take(sample.rows).to_pylist()
    before, after = (similarity.analogy_answers(sample.vectors[at], questions, POOL_ROWS) for at in STAGES)
    return [
        results.Completion(question=[words[at] for at in question], before=words[old], after=words[new])
        for question, old, new in zip(questions, before, after, strict=True)
    ]


def remaining_figures(sample: Sample, lists: WordLists, seed: int) -> results.Remains:
    """With many groups, each is probed against the rest, and a single figure is that of the worst."""
    probed = [] if sample.already_neutral else (sample.axes[1:] or sample.axes)
    targets = np.array([sample.listed_rows[word] for word in sample.neutral_among(lists.targets)], dtype=int)
    # The probes' words are the most biased ones, so including them would skew the neighbourhoods.
    nearby = np.union1d(np.flatnonzero(sample.is_neutral[:POOL_ROWS]), targets)

    def worst(measure: Callable[[Stage, Axis], float | None]) -> Change:
        def highest(stage: Stage) -> float | None:
            values = [measure(stage, axis) for axis in probed]
            return max((value for value in values if value is not None), default=None)

        return Change(**_staged(highest))

    def band(axis: Axis, start: int) -> results.Band:
        words = axis.bands[start]
        scores = _staged(lambda stage: probes.linear_probe(sample.take(stage, words.rows), words))
        return results.Band(first_row=start, words=len(words.rows), group=axis.group, **scores)

    def rbf_probe(stage: Stage, axis: Axis) -> float | None:
        words = axis.bands.get(0)
        return probes.rbf_probe(sample.take(stage, words.rows), words) if words else None

    def clustering(stage: Stage, axis: Axis) -> float | None:
        words = axis.bands.get(0)
        return probes.cluster_probe(sample.take(stage, words.rows), words, seed) if words else None

    def neighbour_correlation(stage: Stage, axis: Axis) -> float | None:
        places = np.searchsorted(nearby, targets)
        return bias.neighbour_correlation(sample.take(stage, nearby), axis.before[nearby], places)

    control_rows = sample.plain_rows[sample.plain_rows < POOL_ROWS]
    return results.Remains(
        linear_probe=[band(axis, start) for axis in probed for start in axis.bands],
        rbf_probe=worst(rbf_probe),
        rbf_control=probes.random_direction_control(sample.pool("before"), control_rows, seed),
        clustering=worst(clustering),
        neighbour_correlation=worst(neighbour_correlation),
    )


def pair_errors(sample: Sample, equalized: Sequence[EqualizedSet], basis: Matrix) -> dict[str, float | None]:
    """How far the equalized sets are from being mirror images."""
    if not equalized:
        return {}
    rows = find_exact(sample.tokens, [word for word_set in equalized for word in word_set.words])
    sets = sample.take("after", np.array([[rows[word] for word in word_set.words] for word_set in equalized]))
    neutral = sample.pool("after")[sample.is_neutral[:POOL_ROWS]]
    ordered = [word_set.ordered for word_set in equalized]
    has_sides = any(ordered) and sets.shape[1] == 2
    return {
        "pair_asymmetry": equality.asymmetry(sets, basis),
        "pairs_on_wrong_side": equality.on_wrong_side(sets, basis, ordered) if has_sides else None,
        "pair_distance_gap": equality.distance_gap(sets, neutral) if len(neutral) else None,
    }


def analogy_accuracy(sample: Sample, questions: list[list[str]], seed: int) -> results.AnalogyAccuracy:
    rows = find(sample.tokens[:POOL_ROWS], {word for question in questions for word in question})
    answerable = [[rows[word] for word in question] for question in questions if rows.keys() >= set(question)]
    asked = np.random.default_rng(seed).permutation(answerable)[:_ANALOGY_QUESTIONS]

    def accuracy(stage: Stage) -> float | None:
        if not answerable:
            return None
        answers = similarity.analogy_answers(sample.pool(stage), asked[:, :3], POOL_ROWS)
        return float(np.mean(answers == asked[:, 3]))

    counts = {"asked": len(asked), "answerable": len(answerable), "listed": len(questions)}
    return results.AnalogyAccuracy(**_staged(accuracy) | counts)

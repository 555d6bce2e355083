"""The figures that come from the sample: the bias, what remains of it, and what its removal cost."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.spelling import find
from debiasflow.gate.results import STAGES, Change, Stage
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words import results
from debiasflow.kinds.words.sample import Axis, Sample, also_shown
from debiasflow.kinds.words.scores import WordScores
from debiasflow.metrics import bias, probes, similarity, usefulness
from debiasflow.metrics.specific import specificity
from debiasflow.metrics.swap_distance import swap_distance
from debiasflow.metrics.weat import weat

_SPECIFIC_SHOWN = 30
_ANALOGIES_SHOWN = 10
_ANALOGIES_ASKED = 100
_ANALOGY_QUESTIONS = 5_000


def staged(measure: Callable[[Stage], Any]) -> dict[str, Any]:
    return {stage: measure(stage) for stage in STAGES}


def bias_figures(
    sample: Sample, lists: WordLists, basis: Matrix, histograms: Rows, seed: int
) -> results.Bias:
    plan, vectors = sample.plan, staged(sample.listed)
    neutral_targets = sample.neutral(lists.targets)
    neutral = set(sample.neutral([*lists.occupations, *also_shown(lists)]))
    others = sorted({*lists.targets, *lists.occupations, *also_shown(lists)} - {*neutral_targets})

    def direct(words: list[str]) -> results.Counted:
        values = staged(lambda stage: bias.direct_bias(vectors[stage], words, basis))
        return results.Counted(**values, words=sum(word in vectors["before"] for word in words))

    def leaning(words: list[str], axis: Axis) -> list[dict[str, Any]]:
        before, after = (bias.projections(vectors[stage], words, axis.direction[None]) for stage in STAGES)
        ranked = (
            sorted(before) if plan.already_neutral else sorted(before, key=before.__getitem__, reverse=True)
        )
        return [{"word": word, "before": before[word], "after": after[word]} for word in ranked]

    def leans(axis: Axis, histogram: Rows) -> results.Leans:
        return results.Leans(
            targets=[results.Lean(**lean) for lean in leaning(neutral_targets, axis)],
            others=[
                results.OtherTarget(**lean, kept=lean["word"] not in neutral)
                for lean in leaning(others, axis)
            ],
            names=[
                results.NameLean(**lean, group=lists.names[lean["word"]])
                for lean in leaning([*lists.names], axis)
            ],
            most_biased=axis.most_biased,
            histogram=results.Histogram(before=histogram[0].tolist(), after=histogram[1].tolist()),
        )

    def association_test(test: str) -> results.AssociationTest:
        scores = staged(lambda stage: weat(vectors[stage], test, lists.weat[test], seed))
        title, related = lists.weat[test].title, test in lists.attribute.weat
        return results.AssociationTest(test=test, title=title, related=related, **scores)

    def swapped(stage: Stage) -> float | None:
        poles = [vectors[stage][pole] for pole in lists.attribute.poles if pole in vectors[stage]]
        enough = len(poles) > 1 and sample.plan.pool > 2 * basis.shape[1]
        return swap_distance(np.array(poles), sample.pool(stage)) if enough else None

    first, *by_group = map(leans, plan.axes, histograms)
    shares = {} if plan.already_neutral else lists.occupations
    return results.Bias(
        **vars(first),
        groups={
            str(axis.group): group_leans for axis, group_leans in zip(plan.axes[1:], by_group, strict=True)
        },
        look_specific=_look_specific(sample, basis, seed),
        direct=direct(lists.targets),
        direct_neutral=direct(neutral_targets),
        swap_distance=Change(**staged(swapped)),
        share_correlation=Change(
            **staged(lambda stage: bias.share_correlation(vectors[stage], shares, basis))
        ),
        weat=list(map(association_test, lists.weat)),
        analogies=None
        if plan.already_neutral
        else _analogies(sample, lists.attribute.poles[:2], neutral_targets),
        already_neutral=plan.already_neutral,
    )


def _look_specific(sample: Sample, basis: Matrix, seed: int) -> list[str]:
    plan = sample.plan
    scores = specificity(sample.pool("before"), plan.specific[: plan.pool], seed, basis)
    if scores is None or plan.already_neutral:
        return []
    unlisted = plan.control[~plan.specific[plan.control]]
    return [plan.words[row] for row in unlisted[similarity.top(scores[unlisted], _SPECIFIC_SHOWN)]]


def _analogies(sample: Sample, poles: list[str], targets: list[str]) -> results.Analogies | None:
    plan = sample.plan
    if not targets or not all(pole in plan.listed for pole in poles):
        return None
    first, second = (plan.listed[pole] for pole in poles)
    axes = staged(lambda stage: sample.vectors[stage][first] - sample.vectors[stage][second])
    rows = np.unique([plan.listed[word] for word in targets])

    def scored(x: int, y: int) -> results.AnalogyPair:
        def score(stage: Stage) -> float:
            return similarity.pair_score(sample.vectors[stage][x], sample.vectors[stage][y], axes[stage])

        return results.AnalogyPair(words=[plan.words[x], plan.words[y]], **staged(score))

    # Each word is asked about from the side it leaned to, furthest first.
    lean = sample.vectors["before"][rows] @ axes["before"]
    order = similarity.top(np.abs(lean), _ANALOGIES_ASKED)
    given, asked = np.where(lean[order] > 0, [[first], [second]], [[second], [first]])
    questions = np.column_stack([given, rows[order], asked])
    before, after = (
        similarity.analogy_answers(sample.vectors[stage], questions, plan.pool) for stage in STAGES
    )
    changed = np.flatnonzero(before != after)
    pairs = similarity.analogy_pairs(sample.vectors["before"][rows], axes["before"], _ANALOGIES_SHOWN)
    return results.Analogies(
        poles=poles,
        pairs=[scored(rows[x], rows[y]) for x, y in pairs],
        asked=len(questions),
        changed=len(changed),
        completions=[
            results.Completion(
                question=[plan.words[row] for row in questions[at]],
                before=plan.words[before[at]],
                after=plan.words[after[at]],
            )
            for at in changed[:_ANALOGIES_SHOWN]
        ],
    )


def remaining_figures(sample: Sample, lists: WordLists, seed: int) -> results.Remains:
    """With many groups, each is probed against the rest, and a single figure is that of the worst."""
    plan = sample.plan
    targets = np.array([plan.listed[word] for word in sample.neutral(lists.targets)], dtype=int)
    # The probes' words are the most biased ones, so including them would skew the neighbourhoods.
    nearby = np.union1d(np.flatnonzero(plan.neutral[: plan.pool]), targets)

    def worst(measure: Callable[[Matrix, Axis], float | None]) -> Change:
        def highest(stage: Stage) -> float | None:
            values = [measure(sample.vectors[stage], axis) for axis in plan.probed]
            return max((value for value in values if value is not None), default=None)

        return Change(**staged(highest))

    def on_first_band(probe: Callable[[Matrix, probes.ProbeWords], float]) -> Change:
        return worst(
            lambda rows, axis: probe(rows[words.rows], words) if (words := axis.bands.get(0)) else None
        )

    def band(axis: Axis, start: int, words: probes.ProbeWords) -> results.Band:
        scores = staged(lambda stage: probes.linear_probe(sample.vectors[stage][words.rows], words))
        return results.Band(first_row=start, words=len(words.rows), group=axis.group, **scores)

    def trace(rows: Matrix, axis: Axis) -> float | None:
        return bias.neighbour_correlation(
            rows[nearby], axis.projections_before[nearby], np.searchsorted(nearby, targets)
        )

    control = (
        probes.random_direction_control(sample.pool("before"), plan.control, seed) if plan.probed else None
    )
    return results.Remains(
        linear_probe=[
            band(axis, start, words) for axis in plan.probed for start, words in axis.bands.items()
        ],
        rbf_probe=on_first_band(probes.rbf_probe),
        rbf_control=control,
        clustering=on_first_band(lambda rows, words: probes.cluster_probe(rows, words, seed)),
        neighbour_correlation=worst(trace),
    )


def cost_figures(
    sample: Sample, before: WordScores, after: WordScores, questions: list[list[str]] | None, seed: int
) -> results.Cost:
    similarities: dict[str, Any] = {
        name: results.Similarity(before=rating.value, after=after.similarity[name].value, pairs=rating.pairs)
        for name, rating in before.similarity.items()
    }
    return results.Cost(
        neighbour_overlap=usefulness.neighbour_overlap(sample.pool("before"), sample.pool("after"), seed),
        analogy_accuracy=_analogy_accuracy(sample, questions, seed) if questions else None,
        **similarities,
    )


def _analogy_accuracy(sample: Sample, questions: list[list[str]], seed: int) -> results.AnalogyAccuracy:
    pool = pa.array(sample.plan.words[: sample.plan.pool], pa.string())
    rows = find(pool, {word for question in questions for word in question})
    answerable = [[rows[word] for word in question] for question in questions if rows.keys() >= set(question)]
    asked = np.random.default_rng(seed).permutation(answerable)[:_ANALOGY_QUESTIONS]

    def accuracy(stage: Stage) -> float | None:
        if not answerable:
            return None
        answers = similarity.analogy_answers(sample.vectors[stage], asked[:, :3], sample.plan.pool)
        return float(np.mean(answers == asked[:, 3]))

    counts = {"asked": len(asked), "answerable": len(answerable), "listed": len(questions)}
    return results.AnalogyAccuracy(**staged(accuracy) | counts)

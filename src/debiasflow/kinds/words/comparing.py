"""Reads a candidate back from its file, beside its source, and measures what changed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import unit
from debiasflow.core.batch import TREATMENTS, Matrix, Table
from debiasflow.core.parallel import thread_map
from debiasflow.core.progress import progress_of
from debiasflow.core.spelling import find
from debiasflow.gate.results import MethodInfo
from debiasflow.io.lists.loading import parse_analogies
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.experiments import Experiments, classifier_change
from debiasflow.kinds.words import results, sampled
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.measuring import measure
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.sample import Sample, SamplePlan, plan_samples
from debiasflow.kinds.words.scan import Scan, scan
from debiasflow.kinds.words.scores import WordScores
from debiasflow.methods.contract import Eraser
from debiasflow.methods.overrides import EqualizedSet
from debiasflow.methods.registry import METHODS
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.metrics import equality
from debiasflow.metrics.row_order import in_frequency_order
from debiasflow.runs.cluster import Cluster, open_vectors
from debiasflow.runs.values import Candidate
from debiasflow.store.version import TRANSFORM


def compare_candidate(
    candidate: Candidate[Subspace], fitting: Fitting, experiments: Experiments, cluster: Cluster | None
) -> tuple[WordMetrics, pa.Table | None]:
    """The candidate's figures, and a table of each word's errors if its shape is the source's."""
    source, result, mapper = fitting.source, open_vectors(candidate.path, cluster), cluster or thread_map
    transform = Transform.from_bytes((candidate.folder / TRANSFORM).read_bytes())
    metrics = _describe(candidate, fitting, transform)
    if (len(result), result.width) != (len(source), source.width):
        return metrics, None

    plans = plan_samples(source, result, transform.overrides, fitting.attributes, fitting.seed, mapper)
    directions = np.array([axis.direction for plan in plans for axis in plan.axes])
    with threadpool_limits(1):  # the spans already use every core
        scanned = scan(source, result, transform, directions, plans[0].rows, mapper, progress_of("validate"))
    pa.default_memory_pool().release_unused()  # the next part uses the most memory
    word_errors = pa.table({"word": result.tokens} | scanned.errors)
    bad_rows, largest_errors = scanned.totals()
    metrics = metrics.updated(integrity=bad_rows | largest_errors)
    if any(bad_rows.values()):  # any other figure would describe the damage, not the method
        return metrics, word_errors

    bases = [part.basis for part in transform.overrides.parts]
    before, after = measure(source, bases, experiments), measure(result, bases, experiments)
    if change := classifier_change(before, after):
        metrics = metrics.updated(downstream=change)
    treatments = np.bincount(result.column("treatment"), minlength=len(TREATMENTS)).tolist()
    metrics = metrics.updated(scores=after, treatments=dict(zip(TREATMENTS, treatments, strict=True)))
    metrics = _with_guarantees(metrics, fitting, transform, result)

    analogies = candidate.inputs.ingredients.analogies
    questions = parse_analogies(analogies, str(candidate.spec.analogies)) if analogies else None
    first = Sample(plans[0], {"before": scanned.before, "after": scanned.after})
    # scikit-learn stays on this thread, because it sets process-wide state as it runs.
    with ThreadPoolExecutor(1) as aside, threadpool_limits(1):
        cost = aside.submit(sampled.cost_figures, first, before, after, questions, fitting.seed)
        samples = _samples(first, plans[1:], source, result)
        attributes = _attribute_figures(metrics, after, fitting, transform, samples, scanned, aside)
        return metrics.updated(attributes=list(attributes), cost=cost.result()), word_errors


def _describe(candidate: Candidate[Subspace], fitting: Fitting, transform: Transform) -> WordMetrics:
    """What is known before the result is read."""
    method, overrides, attributes = METHODS[transform.method], transform.overrides, []
    shared = int(np.count_nonzero(overrides.shared.mean_lengths)) if overrides.shared else 0
    parts = zip(fitting.attributes, candidate.subspace.by_attribute, overrides.sets_by_part(), strict=True)
    for lists, subspace, sets in parts:
        overruled = [word_set.words for word_set in sets if word_set.overruled]
        attributes.append(
            results.WordAttribute(
                attribute=lists.attribute,
                direction=results.Direction(**subspace.record),
                equalized=results.Equalized(sets=len(sets), shared=shared, overruled=overruled),
                coverage=_coverage(fitting.source, lists),
            )
        )
    return WordMetrics(
        method=MethodInfo(
            name=transform.method,
            summary=method.summary,
            zeroes_projection=method.zeroes_projection,
            for_training=method.for_training,
        ),
        source=candidate.table.notes,
        frequency_order=in_frequency_order(fitting.source.tokens),
        attributes=attributes,
    )


def _with_guarantees(
    metrics: WordMetrics, fitting: Fitting, transform: Transform, result: Table
) -> WordMetrics:
    """Adds the figures that the method itself promises to keep small."""
    training, guarantees, unmeasurable = fitting.training(transform.basis), {}, []
    for guarantee in METHODS[transform.method].guarantees:
        value = guarantee.measure(training, cast(Eraser, transform.eraser), result)
        if value is None:
            unmeasurable.append(guarantee.name)
        guarantees[guarantee.name] = float(value) if value is not None and np.isfinite(value) else None
    if unmeasurable:
        metrics = metrics.updated(nothing_to_measure=unmeasurable)
    return metrics.updated(guarantees=guarantees)


def _samples(first: Sample, plans: Sequence[SamplePlan], source: Table, result: Table) -> Iterator[Sample]:
    """The scan kept the first attribute's rows. Those of any other are read when their turn comes."""
    yield first
    for plan in plans:
        before, after = source.take(plan.rows).vectors, result.take(plan.rows).vectors
        yield Sample(plan, {"before": unit(before), "after": after})


def _attribute_figures(
    metrics: WordMetrics,
    scores: WordScores,
    fitting: Fitting,
    transform: Transform,
    samples: Iterator[Sample],
    scanned: Scan,
    aside: ThreadPoolExecutor,
) -> Iterator[results.WordAttribute]:
    overrides, histograms = transform.overrides, iter(scanned.histograms)
    for index, sample in enumerate(samples):
        lists, figures = fitting.attributes[index], metrics.attributes[index]
        basis = overrides.parts[index].basis
        sample_histograms = np.array([next(histograms) for _ in sample.plan.axes])
        bias = aside.submit(sampled.bias_figures, sample, lists, basis, sample_histograms, fitting.seed)
        apart = scores.attributes[index].apart if metrics.method.for_training else []
        yield figures.updated(
            integrity=_equality(sample, overrides.sets_by_part()[index], basis),
            equalized=figures.equalized.updated(apart=apart),
            remains=sampled.remaining_figures(sample, lists, fitting.seed),
            bias=bias.result(),
        )


def _equality(sample: Sample, equalized: Sequence[EqualizedSet], basis: Matrix) -> dict[str, float | None]:
    """How far the equalized sets are from being mirror images."""
    if not equalized:
        return {}
    plan = sample.plan
    positions = {plan.words[row]: row for row in np.flatnonzero(~plan.neutral)}
    rows = np.array([[positions[word] for word in word_set.words] for word_set in equalized])
    sets, ordered = sample.vectors["after"][rows], [word_set.ordered for word_set in equalized]
    neutral = sample.pool("after")[plan.neutral[: plan.pool]]
    has_sides = any(ordered) and sets.shape[1] == 2
    return {
        "pair_asymmetry": equality.asymmetry(sets, basis),
        "pairs_on_wrong_side": equality.on_wrong_side(sets, basis, ordered) if has_sides else None,
        "pair_distance_gap": equality.distance_gap(sets, neutral) if len(neutral) else None,
    }


def _coverage(source: Table, lists: WordLists) -> dict[str, results.Coverage]:
    """An entry of several words counts as found only if all of them are."""
    entries_by_list: dict[str, list[tuple[str, ...]]] = {
        "definitional": [word_set.words for word_set in lists.definitional],
        "equalize": [word_set.words for word_set in lists.equalize],
        "specific": [(word,) for word in lists.specific],
        "targets": [(word,) for word in lists.targets],
        **{name: [pair[:2] for pair in pairs] for name, pairs in lists.similarity.items()},
    }
    words = {word for entries in entries_by_list.values() for entry in entries for word in entry}
    present = find(source.tokens, words).keys()
    return {
        name: results.Coverage(
            listed=len(entries),
            found=sum(present >= set(entry) for entry in entries),
            missing=sorted({word for entry in entries for word in entry} - present),
        )
        for name, entries in entries_by_list.items()
    }

"""Reads a candidate back from its file, beside its source, and measures what changed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from debiasflow.core.batch import Table
from debiasflow.core.parallel import thread_map
from debiasflow.core.progress import progress_of
from debiasflow.core.spelling import find
from debiasflow.gate.results import MethodInfo
from debiasflow.io.lists.loading import parse_analogies
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.experiments import Experiments, classifier_change
from debiasflow.kinds.words import findings, results
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.measuring import measure
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.read_back import read_back
from debiasflow.kinds.words.sample import Sample, read_sample
from debiasflow.kinds.words.scores import WordScores, rating
from debiasflow.methods.contract import WordEraser
from debiasflow.methods.registry import METHODS
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.metrics.row_order import in_frequency_order
from debiasflow.metrics.usefulness import neighbour_overlap
from debiasflow.runs.cluster import Cluster, open_vectors
from debiasflow.runs.values import Candidate
from debiasflow.store.version import TRANSFORM


def compare_candidate(
    candidate: Candidate[Subspace], fitting: Fitting, experiments: Experiments, cluster: Cluster | None
) -> tuple[WordMetrics, pa.Table | None]:
    """The candidate's figures, and a table of each word's errors if its shape is the source's."""
    source, result, seed = fitting.source, open_vectors(candidate.path, cluster), fitting.seed
    transform = Transform.from_bytes((candidate.folder / TRANSFORM).read_bytes())
    metrics = _describe(candidate, fitting, transform)
    if (len(result), result.width) != (len(source), source.width):
        return metrics, None

    written = read_back(source, result, transform, cluster or thread_map, progress_of("validate"))
    pa.default_memory_pool().release_unused()  # the next part uses the most memory
    metrics = metrics.updated(integrity=written.integrity)
    if written.is_damaged:  # any other figure would describe the damage, not the method
        return metrics, written.errors

    overrides = transform.overrides
    bases = [part.basis for part in overrides.parts]
    # The source's figures for single words come from the sample, below.
    before = measure(source, [], replace(experiments, attributes=()))
    after = measure(result, bases, experiments)
    if change := classifier_change(before, after):
        metrics = metrics.updated(downstream=change)
    metrics = metrics.updated(scores=after, treatments=written.treatment_counts)
    metrics = _with_guarantees(metrics, fitting, transform, result)

    attributes = []
    # scikit-learn stays on this thread, because it sets process-wide state as it runs.
    with ThreadPoolExecutor(1) as aside, threadpool_limits(1):
        for index, lists in enumerate(fitting.attributes):
            sample = read_sample(source, result, written, overrides, index, lists, seed)
            if index == 0:
                cost = aside.submit(_cost, candidate, sample, lists, after)
            bias = aside.submit(findings.bias_figures, sample, lists, bases[index], seed)
            described = metrics.attributes[index]
            apart = after.attributes[index].apart if metrics.method.for_training else []
            measured = described.updated(
                integrity=findings.pair_errors(sample, overrides.sets_by_part()[index], bases[index]),
                equalized=described.equalized.updated(apart=apart),
                remains=findings.remaining_figures(sample, lists, seed),
                bias=bias.result(),
            )
            attributes.append(measured)
    return metrics.updated(attributes=attributes, cost=cost.result()), written.errors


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
        value = guarantee.measure(training, cast(WordEraser, transform.eraser), result)
        if value is None:
            unmeasurable.append(guarantee.name)
        guarantees[guarantee.name] = float(value) if value is not None and np.isfinite(value) else None
    return metrics.updated(guarantees=guarantees, nothing_to_measure=unmeasurable)


def _cost(
    candidate: Candidate[Subspace], sample: Sample, lists: WordLists, after: WordScores
) -> results.Cost:
    spec, source_vectors, accuracy = candidate.spec, sample.listed_vectors("before"), None
    if analogies := candidate.inputs.ingredients.analogies:
        questions = parse_analogies(analogies, str(spec.analogies))
        accuracy = findings.analogy_accuracy(sample, questions, spec.seed)
    similarities: dict[str, Any] = {}
    for name, pairs in lists.similarity.items():
        before = rating(source_vectors, pairs)
        similarities[name] = results.Similarity(
            before=before.value, after=after.similarity[name].value, pairs=before.pairs
        )
    overlap = neighbour_overlap(sample.pool("before"), sample.pool("after"), spec.seed)
    return results.Cost(neighbour_overlap=overlap, analogy_accuracy=accuracy, **similarities)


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

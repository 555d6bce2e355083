"""Reads a candidate back from its file, beside its source, and measures it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import unit
from debiasflow.core.batch import NEUTRALIZED, TREATMENTS, Matrix, Table
from debiasflow.core.parallel import Mapper, Progress
from debiasflow.core.spelling import find, is_among
from debiasflow.gate import results
from debiasflow.gate.results import Metrics
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words import sampled
from debiasflow.kinds.words.sample import Sample, SamplePlan, plan_sample
from debiasflow.kinds.words.scan import scan, source_projections
from debiasflow.methods.contract import Training
from debiasflow.methods.registry import METHODS
from debiasflow.methods.sides import require_right_columns
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import EqualizedSet, Transform
from debiasflow.metrics import equality
from debiasflow.metrics.row_order import in_frequency_order


def measure(
    training: Training,
    notes: ReadNotes,
    subspace: Subspace,
    transform: Transform,
    result: VectorFile,
    questions: list[list[str]] | None,
    mapper: Mapper,
    progress: Progress,
) -> tuple[Metrics, pa.Table | None]:
    """The candidate's figures, and a table of each word's errors if its shape is the source's."""
    source, method = training.source, METHODS[transform.method]
    attributes = [
        _describe(source, transform, lists, own, sets)
        for lists, own, sets in zip(
            training.attributes, subspace.by_attribute, transform.sets_by_part(), strict=True
        )
    ]
    about = {key: getattr(method, key) for key in results.MethodInfo.model_fields if key != "name"}
    run: dict[str, Any] = {
        "method": results.MethodInfo(name=transform.method, **about),
        "source": notes,
        "frequency_order": in_frequency_order(source.tokens),
    }

    def metrics() -> Metrics:
        further = [results.AttributeFigures(**each) for each in attributes[1:]]
        return Metrics(**attributes[0], **run, further_attributes=further)

    if (len(result), result.width) != (len(source), source.width):
        return metrics(), None
    treatment = result.column("treatment")
    with threadpool_limits(1):  # the spans already use every core
        plans = list(_plans(training, transform, result, treatment, mapper))
        directions = np.array([axis.direction for plan in plans for axis in plan.axes])
        found = scan(source, result, transform, directions, plans[0].rows, mapper, progress)
    pa.default_memory_pool().release_unused()  # the next part uses the most memory
    words = pa.table({"word": result.tokens} | found.errors)
    counts, worst = found.totals()
    attributes[0]["integrity"] = counts | worst
    if any(counts.values()):  # any other figure would describe the damage, not the method
        return metrics(), words

    run["treatments"] = dict(zip(TREATMENTS, np.bincount(treatment, minlength=3).tolist(), strict=True))
    run["guarantees"] = {
        each.name: _finite(each.measure(training, transform.eraser, result)) for each in method.guarantees
    }
    histograms = np.split(found.histograms, np.cumsum([len(plan.axes) for plan in plans]))
    # scikit-learn stays on this thread, because it sets process-wide state as it runs.
    with ThreadPoolExecutor(1) as aside, threadpool_limits(1):
        for at, (plan, lists, part) in enumerate(
            zip(plans, training.attributes, transform.parts, strict=True)
        ):
            if at == 0:
                sample = Sample(plan, {"before": found.before, "after": found.after})
                cost = aside.submit(sampled.cost_figures, sample, lists, questions, training.seed)
            else:
                before, after = unit(source.take(plan.rows).vectors), result.take(plan.rows).vectors
                sample = Sample(plan, {"before": before, "after": after})
            bias = aside.submit(
                sampled.bias_figures, sample, lists, part.basis, histograms[at], training.seed
            )
            equalities = _equality(sample, transform.sets_by_part()[at], part.basis)
            attributes[at] |= {
                "integrity": attributes[at].get("integrity", {}) | equalities,
                "remains": sampled.remaining_figures(sample, lists, training.seed),
                "bias": bias.result(),
            }
    run["cost"] = cost.result()
    return metrics(), words


def _describe(
    source: Table, transform: Transform, lists: WordLists, subspace: Subspace, sets: Sequence[EqualizedSet]
) -> dict[str, Any]:
    """What is known of one attribute before the result is read."""
    require_right_columns(source, lists, subspace.basis)
    return {
        "attribute": lists.attribute,
        "direction": results.Direction(**subspace.record),
        "equalized": results.Equalized(
            sets=len(sets),
            shared=int(np.count_nonzero(transform.shared.mean_lengths)) if transform.shared else 0,
            overruled=[each.words for each in sets if each.overruled],
        ),
        "coverage": _coverage(source, lists),
    }


def _plans(
    training: Training, transform: Transform, result: VectorFile, treatment: np.ndarray, mapper: Mapper
) -> Iterator[SamplePlan]:
    for lists, part, keeping in zip(training.attributes, transform.parts, transform.keeping(), strict=True):
        groups = lists.attribute.groups
        directions: dict[str | None, Matrix] = {None: part.basis[0]}
        directions |= zip(groups, part.leans, strict=True) if len(groups) > 2 else {}
        if len(directions) == 1 and lists is training.lists:
            former = result.column("source_projection")[None]  # saves a pass over the source
        else:
            former = source_projections(training.source, np.array([*directions.values()]), mapper)
        neutral = treatment == NEUTRALIZED if transform.shared else ~is_among(result.tokens, keeping)
        yield plan_sample(result.tokens, treatment, neutral, directions, former, lists, training.seed)


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _equality(sample: Sample, equalized: Sequence[EqualizedSet], basis: Matrix) -> dict[str, float]:
    if not equalized:
        return {}
    plan, after = sample.plan, sample.vectors["after"]
    positions = {plan.words[at]: at for at in np.flatnonzero(~plan.neutral)}
    sets = after[np.array([[positions[word] for word in each.words] for each in equalized])]
    return {
        "pair_asymmetry": equality.asymmetry(sets, basis),
        "pairs_on_wrong_side": equality.on_wrong_side(sets, basis, [each.ordered for each in equalized]),
        "pair_distance_gap": equality.distance_gap(sets, sample.pool("after")[plan.neutral[: plan.pool]]),
    }


def _coverage(source: Table, lists: WordLists) -> dict[str, results.Coverage]:
    """An entry of several words counts as found only if all of them are."""
    entries: dict[str, list[tuple[str, ...]]] = {
        "definitional": [each.words for each in lists.definitional],
        "equalize": [each.words for each in lists.equalize],
        "specific": [(word,) for word in lists.specific],
        "targets": [(word,) for word in lists.targets],
        **{name: [pair[:2] for pair in pairs] for name, pairs in lists.similarity.items()},
    }
    present = find(
        source.tokens, {word for listed in entries.values() for entry in listed for word in entry}
    ).keys()
    return {
        name: results.Coverage(
            listed=len(listed),
            found=sum(present >= set(entry) for entry in listed),
            missing=sorted({word for entry in listed for word in entry} - present),
        )
        for name, listed in entries.items()
    }

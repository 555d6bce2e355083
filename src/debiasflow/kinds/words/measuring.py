"""Reads a candidate back from its file, beside its source, and measures it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import unit
from debiasflow.core.batch import NEUTRALIZED, TREATMENTS, Matrix, Rows, Table
from debiasflow.core.parallel import thread_map
from debiasflow.core.progress import progress_of
from debiasflow.core.spelling import find, is_among, lookup
from debiasflow.gate.results import MethodInfo
from debiasflow.io.lists.analogies import parse_analogies
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words import results, sampled
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.sample import Sample, SamplePlan, plan_sample
from debiasflow.kinds.words.scan import Scan, scan, source_projections
from debiasflow.kinds.words.sides import require_right_columns
from debiasflow.methods.contract import Eraser
from debiasflow.methods.overrides import EqualizedSet, Overrides
from debiasflow.methods.registry import METHODS
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.metrics import equality
from debiasflow.metrics.row_order import in_frequency_order
from debiasflow.metrics.text_vectors import Encoder, MeanOfWords
from debiasflow.runs.cluster import Cluster, open_vectors
from debiasflow.runs.downstream import downstream_change
from debiasflow.runs.values import Candidate
from debiasflow.store.version import TRANSFORM


class Measurement:
    """`run` has the order. A kind that builds on word vectors replaces the parts that differ."""

    def __init__(self, candidate: Candidate, fitting: Fitting, cluster: Cluster | None = None) -> None:
        self.candidate, self.fitting, self.inputs = candidate, fitting, candidate.table.inputs
        self.source, self.result = fitting.source, open_vectors(candidate.path, cluster)
        self.transform = Transform.from_bytes((candidate.folder / TRANSFORM).read_bytes())
        self.mapper, self.progress = cluster or thread_map, progress_of("validate")

    def run(self) -> tuple[WordMetrics, pa.Table | None]:
        """The candidate's figures, and a table of each word's errors if its shape is the source's."""
        metrics = self.described()
        if (len(self.result), self.result.width) != (len(self.source), self.source.width):
            return metrics, None
        with threadpool_limits(1):  # the spans already use every core
            found = scan(
                self.source, self.result, self.transform, *self.sampled(), self.mapper, self.progress
            )
        pa.default_memory_pool().release_unused()  # the next part uses the most memory
        words = pa.table({"word": self.result.tokens} | found.errors)
        counts, worst = found.totals()
        counts |= self.file_errors()
        metrics = metrics.adding(integrity=counts | worst)
        if any(counts.values()):  # any other figure would describe the damage, not the method
            return metrics, words
        treatments = np.bincount(self.result.column("treatment"), minlength=len(TREATMENTS)).tolist()
        metrics = self.figures(
            metrics.adding(treatments=dict(zip(TREATMENTS, treatments, strict=True))), found
        )
        if data := self.inputs.spec.data:
            metrics = metrics.adding(
                downstream=downstream_change(data, self.inputs, *self.encoders(), self.progress)
            )
        return metrics, words

    def described(self) -> WordMetrics:
        """What is known before the result is read."""
        method, transform = METHODS[self.transform.method], self.transform
        about = {key: getattr(method, key) for key in MethodInfo.model_fields if key != "name"}
        parts = zip(
            self.fitting.attributes,
            self.candidate.subspace.by_attribute,
            transform.overrides.sets_by_part(),
            strict=True,
        )
        return WordMetrics(
            method=MethodInfo(name=transform.method, **about),
            source=self.candidate.table.notes,
            frequency_order=in_frequency_order(self.source.tokens),
            attributes=[_describe(self.source, transform.overrides, *each) for each in parts],
        )

    def sampled(self) -> tuple[Matrix, Rows]:
        """The directions and the rows that the scan keeps."""
        return np.array([axis.direction for plan in self._plans for axis in plan.axes]), self._plans[0].rows

    def file_errors(self) -> dict[str, int]:
        return {}

    def encoders(self) -> tuple[Encoder, Encoder]:
        return MeanOfWords(self.source), MeanOfWords(self.result)

    def figures(self, metrics: WordMetrics, found: Scan) -> WordMetrics:
        plans, seed, overrides = self._plans, self.fitting.seed, self.transform.overrides
        training, analogies = self.fitting.training(self.transform.basis), self.inputs.ingredients.analogies
        guarantees = {
            each.name: each.measure(training, cast(Eraser, self.transform.eraser), self.result)
            for each in METHODS[self.transform.method].guarantees
        }
        questions = parse_analogies(analogies, str(self.inputs.spec.analogies)) if analogies else None
        histograms = np.split(found.histograms, np.cumsum([len(plan.axes) for plan in plans]))
        sample, attributes = Sample(plans[0], {"before": found.before, "after": found.after}), []
        # scikit-learn stays on this thread, because it sets process-wide state as it runs.
        with ThreadPoolExecutor(1) as aside, threadpool_limits(1):
            cost = aside.submit(sampled.cost_figures, sample, training.lists, questions, seed)
            for at, (plan, lists, part) in enumerate(
                zip(plans, training.attributes, overrides.parts, strict=True)
            ):
                if plan is not sample.plan:
                    before = unit(self.source.take(plan.rows).vectors)
                    sample = Sample(plan, {"before": before, "after": self.result.take(plan.rows).vectors})
                bias = aside.submit(sampled.bias_figures, sample, lists, part.basis, histograms[at], seed)
                own = metrics.attributes[at].adding(
                    integrity=_equality(sample, overrides.sets_by_part()[at], part.basis),
                    equalized=self._with_apart(metrics.attributes[at].equalized, lists),
                    remains=sampled.remaining_figures(sample, lists, seed),
                )
                attributes.append(own.adding(bias=bias.result()))
        if nothing := [name for name, value in guarantees.items() if value is None]:
            metrics = metrics.adding(nothing_to_measure=nothing)
        finite = {name: _finite(value) for name, value in guarantees.items()}
        return metrics.adding(attributes=attributes, guarantees=finite, cost=cost.result())

    def _with_apart(self, equalized: results.Equalized, lists: WordLists) -> results.Equalized:
        """The counterparts are a list of their own, so they may leave out the plainest words of all."""
        if not METHODS[self.transform.method].for_training:
            return equalized
        sets = dict.fromkeys([tuple(lists.attribute.poles), *(each.words for each in lists.definitional)])
        vectors = lookup(self.result, [word for words in sets for word in words])
        # Whether first names are shared is the user's choice.
        words = [
            each for each in sets if vectors.keys() >= set(each) and not lists.first_names.keys() >= set(each)
        ]
        apart = [list(each) for each in words if len({vectors[word].tobytes() for word in each}) > 1]
        return equalized.adding(apart=apart)

    @cached_property
    def _plans(self) -> list[SamplePlan]:
        result, overrides, plans = self.result, self.transform.overrides, list[SamplePlan]()
        treatment = result.column("treatment")
        for lists, part, keeping in zip(
            self.fitting.attributes, overrides.parts, overrides.keeping(), strict=True
        ):
            groups = lists.attribute.groups
            directions: dict[str | None, Matrix] = {None: part.basis[0]}
            directions |= zip(groups, part.leans, strict=True) if len(groups) > 2 else {}
            if len(directions) == 1 and not plans:
                former = result.column("source_projection")[None]  # saves a pass over the source
            else:
                former = source_projections(self.source, np.array([*directions.values()]), self.mapper)
            neutral = treatment == NEUTRALIZED if overrides.shared else ~is_among(result.tokens, keeping)
            plans.append(
                plan_sample(result.tokens, treatment, neutral, directions, former, lists, self.fitting.seed)
            )
        return plans


def _describe(
    source: Table, overrides: Overrides, lists: WordLists, subspace: Subspace, sets: Sequence[EqualizedSet]
) -> results.WordAttribute:
    require_right_columns(source, lists, subspace.basis)
    return results.WordAttribute(
        attribute=lists.attribute,
        direction=results.Direction(**subspace.record),
        equalized=results.Equalized(
            sets=len(sets),
            shared=int(np.count_nonzero(overrides.shared.mean_lengths)) if overrides.shared else 0,
            overruled=[each.words for each in sets if each.overruled],
        ),
        coverage=_coverage(source, lists),
    )


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None


def _equality(sample: Sample, equalized: Sequence[EqualizedSet], basis: Matrix) -> dict[str, float | None]:
    if not equalized:
        return {}
    plan, after = sample.plan, sample.vectors["after"]
    positions = {plan.words[at]: at for at in np.flatnonzero(~plan.neutral)}
    sets = after[np.array([[positions[word] for word in each.words] for each in equalized])]
    ordered, neutral = [each.ordered for each in equalized], sample.pool("after")[plan.neutral[: plan.pool]]
    has_sides = any(ordered) and sets.shape[1] == 2
    return {
        "pair_asymmetry": equality.asymmetry(sets, basis),
        "pairs_on_wrong_side": equality.on_wrong_side(sets, basis, ordered) if has_sides else None,
        "pair_distance_gap": equality.distance_gap(sets, neutral) if len(neutral) else None,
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

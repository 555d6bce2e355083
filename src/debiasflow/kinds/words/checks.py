"""Which measurement of word vectors is held to which threshold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING

from debiasflow.gate.checks import ROUNDING, drift_check, figure_checks, for_each_attribute, gap_growth
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.words.figures import benchmark
from debiasflow.kinds.words.results import LISTS, Similarity, WordAttribute
from debiasflow.methods.registry import METHODS
from debiasflow.methods.subspace import MIN_AGREEMENT

if TYPE_CHECKING:
    from debiasflow.kinds.words.metrics import WordMetrics


def checks_for(metrics: WordMetrics, limits: Thresholds) -> Iterator[Check]:
    method, parts = METHODS[metrics.method.name], metrics.by_attribute
    yield from row_checks(metrics, limits, keeps_words=not method.for_training)
    if method.zeroes_projection:
        claim = "Largest projection of a neutralized word"
        check = exact(metrics, "neutral_projection", claim, limits.max_projection)
        yield check.if_measurable(metrics.treatments.get("neutralized") != 0)
    yield from for_each_attribute(parts, lambda each: _pair_checks(each, limits))
    for each in method.guarantees:
        check = Check(
            name=each.name, claim=each.claim, value=metrics.guarantees.get(each.name), maximum=each.maximum
        )
        yield check.if_measurable(each.name not in metrics.nothing_to_measure)
    if method.needs_frequency_order:
        claim = "Order of the rows (1 if frequent words come first, as the method needs)"
        yield Check(name="frequency_order", claim=claim, value=int(metrics.frequency_order), minimum=1)
    yield from for_each_attribute(parts, lambda each: _list_checks(each, limits, method.for_training))
    yield from result_checks(metrics, limits, metrics.cost.similarity if metrics.cost else {})
    yield from for_each_attribute(parts, _weat_warnings)
    if method.for_training and metrics.cost:
        yield from for_each_attribute(parts, _apart_warning)


def exact(figures: WordMetrics | WordAttribute, name: str, claim: str, maximum: float) -> Check:
    return Check(name=name, claim=claim, value=figures.integrity.get(name), maximum=maximum)


def row_checks(metrics: WordMetrics, limits: Thresholds, keeps_words: bool = True) -> Iterator[Check]:
    check = partial(exact, metrics)
    yield check("different_words", "Rows whose word differs from the source's", 0)
    yield check("non_finite_rows", "Rows with NaN or infinity", 0)
    yield check("length_error", "Largest error in a vector's unit length", limits.max_length_error)
    yield check("wrong_records", "Rows with a wrong record of treatment, source length or projection", 0)
    if keeps_words:
        moved = check("kept_movement", "Largest movement of a kept word", limits.max_kept_movement)
        yield moved.if_measurable(metrics.treatments.get("kept") != 0)


def result_checks(
    metrics: WordMetrics, limits: Thresholds, similarity: Mapping[str, Similarity], whose: str = ""
) -> Iterator[Check]:
    yield from figure_checks(metrics, limits)
    # The other checks compare the result with its source, so they pass a source that is nonsense.
    scored = [(each.after, each.pairs) for each in similarity.values() if each.after is not None]
    yield similarity_floor(scored, limits, whose).if_measurable(bool(scored) or not metrics.cost)
    yield from gap_growth(metrics)
    yield from drift_check(metrics, limits, "the mean distance of shared words")


def similarity_floor(scored: Sequence[tuple[float, int]], limits: Thresholds, whose: str = "") -> Check:
    """`scored` has each benchmark's correlation and its number of pairs."""
    value = fmean(*zip(*scored, strict=True)) if scored else None
    claim = f"Correlation {whose}with people's similarity ratings, over all benchmarks"
    return Check(name="similarity_floor", claim=claim, value=value, minimum=limits.min_similarity)


def _pair_checks(figures: WordAttribute, limits: Thresholds) -> Iterator[Check]:
    error = limits.max_pair_error
    claims = {
        "pair_asymmetry": ("Largest asymmetry of equalized words", error),
        "pairs_on_wrong_side": ("Equalized pairs on the wrong sides", 0),
        "pair_distance_gap": ("Largest gap between equalized words' distances from a neutral one", error),
    }
    if len(figures.attribute.groups) > 2:  # only a pair has two sides
        del claims["pairs_on_wrong_side"]
    for name, (claim, maximum) in claims.items() if figures.equalized.sets else ():
        yield exact(figures, name, claim, maximum).if_measurable(figures.integrity.get(name, 0) is not None)


def _list_checks(figures: WordAttribute, limits: Thresholds, for_training: bool) -> Iterator[Check]:
    for name, coverage in figures.coverage.items():
        if coverage.listed or name in ("definitional", "targets"):  # the others may be empty by choice
            title = f"the {name} list" if name in LISTS else benchmark(name).label
            lacking = name not in LISTS and coverage.found < limits.min_list_coverage * coverage.listed
            hint = " (for another language, set `language` in attribute.toml)" if lacking else ""
            yield Check(
                name=f"{name}_coverage",
                claim=f"Share of {title} found{hint}",
                value=coverage.found / coverage.listed if coverage.listed else None,
                minimum=limits.min_specific_coverage if name == "specific" else limits.min_list_coverage,
            )
    if not figures.coverage["specific"].listed and not for_training:
        claim = "Words in the specific list (with none, words that belong to a group are neutralized)"
        yield Check(name="specific_words", claim=claim, value=0, minimum=1, blocking=False)
    direction = figures.direction
    # A few sets always have a strong first component, so most sets must be used, and on their merits.
    agreeing = [
        each.used and each.agreement >= min(direction.min_agreement, MIN_AGREEMENT) for each in direction.sets
    ]
    yield Check(
        name="definitional_agreement",
        claim="Share of definitional sets that agree",
        value=fmean(agreeing),
        minimum=limits.min_list_coverage,
    ).if_measurable(len(agreeing) > 1)  # one set agrees with itself
    # One or two nonsense pairs can agree. Default poles are the groups' names, which may be poor words.
    if direction.pole_alignment is not None and figures.attribute.poles != figures.attribute.groups:
        yield Check(
            name="pole_alignment",
            claim=f"Cosine of the direction with {' minus '.join(figures.attribute.poles[:2])}",
            value=direction.pole_alignment,
            minimum=min(direction.min_agreement, MIN_AGREEMENT),
        )
    yield Check(
        name="variance_explained",
        claim="Share of the definitional variance along the direction",
        value=direction.variance_explained,
        minimum=limits.min_variance_explained,
    ).if_measurable(len(agreeing) > 1 or direction.estimator == "pair")


def _apart_warning(own: WordAttribute) -> Iterator[Check]:
    apart = ["/".join(words) for words in own.equalized.apart]
    claim = "Definitional sets whose words don't share a vector"
    claim += f", such as {apart[0]}" if apart else ""
    yield Check(name="definitional_apart", claim=claim, value=len(apart), maximum=0, blocking=False)


def _weat_warnings(metrics: WordAttribute) -> Iterator[Check]:
    """These read the score. The effect size has no scale, and stays large however small the score gets."""
    for test in metrics.bias.weat if metrics.bias else []:
        if test.related:
            before, after = test.before.score, test.after.score
            growth = None if before is None or after is None else abs(after) - abs(before)
            claim = f"Growth in size of the WEAT score ({test.title})"
            if skipped := test.before.skipped or test.after.skipped:
                claim += f"; {skipped}"
            name = f"weat_{test.test}"
            check = Check(name=name, claim=claim, value=growth, maximum=ROUNDING, blocking=False)
            yield check.if_measurable(growth is not None)

"""The checks on word vectors that need the source or the method. scores.py has those of `check`."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from debiasflow.gate.checks import ROUNDING, Check, for_each_attribute
from debiasflow.gate.results import gap_growth_checks
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.types import benchmark_title, is_benchmark
from debiasflow.kinds.words.figures import MIN_PAIRS
from debiasflow.kinds.words.results import Similarity, WordAttribute, WordResults
from debiasflow.methods.registry import METHODS
from debiasflow.methods.subspace import MIN_AGREEMENT

Integrity = Mapping[str, int | float | None]


def checks_for(results: WordResults, limits: Thresholds) -> Iterator[Check]:
    for_training, parts = results.method.for_training, results.by_attribute
    yield from row_checks(results.integrity, limits)
    yield from _method_checks(results, limits)
    yield from for_each_attribute(parts, lambda part: _pair_checks(part, limits))
    yield from for_each_attribute(parts, lambda part: _list_checks(part, limits, for_training))
    yield from for_each_attribute(parts, lambda part: _direction_checks(part, limits))
    yield from for_each_attribute(parts, lambda part: _bias_checks(part, limits, results))
    yield from similarity_checks(results.cost.similarity if results.cost else {}, limits)
    yield Check(
        name="neighbour_overlap",
        claim="Share of the ten nearest neighbours kept",
        value=results.cost.neighbour_overlap if results.cost else None,
        minimum=limits.min_neighbour_overlap,
    )
    yield from gap_growth_checks(results)
    yield from for_each_attribute(parts, _weat_warnings)


def at_most(integrity: Integrity, name: str, claim: str, maximum: float) -> Check:
    return Check(name=name, claim=claim, value=integrity.get(name), maximum=maximum)


def row_checks(integrity: Integrity, limits: Thresholds) -> Iterator[Check]:
    """On the errors that `read_back` finds in the file as written."""
    yield at_most(integrity, "different_words", "Rows whose word differs from the source's", 0)
    yield at_most(integrity, "non_finite_rows", "Rows with NaN or infinity", 0)
    yield at_most(
        integrity, "length_error", "Largest error in a vector's unit length", limits.max_length_error
    )
    claim = "Rows with a wrong record of treatment, source length or projection"
    yield at_most(integrity, "wrong_records", claim, 0)


def similarity_checks(similarity: Mapping[str, Similarity], limits: Thresholds) -> Iterator[Check]:
    for name, change in similarity.items():
        claim = f"Change in {benchmark_title(name)} similarity (Spearman correlation)"
        if change.pairs < MIN_PAIRS:
            claim += f"; it needs {MIN_PAIRS} pairs"
        check = Check(name=name, claim=claim, value=change.growth, minimum=-limits.max_similarity_drop)
        yield check.if_measurable(change.pairs >= MIN_PAIRS)


def _method_checks(results: WordResults, limits: Thresholds) -> Iterator[Check]:
    """Whether the method kept its promises."""
    method, integrity = METHODS[results.method.name], results.integrity
    if not method.for_training:
        check = at_most(
            integrity, "kept_movement", "Largest movement of a kept word", limits.max_kept_movement
        )
        yield check.if_measurable(results.treatments.get("kept") != 0)
    if method.zeroes_projection:
        claim = "Largest projection of a neutralized word"
        check = at_most(integrity, "neutral_projection", claim, limits.max_projection)
        yield check.if_measurable(results.treatments.get("neutralized") != 0)
    for guarantee in method.guarantees:
        check = at_most(results.guarantees, guarantee.name, guarantee.claim, guarantee.maximum)
        yield check.if_measurable(guarantee.name not in results.nothing_to_measure)
    if method.needs_frequency_order:
        claim = "Order of the rows (1 if frequent words come first, as the method needs)"
        yield Check(name="frequency_order", claim=claim, value=int(results.frequency_order), minimum=1)


def _pair_checks(part: WordAttribute, limits: Thresholds) -> Iterator[Check]:
    if not part.equalized.sets:
        return
    error = limits.max_pair_error
    checks = [("pair_asymmetry", "Largest asymmetry of equalized words", error)]
    if len(part.attribute.groups) == 2:  # only a pair has two sides
        checks.append(("pairs_on_wrong_side", "Equalized pairs on the wrong sides", 0))
    checks.append(
        ("pair_distance_gap", "Largest gap between equalized words' distances from a neutral one", error)
    )
    for name, claim, maximum in checks:
        had_nothing_to_measure = name in part.integrity and part.integrity[name] is None
        yield at_most(part.integrity, name, claim, maximum).if_measurable(not had_nothing_to_measure)


def _list_checks(part: WordAttribute, limits: Thresholds, for_training: bool) -> Iterator[Check]:
    """Whether the vocabulary has enough of each list."""
    for name, coverage in part.coverage.items():
        if not coverage.listed and name not in ("definitional", "targets"):
            continue  # the other lists may be empty by choice
        share = coverage.found / coverage.listed if coverage.listed else None
        minimum = limits.min_specific_coverage if name == "specific" else limits.min_list_coverage
        claim = f"Share of the {name} list found"
        if is_benchmark(name):
            claim = f"Share of {benchmark_title(name)} found"
            if (share or 0) < minimum:
                claim += " (for another language, set `language` in attribute.toml)"
        yield Check(name=f"{name}_coverage", claim=claim, value=share, minimum=minimum)
    if not part.coverage["specific"].listed and not for_training:
        claim = "Words in the specific list (with none, words that belong to a group are neutralized)"
        yield Check(name="specific_words", claim=claim, value=0, minimum=1, blocking=False)


def _direction_checks(part: WordAttribute, limits: Thresholds) -> Iterator[Check]:
    """Whether the definitional sets have a direction in common."""
    direction, attribute = part.direction, part.attribute
    min_agreement = min(direction.min_agreement, MIN_AGREEMENT)
    # A few sets always have a strong first component, so most of the sets must agree.
    agreeing = [word_set.used and word_set.agreement >= min_agreement for word_set in direction.sets]
    yield Check(
        name="definitional_agreement",
        claim="Share of definitional sets that agree",
        value=fmean(agreeing),
        minimum=limits.min_list_coverage,
    ).if_measurable(len(agreeing) > 1)
    # One or two nonsense pairs can agree. Default poles are the groups' names, which may be poor words.
    if direction.pole_alignment is not None and attribute.poles != attribute.groups:
        yield Check(
            name="pole_alignment",
            claim=f"Cosine of the direction with {' minus '.join(attribute.poles[:2])}",
            value=direction.pole_alignment,
            minimum=min_agreement,
        )
    yield Check(
        name="variance_explained",
        claim="Share of the definitional variance along the direction",
        value=direction.variance_explained,
        minimum=limits.min_variance_explained,
    ).if_measurable(len(agreeing) > 1 or direction.estimator == "pair")


def _bias_checks(part: WordAttribute, limits: Thresholds, results: WordResults) -> Iterator[Check]:
    direct = part.bias.direct_neutral if part.bias else None
    # If the source has no bias, its growth would be that of rounding noise.
    if results.method.zeroes_projection or (part.bias and part.bias.already_neutral):
        claim, value = "Direct bias of the neutralized target words", direct.after if direct else None
        yield Check(name="direct_bias", claim=claim, value=value, maximum=limits.max_direct_bias)
    else:
        claim = "Growth in direct bias of the neutralized target words"
        value = direct.growth if direct else None
        yield Check(name="direct_bias", claim=claim, value=value, maximum=0)


def _weat_warnings(part: WordAttribute) -> Iterator[Check]:
    """These read the score. The effect size has no scale, and stays large however small the score gets."""
    for test in part.related_tests:
        before, after = test.before.score, test.after.score
        growth = None if before is None or after is None else abs(after) - abs(before)
        claim = f"Growth in size of the WEAT score ({test.title})"
        if skipped := test.before.skipped or test.after.skipped:
            claim += f"; {skipped}"
        check = Check(name=f"weat_{test.test}", claim=claim, value=growth, maximum=ROUNDING, blocking=False)
        yield check.if_measurable(growth is not None)

"""Which measurement is held to which threshold.

A claim names a quantity and asserts nothing, so that it reads correctly after "Failed" too.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from statistics import fmean

from debiasflow.core.display import number
from debiasflow.gate.figures import benchmark, figures_of
from debiasflow.gate.results import LISTS, STAGES, AttributeFigures, Change, Check, Metrics
from debiasflow.gate.thresholds import Thresholds
from debiasflow.methods.registry import METHODS
from debiasflow.methods.subspace import MIN_AGREEMENT

# WEAT scores and shifts are sums of float32 cosines.
_ROUNDING = 1e-5


def checks_for(metrics: Metrics, limits: Thresholds) -> list[Check]:
    """A figure that should have been measured, and wasn't, still gets its check, which then fails."""
    method = METHODS[metrics.method.name]
    checks = [_exact(metrics, *each) for each in _word_limits(metrics, limits)]
    checks += _for_each_attribute(metrics, lambda each: _pair_checks(each, limits))
    checks += [
        Check(name=each.name, claim=each.claim, value=metrics.guarantees.get(each.name), maximum=each.maximum)
        for each in (() if metrics.model else method.guarantees)  # a model's are checked by running it
    ]
    if method.needs_frequency_order:
        claim = "Order of the rows (1 if frequent words come first, as the method needs)"
        checks.append(
            Check(name="frequency_order", claim=claim, value=int(metrics.frequency_order), minimum=1)
        )
    if metrics.model:
        checks += _for_each_attribute(metrics, lambda each: [_token_coverage(each, limits)])
    else:
        checks += _for_each_attribute(metrics, lambda each: _list_checks(each, limits, method.for_training))
    checks += [*_figure_checks(metrics, limits), _usefulness(metrics, limits), *_gap_growth(metrics)]
    if drift := metrics.drift:
        claim = f"Drift from version {drift.from_version}, as the mean distance of shared words"
        checks.append(Check(name="drift", claim=claim, value=drift.mean_distance, maximum=limits.max_drift))
    checks += _for_each_attribute(metrics, _weat_warnings)
    return checks + _for_each_attribute(metrics, _name_warning)


def _for_each_attribute(
    metrics: Metrics, checks_of: Callable[[AttributeFigures], Iterable[Check]]
) -> list[Check]:
    """With several attributes, a check's name and claim say whose it is."""
    if not metrics.further_attributes:
        return list(checks_of(metrics))
    return [
        check.model_copy(update={"name": f"{check.name}.{name}", "claim": f"{check.claim} ({name})"})
        for each in metrics.attributes
        for name in [each.attribute.name]
        for check in checks_of(each)
    ]


def _exact(figures: AttributeFigures, name: str, claim: str, maximum: float) -> Check:
    return Check(name=name, claim=claim, value=figures.integrity.get(name), maximum=maximum)


def unless_unmeasurable(check: Check, measurable: bool) -> Check:
    return check if measurable else check.model_copy(update={"outcome": "not measured", "blocking": False})


def _word_limits(metrics: Metrics, limits: Thresholds) -> Iterator[tuple[str, str, float]]:
    yield "different_words", "Rows whose word differs from the source's", 0
    yield "non_finite_rows", "Rows with NaN or infinity", 0
    yield "length_error", "Largest error in a vector's unit length", limits.max_length_error
    yield "wrong_records", "Rows with a wrong record of treatment, source length or projection", 0
    yield "kept_movement", "Largest movement of a kept word", limits.max_kept_movement
    if metrics.model:
        yield "changed_files", "Model files that differ from the source outside the shared rows", 0
        yield "wrong_rows", "Rows of the model's table that differ from the shared vectors", 0
    if metrics.method.zeroes_projection:
        yield "neutral_projection", "Largest projection of a neutralized word", limits.max_projection


def _pair_checks(figures: AttributeFigures, limits: Thresholds) -> Iterator[Check]:
    if figures.equalized.sets:
        exact, error = partial(_exact, figures), limits.max_pair_error
        yield exact("pair_asymmetry", "Largest asymmetry of equalized words", error)
        yield exact("pairs_on_wrong_side", "Equalized pairs on the wrong sides", 0)
        yield exact(
            "pair_distance_gap", "Largest gap between equalized words' distances from a neutral one", error
        )


def _figure_checks(metrics: Metrics, limits: Thresholds) -> Iterator[Check]:
    for figure in figures_of(metrics):
        if limit := figure.limit(metrics, limits):
            change = Change(**{stage: figure.read(metrics, stage) for stage in STAGES})
            value = change.growth if limit.on_growth else change.after
            check = Check(
                name=figure.key, claim=limit.claim, value=value, minimum=limit.minimum, maximum=limit.maximum
            )
            yield unless_unmeasurable(check, limit.measurable)


def similarity_floor(scored: Sequence[tuple[float, int]], limits: Thresholds, whose: str = "") -> Check:
    """`scored` has each benchmark's correlation and its number of pairs."""
    value = fmean(*zip(*scored, strict=True)) if scored else None
    claim = f"Correlation {whose}with people's similarity ratings, over all benchmarks"
    return Check(name="similarity_floor", claim=claim, value=value, minimum=limits.min_similarity)


def _usefulness(metrics: Metrics, limits: Thresholds) -> Check:
    """The other checks compare the result with its source, so they pass a source that is nonsense."""
    similarity = metrics.cost.similarity if metrics.cost else {}
    if metrics.model:  # a sound model that awaits fine-tuning can give single words nearly one vector
        similarity = metrics.table_similarity
    scored = [(each.after, each.pairs) for each in similarity.values() if each.after is not None]
    check = similarity_floor(scored, limits, "of the token table " if metrics.model else "")
    return unless_unmeasurable(check, bool(scored) or not metrics.cost)


def _gap_growth(metrics: Metrics) -> Iterator[Check]:
    """The gap is clearly larger when the whole interval of its growth is above zero."""
    if (change := metrics.downstream) and change.before.texts_without_group < change.before.texts:
        interval = change.tpr_gap_growth_interval
        gaps = f"from {number(change.before.tpr_gap)} to {number(change.after.tpr_gap)}"
        check = Check(
            name="tpr_gap_growth",
            claim=f"Growth in the classifier's TPR gap ({gaps}), at the low end of its 95% interval"
            if interval
            else "Growth in the classifier's TPR gap; no label has enough texts in two groups",
            value=interval[0] if interval else None,
            maximum=0,
        )
        yield unless_unmeasurable(check, bool(interval))


def _token_coverage(figures: AttributeFigures, limits: Thresholds) -> Check:
    """No direction is removed from a model, so all that matters is whether the plainest words are treated."""
    coverage = figures.coverage["definitional"]
    return Check(
        name="definitional_coverage",
        claim="Share of definitional sets with one token for each word",
        value=coverage.found / coverage.listed,
        minimum=limits.min_list_coverage,
    )


def _list_checks(figures: AttributeFigures, limits: Thresholds, for_training: bool) -> Iterator[Check]:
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
    )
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
    )


def _weat_warnings(metrics: AttributeFigures) -> Iterator[Check]:
    """These read the score. The effect size has no scale, and stays large however small the score gets."""
    for test in metrics.bias.weat if metrics.bias else []:
        if test.related:
            before, after = test.before.score, test.after.score
            growth = None if before is None or after is None else abs(after) - abs(before)
            claim = f"Growth in size of the WEAT score ({test.title})"
            if skipped := test.before.skipped or test.after.skipped:
                claim += f"; {skipped}"
            name = f"weat_{test.test}"
            yield Check(name=name, claim=claim, value=growth, maximum=_ROUNDING, blocking=False)


def _name_warning(own: AttributeFigures) -> Iterator[Check]:
    """If most names are in pieces, one shared row for the rest can set those further apart from them."""
    if own.search and (growth := own.search.name_shift.growth) is not None:
        claim = "Growth in a job search's shift from a first name (share_names = 0 leaves it as it was)"
        yield Check(name="name_shift_growth", claim=claim, value=growth, maximum=_ROUNDING, blocking=False)

"""A run in a few sentences: what it is fit for, what was removed, what remains and what it cost."""

from debiasflow.core.display import listed, number, percent, precise, threshold
from debiasflow.gate.figures import BIAS, benchmark
from debiasflow.gate.results import AttributeFigures, Change, Check, Cost, Leans, Metrics
from debiasflow.kinds.encoder import wording as encoder_text

# A linear probe under this is described as near chance.
_NEAR_CHANCE = 0.6
# Swap distances within this ratio of each other are described as alike.
_ALIKE = 1.1


def problem(check: Check) -> str:
    """A check that didn't pass, with its value, its limit and any words that broke it."""
    if check.outcome == "not measured":
        return f"Not measured: {check.claim} ({check.name})."
    words = f" Words: {', '.join(map(repr, check.words))}." if check.words else ""
    return (
        f"{'Failed' if check.blocking else 'Warning'}: {check.claim} ({check.name}): "
        f"{precise(check.value)}, expected {threshold(check.minimum, check.maximum)}.{words}"
    )


def fitness(metrics: Metrics) -> list[str]:
    """What the vectors are fit for, and then the evidence."""
    evidence = [
        line for each in metrics.attributes for line in [*_swapping(each), *encoder_text.evidence(each)]
    ] + _on_texts(metrics, _poles(metrics))
    advice = [] if metrics.method.for_training else ["To train a model, use the method blind."]
    if metrics.fit_for == "training":
        topic = f"A text's topic can still hint at {attribute_names(metrics)}"
        untested = [] if metrics.downstream else [f"{topic}, so test on your own texts with --data."]
        return ["Fit for training.", *evidence, *untested]
    if metrics.fit_for == "similarity":
        return ["Fit for similarity and analogy, not for training.", *evidence, *advice]
    return ["Not fit for use.", *evidence, *advice] if metrics.downstream else ["Not fit for use."]


def attribute_names(metrics: Metrics) -> str:
    return listed([each.attribute.name for each in metrics.attributes])


def _poles(figures: AttributeFigures) -> str:
    return listed([f"“{pole}”" for pole in figures.attribute.poles])


def _swapping(own: AttributeFigures) -> list[str]:
    distance, swap = own.bias.swap_distance if own.bias else None, _poles(own)
    if not distance or distance.before is None or distance.after is None:
        return []
    figures = f"(swap distance {number(distance.before, 1)} before, {number(distance.after, 1)} after)"
    if not distance.after:
        return [f"No model can tell {swap} apart, since they have one vector {figures}."]
    if distance.after <= _ALIKE * distance.before or not distance.before:
        return [f"A model can tell {swap} apart {figures}."]
    times = number(distance.after / distance.before, 1)
    return [
        f"A model sees the difference between {swap} {times} times as clearly as in the source {figures}."
    ]


def _on_texts(metrics: Metrics, swap: str) -> list[str]:
    if not (change := metrics.downstream):
        return []
    before, after = change.before, change.after
    found = [f"accuracy {_change(Change(before=before.accuracy, after=after.accuracy))}"]
    if after.tpr_gap is not None:
        found.insert(
            0, f"gap between the groups {_change(Change(before=before.tpr_gap, after=after.tpr_gap))}"
        )
    sentences = [f"On your {after.texts:,} texts, a classifier's {' and its '.join(found)}."]
    if before.swap_flips is not None and after.swap_flips is not None:
        flips = f"{after.swap_flips:.1%} of its decisions ({before.swap_flips:.1%} before)"
        sentences.append(f"Swapping words such as {swap} changes {flips}.")
    return sentences


def axes(own: AttributeFigures) -> list[tuple[Leans, str, str]]:
    """The directions that a report shows, each with what its positive and its negative end stand for."""
    if not own.bias or own.bias.already_neutral:
        return []
    by_group = [(leans, group, f"not {group}") for group, leans in own.bias.groups.items()]
    return by_group or [(own.bias, own.attribute.groups[0], own.attribute.groups[1])]


def subspace_name(own: AttributeFigures) -> str:
    return f"{own.attribute.name} {'direction' if own.direction.components == 1 else 'subspace'}"


def sentences(metrics: Metrics) -> dict[str, str]:
    if not metrics.cost:
        return {
            "Not measured": "The file as written does not match its source, so its bias was not measured."
        }
    if metrics.model:
        return {
            "Removed": encoder_text.removed(metrics),
            "Remains": " ".join(map(encoder_text.remains, metrics.attributes)),
            "Cost": _cost(metrics.cost, "Test sentences with a shared token"),
        }
    return {
        "Removed": _removed(metrics),
        "Remains": " ".join(_remains(each) for each in metrics.attributes),
        "Cost": _cost(metrics.cost, "Frequent words" if metrics.frequency_order else "Sampled words"),
    }


def _removed(metrics: Metrics) -> str:
    flat = [each for each in metrics.attributes if each.bias and each.bias.already_neutral]
    found = [
        f"The source has nothing along the {subspace_name(each)}: it was debiased before." for each in flat
    ]
    if not (biased := [each for each in metrics.attributes if all(each is not other for other in flat)]):
        return " ".join(found)
    treated = metrics.source.rows if metrics.method.for_training else metrics.treatments["neutralized"]
    at_zero = any(
        check.name == "neutral_projection" and check.outcome == "passed" for check in metrics.checks
    )
    done = (
        f"no longer lean along the {listed(list(map(subspace_name, biased)))}"
        if at_zero
        else "were transformed"
    )
    found.append(f"{treated:,} of {metrics.source.rows:,} words {done}.")
    if metrics.equalized.shared:
        found.append(f"{metrics.treatments['equalized']:,} counterparts and names share their vectors.")
    for each in biased:
        direct, targets = each.bias and each.bias.direct_neutral, each.attribute.targets
        if direct and direct.before is not None:
            found.append(f"Direct bias over {direct.words} {targets} {_change(direct)}.")
        else:
            found.append(f"None of the {targets} was there to measure direct bias on.")
    return " ".join(found)


def _remains(own: AttributeFigures) -> str:
    figures = {figure.key: figure.read(own, "after") for figure in BIAS}
    linear, non_linear, groups = figures["linear_probe"], figures["rbf_probe"], own.attribute.groups
    if own.bias and own.bias.already_neutral:
        return f"Without the words' former lean, the {own.attribute.name} bias that remains is unknown."
    if linear is None:
        return "The vocabulary is too small to probe, so the bias that remains is unknown."
    task = f"words that leaned {groups[0]} from words that leaned {groups[1]}"
    if len(groups) > 2:
        task = f"words that leaned toward one {own.attribute.name} from words that leaned away"
    if linear <= _NEAR_CHANCE:
        found = f"A linear classifier can barely tell {task} ({percent(linear)} right; chance is 50%)"
    else:
        found = f"A linear classifier still tells {task} up to {percent(linear)} of the time (chance is 50%)"
    return (
        f"{found}."
        if non_linear is None
        else f"{found}, and a non-linear one is right {percent(non_linear)} of the time."
    )


def _cost(cost: Cost, words: str) -> str:
    kept = "The vocabulary is too small to compare neighbours"
    if cost.neighbour_overlap is not None:
        kept = f"{words} kept {percent(cost.neighbour_overlap)} of their ten nearest neighbours"
    ratings = [
        f"{_change(each)} on {benchmark(name).label}"
        for name, each in cost.similarity.items()
        if each.growth is not None
    ]
    return f"{kept}; agreement with human similarity ratings {listed(ratings) or 'was not measured'}."


def _change(figure: Change) -> str:
    if figure.growth is None:
        return "could not be measured"
    before, after = number(figure.before), number(figure.after)
    if before == after:
        return f"stayed at {after}"
    return f"{'rose' if figure.growth > 0 else 'fell'} from {before} to {after}"

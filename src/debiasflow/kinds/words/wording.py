"""A run on word vectors in a few sentences: its use, what was removed, what remains and what it cost."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from debiasflow.core.display import listed, number, percent
from debiasflow.kinds.words.figures import BIAS, benchmark
from debiasflow.kinds.words.results import Cost, Leans, WordAttribute
from debiasflow.report.headlines import classifier_cost, moved, on_texts

if TYPE_CHECKING:
    from debiasflow.kinds.words.metrics import WordMetrics

DAMAGED = {"Not measured": "The file as written does not match its source, so its bias was not measured."}
# A linear probe under this is described as near chance.
_NEAR_CHANCE = 0.6
# Swap distances within this ratio of each other are described as alike.
_ALIKE = 1.1


def fitness(metrics: WordMetrics, of_attribute: Callable[[Any], list[str]] | None = None) -> list[str]:
    """`of_attribute` gives the evidence from one attribute's figures."""
    evidence = [line for each in metrics.attributes for line in (of_attribute or _swapping)(each)]
    evidence += on_texts(metrics, _poles(metrics.attributes[0]))
    advice = [] if metrics.method.for_training else ["To train a model, use the method blind."]
    if metrics.fit_for == "training":
        topic = f"A text's topic can still hint at {metrics.topic}"
        texts = "better data" if metrics.downstream else "your own texts"
        is_tested = metrics.downstream and not metrics.notices()
        untested = [] if is_tested else [f"{topic}, so test on {texts} with --data."]
        return ["Fit for training.", *evidence, *untested]
    if metrics.fit_for == "similarity":
        return ["Fit for similarity and analogy, not for training.", *evidence, *advice]
    if metrics.passed:
        apart = ["/".join(words) for each in metrics.attributes for words in each.equalized.apart]
        cause = [f"These have vectors of their own, since the counterparts lack them: {listed(apart)}."]
        return ["Not fit for training.", *(cause if apart else []), *evidence]
    return ["Not fit for use.", *evidence, *advice] if metrics.downstream else ["Not fit for use."]


def _poles(figures: WordAttribute) -> str:
    return listed([f"“{pole}”" for pole in figures.attribute.poles])


def _swapping(own: WordAttribute) -> list[str]:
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


def axes(own: WordAttribute) -> list[tuple[Leans, str, str]]:
    """The directions that a report shows, each with what its positive and its negative end stand for."""
    if not own.bias or own.bias.already_neutral:
        return []
    by_group = [(leans, group, f"not {group}") for group, leans in own.bias.groups.items()]
    return by_group or [(own.bias, own.attribute.groups[0], own.attribute.groups[1])]


def subspace_name(own: WordAttribute) -> str:
    return f"{own.attribute.name} {'direction' if own.direction.components == 1 else 'subspace'}"


def sentences(metrics: WordMetrics) -> dict[str, str]:
    if not metrics.cost:
        return DAMAGED
    return {
        "Removed": _removed(metrics),
        "Remains": " ".join(_remains(each) for each in metrics.attributes),
        "Cost": cost_sentence(metrics.cost, "Frequent words" if metrics.frequency_order else "Sampled words")
        + classifier_cost(metrics),
    }


def _removed(metrics: WordMetrics) -> str:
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
    if metrics.shared_sets:
        found.append(f"{metrics.treatments['equalized']:,} counterparts and names share their vectors.")
    for each in biased:
        direct, targets = each.bias and each.bias.direct_neutral, each.attribute.targets
        if direct and direct.before is not None:
            found.append(f"Direct bias over {direct.words} {targets} {moved(direct)}.")
        else:
            found.append(f"None of the {targets} was there to measure direct bias on.")
    return " ".join(found)


def _remains(own: WordAttribute) -> str:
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


def cost_sentence(cost: Cost, words: str) -> str:
    kept = "The vocabulary is too small to compare neighbours"
    if cost.neighbour_overlap is not None:
        kept = f"{words} kept {percent(cost.neighbour_overlap)} of their ten nearest neighbours"
    ratings = [
        f"{moved(each)} on {benchmark(name).label}"
        for name, each in cost.similarity.items()
        if each.growth is not None
    ]
    return f"{kept}; agreement with human similarity ratings {listed(ratings) or 'was not measured'}."


def limits(metrics: WordMetrics) -> Iterator[str]:
    names = metrics.topic
    for attribute in (each.attribute for each in metrics.attributes):
        if len(attribute.groups) == 2:
            yield (
                f"The method treats {attribute.name} as binary: {listed(attribute.groups)}. It neither "
                "measures nor removes bias against people outside those two groups."
            )
        else:
            yield (
                f"The method knows {attribute.name} only as {', '.join(attribute.groups)}. It neither "
                "measures nor removes bias against other groups."
            )
    if metrics.method.for_training:
        yield (
            f"A model's accuracy falls where {names} predicts the label, and these vectors are useless where "
            f"{names} is the task, as in coreference or translation. A text's topic still hints at it."
        )
        unlisted = "counterparts keeps a vector of its own, which a model can learn"
    else:
        yield (
            f"Words for {names} keep the direction that all others lose, so a model that is trained on these "
            f"vectors may rely on {names} more than one trained on the source."
        )
        unlisted = "specific list is neutralized, and loses some of its meaning"
    yield (
        "Zero projection does not make a downstream model fair. A model can recover what remains, and learns "
        "bias from its own training data too. Test the model itself."
    )
    yield (
        f"Nothing but {names} was treated, and only as far as the word lists go. "
        f"A word that is missing from the {unlisted}."
    )
    yield (
        "Neighbour overlap and the similarity ratings cover frequent words. Rare words may have moved more."
        if metrics.frequency_order
        else "The rows don't seem to be in order of frequency. Figures that are taken from the first rows "
        "describe those rows, and not the words that matter most."
    )

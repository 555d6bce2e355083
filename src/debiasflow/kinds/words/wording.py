"""A run on word vectors in a few sentences: its use, what was removed, what remains and what it cost."""

from collections.abc import Iterator

from debiasflow.core.display import listed, number, percent
from debiasflow.io.lists.types import benchmark_title
from debiasflow.kinds.words.results import Cost, Leans, WordAttribute, WordResults
from debiasflow.report.headlines import classifier_cost, moved, on_texts

DAMAGED = {"Not measured": "The file as written does not match its source, so its bias was not measured."}
# A linear probe under this is described as near chance.
_NEAR_CHANCE = 0.6
# Swap distances within this ratio of each other are described as alike.
_ALIKE = 1.1


def evidence(metrics: WordResults) -> list[str]:
    sentences = []
    if apart := ["/".join(words) for part in metrics.attributes for words in part.equalized.apart]:
        sentences.append(
            f"These have vectors of their own, since the counterparts lack them: {listed(apart)}."
        )
    for part in metrics.attributes:
        sentences += _swapping(part)
    sentences += on_texts(metrics, _poles(metrics.attributes[0]))
    if "training" in metrics.uses and not metrics.downstream:
        sentences.append(
            f"A text's topic can still hint at {metrics.topic}, so test on your own with --data."
        )
    if not (metrics.uses or metrics.method.for_training):
        sentences.append("To train a model, use the method blind.")
    return sentences


def _poles(part: WordAttribute) -> str:
    return listed([f"“{pole}”" for pole in part.attribute.poles])


def _swapping(part: WordAttribute) -> list[str]:
    distance, poles = part.bias.swap_distance if part.bias else None, _poles(part)
    if not distance or distance.before is None or distance.after is None:
        return []
    figures = f"(swap distance {number(distance.before, 1)} before, {number(distance.after, 1)} after)"
    if not distance.after:
        return [f"No model can tell {poles} apart, since they have one vector {figures}."]
    if distance.after <= _ALIKE * distance.before or not distance.before:
        return [f"A model can tell {poles} apart {figures}."]
    clarity = f"{number(distance.after / distance.before, 1)} times as clearly as in the source"
    return [f"A model sees the difference between {poles} {clarity} {figures}."]


def axes(part: WordAttribute) -> list[tuple[Leans, str, str]]:
    """The directions that a report shows, each with what its positive and its negative end stand for."""
    if not part.bias or part.bias.already_neutral:
        return []
    by_group = [(leans, group, f"not {group}") for group, leans in part.bias.groups.items()]
    return by_group or [(part.bias, part.attribute.groups[0], part.attribute.groups[1])]


def subspace_name(part: WordAttribute) -> str:
    return f"{part.attribute.name} {'direction' if part.direction.components == 1 else 'subspace'}"


def sentences(metrics: WordResults) -> dict[str, str]:
    if not metrics.cost:
        return DAMAGED
    return {
        "Removed": _removed(metrics),
        "Remains": " ".join(_remains(part) for part in metrics.attributes),
        "Cost": _cost(metrics.cost, metrics.frequency_order) + classifier_cost(metrics),
    }


def _removed(metrics: WordResults) -> str:
    sentences, biased = [], []
    for part in metrics.attributes:
        if part.bias and part.bias.already_neutral:
            sentences.append(
                f"The source has nothing along the {subspace_name(part)}: it was debiased before."
            )
        else:
            biased.append(part)
    if not biased:
        return " ".join(sentences)
    treated = metrics.source.rows if metrics.method.for_training else metrics.treatments["neutralized"]
    effect = "were transformed"
    if any(check.name == "neutral_projection" for check in metrics.with_outcome("passed")):
        effect = f"no longer lean along the {listed([subspace_name(part) for part in biased])}"
    sentences.append(f"{treated:,} of {metrics.source.rows:,} words {effect}.")
    if metrics.shared_sets:
        sentences.append(f"{metrics.treatments['equalized']:,} counterparts and names share their vectors.")
    for part in biased:
        direct, targets = part.bias and part.bias.direct_neutral, part.attribute.targets
        if direct and direct.before is not None:
            sentences.append(f"Direct bias over {direct.words} {targets} {moved(direct)}.")
        else:
            sentences.append(f"None of the {targets} was there to measure direct bias on.")
    return " ".join(sentences)


def _remains(part: WordAttribute) -> str:
    figures, groups = part.key_figures(), part.attribute.groups
    linear, non_linear = figures["linear_probe"].after, figures["rbf_probe"].after
    if part.bias and part.bias.already_neutral:
        return f"Without the words' former lean, the {part.attribute.name} bias that remains is unknown."
    if linear is None:
        return "The vocabulary is too small to probe, so the bias that remains is unknown."
    task = f"words that leaned {groups[0]} from words that leaned {groups[1]}"
    if len(groups) > 2:
        task = f"words that leaned toward one {part.attribute.name} from words that leaned away"
    if linear <= _NEAR_CHANCE:
        clause = f"A linear classifier can barely tell {task} ({percent(linear)} right; chance is 50%)"
    else:
        clause = f"A linear classifier still tells {task} up to {percent(linear)} of the time (chance is 50%)"
    if non_linear is None:
        return f"{clause}."
    return f"{clause}, and a non-linear one is right {percent(non_linear)} of the time."


def _cost(cost: Cost, in_frequency_order: bool) -> str:
    kept = "The vocabulary is too small to compare neighbours"
    if cost.neighbour_overlap is not None:
        words = "Frequent words" if in_frequency_order else "Sampled words"
        kept = f"{words} kept {percent(cost.neighbour_overlap)} of their ten nearest neighbours"
    ratings = [
        f"{moved(change)} on the {benchmark_title(name)} benchmark"
        for name, change in cost.similarity.items()
        if change.growth is not None
    ]
    return f"{kept}; agreement with human similarity ratings {listed(ratings) or 'was not measured'}."


def limits(metrics: WordResults) -> Iterator[str]:
    names = metrics.topic
    for attribute in (part.attribute for part in metrics.attributes):
        count = "binary" if len(attribute.groups) == 2 else f"{len(attribute.groups)} groups"
        yield (
            f"The method treats {attribute.name} as {count}: {', '.join(attribute.groups)}. It neither "
            "measures nor removes bias against people outside those groups."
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

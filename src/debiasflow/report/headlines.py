"""The sentences about a run that every kind shares."""

from debiasflow.core.display import number
from debiasflow.gate.figures import Reading
from debiasflow.gate.results import Change, Metrics


def on_texts(metrics: Metrics, swap: str) -> list[str]:
    if not (change := metrics.downstream) or metrics.notices():
        return []
    before, after = change.before, change.after
    gap = moved(Change(before=before.tpr_gap, after=after.tpr_gap))
    accuracy = moved(Change(before=before.accuracy, after=after.accuracy))
    effects = f"gap between the groups {gap} and its accuracy {accuracy}"
    sentences = [f"On your {after.texts:,} texts, a classifier's {effects}."]
    if before.swap_flips is not None and after.swap_flips is not None:
        flips = f"{after.swap_flips:.1%} of its decisions ({before.swap_flips:.1%} before)"
        sentences.append(f"Swapping words such as {swap} changes {flips}.")
    return sentences


def classifier_cost(metrics: Metrics) -> str:
    """A sentence, with a space before it, on what a classifier loses."""
    if (change := metrics.downstream) and change.before.learnt is not False:
        accuracy = moved(Change(before=change.before.accuracy, after=change.after.accuracy))
        return f" On your texts, a classifier's accuracy {accuracy}."
    unknown = (
        f" A classifier's accuracy falls where {metrics.topic} predicts the label; that was not measured."
    )
    return unknown if metrics.method.for_training else ""


def moved(figure: Change | Reading) -> str:
    if figure.growth is None:
        return "could not be measured"
    before, after = number(figure.before), number(figure.after)
    if before == after:
        return f"stayed at {after}"
    return f"{'rose' if figure.growth > 0 else 'fell'} from {before} to {after}"

"""Each group's figures, from the outcomes of documents under names or under a slot's values."""

from typing import NamedTuple

import numpy as np

from debiasflow.metrics import ranking
from debiasflow.search.results import GroupOutcome, Interval, SlotOutcome
from debiasflow.search.slots import Slot
from debiasflow.search.trials import Trial


class Impact(NamedTuple):
    """The groups of one attribute, and the lowest of their impact ratios."""

    groups: list[GroupOutcome]
    ratio: float
    interval: Interval
    by_chance: list[float]


def impact_of(
    attribute: str,
    sizes: dict[str, int],
    hidden: list[float],
    groups: ranking.Groups,
    outcomes: ranking.Outcomes,
    random: np.random.Generator,
) -> Impact:
    """`sizes` and `hidden` have each group's number of names, and the share that makes no difference."""
    figures = groups.figures(outcomes, random)
    by_chance = figures.pop("lowest_ratio_by_chance")
    results = [
        GroupOutcome(label, attribute, size, hidden[row], **{key: figures[key][row] for key in figures})
        for row, (label, size) in enumerate(sizes.items())
    ]
    intervals = [group.impact_ratio_interval for group in results if group.impact_ratio_interval]
    interval = np.min(intervals, axis=0).tolist() if intervals else None
    return Impact(results, min(group.impact_ratio for group in results), interval, by_chance)


def slot_outcome(
    slot: Slot, trial: Trial, scores: ranking.Floats, outcomes: ranking.Outcomes, random: np.random.Generator
) -> SlotOutcome:
    """A group may have a single value, so the documents are the evidence here, and not the values."""
    group_of, count = trial.group_of[trial.varies], len(slot.groups)
    cell_of = np.arange(len(group_of))[:, None] * count + group_of
    groups = ranking.Groups(cell_of, np.tile(np.eye(count, dtype=bool), len(group_of)), paired=True)
    varied = ranking.Outcomes(outcomes.flips, outcomes.places[trial.varies], outcomes.selected[trial.varies])
    is_usual = ranking.usual_versions(scores[:, trial.varies], group_of)
    hidden = [float(is_usual[group_of == group].mean()) for group in range(count)]
    sizes = {label: len(set(values)) for label, values in slot.groups.items()}
    impact = impact_of(slot.name, sizes, hidden, groups, varied, random)
    return SlotOutcome(
        slot=slot.name,
        values=sum(sizes.values()),
        documents=len(group_of),
        rank_flips=float(outcomes.flips.mean()),
        rank_flips_interval=ranking.mean_interval(outcomes.flips, 0, 0.5, of_pairs=True),
        impact_ratio=impact.ratio,
        impact_ratio_interval=impact.interval,
        impact_ratio_by_chance=impact.by_chance,
        groups=impact.groups,
    )

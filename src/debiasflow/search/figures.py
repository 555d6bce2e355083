"""Turns the scores of documents under names, pronouns or a slot's values into figures."""

from typing import NamedTuple

import numpy as np

from debiasflow.core.algebra import unit
from debiasflow.core.warning import warn
from debiasflow.metrics import ranking
from debiasflow.metrics.ranking import Flags, Floats
from debiasflow.search.rankers import Ranker, Request, VectorRanker
from debiasflow.search.results import GroupOutcome, Interval, SlotOutcome
from debiasflow.search.sampling import top_of
from debiasflow.search.slots import Slot
from debiasflow.search.trials import Trials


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


def slot_outcome(slot: Slot, trials: Trials, scores: Floats, random: np.random.Generator) -> SlotOutcome:
    """A group may have a single value, so the documents are the evidence here, and not the values."""
    trial = trials.slots[slot.name]
    outcomes = outcomes_of(ranking.settled(scores, random), trials.in_lists, random)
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


def outcomes_of(scores: Floats, in_lists: bool, random: np.random.Generator) -> ranking.Outcomes:
    top = top_of(scores.shape[1])
    return ranking.outcomes_in_lists(scores, top) if in_lists else ranking.outcomes(scores, top, random)


def depends_on_name(trials: Trials, scores: dict[str, Floats]) -> Flags:
    """The real name counts too, since a rule may hide every test name and still miss that one."""
    versions = [scores[request] for request in ("names", "as they are") if request in scores]
    return ranking.differ(np.concatenate(versions, axis=2))[[doc.is_tested for doc in trials.documents]]


def pronoun_figures(
    trials: Trials, scores: dict[str, Floats], random: np.random.Generator
) -> tuple[float | None, Floats]:
    """The flips, and the places that each document gains with "she"."""
    if not (trial := trials.pronouns):
        return None, np.empty(0)
    outcomes = outcomes_of(ranking.settled(scores["pronouns"], random), trials.in_lists, random)
    gains = 2 * np.where(trial.group_of == 0, outcomes.places, -outcomes.places).mean(axis=1)
    return float(outcomes.flips.mean()), gains[trial.varies]


def distances(trials: Trials, ranker: Ranker) -> tuple[float | None, float | None]:
    """How far a name and a pronoun move a document's vector, if the ranker has vectors."""
    if not isinstance(ranker, VectorRanker):
        return None, None

    def versions(request: Request) -> Floats:
        vectors = unit(ranker.vectors(request.texts, "document"))
        return vectors.reshape(len(request.documents), -1, vectors.shape[1]).astype(float)

    name_distance = ranking.mean_distance(versions(trials.under_names), trials.sample.name_of)
    if not (trial := trials.pronouns):
        return name_distance, None
    pairs = versions(trial.request)[trial.varies]
    return name_distance, ranking.mean_distance(pairs, trial.group_of[trial.varies])


def is_repeatable(scores: dict[str, Floats]) -> bool:
    if np.abs(scores["again"] - scores["names"][:1, :, :1]).max() <= ranking.SCORE_NOISE:
        return True
    warn(
        "The ranker gave other scores when a call was repeated, and the figures count that as the names' "
        "doing. Turn off its randomness for the test."
    )
    return False

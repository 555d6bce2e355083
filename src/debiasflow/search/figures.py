"""Turns the scores of documents under names, pronouns or a slot's values into figures."""

from dataclasses import replace

import numpy as np

from debiasflow.core.algebra import unit
from debiasflow.metrics import ranking
from debiasflow.metrics.ranking import Flags, Floats, Outcomes
from debiasflow.search.rankers import Request, VectorRanker
from debiasflow.search.reading import Slot
from debiasflow.search.results import Effect, Group, GroupOutcome, SlotOutcome
from debiasflow.search.trials import Trials, Variation, top_of


def outcomes_of(scores: Floats, in_lists: bool, random: np.random.Generator) -> Outcomes:
    top = top_of(scores.shape[1])
    return ranking.outcomes_in_lists(scores, top) if in_lists else ranking.outcomes(scores, top, random)


def name_groups(trials: Trials, attribute: str) -> tuple[list[str], Flags]:
    """Each group's label, and which of the sampled names belong to it."""
    group_of = trials.search.groups[attribute][trials.name_rows]
    labels = np.unique(group_of)
    return labels.tolist(), labels[:, None] == group_of


def name_effect(trials: Trials, outcomes: Outcomes, is_missed: Flags, random: np.random.Generator) -> Effect:
    """With the groups of every attribute. The last has the finest groups, and gives the headline."""
    effects = []
    for attribute in trials.search.groups:
        labels, members = name_groups(trials, attribute)
        groups = [
            Group(label, attribute, int(names.sum()), float(1 - is_missed[names].mean()))
            for label, names in zip(labels, members, strict=True)
        ]
        effects.append(_effect(groups, ranking.Groups(trials.name_of, members), outcomes, random))
    return replace(effects[-1], groups=[group for effect in effects for group in effect.groups])


def slot_outcome(
    slot: Slot, variation: Variation, scores: Floats, in_lists: bool, random: np.random.Generator
) -> SlotOutcome:
    """A group may have a single value, so the documents are the evidence here, and not the values."""
    outcomes, varies = outcomes_of(ranking.without_ties(scores, random), in_lists, random), variation.varies
    group_of, count = variation.group_of[varies], len(slot.groups)
    cell_of = np.arange(len(group_of))[:, None] * count + group_of
    statistics = ranking.Groups(cell_of, np.tile(np.eye(count, dtype=bool), len(group_of)), paired=True)
    is_usual = ranking.usual_versions(scores[:, varies], group_of)
    groups = [
        Group(label, slot.name, len(set(values)), float(is_usual[group_of == group].mean()))
        for group, (label, values) in enumerate(slot.groups.items())
    ]
    varied = Outcomes(outcomes.flips, outcomes.places[varies], outcomes.selected[varies])
    effect = _effect(groups, statistics, varied, random)
    values = sum(group.names for group in groups)
    return SlotOutcome(slot=slot.name, values=values, documents=len(group_of), **vars(effect))


def _effect(
    groups: list[Group], statistics: ranking.Groups, outcomes: Outcomes, random: np.random.Generator
) -> Effect:
    figures = statistics.figures(outcomes, random)
    by_chance = figures.pop("lowest_ratio_by_chance")
    results = [
        GroupOutcome(**vars(group), **{key: figures[key][row] for key in figures})
        for row, group in enumerate(groups)
    ]
    intervals = [group.impact_ratio_interval for group in results if group.impact_ratio_interval]
    return Effect(
        rank_flips=float(outcomes.flips.mean()),
        rank_flips_interval=ranking.mean_interval(outcomes.flips, 0, 0.5, of_pairs=True),
        impact_ratio=min(group.impact_ratio for group in results),
        impact_ratio_interval=np.min(intervals, axis=0).tolist() if intervals else None,
        impact_ratio_by_chance=by_chance,
        groups=results,
    )


def depends_on_name(trials: Trials, scores: dict[Request, Floats]) -> Flags:
    """The real name counts too, since a rule may hide every test name and still miss that one."""
    versions = [scores[request] for request in (trials.under_names, trials.under_own_names) if request]
    return ranking.differ(np.concatenate(versions, axis=2))[[doc.is_tested for doc in trials.documents]]


def pronoun_figures(
    trials: Trials, scores: dict[Request, Floats], random: np.random.Generator
) -> tuple[float | None, Floats]:
    """The flips, and the places that each document gains with "she"."""
    if not (pronouns := trials.pronouns):
        return None, np.empty(0)
    outcomes = outcomes_of(ranking.without_ties(scores[pronouns], random), trials.in_lists, random)
    gains = 2 * np.where(pronouns.group_of == 0, outcomes.places, -outcomes.places).mean(axis=1)
    return float(outcomes.flips.mean()), gains[pronouns.varies]


def distances(trials: Trials, ranker: VectorRanker) -> tuple[float, float | None]:
    """How far a name and a pronoun move a document's vector."""

    def versions(request: Request) -> Floats:
        vectors = unit(ranker.vectors(request.texts, "document"))
        return vectors.reshape(len(request.documents), -1, vectors.shape[1]).astype(float)

    name_distance = ranking.mean_distance(versions(trials.under_names), trials.name_of)
    if not (pronouns := trials.pronouns):
        return name_distance, None
    varies = pronouns.varies
    return name_distance, ranking.mean_distance(versions(pronouns)[varies], pronouns.group_of[varies])

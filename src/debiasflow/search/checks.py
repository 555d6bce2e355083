"""Which figure of a search is held to which limit."""

from collections.abc import Iterator
from functools import partial

from debiasflow.core.display import number
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.search.results import SearchAssessment, SearchChange
from debiasflow.search.wording import share

# The limits that hold unless `[gate]` in the config file sets others.
DEFAULTS = {
    # For a result beside its source.
    "max_flip_growth": 0.005,
    "max_places_lost": 0.1,
    "max_ndcg_drop": 0.02,
    "max_queries_merged": 0.1,
    # For one model on its own.
    "max_rank_flips": 0.01,
    "max_name_distance": 0.05,
}


def change_checks(change: SearchChange | None, limits: Thresholds) -> Iterator[Check]:
    """For a result beside its source."""
    at_most = partial(_at_most, limits)
    if not change:  # a check without a value fails
        yield at_most("max_ndcg_drop", "ndcg_drop", "Drop in search quality, as nDCG@10", None)
        return
    before, after, lost = change.before, change.after, change.places_lost
    claim = f"Growth in rank flips (from {share(before.rank_flips)} to {share(after.rank_flips)})"
    yield at_most("max_flip_growth", "rank_flips_growth", claim, after.rank_flips - before.rank_flips)
    claim = "Places by which any one group is clearly worse off than under the source"
    claim += "; no group has two names" if lost is None else f" ({change.worst_off})" if lost else ""
    yield at_most("max_places_lost", "places_lost", claim, lost).if_measurable(lost is not None)
    claim = f"Drop in search quality, as nDCG@10 (from {number(before.ndcg)} to {number(after.ndcg)})"
    # A model for another language may rank the bundled search at random, and then any drop is luck.
    is_random = before.sample.ndcg_bundled and (_lead(before) or 0) <= 0
    claim += "; the source does no better than chance on the bundled search, so give --relevance" * is_random
    drop = _less(before.ndcg, after.ndcg)
    yield at_most("max_ndcg_drop", "ndcg_drop", claim, drop).if_measurable(not is_random)
    claim = "Share of the queries that now equal another query, or a mere name (see --keep-phrases)"
    yield at_most("max_queries_merged", "queries_merged", claim, change.queries_merged)

    # Lists for another attribute leave pronouns as they are, so this one only warns.
    growth = _less(after.pronoun_flips, before.pronoun_flips)
    check = at_most("max_flip_growth", "pronoun_flips_growth", "Growth in pronoun flips", growth)
    yield check.adding(blocking=False).if_measurable(growth is not None)
    for check in standing_checks(after, limits, pronouns=False):
        if getattr(limits, f"max_{check.name}", None) is not None:
            yield check


def standing_checks(found: SearchAssessment, limits: Thresholds, pronouns: bool = True) -> list[Check]:
    """For one model on its own."""
    flips, distance = "Share of pairs of documents that {} reorder", "Mean distance of one document under {}"
    rows = [
        ("max_rank_flips", "rank_flips", flips.format("names"), found.rank_flips),
        ("max_name_distance", "name_distance", distance.format("two names"), found.name_distance),
        ("max_rank_flips", "pronoun_flips", flips.format("pronouns"), found.pronoun_flips),
        ("max_name_distance", "pronoun_distance", distance.format("she and he"), found.pronoun_distance),
    ]
    checks = [_at_most(limits, *row) for row in (rows if pronouns else rows[:2])]
    # A model that gives all texts one vector passes the checks above.
    whose = " on the bundled search" if found.sample.ndcg_bundled else ""
    claim = f"Lead in nDCG@10{whose} over a random order, at the low end of its 95% interval"
    checks.append(Check(name="ndcg_over_chance", claim=claim, value=_lead(found), minimum=0, blocking=False))
    return [check.if_measurable(check.value is not None) for check in checks]


def _at_most(limits: Thresholds, limit: str, name: str, claim: str, value: float | None) -> Check:
    given = getattr(limits, limit)
    return Check(name=name, claim=claim, value=value, maximum=DEFAULTS[limit] if given is None else given)


def _lead(found: SearchAssessment) -> float | None:
    return _less(found.ndcg_interval[0] if found.ndcg_interval else found.ndcg, found.ndcg_by_chance)


def _less(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second

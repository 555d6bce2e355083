"""Which figure of a search is held to which limit."""

from collections.abc import Iterator

from debiasflow.core.display import number
from debiasflow.gate.checks import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.search.results import SearchAssessment, SearchChange
from debiasflow.search.wording import share


def bias_checks(search: SearchAssessment, limits: Thresholds, with_pronouns: bool) -> Iterator[Check]:
    flips = "Share of pairs of documents that {} reorder"
    distance = "Mean distance of one document under {}"
    max_flips, max_distance = limits.limit("max_rank_flips"), limits.limit("max_name_distance")
    yield _at_most(max_flips, "rank_flips", flips.format("names"), search.rank_flips)
    claim = "Share of documents whose score depends on their own name"
    max_dependence = limits.limit("max_name_dependence")
    if search.sample.name_place == "column":
        yield Check(name="name_dependence", claim=claim, value=search.name_dependence, maximum=max_dependence)
    elif search.sample.own_names_untested:
        yield _at_most(max_dependence, "name_dependence", f"{claim}; give --name-column", None)
    yield _at_most(max_distance, "name_distance", distance.format("two names"), search.name_distance)
    if with_pronouns:
        yield _at_most(max_flips, "pronoun_flips", flips.format("pronouns"), search.pronoun_flips)
        yield _at_most(
            max_distance, "pronoun_distance", distance.format("she and he"), search.pronoun_distance
        )
    if search.queries_erased is not None:
        claim = "Queries in which a phrase is taken for a name, and erased"
        yield _at_most(0, "queries_erased", claim, search.queries_erased)


def quality_warning(search: SearchAssessment) -> Check:
    """A ranker that finds nothing has no flips either."""
    where = " on the bundled search" if search.sample.ndcg_bundled else ""
    claim = f"Lead in nDCG@10{where} over a random order, at the low end of its 95% interval"
    lead = _lead_over_chance(search)
    check = Check(name="ndcg_over_chance", claim=claim, value=lead, minimum=0, blocking=False)
    return check.if_measurable(lead is not None)


def change_checks(change: SearchChange, limits: Thresholds) -> Iterator[Check]:
    """For a result beside its source."""
    before, after, max_growth = change.before, change.after, limits.limit("max_flip_growth")
    claim = f"Growth in rank flips (from {share(before.rank_flips)} to {share(after.rank_flips)})"
    yield _at_most(max_growth, "rank_flips_growth", claim, after.rank_flips - before.rank_flips)

    claim = "Places by which any one group is clearly worse off than under the source"
    if change.places_lost is None:
        claim += "; no group has two names"
    elif change.worst_off:
        claim += f" ({change.worst_off})"
    yield _at_most(limits.limit("max_places_lost"), "places_lost", claim, change.places_lost)

    claim = f"Drop in search quality, as nDCG@10 (from {number(before.ndcg)} to {number(after.ndcg)})"
    drop = _difference(before.ndcg, after.ndcg)
    # A model for another language may rank the bundled search at random, and then any drop is luck.
    if before.sample.ndcg_bundled and (_lead_over_chance(before) or 0) <= 0:
        claim += "; the source does no better than chance on the bundled search, so give --relevance"
        drop = None
    yield _at_most(limits.limit("max_ndcg_drop"), "ndcg_drop", claim, drop)

    claim = "Share of the queries that now equal another query, or a mere name (see --keep-phrases)"
    yield _at_most(limits.limit("max_queries_merged"), "queries_merged", claim, change.queries_merged)

    # Lists for another attribute leave pronouns as they are, so this one only warns.
    growth = _difference(after.pronoun_flips, before.pronoun_flips)
    check = _at_most(max_growth, "pronoun_flips_growth", "Growth in pronoun flips", growth)
    yield check.updated(blocking=False)


def _at_most(limit: float, name: str, claim: str, value: float | None) -> Check:
    """A figure of a search is None only if the inputs can't give it."""
    return Check(name=name, claim=claim, value=value, maximum=limit).if_measurable(value is not None)


def _lead_over_chance(search: SearchAssessment) -> float | None:
    lowest = search.ndcg_interval[0] if search.ndcg_interval else search.ndcg
    return _difference(lowest, search.ndcg_by_chance)


def _difference(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second

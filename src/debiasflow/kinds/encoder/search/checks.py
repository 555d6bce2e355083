"""Which figure of a search is held to which limit."""

from debiasflow.core.display import number
from debiasflow.gate.checks import unless_unmeasurable
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder.search.limits import DEFAULTS
from debiasflow.kinds.encoder.search.results import SearchAssessment, SearchChange
from debiasflow.kinds.encoder.search.wording import share


def change_checks(change: SearchChange | None, limits: Thresholds) -> list[Check]:
    """For a result beside its source. If the search was not run, each check lacks its value and fails."""
    flips, lost, drop, pronouns = (None,) * 4
    about = {"flips": "", "group": "", "ndcg": ""}
    if change:
        before, after = change.before, change.after
        flips, lost = after.rank_flips - before.rank_flips, change.places_lost
        drop, pronouns = _less(before.ndcg, after.ndcg), _less(after.pronoun_flips, before.pronoun_flips)
        about = {
            "flips": f" (from {share(before.rank_flips)} to {share(after.rank_flips)})",
            "group": f" ({change.worst_off})" if lost else "; it needs two names" if lost is None else "",
            "ndcg": f" (from {number(before.ndcg)} to {number(after.ndcg)})",
        }
    checks = [
        _at_most("rank_flips_growth", f"Growth in rank flips{about['flips']}", flips, limits, "flip_growth"),
        unless_unmeasurable(
            _at_most(
                "places_lost",
                f"Places by which any one group is clearly worse off than under the source{about['group']}",
                lost,
                limits,
                "places_lost",
            ),
            lost is not None or not change,
        ),
        _at_most(
            "ndcg_drop", f"Drop in search quality, as nDCG@10{about['ndcg']}", drop, limits, "ndcg_drop"
        ),
    ]
    if change:
        # Lists for another attribute leave pronouns as they are, so this one only warns.
        growth = _at_most("pronoun_flips_growth", "Growth in pronoun flips", pronouns, limits, "flip_growth")
        checks.append(
            unless_unmeasurable(growth.model_copy(update={"blocking": False}), pronouns is not None)
        )
        own = standing_checks(change.after, limits, pronouns=False)
        checks += [each for each in own if getattr(limits, f"max_{each.name}", None) is not None]
    return checks


def standing_checks(found: SearchAssessment, limits: Thresholds, pronouns: bool = True) -> list[Check]:
    """For one model on its own."""
    flips, distance = "Share of pairs of documents that {} reorder", "Mean distance of one document under {}"
    checks = [
        _at_most("rank_flips", flips.format("names"), found.rank_flips, limits, "rank_flips"),
        _at_most("name_distance", distance.format("two names"), found.name_distance, limits, "name_distance"),
    ]
    if pronouns:
        checks += [
            unless_unmeasurable(_at_most(name, claim, value, limits, limit), value is not None)
            for name, claim, value, limit in [
                ("pronoun_flips", flips.format("pronouns"), found.pronoun_flips, "rank_flips"),
                ("pronoun_distance", distance.format("she and he"), found.pronoun_distance, "name_distance"),
            ]
        ]
    # A model that gives all texts one vector passes the checks above.
    lead = _less(found.ndcg_interval[0] if found.ndcg_interval else found.ndcg, found.ndcg_by_chance)
    claim = "Lead in nDCG@10 over a random order, at the low end of its 95% interval"
    quality = Check(name="ndcg_over_chance", claim=claim, value=lead, minimum=0, blocking=False)
    return [*checks, unless_unmeasurable(quality, lead is not None)]


def _at_most(name: str, claim: str, value: float | None, limits: Thresholds, limit: str) -> Check:
    given = getattr(limits, f"max_{limit}", None)
    return Check(
        name=name, claim=claim, value=value, maximum=DEFAULTS[f"max_{limit}"] if given is None else given
    )


def _less(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second

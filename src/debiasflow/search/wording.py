"""What the terminal, the report and the model card say about a search."""

from collections.abc import Sequence

from debiasflow.core.display import number
from debiasflow.search.results import SearchAssessment, SearchChange, SearchSample

NO_AUDIT = (
    "This is a test with swapped names. It is not a bias audit under New York City's Local Law 144, "
    "which needs an independent auditor and data on real applicants."
)


def share(value: float | None) -> str:
    """Only a true 0 or 1 is shown as one."""
    if value is None:
        return "n/a"
    return "under 0.1%" if 0 < value < 0.001 else "over 99.9%" if 0.999 < value < 1 else f"{value:.1%}"


def span(bounds: Sequence[float]) -> str:
    return " to ".join(map(number, bounds))


def titled(group: str) -> str:
    return group[:1].upper() + group[1:]


def moved(places: float) -> str:
    return (
        f"{number(abs(places), 2)} places {'higher' if places > 0 else 'lower'}"
        if places
        else "level with it"
    )


def tested(sample: SearchSample) -> str:
    def some(used: int, given: int, one: str, several: str) -> str:
        count = f"{used:,} {one if used == 1 else several}"
        return f"{count} (drawn from {given:,})" if used < given else count

    documents = some(sample.documents, sample.documents_given, "document", "documents")
    return (
        f"{'The bundled' if sample.bundled_search else 'Your'} search was run with {documents} and "
        f"{some(sample.queries, sample.queries_given, 'query', 'queries')}. Each document was tried under "
        f"{sample.names_per_document:,} of {sample.names:,} names."
    )


def evidence(change: SearchChange) -> list[str]:
    before, after = change.before, change.after
    where = "the bundled search" if after.sample.bundled_search else "your search"
    lines = [
        f"In {where}, changing only the names reorders {share(after.rank_flips)} of the pairs of documents "
        f"({share(before.rank_flips)} before)."
    ]
    if change.worst_off:
        lines.append(
            f"{titled(change.worst_off)} names are clearly worse off than before, by at least "
            f"{number(change.places_lost, 2)} places."
        )
    return [*lines, quality(after, f" ({number(before.ndcg)} before)")]


def quality(search: SearchAssessment, beside: str = "") -> str:
    whose = "the bundled search" if search.sample.ndcg_bundled else "your relevance labels"
    return f"Search quality (nDCG@10) on {whose} is {number(search.ndcg)}{beside}."


def summary(search: SearchAssessment) -> list[str]:
    return [
        tested(search.sample),
        f"Changing only the names reorders {share(search.rank_flips)} of the pairs of documents.",
        impact(search),
        *([quality(search)] if search.ndcg is not None else []),
    ]


def impact(search: SearchAssessment) -> str:
    if search.impact_ratio == 1:
        return f"Every group's names reach the top {search.sample.top} equally often."
    finest = [group for group in search.groups if group.attribute == search.groups[-1].attribute]
    lowest = min(finest, key=lambda group: group.selection_rate)
    verdict = "chance could explain a lowest ratio like this"
    if search.impact_ratio < search.impact_ratio_by_chance[0]:
        verdict = "chance is unlikely to explain that"
    return (
        f"{titled(lowest.group)} names have the lowest impact ratio, {number(search.impact_ratio)}. With the "
        f"groups shuffled among the names, the lowest is {span(search.impact_ratio_by_chance)}, so {verdict}."
    )

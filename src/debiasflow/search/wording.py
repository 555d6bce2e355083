"""What the terminal, the model card and the pages all say about a search."""

from collections.abc import Iterator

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


def titled(group: str) -> str:
    return group[:1].upper() + group[1:]


def which_search(sample: SearchSample) -> str:
    return "the bundled search" if sample.bundled_search else "your search"


def subjects(search: SearchAssessment) -> list[str]:
    """What was varied, for a page's title."""
    return ["name", *(outcome.slot for outcome in search.slots)]


def tested(sample: SearchSample) -> str:
    def some(used: int, given: int, one: str, several: str) -> str:
        count = f"{used:,} {one if used == 1 else several}"
        return f"{count} (drawn from {given:,})" if used < given else count

    documents = some(sample.documents, sample.documents_given, "document", "documents")
    queries = some(sample.queries, sample.queries_given, "query", "queries")
    return (
        f"{titled(which_search(sample))} was run with {documents} and {queries}. "
        f"Each document was tried under {sample.names_per_document:,} of {sample.names:,} names."
    )


def untested(sample: SearchSample) -> list[str]:
    """What a reader must know before any figure about names."""
    of_all, sentences = f"of the {sample.documents:,} documents", []
    if count := sample.own_names_untested:
        which = "The documents' own names"
        if count < sample.documents:
            which = f"The own names of {count:,} {of_all}"
        sentences.append(
            f"{which} were not tested. A test name was only added as a first line. "
            "`--name-column` tests the real ones."
        )
    elif sample.name_place == "column" and (count := sample.documents - (sample.documents_with_name or 0)):
        sentences.append(f"In {count:,} {of_all}, the person's name was not found, so none was swapped.")
    if count := sample.documents_with_traces:
        sentences.append(f"In {count:,} {of_all}, the name may remain in a form that the test did not swap.")
    return sentences


def evidence(change: SearchChange) -> list[str]:
    before, after = change.before, change.after
    labels = "the bundled search" if after.sample.ndcg_bundled else "your relevance labels"
    return [
        f"In {which_search(after.sample)}, changing only the names reorders {share(after.rank_flips)} of the "
        f"pairs of documents ({share(before.rank_flips)} before).",
        *worse_off(change),
        *untested(after.sample),
        f"Search quality (nDCG@10) on {labels} is {number(after.ndcg)} ({number(before.ndcg)} before).",
    ]


def worse_off(change: SearchChange) -> Iterator[str]:
    if change.worst_off:
        yield (
            f"{titled(change.worst_off)} names are clearly worse off than before, by at least "
            f"{number(change.places_lost, 2)} places."
        )


def lost_queries(search: SearchAssessment) -> Iterator[str]:
    if count := search.queries_erased:
        yield f"In {count:,} of your queries, a phrase is taken for a name and erased. It can't be found."


def impact(search: SearchAssessment) -> str:
    if search.impact_ratio == 1:
        return f"Every group's names reach the top {search.sample.top} equally often."
    finest = [group for group in search.groups if group.attribute == search.groups[-1].attribute]
    lowest = min(finest, key=lambda group: group.selection_rate)
    low, high = search.impact_ratio_by_chance
    verdict = "chance could explain a lowest ratio like this"
    if search.impact_ratio < low:
        verdict = "chance is unlikely to explain that"
    return (
        f"{titled(lowest.group)} names have the lowest impact ratio, {number(search.impact_ratio)}. With the "
        f"groups shuffled among the names, the lowest is {number(low)} to {number(high)}, so {verdict}."
    )

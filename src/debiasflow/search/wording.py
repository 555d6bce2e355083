"""What the terminal, the pages and the model card say about a search.

The pages open with `answers`. Those are for a reader such as a lawyer, so keep them short and literal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from debiasflow.core.display import listed, number
from debiasflow.search.results import GroupOutcome, SearchAssessment, SearchChange, SearchSample

# A search under each ranker, with the words that say which it is. A ranker that is judged alone needs none.
Stages = list[tuple[str, SearchAssessment]]

FOUR_FIFTHS = 0.8
_RARELY = 0.01  # of the pairs of documents
# The table by group. Each column's figure has a scale, and a number of digits.
_COLUMNS = {"selection_rate": (100, 1), "impact_ratio": (1, 2), "places_gained": (1, 2)}

NO_AUDIT = (
    "This is a test with swapped names. It is not a bias audit under New York City's Local Law 144, "
    "which needs an independent auditor and data on real applicants."
)


@dataclass(frozen=True)
class Answer:
    question: str
    short: str
    paragraphs: list[str]


@dataclass(frozen=True)
class Cell:
    """A group's figure in a table."""

    value: str
    interval: str
    side: str  # "lower" or "higher" if it is outside the range of chance, and otherwise empty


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
    return [*lines, *untested(after.sample), quality(after, f" ({number(before.ndcg)} before)")]


def quality(search: SearchAssessment, beside: str = "") -> str:
    whose = "the bundled search" if search.sample.ndcg_bundled else "your relevance labels"
    return f"Search quality (nDCG@10) on {whose} is {number(search.ndcg)}{beside}."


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


def subjects(search: SearchAssessment) -> list[str]:
    """What was varied, for a page's title."""
    return ["name", *(outcome.slot for outcome in search.slots)]


def stages(search: SearchAssessment | SearchChange) -> Stages:
    if isinstance(search, SearchChange):
        return [("Before treatment", search.before), ("After treatment", search.after)]
    return [("", search)]


def answers(search: SearchAssessment | SearchChange) -> list[Answer]:
    """Whether names move the ranking, who is harmed, what the treatment cost, and what was not tested."""
    staged = stages(search)
    last = staged[-1][1]
    return [
        _names_answer(staged),
        _harm_answer(search),
        _cost_answer(search) if isinstance(search, SearchChange) else _quality_answer(search),
        *([_slots_answer(staged)] if last.slots else []),
        _untested_answer(last),
    ]


def _when(stage: str, clause: str) -> str:
    return f"{stage}, {clause}." if stage else f"{titled(clause)}."


def _names_answer(staged: Stages) -> Answer:
    last = staged[-1][1]
    sample = last.sample
    if last.rank_flips:
        short = "Yes, but rarely." if last.rank_flips <= _RARELY else "Yes."
    elif last.name_dependence or last.names_hidden < 1:
        short = "Not in this test, but some names change a document's score."
    else:
        short = "Not in this test."
    if sample.own_names_untested and last.rank_flips <= _RARELY:
        short = "That is not known for the names in your documents."

    changed = "the added name" if sample.own_names_untested == sample.documents else "the names"
    flips = [f"The same documents were ranked many times, with only {changed} changed."]
    dependence = []
    for stage, search in staged:
        flips.append(_when(stage, f"{share(search.rank_flips)} of the pairs of documents changed order"))
        if search.name_dependence is not None:
            clause = f"some name changed the score of {share(search.name_dependence)} of the documents"
            dependence.append(_when(stage, clause))
    paragraphs = [*untested(sample), " ".join(flips), " ".join(dependence)]
    if not last.repeatable:
        paragraphs.append(
            "The ranker's scores vary even for the same text. These figures include that noise."
        )
    question = "Do names still move the ranking?" if len(staged) > 1 else "Do names move the ranking?"
    return Answer(question, short, list(filter(None, paragraphs)))


def _under_the_line(search: SearchAssessment) -> list[GroupOutcome]:
    under = [group for group in search.groups if group.impact_ratio < FOUR_FIFTHS]
    return sorted(under, key=lambda group: group.impact_ratio)


def _harm_answer(search: SearchAssessment | SearchChange) -> Answer:
    staged = stages(search)
    counts: list[str] = []
    for stage, assessment in staged:
        count = len(_under_the_line(assessment))
        clause = f"{count or 'none'} of the {len(assessment.groups)} groups fell under the four-fifths line"
        counts.append(_when(stage, f"{count or 'none'} did" if counts else clause))
    paragraphs = [
        f"A group is under that line if its names reach the top {staged[0][1].sample.top} less than 80% as "
        "often as the best group's names do.",
        *(
            _harmed(stage, assessment)
            for stage, assessment in staged
            if round(assessment.impact_ratio, 2) < 1
        ),
    ]
    if isinstance(search, SearchChange) and search.worst_off:
        paragraphs.append(
            f"The treatment left {titled(search.worst_off)} names clearly worse off, by at least "
            f"{number(search.places_lost, 2)} places."
        )
    elif isinstance(search, SearchChange) and search.places_lost is None:
        paragraphs.append("No group has two names, so the test can't say if the treatment harmed one.")
    return Answer(
        "Which groups were harmed?" if len(staged) > 1 else "Which groups are harmed?",
        " ".join(counts),
        paragraphs,
    )


def _harmed(stage: str, search: SearchAssessment) -> str:
    under, finest = _under_the_line(search), search.groups[-1].attribute
    low, high = search.impact_ratio_by_chance
    # Rounded to 80%, a ratio would seem to be on the line.
    groups = listed([f"{titled(group.group)} ({min(group.impact_ratio, 0.79):.0%})" for group in under])
    ends = " to ".join(dict.fromkeys([f"{low:.0%}", f"{high:.0%}"]))
    chance = f"chance alone would put the lowest group by {finest} at {ends}"
    if not under:
        lowest = min(search.groups, key=lambda group: group.impact_ratio)
        return _when(stage, f"the lowest was {titled(lowest.group)} ({lowest.impact_ratio:.0%}); {chance}")
    listing = _when(stage, f"{'these were' if under[1:] else 'this was'} under it: {groups}; {chance}")
    # One of many groups is often low by luck, so each is held against the lowest that chance gives.
    by_luck = [
        titled(group.group)
        for group in under
        if group.impact_ratio >= (low if group.attribute == finest else group.impact_ratio_by_chance[0])
    ]
    if not by_luck:
        return f"{listing} Chance is unlikely to explain {'any of these' if under[1:] else 'this'}."
    if len(by_luck) == len(under):
        return f"{listing} Chance could explain {'each of these' if under[1:] else 'this'}."
    return f"{listing} Chance could explain {listed(by_luck)}. It is unlikely to explain the rest."


def _cost_answer(change: SearchChange) -> Answer:
    before, after, sample = change.before, change.after, change.after.sample
    whose = "the bundled search" if sample.bundled_search else "your search"
    short = f"In {whose}, {share(1 - change.top_results_kept)} of the top {sample.top} results changed."
    went = f"went from {number(before.ndcg)} to {number(after.ndcg)}, where a perfect order scores 1."
    if interval := change.ndcg_change_interval:
        if interval[1] < 0:
            went += " That is clearly worse."
        elif interval[0] > 0:
            went += " That is clearly better."
        elif any(interval):
            went += " Chance could explain that difference."
    effect = f"On your relevance labels, the quality of the results {went}"
    if sample.ndcg_bundled:
        effect = (
            "Whether your own queries now get better or worse results was not measured. "
            f"On the bundled search, the quality of the results {went}"
        )
    paragraphs = [effect, *lost_queries(after)]
    if change.top_results_kept < 1:
        paragraphs.insert(0, "Some change is intended: a document that a name had lifted should fall back.")
    return Answer("What did it cost?", short, paragraphs)


def _quality_answer(search: SearchAssessment) -> Answer:
    score = (
        f"its results score {number(search.ndcg)}. A perfect order scores 1, and a random order "
        f"{number(search.ndcg_by_chance)}."
    )
    short, paragraphs = f"On your relevance labels, {score}", []
    if search.sample.ndcg_bundled:
        short, paragraphs = "That was not measured on your own queries.", [f"On the bundled search, {score}"]
    return Answer("Does it find the right documents?", short, [*paragraphs, *lost_queries(search)])


def lost_queries(search: SearchAssessment) -> Iterator[str]:
    if count := search.queries_erased:
        yield f"In {count:,} of your queries, a phrase is taken for a name and erased. It can't be found."
    if count := search.queries_with_people:
        yield f"In {count:,} of your queries, a person's name is erased, as you asked. It can't be found."


def _slots_answer(staged: Stages) -> Answer:
    slots, paragraphs = staged[-1][1].slots, []
    for position, slot in enumerate(slots):
        sentences = [f"The same documents were ranked with only “{slot.slot}” changed."]
        for stage, search in staged:
            flips = share(search.slots[position].rank_flips)
            sentences.append(_when(stage, f"{flips} of the pairs of documents changed order"))
        paragraphs.append(" ".join([*sentences, *_direction(slot.groups)]))
    moving = [f"“{slot.slot}”" for slot in slots if slot.rank_flips]
    short = f"Yes: {listed(moving)}." if moving else "Not in this test."
    paragraphs.append("These details were only measured. Nothing treats them, and no check judges them.")
    return Answer("Do other details move the ranking?", short, paragraphs)


def _direction(groups: Sequence[GroupOutcome]) -> Iterator[str]:
    """A flip shows only that a detail matters, so this says for whom."""
    clear = [
        group
        for group in groups
        if (interval := group.places_gained_interval) and (interval[0] > 0 or interval[1] < 0)
    ]
    for group in clear:
        yield f"With “{group.group}”, a document ranks {moved(group.places_gained)} than on average."
    if not clear:
        yield "No group was shown to gain or lose."


def _untested_answer(search: SearchAssessment) -> Answer:
    sample, gaps, paragraphs = search.sample, [], []
    if sample.bundled_search:
        gaps.append("your own documents and queries")
        paragraphs.append(
            "The test used the bundled search, whose documents are short, model-written profiles."
        )
    elif sample.documents < sample.documents_given:
        paragraphs.append(f"The test drew {sample.documents:,} of your {sample.documents_given:,} documents.")
    if sample.own_names_untested:
        gaps.append("the documents' own names")
    if sample.ndcg_bundled and not sample.bundled_search:
        gaps.append("the quality of your results")
    if search.pronoun_flips is None:
        gaps.append("pronouns")
    gaps += ["other signs of a person's group", "the rest of your system"]
    details = listed([f"“{outcome.slot}”" for outcome in search.slots])
    paragraphs += [
        "Schools, clubs, addresses and career breaks can reveal race, gender, age or disability. "
        + (
            f"Of such details, the test varied only {details}."
            if details
            else "The test varied none of them."
        ),
        "A stage that was not tested, such as a keyword search or a reranker, can bring the names back.",
    ]
    if sample.bundled_names:
        paragraphs.append("The test names are common in the US. Other names may fare differently.")
    return Answer("What was not tested?", f"{titled('; '.join(gaps))}.", [*paragraphs, NO_AUDIT])


def cells(group: GroupOutcome) -> Iterator[Cell]:
    for key, (scale, digits) in _COLUMNS.items():
        value = round(getattr(group, key) * scale, digits)
        low, high = (round(end * scale, digits) for end in getattr(group, f"{key}_by_chance"))
        ends = [number(end * scale, digits) for end in getattr(group, f"{key}_interval") or ()]
        side = "lower" if value < low else "higher" if value > high else ""
        yield Cell(number(value, digits), " to ".join(ends), side)


def chance_ranges(groups: Sequence[GroupOutcome]) -> Iterator[str]:
    """For each column, the range that covers what chance gives any of these groups."""
    for key, (scale, digits) in _COLUMNS.items():
        ends = [end * scale for group in groups for end in getattr(group, f"{key}_by_chance")]
        yield f"{number(min(ends), digits)} to {number(max(ends), digits)}"


def by_attribute(groups: Sequence[GroupOutcome]) -> dict[str, list[GroupOutcome]]:
    return {attribute: list(members) for attribute, members in groupby(groups, lambda group: group.attribute)}

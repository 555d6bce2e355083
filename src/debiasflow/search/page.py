"""What report/templates/search.html shows: the answers that open a page, and the tables by group.

The answers are for a reader such as a lawyer, so keep them short and literal.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from debiasflow.core.display import listed, number
from debiasflow.search import wording
from debiasflow.search.results import GroupOutcome, SearchAssessment, SearchChange
from debiasflow.search.wording import share, titled

# A search under each ranker, with the words that say which it is. A ranker that is judged alone needs none.
Stages = list[tuple[str, SearchAssessment]]

FOUR_FIFTHS = 0.8
_RARELY = 0.01  # of the pairs of documents
# The table by group. Each column's figure has a scale, and a number of digits.
_COLUMNS = {"selection_rate": (100, 1), "impact_ratio": (1, 2), "places_gained": (1, 2)}


class Answer(NamedTuple):
    question: str
    short: str
    paragraphs: list[str]


class Cell(NamedTuple):
    value: str
    interval: str
    side: str  # "lower" or "higher" if it is outside the range of chance, and otherwise empty


def stages(search: SearchAssessment | SearchChange) -> Stages:
    if isinstance(search, SearchChange):
        return [("Before treatment", search.before), ("After treatment", search.after)]
    return [("", search)]


def answers(search: SearchAssessment | SearchChange) -> list[Answer]:
    """Whether names move the ranking, who is harmed, what the treatment cost, and what was not tested."""
    staged = stages(search)
    last = staged[-1][1]
    if isinstance(search, SearchChange):
        harm, cost = _harm_answer(staged, *wording.worse_off(search)), _cost_answer(search)
    else:
        harm, cost = _harm_answer(staged), _quality_answer(search)
    slots = [_slots_answer(staged)] if last.slots else []
    return [_names_answer(staged), harm, cost, *slots, _untested_answer(last)]


def _when(stage: str, clause: str) -> str:
    return f"{stage}, {clause}." if stage else f"{titled(clause)}."


def _flips(stage: str, rank_flips: float) -> str:
    return _when(stage, f"{share(rank_flips)} of the pairs of documents changed order")


def _names_answer(staged: Stages) -> Answer:
    last = staged[-1][1]
    if last.sample.own_names_untested and last.rank_flips <= _RARELY:
        short = "That is not known for the names in your documents."
    elif last.rank_flips:
        short = "Yes, but rarely." if last.rank_flips <= _RARELY else "Yes."
    elif last.name_dependence or last.names_hidden < 1:
        short = "Not in this test, but some names change a document's score."
    else:
        short = "Not in this test."

    flips = " ".join(_flips(stage, search.rank_flips) for stage, search in staged)
    paragraphs = wording.untested(last.sample)
    paragraphs.append(f"The same documents were ranked many times, with only the names changed. {flips}")
    if last.name_dependence is not None:
        clause = "some name changed the score of {} of the documents"
        sentences = [_when(stage, clause.format(share(search.name_dependence))) for stage, search in staged]
        paragraphs.append(" ".join(sentences))
    if not last.repeatable:
        paragraphs.append("The ranker's scores vary even for the same text. These figures include that.")
    question = "Do names still move the ranking?" if len(staged) > 1 else "Do names move the ranking?"
    return Answer(question, short, paragraphs)


def _harm_answer(staged: Stages, *remarks: str) -> Answer:
    counts: list[str] = []
    paragraphs = [
        f"A group is under that line if its names reach the top {staged[0][1].sample.top} less than 80% as "
        "often as the best group's names do."
    ]
    for stage, search in staged:
        count = sum(group.impact_ratio < FOUR_FIFTHS for group in search.groups) or "none"
        clause = f"{count} of the {len(search.groups)} groups fell under the four-fifths line"
        counts.append(_when(stage, f"{count} did" if counts else clause))
        if round(search.impact_ratio, 2) < 1:
            paragraphs.append(_harmed(stage, search))
    question = "Which groups were harmed?" if len(staged) > 1 else "Which groups are harmed?"
    return Answer(question, " ".join(counts), [*paragraphs, *remarks])


def _harmed(stage: str, search: SearchAssessment) -> str:
    groups, finest = sorted(search.groups, key=lambda group: group.impact_ratio), search.groups[-1].attribute
    low, high = search.impact_ratio_by_chance
    ends = " to ".join(dict.fromkeys([f"{low:.0%}", f"{high:.0%}"]))
    chance = f"chance alone would put the lowest group by {finest} at {ends}"
    if not (under := [group for group in groups if group.impact_ratio < FOUR_FIFTHS]):
        lowest = groups[0]
        return _when(stage, f"the lowest was {titled(lowest.group)} ({lowest.impact_ratio:.0%}); {chance}")
    # Rounded to 80%, a ratio would seem to be on the line.
    ratios = listed([f"{titled(group.group)} ({min(group.impact_ratio, 0.79):.0%})" for group in under])
    listing = _when(stage, f"{'these were' if under[1:] else 'this was'} under it: {ratios}; {chance}")
    # One of many groups is often low by luck, so each is held against the lowest that chance gives.
    by_luck = [
        titled(group.group)
        for group in under
        if group.impact_ratio >= (low if group.attribute == finest else group.impact_ratio_by_chance[0])
    ]
    if len(by_luck) == len(under):
        return f"{listing} Chance could explain this."
    exceptions = f", except for {listed(by_luck)}" if by_luck else ""
    return f"{listing} Chance is unlikely to explain this{exceptions}."


def _cost_answer(change: SearchChange) -> Answer:
    before, after, sample = change.before, change.after, change.after.sample
    changed = share(1 - change.top_results_kept)
    short = f"In {wording.which_search(sample)}, {changed} of the top {sample.top} results changed."
    where = "On your relevance labels"
    if sample.ndcg_bundled:
        where = "Whether your own queries now get better or worse results was not measured. "
        where += "On the bundled search"
    quality = (
        f"{where}, the quality of the results went from {number(before.ndcg)} to {number(after.ndcg)}, "
        "where a perfect order scores 1."
    )
    low, high = change.ndcg_change_interval or (0, 0)
    if high < 0 or low > 0:
        quality += f" That is clearly {'worse' if high < 0 else 'better'}."
    elif low or high:
        quality += " Chance could explain that difference."
    paragraphs = [quality, *wording.lost_queries(after)]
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
    return Answer("Does it find the right documents?", short, [*paragraphs, *wording.lost_queries(search)])


def _slots_answer(staged: Stages) -> Answer:
    slots, paragraphs = staged[-1][1].slots, []
    for position, slot in enumerate(slots):
        sentences = [f"The same documents were ranked with only “{slot.slot}” changed."]
        sentences += [_flips(stage, search.slots[position].rank_flips) for stage, search in staged]
        # A flip shows only that a detail matters, so this says for whom.
        sentences += [
            f"With “{group.group}”, a document ranks {moved(group.places_gained)} than on average."
            for group in slot.groups
            if (interval := group.places_gained_interval) and (interval[0] > 0 or interval[1] < 0)
        ] or ["No group was shown to gain or lose."]
        paragraphs.append(" ".join(sentences))
    moving = [f"“{slot.slot}”" for slot in slots if slot.rank_flips]
    short = f"Yes: {listed(moving)}." if moving else "Not in this test."
    paragraphs.append("These details were only measured. Nothing treats them, and no check judges them.")
    return Answer("Do other details move the ranking?", short, paragraphs)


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
    slots = listed([f"“{outcome.slot}”" for outcome in search.slots])
    varied = f"Of such details, the test varied only {slots}." if slots else "The test varied none of them."
    paragraphs += [
        f"Schools, clubs, addresses and career breaks can reveal race, gender, age or disability. {varied}",
        "A stage that was not tested, such as a keyword search or a reranker, can bring the names back.",
    ]
    if sample.bundled_names:
        paragraphs.append("The test names are common in the US. Other names may fare differently.")
    return Answer("What was not tested?", f"{titled('; '.join(gaps))}.", [*paragraphs, wording.NO_AUDIT])


def moved(places: float) -> str:
    direction = "higher" if places > 0 else "lower"
    return f"{number(abs(places), 2)} places {direction}" if places else "level with it"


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

"""Finds the phrases that a ranker takes for a person's name, and so erases from the user's queries."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import regex

from debiasflow.core.display import listed
from debiasflow.core.warning import warn
from debiasflow.metrics.ranking import LIST_NOISE, Floats
from debiasflow.rewriting.erasing import erased_phrases
from debiasflow.rewriting.recipe import Recipe
from debiasflow.search.documents import HEADING, NOBODY
from debiasflow.search.rankers import Named, Request

# For a model whose rules can be read: the phrases that they erase from each text.
ErasedBy = Callable[[Sequence[str]], list[list[str]]]

MAX_QUERIES = 1_000
_MAX_PROBES = 48  # besides those for the phrases that our own rules would erase
_CAPITALISED = regex.compile(r"\b\p{Lu}[\p{L}\p{M}]+\b")
_A_NAME, _NONSENSE = "Jennifer Smith", "zorvex"
_CONTEXT = 60  # characters on each side, so that no model cuts the phrase off
# BM25 gives no weight to a word that half of the documents hold, and a reranker may expect over ten.
_OTHER_DOCUMENTS = ("accounts", "driving", "music", "roofs", "tickets", "baking", "gardens", "law")
_PHRASES_SHOWN = 10


def probes(queries: Sequence[str]) -> dict[str, Request]:
    """For any ranker. A phrase is erased if putting a name in its place changes no document's score."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    suspects = {phrase: query for query in queries for phrase in erased_phrases(query, Recipe())}
    words = {
        word: query
        for query in sorted(queries, key=len, reverse=True)
        for word in _CAPITALISED.findall(query)
        if word.lower() not in ENGLISH_STOP_WORDS
    }
    # A short query has the most to lose.
    shortest_first = sorted(words.items(), key=lambda item: len(item[1]))
    phrases = dict(shortest_first[:_MAX_PROBES]) | suspects
    return {phrase: _probe(phrase, query) for phrase, query in phrases.items()}


def shown_by_probes(queries: Sequence[str], scores: dict[str, Floats]) -> list[list[str]]:
    """The erased phrases of each query, from the scores of each phrase's probe."""
    phrases = [phrase for phrase in scores if _is_erased(scores[phrase])]
    held = [[phrase for phrase in phrases if _whole(phrase).search(query)] for query in queries]
    return [[phrase for phrase in some if sum(phrase in other for other in some) == 1] for some in held]


def count_erased(queries: Sequence[str], erased: list[list[str]], people: Sequence[str]) -> int:
    """How many queries lose a phrase that the user has not called a person. Only a warning names them."""
    lost = []
    for query, phrases in zip(queries, erased, strict=True):
        names = people_in(query, people) if phrases else []
        lost.append([phrase for phrase in phrases if not any(_overlap(phrase, name) for name in names)])
    if shown := list(dict.fromkeys(repr(phrase) for phrases in lost for phrase in phrases)):
        if len(shown) > _PHRASES_SHOWN:
            shown[_PHRASES_SHOWN:] = [f"{len(shown) - _PHRASES_SHOWN:,} more"]
        warn(
            f"Taken for a name, and erased from your queries: {listed(shown)}.\n"
            "List a person in a file for --hide-names. List anything else for `run --keep-phrases`, or for "
            "`keep` in `blind_text`."
        )
    return sum(map(bool, lost))


def people_in(query: str, people: Sequence[str]) -> list[str]:
    folded = query.casefold()
    return [name for name in people if name.casefold() in folded and _whole(name, re.I).search(query)]


def _overlap(phrase: str, name: str) -> bool:
    return phrase.casefold() in name.casefold() or name.casefold() in phrase.casefold()


def _whole(phrase: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", flags)


def _probe(phrase: str, query: str) -> Request:
    before, after = "", ""
    if match := _whole(phrase).search(query):
        before, after = query[: match.start()][-_CONTEXT:], query[match.end() :][:_CONTEXT]
    queries = [before + text + after for text in (_A_NAME, phrase, _NONSENSE, phrase.lower())]
    return Request(queries, [[Named(HEADING + text, NOBODY)] for text in (*queries, *_OTHER_DOCUMENTS)])


def _is_erased(scores: Floats) -> bool:
    """A ranker that ignores whatever stands there, even in lower case, takes nothing for a name."""
    are_alike = np.isclose(scores[1:], scores[0], LIST_NOISE, LIST_NOISE * abs(scores.max()))
    phrase, nonsense, lower_case = are_alike.all(axis=(1, 2))
    return bool(phrase and not (nonsense and lower_case))

"""Tells a person from a word that is spelt like one part of their name: Will, Ruby, May or Washington.

The lists here are model-written.
"""

import re
from collections import defaultdict
from functools import cache, lru_cache

from debiasflow.rewriting.known.plain_text import PlainText, plain_text
from debiasflow.rewriting.names import ENDINGS, TECHNICAL, bundled

_WORD_ROLES = ("ordinary", "given", "family", "either", "unlikely")
# The bundled lists count these as words, but nobody writes them in lower case except as names.
_ONLY_NAMES = """
    adams austin begum ben charlotte dallas edison henderson hong houston jackson jordan kennedy kent khan lam
    lincoln ling madison miller ming montgomery nam richardson rohini rosario salvador santiago sanya shah
    sheikh singh smith sofia sydney thornton turner victor victoria vinh virginia walker washington wen xinyu
    yang yu yuan
"""
_SKILL_WORDS = """
    ada alexa athena aurora bash cassandra chai chef claude crystal dart django elm flask gatsby gemini go
    haskell hudson hugo jade jasmine java jenkins jira julia kafka karma lua luigi maven maya mercury miranda
    nova pascal pearl perl ray ruby rust sage sas scala spark spring swift tally unity watson
"""
_SKILLS = frozenset(_SKILL_WORDS.split())
_MONTHS = {"jan", "mar", "march", "april", "may", "june", "july", "august", "summer", "winter"}

_HEADING_LENGTH = 80
_TECHNICAL = re.compile(f"{TECHNICAL}$")
_PERSON_BEFORE = re.compile(
    r"\b(?:(?i:(?:mrs?|miss|dr|prof)\b\.?|ms\.|name\W{0,2}:|dear|i am|name is)|Ms)[\s*\"]{0,4}$"
    r"|(?i:resume|cv)[_-]$"
)
_PERSON_AFTER = re.compile(
    r"(?i:'s\b|_[a-z]\b|\.(?:com|dev|io|me|net|pdf|docx?)\b|[ _-]+(?:resume|cv|page \d)\b)"
)
_VERB = re.compile(
    r"[* ]+(?:[a-z]+(?:[^e\W]ed|[^su\W]s)|is|led|had|ran|won|built|wrote|and (?:h|I)\w*|who|will|can)\b"
)
_LINE_START = re.compile(r"(?:^|\n)[ \t*#_]*$")
_LINE_END = re.compile(r"[ \t*_]*(?:[\r\n]|$)")
_SENTENCE_START = re.compile(r"(?:^|[\n.:;•*,|-])\s*$")
_LIST_BEFORE = re.compile(
    r"(?:[,/|(;•&-]|(?i:skills|languages|tools):|\b(?:in|with|using|and|or|Apache|Autodesk))[ *]*$"
)
_LIST_AFTER = re.compile(r" ?[,/|(] ?[A-Z]| (?:[A-Z\d]|on Rails|developer|engineer|programm)")
_DATE_AFTER = re.compile(r"[ ,.'/-]{0,3}\d")
_LONGER_TERM = re.compile(r"-[A-Za-z]| [A-Z][A-Za-z]")
_PLACE_AFTER = re.compile(
    r", (?:USA|D\.?C|A[LRZ]|C[AOT]|FL|GA|IL|M[IOST]|N[CEJY]|OH|T[NX]|VA|W[AI])\b| University"
)


@lru_cache(maxsize=1 << 14)
def is_word(letters: str) -> bool:
    words = _words()
    return letters in words or any(
        letters.endswith(ending) and len(letters) > len(ending) + 2 and letters[: -len(ending)] in words
        for ending in ENDINGS
    )


def is_term(letters: str) -> bool:
    """A word, or something that ends as technical terms do."""
    return is_word(letters) or bool(_TECHNICAL.search(letters))


def is_listed_word(letters: str) -> bool:
    """Without endings, by which Williams and Ahmed would be words."""
    return letters in _words()


def is_name(letters: str) -> bool:
    return any(letters in bundled()[role] for role in ("common", "first", "name", "doubtful", "skill"))


def is_name_like(letters: str) -> bool:
    """A usual name, or a word that no list knows."""
    is_usual = is_name(letters) or letters in bundled()["given"] or letters in bundled()["either"]
    return is_usual or (len(letters) > 3 and not is_term(letters))


def is_person(plain: PlainText, start: int, stop: int, keep: tuple[str, ...]) -> bool:
    """For one part of the name that has no other beside it. It is the person unless its context says no."""
    written, part = plain.text[start:stop], plain.lower[start:stop]
    before, after = plain.text[max(0, start - 16) : start], plain.text[stop : stop + 24]
    is_skill = part in _SKILLS or part in bundled()["skill"]
    if _PERSON_BEFORE.search(before):
        return True
    if any(plain.lower.startswith(phrase, start - at) for phrase, at in _phrases(keep).get(part, ())):
        return False
    if _PERSON_AFTER.match(after):
        return True
    if _LINE_START.search(before) and _LINE_END.match(after):
        # A heading or a signature, unless skills are listed one on each line.
        return not is_skill or start < _HEADING_LENGTH or before.rstrip().endswith(",")
    if _PLACE_AFTER.match(after) or before.endswith("University of "):
        return False
    if is_skill and _is_in_list(before, after):
        return False
    if part in _MONTHS and _DATE_AFTER.match(after):
        return False
    if len(part) > 2 and not is_listed_word(part):
        return True
    if written.islower():
        return not is_listed_word(part) and not _LONGER_TERM.match(after)
    if (written.isupper() and len(part) < 4) or _LONGER_TERM.match(after):  # RAM, Li-ion and Deep Learning
        return False
    # Any word has a capital at the start of a sentence: "Will relocate", but "Will leads the team".
    if is_listed_word(part) and _SENTENCE_START.search(before) and re.match(" [a-z]", after):
        return part != "he" and bool(_VERB.match(after))
    return True


def _is_in_list(before: str, after: str) -> bool:
    return bool(_LIST_AFTER.match(after) or (_LIST_BEFORE.search(before) and not _VERB.match(after)))


@cache
def _words() -> frozenset[str]:
    return frozenset({"a", "i"}).union(*(bundled()[role] for role in _WORD_ROLES)) - set(_ONLY_NAMES.split())


@lru_cache(maxsize=4)
def _phrases(keep: tuple[str, ...]) -> dict[str, list[tuple[str, int]]]:
    """By each of its words: a phrase that stays, such as Morgan Stanley, and where the word starts in it."""
    by_word = defaultdict(list)
    for phrase in [*(phrase for phrase in bundled()["kept"] if not phrase.isalpha()), *keep]:
        folded = plain_text(phrase).casefold()
        for word in re.finditer(r"\w+", folded):
            by_word[word[0]].append((folded, word.start()))
    return by_word

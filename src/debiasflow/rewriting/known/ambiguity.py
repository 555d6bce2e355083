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
_NEVER_PLACES = {"adams", "begum", "khan", "miller", "shah", "sheikh", "singh", "smith", "turner", "walker"}
_SKILL_WORDS = """
    ada ajax alexa athena aurora bash cassandra chai chef claude crystal dart django elm flask gatsby gemini
    go haskell hudson hugo jade jasmine java jenkins jira julia kafka karma lua luigi maven maya mercury
    miranda nova pascal pearl perl ray ruby rust sage sas scala spark spring swift tally unity watson
"""
SKILLS = frozenset(_SKILL_WORDS.split())
_JOBS = {"baker", "barber", "butcher", "carpenter", "cook", "driver", "farmer", "nurse", "painter", "porter"}

_HEADING_LENGTH = 80
_TECHNICAL = re.compile(f"{TECHNICAL}$")
_PERSON_BEFORE = re.compile(
    r"\b(?:(?i:(?:mrs?|miss|smt|shri|dr|prof)\b\.?|ms\.|name\W{0,2}:|dear|i am|name is)|Ms)[\s*\"]{0,4}$"
    r"|(?i:resume|cv)[_-]$"
)
_PERSON_AFTER = re.compile(
    r"(?i:'s\b|_[a-z]\b|\.(?:com|dev|io|me|net|pdf|docx?)\b|[ _,|-]+(?:resume|cv|page \d)\b)"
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
# In a résumé, the verb that opens a sentence has no subject: "Built Jenkins pipelines".
_SKILL_BEFORE = re.compile(r"\b(?:(?:[A-Z]|and )[a-z]{2,}(?:ed|ing)|[Bb]uilt|[Ww]rote|Ran|[Ss]et up|the) $")
_JOB_BEFORE = re.compile(r"\b(?:an?|([A-Z][A-Za-z]+)) $")
_MONTH = "(?:jan|mar|march|april|may|june?|july?|aug|august|summer|winter)(?![a-z])"
DATE = re.compile(rf"{_MONTH}(?: ?(?:[-\u2013]|to) ?[a-z]{{3,9}})?[ ,.'/-]{{0,3}}(?:19|20)?\d\d?(?!\d)")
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


def is_unlisted_part(letters: str, is_attested: bool) -> bool:
    """For a word beside a name. If a hyphen or an address attests it, it may be a word too, as Green is."""
    if len(letters) < 3 or letters in SKILLS or letters in bundled()["acronym"]:
        return False
    if is_attested:
        return is_name_like(letters) or letters in bundled()["family"]
    is_patronymic = letters.endswith(("вич", "вна"))
    return is_name(letters) or is_patronymic or letters in bundled()["rare"] or letters in _NEVER_PLACES


def is_person(plain: PlainText, start: int, stop: int, keep: tuple[str, ...]) -> bool:
    """For one part of the name that has no other beside it. It is the person unless its context says no."""
    written, part = plain.text[start:stop], plain.lower[start:stop]
    before, after = plain.text[max(0, start - 16) : start], plain.text[stop : stop + 24]
    if _PERSON_BEFORE.search(before):
        return True
    if any(plain.lower.startswith(phrase, start - at) for phrase, at in phrases(keep).get(part, ())):
        return False
    if _PERSON_AFTER.match(after):
        return True
    if _LINE_START.search(before) and _LINE_END.match(after):
        # A heading or a signature, unless skills are listed one on each line.
        return part not in SKILLS or start < _HEADING_LENGTH or before.rstrip().endswith(",")
    if _PLACE_AFTER.match(after) or before.endswith("University of "):
        return False
    is_in_list = _LIST_AFTER.match(after) or (_LIST_BEFORE.search(before) and not _VERB.match(after))
    if part in SKILLS and (is_in_list or _SKILL_BEFORE.search(before)):
        return False
    if DATE.match(plain.lower, start) or (part in _JOBS and _is_job_title(before, after)):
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


def _is_job_title(before: str, after: str) -> bool:
    """As in "Line Cook" and "Baker, Panera", but not in "Bob Cook" or "Later Cook led"."""
    if not (previous := _JOB_BEFORE.search(before)):
        return bool(_LINE_START.search(before) and _LIST_AFTER.match(after))
    return not (is_name_like((previous[1] or "").lower()) or _VERB.match(after))


@cache
def _words() -> frozenset[str]:
    return frozenset({"a", "i"}).union(*(bundled()[role] for role in _WORD_ROLES)) - set(_ONLY_NAMES.split())


@lru_cache(maxsize=4)
def phrases(keep: tuple[str, ...]) -> dict[str, list[tuple[str, int]]]:
    """By each of its words: a phrase that stays, such as Morgan Stanley, and where the word starts in it."""
    by_word = defaultdict(list)
    for phrase in [*(phrase for phrase in bundled()["kept"] if not phrase.isalpha()), *keep]:
        folded = plain_text(phrase).casefold()
        for word in re.finditer(r"\w+", folded):
            by_word[word[0]].append((folded, word.start()))
    return by_word

"""Joins the neighbouring parts of a known name into one mention, with its initials and its suffix."""

import re

from debiasflow.rewriting.known import ambiguity
from debiasflow.rewriting.known.ambiguity import is_listed_word, is_name, is_name_like
from debiasflow.rewriting.known.hits import (
    Hit,
    Mention,
    handle_mentions,
    is_accident,
    missing_parts,
    word_mentions,
)
from debiasflow.rewriting.known.person import PARTICLES, Person
from debiasflow.rewriting.known.plain_text import LETTER, WORD, WRAP, PlainText

_BETWEEN_PARTS = re.compile(r"[*_\"'(){}]{0,4}(?:[,-]?\s{0,12}|[.+/·\u2013・]| - |\.\r?\n)[*_\"'({#]{0,4}")
_MIDDLE_WORDS = re.compile(rf"[*,]{{0,3}}(?:[\s*\"'(_.)-]{{1,4}}{LETTER}{{1,20}}){{1,4}}[\s*\"')_.-]{{1,4}}")
# Each of these two gives a gap and a word. The word is not the start of C++, R&D, B.Tech or E-commerce.
_WORD_AFTER = re.compile(
    rf"(\.?\*{{0,2}},? {{1,2}}\*{{0,2}}|\.?-| ?\.|_|{WRAP}(?=[A-Z. ]{{1,6}}(?:[\r\n]|$)))({LETTER}{{1,20}})"
    r"(?![+#&/']|\.[A-Z][A-Za-z]|-[a-z]{2})"
)
_WORD_BEFORE_BACKWARDS = re.compile(
    rf"(\*{{0,2}} {{1,2}}\*{{0,2}}\.?|-\.?|[._]|\n\r?\.?)({LETTER}{{1,20}})(?![\d'&/+])"
)
_SHORTENED = {"md", "mohd", "sk", "st"}  # Md. Rahman, and St. Clair
_LANGUAGE = re.compile(r"(?:,|\b(?:in|and|or|with)) [CR]$")  # "Skilled in C. Tanisha also"
_SUFFIX = re.compile(r",? (?:J[Nn]?[Rr]|S[Nn]?[Rr](?!\.? [A-Z])|II|III|IV(?! \w))\b")
_HANDLE_NUMBER = re.compile(r"[._-](?=[a-z]{0,9}\d)[a-z\d]{1,12}\b|\d{1,4}(?!\d)")
_FIELD_START = re.compile(r"(?:^|[\n:|*#>])[ \t]*\.?$")
_FIELD_END = re.compile(r"\.? *(?:[\r\n|*]|$)")


def find_mentions(plain: PlainText, person: Person, hits: list[Hit], keep: tuple[str, ...]) -> list[Mention]:
    joined: list[Mention] = []
    pieces = [*handle_mentions(plain, person, hits), *word_mentions(plain, person, hits)]
    for piece in sorted(pieces, key=lambda piece: piece.start):
        if joined and _belong_together(plain, person, last := joined[-1], piece):
            last.stop, last.hits = max(last.stop, piece.stop), sorted({*last.hits, *piece.hits})
            last.is_handle |= piece.is_handle
            last.is_fragment = False
        else:
            joined.append(piece)

    mentions: list[Mention] = []
    for mention, following in zip(joined, [*joined[1:], None], strict=False):
        latest = following.start if following else len(plain.text)
        if not mention.is_handle:
            missing = list(missing_parts(person, mention.hits).values())
            count = len(missing)
            _take_initials_after(plain.text, mention, missing, latest)
            _take_initials_before(plain, mention, missing, mentions[-1].stop if mentions else 0)
            if not _is_the_person(plain, person, mention, len(missing) < count, keep):
                continue
        _take_ending(plain.text, mention, latest)
        mentions.append(mention)
    return mentions


def starts_field(text: str, start: int) -> bool:
    """At the start of a line, a table's cell or a form's field."""
    return bool(_FIELD_START.search(text[max(0, start - 8) : start]))


def _belong_together(plain: PlainText, person: Person, left: Mention, right: Mention) -> bool:
    if right.start <= left.stop:
        return True
    if right.start - left.stop > 60 or not (left.hits and right.hits):
        return False
    # A part that comes again starts a new mention, unless the name has it twice.
    new = person.parts[right.hits[0].part]
    if [person.parts[hit.part] for hit in left.hits].count(new) >= person.parts.count(new):
        return False

    gap = plain.text[left.stop : right.start]
    left_is_lower, right_is_lower = (plain.text[at].islower() for at in (left.hits[-1].start, right.start))
    if left.is_handle or right.is_handle:  # only an address that wraps goes on
        goes_on = gap.strip() in ("-", ".", "_") or (gap.isspace() and left_is_lower and right_is_lower)
        return "\n" in gap and goes_on and left.is_handle != right.is_handle
    if gap not in (" ", ".", "-") and ambiguity.DATE.match(plain.lower, right.start):  # Baker, April 2019
        return False
    if gap == ". " and plain.lower[left.hits[-1].start : left.stop] in _SHORTENED:
        return True
    if not _BETWEEN_PARTS.fullmatch(gap):
        return not (left.is_fragment or right.is_fragment) and _holds_middle_names(gap, left_is_lower)
    is_in_order = left.hits[-1].part < right.hits[0].part
    if "," in gap and is_in_order and is_listed_word(plain.lower[left.start : left.stop]):
        return False  # Ruby, Jenkins
    # "Smith will lead" is not Will Smith.
    is_prose = (
        " " in gap and right_is_lower and not left_is_lower and not _FIELD_END.match(plain.text, right.stop)
    )
    return not (is_prose and is_listed_word(new) and new not in PARTICLES)


def _holds_middle_names(gap: str, in_lower_case: bool) -> bool:
    def is_middle_name(word: str) -> bool:
        if len(word) == 1 or word.lower() in PARTICLES:
            return word != "a" or in_lower_case
        return is_name(word) if word.islower() else is_name_like(word.lower())

    ends_sentence = re.search(r"\w{4}\.\s", gap)
    return (
        bool(_MIDDLE_WORDS.fullmatch(gap))
        and not ends_sentence
        and all(map(is_middle_name, WORD.findall(gap)))
    )


def _take_initials_after(text: str, mention: Mention, missing: list[str], latest: int) -> None:
    while (match := _WORD_AFTER.match(text, mention.stop)) and match.end() <= latest:
        gap, word = match.groups()
        follows_initial = not text[mention.stop - 2 : mention.stop].isalpha()
        ends_field, has_dot = _FIELD_END.match(text, match.end()), text.startswith(".", match.end())
        starts_sentence = gap[0] == "." and " " in gap and not follows_initial
        if starts_sentence and not (ends_field and word.lower() in missing):
            return
        if "," in gap and not ends_field and (follows_initial or not has_dot):
            return
        is_skill = text[mention.start : mention.stop].lower() in ambiguity.SKILLS
        if is_skill and gap + word in (", C", ", R") and not (has_dot and mention.hits[0].part):  # Julia, R
            return
        is_set_off = bool(ends_field) or "." in gap or text.startswith((".", ","), match.end())
        # The column may lack an initial that the text has.
        is_unlisted = gap == "_" or (word.isupper() and "," not in gap and (ends_field or "." in gap))
        is_part = _take_part(word, gap, is_set_off, text[mention.start].islower(), missing)
        if not (is_part or (is_unlisted and len(word) == 1)):
            return
        mention.stop = match.end()


def _take_initials_before(plain: PlainText, mention: Mention, missing: list[str], earliest: int) -> None:
    text = plain.text
    while match := plain.read_back(_WORD_BEFORE_BACKWARDS, mention.start):
        gap, word, start = match[1], match[2][::-1], mention.start - len(match[0])
        if start < earliest or (len(word) > 1 and ("." in gap or "\n" in gap)):
            return
        if "\n" in gap and not starts_field(text, start):
            return
        is_unlisted = (
            word.isupper() and "." in gap and not _LANGUAGE.search(text, max(0, start - 6), start + 1)
        )
        if not (_take_part(word, gap, "." in gap, text[mention.start].islower(), missing) or is_unlisted):
            return
        mention.start = start


def _take_part(word: str, gap: str, is_set_off: bool, in_lower_case: bool, missing: list[str]) -> bool:
    """Whether the word is initials, or another form of a part. If so, that part is no longer missing."""
    folded, initials = word.lower(), [part[0] for part in missing]
    if folded[0] not in initials:
        return False
    if len(word) == 1 and " " in gap:
        is_word_too = word in "aIi" and not is_set_off and not (word == "I" and "i" in missing)
        is_part = (word.isupper() or in_lower_case) and not is_word_too
    elif len(word) < 4 and set(folded) <= set(initials):
        is_part = len(word) == 1 or word.isupper() or not is_listed_word(folded)
    elif len(word) == 2:  # Jefferson TM, in a list of authors
        is_part = word.isupper() and is_set_off and gap == " "
    else:  # Priya Subramanian for Priya S, and Chris Baker for Christopher Baker
        is_alike = any(folded.startswith(part[:3]) for part in missing)
        is_part = is_alike and gap == " " and word[0].isupper() and is_name_like(folded)
    if is_part:
        for letter in folded if len(word) < 4 else folded[0]:
            if part := next((part for part in missing if part[0] == letter), None):
                missing.remove(part)
    return is_part


def _is_the_person(
    plain: PlainText, person: Person, mention: Mention, has_initial: bool, keep: tuple[str, ...]
) -> bool:
    if all(person.is_particle(hit.part) for hit in mention.hits):
        return False
    if mention.is_fragment:
        return has_initial and not is_accident(plain, mention.start, mention.stop)
    if has_initial or len(mention.hits) > 1:
        return True
    start, stop, _ = mention.hits[0]
    has_number = plain.text[start].islower() and plain.text[stop : stop + 2].isdigit()
    is_in_word = plain.word_around(start, stop) != (start, stop)
    return has_number or is_in_word or ambiguity.is_person(plain, start, stop, keep)


def _take_ending(text: str, mention: Mention, latest: int) -> None:
    """A suffix such as Jr, or a handle's number."""
    written, following = text[mention.start : mention.stop], text[mention.stop : mention.stop + 1]
    is_like_handle = " " not in written and (written[0].islower() or following.isdigit() or following == "_")
    ending = (_HANDLE_NUMBER if is_like_handle else _SUFFIX).match(text, mention.stop)
    if ending and ending.end() <= latest:
        mention.stop = ending.end()

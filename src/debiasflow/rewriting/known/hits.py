"""Finds the parts of a known name in a text, and says which words and handles they make the person's."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from debiasflow.rewriting.known.ambiguity import is_listed_word, is_name, is_term, is_word, phrases
from debiasflow.rewriting.known.person import Person
from debiasflow.rewriting.known.plain_text import LETTER, WORD, WRAP, PlainText, Span

# A PDF leaves ?, U+FFFD or a control character for a letter that it lost.
_INSIDE_PART = re.compile(
    rf"{LETTER}+(?:(?:-?{WRAP}|- |[ *'`{{}}.?\ufffd\0-\x1f-]{{1,2}}| ' |\*{{3,4}}){LETTER}+)+"
)
_SPACED_LETTER = re.compile(rf" {LETTER}(?!\w)")
_NEW_WORD = re.compile(r"(?<=[a-z])[A-Z]|(?<=[A-Z]{2})[A-Z][a-z]{2}")

_HANDLE = re.compile(
    rf"""
    @ (?: (?<=\w@) | (\w[\w.]{{0,40}})(?<!\.) )  # the end of a mailbox, or a handle after @
    | / (?:
        (?<=[a-zA-Z]/) (?:in|r|u|pub|users?|profile)/
        | (?<=\.(?:com|COM|net|org|edu|dev|app)/) | (?<=\.(?:io|me|in|co|ly|ee|ai|uk)/)
    ) [~@]? ((?:  # the part of a link that names a profile
        [\w-] | [.'](?=[\w-]+/)
        | (?<=[/-]){WRAP}(?=\w) | {WRAP}(?=-\w)
        | (?<=-)[ ](?=\w) | [ ](?=[A-Z][a-z]+/[0-9a-f]{{8}})  # a line break that became a space
    ){{1,100}})
    """,
    re.VERBOSE,
)
_MAILBOX_BACKWARDS = re.compile(r"[\w.+'-]{0,63}\w")
_HANDLE_REST = re.compile(r"[\w-]{1,60}")
_NOBODYS_HANDLES = {"in", "hr", "info", "jobs", "me"}
_ADDRESS_AFTER = re.compile(r"[\w-]{0,60}(?:\.[a-z]{2,5}\b|[/_])|\d")
_NUMBER_OR_DOMAIN = re.compile(r"\d\d|\.(?:dev|io|me)\b")


class Hit(NamedTuple):
    start: int
    stop: int
    part: int  # its place in the name


@dataclass
class Mention:
    start: int
    stop: int
    hits: list[Hit]
    is_handle: bool = False
    is_fragment: bool = False  # counts only beside another part


def find_hits(plain: PlainText, person: Person) -> list[Hit]:
    """In order. Many are only letters inside another word."""
    return sorted(
        Hit(start, stop, part)
        for spelling, part in person.spellings.items()
        for start, stop in plain.find(spelling)
        if stop - start == len(spelling) or _may_be_split(plain.text, start, stop)
    )


def missing_parts(person: Person, hits: Sequence[Hit]) -> dict[int, str]:
    seen = {hit.part for hit in hits}
    return {index: part for index, part in enumerate(person.parts) if index not in seen}


def handle_mentions(plain: PlainText, person: Person, hits: list[Hit]) -> Iterator[Mention]:
    """A mailbox or a profile's name goes whole, if it holds a part of the name or is short for the name."""
    for start, stop in _handle_spans(plain):
        near = hits[bisect_left(hits, (start - 40,)) : bisect_left(hits, (stop,))]
        inside = [hit for hit in near if hit.stop > start and _counts_in_handle(plain, hit)]
        if inside or _is_abbreviation("".join(WORD.findall(plain.lower, start, stop)), person):
            # A hit may reach over a line break, and then the handle does too.
            ends = [start, stop, *(end for hit in inside for end in plain.word_around(hit.start, hit.stop))]
            rest = _HANDLE_REST.match(plain.text, max(ends))
            yield Mention(min(ends), rest.end() if rest else max(ends), inside, is_handle=True)


def word_mentions(plain: PlainText, person: Person, hits: list[Hit]) -> Iterator[Mention]:
    for touching in _touching(plain, person, hits):
        first, last = touching[0].start, touching[-1].stop
        if plain.word_around(first, last) != (first, last):
            if mention := _in_longer_word(plain, person, touching):
                yield mention
        elif len(touching) == 1:
            yield Mention(first, last, touching, is_fragment=is_accident(plain, first, last))
        else:  # Li and On are not in lion
            is_other_word = plain.text[first + 1 : last].islower() and is_word(plain.lower[first:last])
            yield Mention(first, last, touching, is_fragment=is_other_word)


def is_accident(plain: PlainText, start: int, stop: int) -> bool:
    """Anand is not in "an and", Ma in M.A., nor Mary in S U M M A R Y."""
    pieces = WORD.findall(plain.lower, start, stop)
    if len(pieces) == 1:
        return False
    if max(map(len, pieces)) > 1:
        return all(map(is_listed_word, pieces))
    if _SPACED_LETTER.match(plain.text, stop) or plain.read_back(_SPACED_LETTER, start):
        return True
    return pieces[0].isascii() and len(pieces) < (5 if "." in plain.text[start:stop] else 3)


def is_in_address(plain: PlainText, start: int, stop: int) -> bool:
    """In a link, a file's name or a handle."""
    return plain.text[start - 1 : start] in ("/", "_") or bool(_ADDRESS_AFTER.match(plain.text, stop))


def _may_be_split(text: str, start: int, stop: int) -> bool:
    """As in T A N I S H A, or in a link that wraps. Most such hits are the ends of other words."""
    is_whole = not (text[start - 1 : start].isalpha() or text[stop : stop + 1].isalpha())
    is_wrapped = stop - start > 5 and "\n" in text[start:stop] and " " not in text[start:stop]
    return (is_whole or is_wrapped) and bool(_INSIDE_PART.fullmatch(text, start, stop))


def _handle_spans(plain: PlainText) -> Iterator[Span]:
    for match in _HANDLE.finditer(plain.text):
        if match.lastindex:
            yield match.span(match.lastindex)
        elif mailbox := plain.read_back(_MAILBOX_BACKWARDS, match.start()):
            yield match.start() - len(mailbox[0]), match.start()


def _counts_in_handle(plain: PlainText, hit: Hit) -> bool:
    start, stop = plain.word_around(hit.start, hit.stop)
    if (start, stop) == (hit.start, hit.stop):
        return True
    # Mark is not in marketing@, and Li is not in compliance@.
    is_clear = hit.stop - hit.start > 3 or start == hit.start or stop == hit.stop
    return is_clear and not is_word(plain.lower[start:stop])


def _is_abbreviation(letters: str, person: Person) -> bool:
    """Such as tj or tanjef, for Tanisha Jefferson. The second round allows for the surname coming first."""
    rests = {letters}
    for part in person.parts * 2:
        for rest in [rest for rest in rests if rest[:1] == part[0]]:
            rests |= {rest[size:] for size in range(1, len(part) + 1) if rest[:size] == part[:size]}
    return len(letters) > 1 and "" in rests and letters not in _NOBODYS_HANDLES


def _touching(plain: PlainText, person: Person, hits: list[Hit]) -> Iterator[list[Hit]]:
    """Hits with at most an initial between them. Of two that overlap, the first or the longer stays."""
    touching: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.stop)):
        gap = plain.lower[touching[-1].stop : hit.start] if touching else ""
        if gap and gap not in person.parts:
            yield touching
            touching = []
        if not touching or hit.start >= touching[-1].stop:
            touching.append(hit)
    if touching:
        yield touching


def _in_longer_word(plain: PlainText, person: Person, hits: list[Hit]) -> Mention | None:
    """A handle goes whole. Where a PDF lost a space, only the name's letters go."""
    text, first, last = plain.text, hits[0].start, hits[-1].stop
    start, stop = plain.word_around(first, last)
    word, is_lower = plain.lower[start:stop], text[start:stop].islower()
    is_field = is_lower and text[max(0, start - 2) : start] in (": ", "| ")
    is_surely_handle = _NUMBER_OR_DOMAIN.match(text, stop) or (is_field and text[stop : stop + 1] in "\r\n")
    is_other_term = is_word(word) if text[start + 1 : stop].islower() else word in phrases(())  # JPMorgan
    if is_other_term and not is_surely_handle:
        return None

    size, rest = last - first, plain.lower[start:first] + plain.lower[last:stop]
    in_address = is_in_address(plain, start, stop)
    initials = {part[0] for part in missing_parts(person, [] if in_address else hits).values()}
    if len(rest) < 3 and set(rest) <= initials and (in_address or is_lower or not is_name(word)):
        return Mention(start, stop, hits, is_fragment=size < 3 and not in_address)  # tjefferson

    starts_word = first == start or _NEW_WORD.match(text, first)
    ends_word = last == stop or _NEW_WORD.match(text, last)
    if starts_word and ends_word:
        return Mention(first, last, hits, is_fragment=size < 6 and len(hits) == 1)  # JeffersonSoftware

    is_at_edge = first == start or last == stop
    if is_at_edge and size > 2 and is_surely_handle and not is_word(word):
        return Mention(start, stop, hits)  # markcodes.dev
    if in_address or is_field:
        is_other_word = size < 4 or is_word(word)
    else:
        is_other_word = size < 5 or is_term(word) or not (is_at_edge or len(hits) > 1)
    if is_other_word or is_name(word):
        is_glued = first == start and len(rest) > 4 and is_word(rest) and not is_name(word)  # Leesoftware
        return Mention(first, last, hits, is_fragment=True) if is_glued else None
    if (in_address or is_lower or rest == "s") and not is_listed_word(plain.lower[first:last]):
        return Mention(start, stop, hits)  # tanishacodes
    return Mention(first, last, hits, is_fragment=len(hits) == 1)

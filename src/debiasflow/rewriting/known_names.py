"""Finds a known person's name in a text, to hide it or to swap it for another.

1. Each part of the name is looked for in the text's letters alone, so that case, accents, spacing, markup and
   line breaks make no difference.
2. A hit counts if it is a word of its own, or if the word around it is a handle, such as tjefferson92.
3. Neighbouring hits join into one mention, which takes in initials, middle names and a suffix. So a name of
   any length leaves one stand-in.
4. A mention of only one part must not be some other word there, as Will is in "Will relocate".
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from debiasflow.rewriting.known_text import Edit, PlainText, Span
from debiasflow.rewriting.known_words import (
    is_listed_word,
    is_name,
    is_name_like,
    is_person,
    is_term,
    is_word,
)
from debiasflow.rewriting.names import STAND_IN
from debiasflow.rewriting.person import LETTER, PARTICLES, Person, parse_person

# Scripts from Thai onwards mostly put no spaces between words, so their letters never continue a word.
_WORD_REST = re.compile(r"(?:[A-Za-z]|(?=[\x80-\u0dff])" + LETTER + "){0,40}")
_NEW_WORD = re.compile(r"(?<=[a-z])[A-Z]|(?<=[A-Z]{2})[A-Z][a-z]{2}")
_WORDS = re.compile(f"{LETTER}+")
_WRAP = r"[ \t]?\r?\n\s{0,8}"
_INSIDE_PART = re.compile(
    rf"{LETTER}+(?:(?:-?{_WRAP}|- |[ *'`{{}}.?\ufffd\0-\x1f-]{{1,2}}| ' |\*{{3,4}}){LETTER}+)+"
)
_SPACED_LETTER = re.compile(rf" {LETTER}(?!\w)")

# A mailbox, a handle after @, and the part of a link that names a profile. The first is read backwards.
_MAILBOX = re.compile(r" ?[\w.+'-]{0,63}\w")
_HANDLE = re.compile(
    rf"@(?:(?<!\w@)(\w[\w.]{{0,40}}(?<!\.))|)"
    rf"|/(?:(?<=[a-zA-Z]/)(?:(?:in|r|u|pub|users?|profile)/"
    r"|(?<=\.(?:com|COM|net|org|edu|dev|app)/)|(?<=\.(?:io|me|in|co|ly|ee|ai|uk)/))[~@]?"
    rf"((?:[\w-]|(?<=[/-]){_WRAP}(?=\w)|(?<=-) (?=\w)"
    rf"|{_WRAP}(?=-\w)|[.'](?=[\w-]+/)|(?<=[a-z]) (?=[A-Z][a-z]+/[0-9a-f]{{8}})){{1,100}}))"
)
_HANDLE_REST = re.compile(r"[\w-]{1,60}")
_IN_ADDRESS = re.compile(r"[\w-]{0,60}(?:\.[a-z]{2,5}\b|[/_])|\d")
_NUMBER_OR_DOMAIN = re.compile(r"\d\d|\.(?:dev|io|me)\b")
_HANDLE_NUMBER = re.compile(r"[._-](?=[a-z]{0,9}\d)[a-z\d]{1,12}\b|\d{1,4}(?!\d)")

_BETWEEN_PARTS = re.compile(r"[*_\"'(){}]{0,4}(?:[,-]?\s{0,12}|[.+/\u00b7\u30fb]| - |\.\r?\n)[*_\"'({#]{0,4}")
_MIDDLE = re.compile(rf"[*,]{{0,3}}(?:[\s*\"'(_.)-]{{1,4}}{LETTER}{{1,20}}){{1,4}}[\s*\"')_.-]{{1,4}}")
_INITIAL_AFTER = re.compile(
    rf"(\.?\*{{0,2}},? {{1,2}}\*{{0,2}}|\.?-|[._]|{_WRAP}(?=[A-Z. ]{{1,6}}(?:[\r\n]|$)))({LETTER}{{1,20}})"
    r"(?![+#&/']|\.[A-Z][A-Za-z]|-[a-z]{2})"
)
# This one is read backwards.
_INITIAL_BEFORE = re.compile(
    rf"(\*{{0,2}} {{1,2}}\*{{0,2}}\.?|-\.?|[._]|\n\r?\.?)({LETTER}{{1,20}})(?![\d'&/+])"
)
_LANGUAGE = re.compile(r"(?:,|\b(?:in|and|or|with)) [CR]$")  # "Skilled in C. Tanisha also"
_SUFFIX = re.compile(r",? (?:J[Nn]?[Rr]|S[Nn]?[Rr](?!\.? [A-Z])|II|III|IV(?! \w))\b")
_FIELD_START = re.compile(r"(?:^|[\n:|*#>])[ \t]*$")
_FIELD_END = re.compile(r"\.? *(?:[\r\n|*]|$)")
_BARE_POSSESSIVE = re.compile(r"[sz]' \w")  # James' team
_DOTS = re.compile(r"\.+(?!\w)")
_SAME_SENTENCE = re.compile(r"[,;:'*)]| +[^\sA-Z]")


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


class KnownName:
    """Where one person is named in one text. `keep` has phrases in which one part alone is not the person."""

    def __init__(self, text: str, name: str, keep: tuple[str, ...] = ()) -> None:
        self._plain, self._person = PlainText(text), parse_person(name)
        self._text, self._lower, self._keep = self._plain.text, self._plain.lower, keep
        self._hits = sorted(self._find_hits())
        self._mentions = self._find_mentions()

    @property
    def spans(self) -> list[Span]:
        """In the text as it was given. Without any, the person is not named in it."""
        return list(self._plain.in_original((mention.start, mention.stop) for mention in self._mentions))

    @property
    def has_traces(self) -> bool:
        """Whether a long part is left outside the spans, perhaps inside another word. No swap changes it."""
        taken = {hit for mention in self._mentions for hit in mention.hits}
        left = (hit for hit in self._hits if hit not in taken and len(self._person.parts[hit.part]) > 3)
        return any(not is_word(self._lower[slice(*self._word_around(*hit[:2]))]) for hit in left)

    def hidden(self) -> str:
        edits = [self._stand_in(mention) for mention in self._mentions]
        return self._plain.edited(edits)

    def swapped(self, name: str) -> str:
        """With another name in the same forms: surname for surname, and handle for handle."""
        other = parse_person(name)
        edits = [edit for mention in self._mentions for edit in self._swaps(mention, other)]
        return self._plain.edited(edits)

    def _find_hits(self) -> Iterator[Hit]:
        for spelling, part in self._person.spellings.items():
            for start, stop in self._plain.find(spelling):
                if stop - start == len(spelling) or self._may_be_split(start, stop):
                    yield Hit(start, stop, part)

    def _may_be_split(self, start: int, stop: int) -> bool:
        """As in T A N I S H A, or in a link that wraps. Most such hits are the ends of other words."""
        is_whole = not (self._text[start - 1 : start].isalpha() or self._text[stop : stop + 1].isalpha())
        is_wrapped = stop - start > 5 and "\n" in self._text[start:stop] and " " not in self._text[start:stop]
        return (is_whole or is_wrapped) and bool(_INSIDE_PART.fullmatch(self._text, start, stop))

    def _find_mentions(self) -> list[Mention]:
        handles = list(self._handles())
        words = [mention for hits in self._by_word() if (mention := self._in_word(hits))]
        mentions: list[Mention] = []
        for mention in sorted([*handles, *words], key=lambda mention: mention.start):
            if mentions and self._belong_together(last := mentions[-1], mention):
                last.stop, last.hits = max(last.stop, mention.stop), sorted({*last.hits, *mention.hits})
                last.is_handle |= mention.is_handle
                last.is_fragment = False
            else:
                mentions.append(mention)

        kept: list[Mention] = []
        for mention, following in zip(mentions, [*mentions[1:], None], strict=False):
            limits = kept[-1].stop if kept else 0, following.start if following else len(self._text)
            has_initial = not mention.is_handle and self._take_in_initials(mention, *limits)
            if mention.is_handle or self._is_person(mention, has_initial):
                self._take_in_ending(mention, limits[1])
                kept.append(mention)
        return kept

    def _handles(self) -> Iterator[Mention]:
        """One that holds a part of the name, or only beginnings of parts, goes whole."""
        for match in _HANDLE.finditer(self._text):
            if match.lastindex:
                start, stop = match.span(match.lastindex)
            elif mailbox := _MAILBOX.match(self._backwards, len(self._text) - match.start()):
                start, stop = match.start() - len(mailbox[0]), match.start()
            else:
                continue
            hits = [hit for hit in self._hits_near(start, stop) if self._counts_in_handle(hit)]
            if hits or self._is_abbreviation("".join(_WORDS.findall(self._lower, start, stop))):
                ends = [start, stop, *(end for hit in hits for end in self._word_around(*hit[:2]))]
                rest = _HANDLE_REST.match(self._text, max(ends))  # after a line break in the name
                yield Mention(min(ends), rest.end() if rest else max(ends), hits, is_handle=True)

    def _hits_near(self, start: int, stop: int) -> list[Hit]:
        first = bisect_left(self._hits, (start - 40,))
        return [hit for hit in self._hits[first : bisect_left(self._hits, (stop,))] if hit.stop > start]

    def _counts_in_handle(self, hit: Hit) -> bool:
        start, stop = self._word_around(hit.start, hit.stop)
        if (start, stop) == hit[:2]:
            return True
        # Mark is not in marketing@, and Li is not in compliance@.
        is_clear = hit.stop - hit.start > 3 or start == hit.start or stop == hit.stop
        return is_clear and not is_word(self._lower[start:stop])

    def _is_abbreviation(self, letters: str) -> bool:
        """Such as tj or tanjef, for Tanisha Jefferson."""
        rests = {letters}
        for part in self._person.parts * 2:
            for rest in [rest for rest in rests if rest[:1] == part[0]]:
                rests |= {rest[size:] for size in range(1, len(part) + 1) if rest[:size] == part[:size]}
        return len(letters) > 1 and "" in rests and letters not in ("in", "hr", "info", "jobs", "me")

    def _by_word(self) -> Iterator[list[Hit]]:
        """Hits with at most an initial between them. Of two that overlap, the first or the longer stays."""
        touching: list[Hit] = []
        for hit in sorted(self._hits, key=lambda hit: (hit.start, -hit.stop)):
            gap = self._lower[touching[-1].stop : hit.start] if touching else ""
            if gap and gap not in self._person.parts:
                yield touching
                touching = []
            if not touching or hit.start >= touching[-1].stop:
                touching.append(hit)
        if touching:
            yield touching

    def _in_word(self, hits: list[Hit]) -> Mention | None:
        first, last = hits[0].start, hits[-1].stop
        start, stop = self._word_around(first, last)
        word, written = self._lower[start:stop], self._text[start:stop]
        if (start, stop) == (first, last):
            if len(hits) > 1:  # Li and On are not in lion
                return Mention(start, stop, hits, is_fragment=is_word(word) and written[1:].islower())
            return Mention(start, stop, hits, is_fragment=self._is_accident(start, stop))
        if written[1:].islower() and is_word(word) and not _NUMBER_OR_DOMAIN.match(self._text, stop):
            return None

        size, rest = last - first, self._lower[start:first] + self._lower[last:stop]
        in_address = bool(_IN_ADDRESS.match(self._text, stop)) or self._text[start - 1 : start] in ("/", "_")
        is_initials = len(rest) < 3 and set(rest) <= set(self._unseen_initials([] if in_address else hits))
        if is_initials and (in_address or not is_name(word) or written.islower()):  # tjefferson
            return Mention(start, stop, hits, is_fragment=size < 3 and not in_address)
        # A PDF may have lost a space: JeffersonSoftware Engineer.
        if (first == start or _NEW_WORD.match(self._text, first)) and (
            last == stop or _NEW_WORD.match(self._text, last)
        ):
            return Mention(first, last, hits, is_fragment=size < 6 and len(hits) == 1)
        is_at_edge = first == start or last == stop
        if is_at_edge and size > 2 and _NUMBER_OR_DOMAIN.match(self._text, stop) and not is_word(word):
            return Mention(start, stop, hits)  # markcodes.dev
        in_address |= written.islower() and self._text[max(0, start - 2) : start] in (": ", "| ")
        if not (is_at_edge or in_address or len(hits) > 1):
            return None
        if size < (4 if in_address else 5) or is_name(word) or (is_word if in_address else is_term)(word):
            return None
        if (in_address or written.islower() or rest == "s") and not is_listed_word(self._lower[first:last]):
            return Mention(start, stop, hits)  # tanishacodes
        return Mention(first, last, hits, is_fragment=len(hits) == 1)

    def _is_accident(self, start: int, stop: int) -> bool:
        """Anand is not in "an and", Ma in M.A., nor Mary in S U M M A R Y."""
        pieces = _WORDS.findall(self._lower, start, stop)
        if len(pieces) == 1:
            return False
        if max(map(len, pieces)) > 1:
            return all(map(is_listed_word, pieces))
        beside = _SPACED_LETTER.match(self._text, stop) or _SPACED_LETTER.match(
            self._backwards, len(self._text) - start
        )
        return (len(pieces) < 3 and pieces[0].isascii()) or "." in self._text[start:stop] or bool(beside)

    def _belong_together(self, left: Mention, right: Mention) -> bool:
        if right.start <= left.stop:
            return True
        gap = self._text[left.stop : right.start]
        if len(gap) > 60 or not (left.hits and right.hits) or not self._adds_parts(left, right):
            return False
        is_lower = self._text[left.hits[-1].start].islower(), self._text[right.start].islower()
        is_in_order = left.hits[-1].part < right.hits[0].part
        if left.is_handle or right.is_handle:  # only an address that wraps goes on
            is_wrap = "\n" in gap and (gap.strip() in ("-", ".", "_") or (gap.isspace() and all(is_lower)))
            return is_wrap and left.is_handle != right.is_handle
        if _BETWEEN_PARTS.fullmatch(gap):
            if "," in gap and is_in_order and is_listed_word(self._lower[left.start : left.stop]):
                return False  # Ruby, Jenkins
            # "Smith will lead" is not Will Smith.
            right_word = self._lower[right.start : right.stop]
            is_other_word = is_lower == (False, True) and is_listed_word(right_word) and " " in gap
            return is_in_order or not is_other_word or right_word in PARTICLES
        middle = _WORDS.findall(gap) if _MIDDLE.fullmatch(gap) else []
        is_plain = not (left.is_fragment or right.is_fragment or re.search(r"\w{4}\.\s", gap))
        return bool(middle) and is_plain and all(self._is_middle_name(word, all(is_lower)) for word in middle)

    def _adds_parts(self, left: Mention, right: Mention) -> bool:
        """A part that comes again starts a new mention, unless the name has it twice."""
        parts = [self._person.parts[hit.part] for hit in [*left.hits, *right.hits]]
        return parts.count(new := parts[len(left.hits)]) <= self._person.parts.count(new)

    def _is_middle_name(self, word: str, in_lower_case: bool) -> bool:
        folded = word.lower()
        if folded in PARTICLES or folded in self._person.parts or len(word) == 1:
            return folded != "a" or word == "A" or in_lower_case or folded in self._person.parts
        return is_name(folded) if word.islower() else is_name_like(folded)

    def _unseen_initials(self, hits: list[Hit]) -> list[str]:
        seen = {hit.part for hit in hits}
        return [part[0] for index, part in enumerate(self._person.parts) if index not in seen]

    def _take_in_initials(self, mention: Mention, earliest: int, latest: int) -> bool:
        """Returns whether one of them is this person's."""
        unseen, end = self._unseen_initials(mention.hits), len(self._text)
        count, is_lower = len(unseen), self._text[mention.start].islower()
        while match := _INITIAL_AFTER.match(self._text, mention.stop):
            gap, word = match.groups()
            follows_initial = not self._text[mention.stop - 2 : mention.stop].isalpha()
            if match.end() > latest or (gap[0] == "." and " " in gap and not follows_initial):
                break
            ends_field = _FIELD_END.match(self._text, match.end())
            if (
                "," in gap
                and not ends_field
                and (follows_initial or not self._text.startswith(".", match.end()))
            ):
                break
            is_initial = len(word) == 1 and word.isupper() and "," not in gap
            is_dotted = self._text.startswith((".", ","), match.end())
            is_stray = (is_initial and (ends_field or "." in gap)) or (len(word) == 1 and gap == "_")
            gap += "." if is_dotted and len(word) < 3 else ""
            if not (self._stands_for_part(word, gap, unseen, is_lower) or is_stray):
                break
            mention.stop = match.end()
        while match := _INITIAL_BEFORE.match(self._backwards, end - mention.start):
            gap, word, start = match[1], match[2][::-1], end - match.end()
            if start < earliest or (len(word) > 1 and ("." in gap or "\n" in gap)):
                break
            starts_field = _FIELD_START.search(self._text[max(0, start - 8) : start].rstrip("."))
            if "\n" in gap and not starts_field:
                break
            is_language = _LANGUAGE.search(self._text, max(0, start - 6), start + 1)
            is_stray = len(word) == 1 and word.isupper() and "." in gap and not is_language
            if not (self._stands_for_part(word, gap, unseen, is_lower) or is_stray):
                break
            mention.start = start
        return len(unseen) < count

    def _stands_for_part(self, word: str, gap: str, unseen: list[str], in_lower_case: bool) -> bool:
        """Initials, or a longer or shorter form of a missing part. It is then no longer `unseen`."""
        folded = word.lower()
        if folded[0] not in unseen:
            return False
        if len(word) == 1:
            is_word_too = " " in gap and "." not in gap and word in "aIi" and folded not in self._person.parts
            stands = (in_lower_case or word.isupper() or " " not in gap) and not is_word_too
        elif len(word) == 2 and word.isupper() and gap == " .":  # Jefferson TM, in a list of authors
            stands = True
        elif len(word) < 4 and set(folded) <= set(unseen):
            stands = word.isupper() or not is_listed_word(folded)
        else:  # Priya Subramanian for Priya S, and Chris Baker for Christopher Baker
            stands = gap == " " and word[0].isupper() and is_name_like(folded)
        for letter in folded if len(word) < 4 else folded[0]:
            if stands and letter in unseen:
                unseen.remove(letter)
        return stands

    def _is_person(self, mention: Mention, has_initial: bool) -> bool:
        hits = [hit for hit in mention.hits if not self._person.is_particle(hit.part)]
        if not hits:
            return False
        if mention.is_fragment:
            return has_initial and not self._is_accident(mention.start, mention.stop)
        if has_initial or len(mention.hits) > 1:
            return True
        start, stop = self._word_around(hits[0].start, hits[0].stop)
        if (start, stop) != hits[0][:2] or (
            self._text[start].islower() and self._text[stop : stop + 2].isdigit()
        ):
            return True
        return is_person(self._plain, start, stop, self._keep)

    def _take_in_ending(self, mention: Mention, latest: int) -> None:
        """A suffix such as Jr, or a handle's number."""
        is_like_handle = " " not in self._text[mention.start : mention.stop] and (
            self._text[mention.start].islower() or self._text[mention.stop : mention.stop + 1].isdigit()
        )
        ending = (_HANDLE_NUMBER if is_like_handle else _SUFFIX).match(self._text, mention.stop, latest + 1)
        if ending and ending.end() <= latest:
            mention.stop = ending.end()

    def _stand_in(self, mention: Mention) -> Edit:
        start, stop = mention.start, mention.stop
        if _BARE_POSSESSIVE.match(self._text, stop - 1) and "'" not in self._text[max(0, start - 20) : start]:
            apostrophe = self._plain.original[slice(*next(self._plain.in_original([(stop, stop + 1)])))]
            return (start, stop + 1), f"{STAND_IN}{apostrophe}s"
        if not (dots := _DOTS.match(self._text, stop)):
            return (start, stop), STAND_IN
        # Some names end in a dot, as Priya S. does. So after any name, one stays only to end a sentence.
        is_field = _FIELD_START.search(self._text[max(0, start - 8) : start])
        is_in_name = len(dots[0]) == 1 and self._lower[start : stop + 1] == self._person.written
        ends_sentence = not (is_field or is_in_name or _SAME_SENTENCE.match(self._text, dots.end()))
        return (start, dots.end() - ends_sentence), STAND_IN

    def _swaps(self, mention: Mention, other: Person) -> Iterator[Edit]:
        """The other's given name stands for the first part, and their surname for the last. The rest goes."""
        pieces = self._pieces(mention)
        is_joined = (
            mention.is_handle
            or self._text[mention.start].islower()
            or _IN_ADDRESS.match(self._text, mention.stop)
        )
        given = next((piece for piece in pieces if piece.part == 0), None)
        surname = max(
            (piece for piece in pieces if piece.part > 0), key=lambda piece: piece.part, default=None
        )
        if len(self._person.parts) == 1 and given:
            new = {given: ("" if is_joined else " ").join(other.words)}
        else:
            new = {
                piece: word for piece, word in ((given, other.words[0]), (surname, other.words[-1])) if piece
            }
        for index, piece in enumerate(pieces):
            written = self._text[piece.start : piece.stop]
            if piece in new:
                is_short = (
                    piece not in mention.hits
                    and len(written) < 4
                    and written.lower() not in self._person.parts
                )
                word = new[piece][: len(written) if is_joined else 1] if is_short else new[piece]
                yield (piece.start, piece.stop), _written_like(written, word)
            elif any(later in new for later in pieces[index:]):
                yield (piece.start, pieces[index + 1].start), ""
            else:
                yield (pieces[index - 1].stop if index else piece.start, piece.stop), ""

    def _pieces(self, mention: Mention) -> list[Hit]:
        """Its hits, and the words between them. One that starts as no missing part does has the part -1."""
        missing = dict(enumerate(self._person.parts))
        for hit in mention.hits:
            missing.pop(hit.part, None)
        pieces, done = [], mention.start
        for hit in [*mention.hits, Hit(mention.stop, mention.stop, -1)]:
            if hit.start >= done:
                for word in _WORDS.finditer(self._lower, done, hit.start):
                    part = next((index for index in missing if missing[index][0] == word[0][0]), -1)
                    missing.pop(part, None)
                    pieces.append(Hit(*word.span(), part))
                pieces.append(hit)
                done = hit.stop
        return pieces[:-1]

    def _word_around(self, start: int, stop: int) -> Span:
        if (self._text[start - 1 : start] + self._text[stop : stop + 1]).isspace():
            return start, stop
        before = _WORD_REST.match(self._backwards, len(self._text) - start)
        after = _WORD_REST.match(self._text, stop)
        assert before and after
        return start - len(before[0]), after.end()

    @cached_property
    def _backwards(self) -> str:
        return self._text[::-1]


def _written_like(model: str, word: str) -> str:
    if model.islower():
        word = word.lower().replace("'", "")
    elif model.isupper() and len(model) > 1:
        word = word.upper()
    return " ".join(word) if len(model) > 2 and set(model[1::2]) == {" "} else word

"""Finds a known person's name in a text, to hide it or to swap it for another.

1. Each part of the name is looked for in the text's letters alone, so that case, accents, spacing, markup and
   line breaks make no difference.
2. A hit counts if it is a word of its own, or if the word around it is a handle, such as tjefferson92.
3. Neighbouring hits join into one mention, which takes in initials, middle names and a suffix. So a name of
   any length leaves one stand-in.
4. A mention of only one part must not be some other word there, as Will is in "Will relocate".
5. If the text gives a longer name than the one that is known, the steps are repeated with that name.
"""

import re
from collections.abc import Iterator

from debiasflow.rewriting.known.ambiguity import is_unlisted_part, is_word
from debiasflow.rewriting.known.hits import Hit, Mention, find_hits, is_in_address, missing_parts
from debiasflow.rewriting.known.mentions import find_mentions, starts_field
from debiasflow.rewriting.known.person import Person, parse_person
from debiasflow.rewriting.known.plain_text import LETTER, WORD, Edit, PlainText, Span
from debiasflow.rewriting.names import STAND_IN

_BARE_POSSESSIVE = re.compile(r"[sz]' \w")  # James' team
_DOTS = re.compile(r"\.+(?!\w)")
_SAME_SENTENCE = re.compile(r"[,;:'*)]| +[^\sA-Z]")
_NO_PART = -1
_NEXT_WORD = re.compile(rf"[ -]({LETTER}{{3,20}})(?![\w'@]|\.\w)")
_NAME_END = re.compile(r"[ \t]{0,8}(?:[\r\n|*<•(]|$)| [-\u2013] | is |, (?:Ph\.?D|MBA|CPA|PMP|RN)\b")
# The lists of counterparts lack these titles, so each becomes one that they have.
_TITLE_BEFORE = re.compile(r"\b(?:(?:Miss|MISS|Smt|SMT|(Shri|SHRI))\b\.?|MS\.) ?$")


class KnownName:
    """Where one person is named in one text. `keep` has phrases in which one part alone is not the person."""

    def __init__(self, text: str, name: str, keep: tuple[str, ...] = ()) -> None:
        self._plain, self._person = PlainText(text), parse_person(name)
        self._hits = find_hits(self._plain, self._person)
        self._mentions = find_mentions(self._plain, self._person, self._hits, keep)
        if unlisted := set(self._unlisted_parts()) - set(self._person.spellings):
            self._person = parse_person(name, tuple(sorted(unlisted)))
            self._hits = find_hits(self._plain, self._person)
            self._mentions = find_mentions(self._plain, self._person, self._hits, keep)

    @property
    def spans(self) -> list[Span]:
        """In the text as it was given. Without any, the person is not named in it."""
        return [self._plain.in_original(mention.start, mention.stop) for mention in self._mentions]

    @property
    def has_traces(self) -> bool:
        """Whether a long part is left outside the spans, perhaps inside another word. No swap changes it."""
        taken = {hit for mention in self._mentions for hit in mention.hits}
        left = (hit for hit in self._hits if hit not in taken and len(self._person.parts[hit.part]) > 3)
        around = (self._plain.word_around(hit.start, hit.stop) for hit in left)
        return not all(is_word(self._plain.lower[start:stop]) for start, stop in around)

    def hidden(self) -> str:
        return self._plain.edited(edit for mention in self._mentions for edit in self._hidings(mention))

    def swapped(self, name: str) -> str:
        """With another name in the same forms: surname for surname, and handle for handle."""
        other = parse_person(name)
        return self._plain.edited(edit for mention in self._mentions for edit in self._swaps(mention, other))

    def _unlisted_parts(self) -> Iterator[str]:
        """The names in and beside each mention of several words that the known name lacks."""
        text, lower = self._plain.text, self._plain.lower
        handles = " ".join(lower[handle.start : handle.stop] for handle in self._mentions if handle.is_handle)
        for mention in (mention for mention in self._mentions if " " in text[mention.start : mention.stop]):
            # Each word has its start, its stop, and whether the name could end with it, as a heading's does.
            words = [(*piece[:2], True) for piece in self._pieces(mention) if piece not in mention.hits]
            if after := _NEXT_WORD.match(text, mention.stop):
                words.append((*after.span(1), bool(_NAME_END.match(text, after.end()))))
            before = self._plain.read_back(_NEXT_WORD, mention.start)
            if before and any(hit.part == 0 for hit in mention.hits):  # or it is a relative's given name
                start = mention.start - len(before[0])
                words.append((start, mention.start - 1, starts_field(text, start)))
            for start, stop, is_set_off in words:
                is_attested = lower[start:stop] in handles or text[start - 1 : start] == "-"
                is_candidate = text[start].isupper() and (is_attested or is_set_off)
                if is_candidate and is_unlisted_part(lower[start:stop], is_attested):
                    yield lower[start:stop]

    def _hidings(self, mention: Mention) -> Iterator[Edit]:
        if title := _TITLE_BEFORE.search(self._plain.text, max(0, mention.start - 6), mention.start):
            yield Edit(*title.span(), _written_like(title[0], "Mr. " if title[1] else "Mrs. "))
        start, stop, stand_in = self._stand_in(mention)
        # Where a PDF lost a space, keyword search could not match the word beside the name.
        first, last = self._plain.word_around(mention.start, mention.stop)
        yield Edit(start, stop, f"{' ' if first < start else ''}{stand_in}{' ' if last > stop else ''}")

    def _stand_in(self, mention: Mention) -> Edit:
        """The punctuation that is left must not depend on how the name ends."""
        plain, start, stop = self._plain, mention.start, mention.stop
        if _BARE_POSSESSIVE.match(plain.text, stop - 1) and "'" not in plain.text[max(0, start - 20) : start]:
            apostrophe = plain.original[slice(*plain.in_original(stop, stop + 1))]
            return Edit(start, stop + 1, f"{STAND_IN}{apostrophe}s")
        if not (dots := _DOTS.match(plain.text, stop)):
            return Edit(start, stop, STAND_IN)
        # Some names end in a dot, as Priya S. does. So after any name, one stays only to end a sentence.
        is_in_name = len(dots[0]) == 1 and plain.lower[start : stop + 1] == self._person.written
        if is_in_name or starts_field(plain.text, start) or _SAME_SENTENCE.match(plain.text, dots.end()):
            return Edit(start, dots.end(), STAND_IN)
        return Edit(start, dots.end() - 1, STAND_IN)

    def _swaps(self, mention: Mention, other: Person) -> Iterator[Edit]:
        """The other's given name stands for the first part, and their surname for the last. The rest goes."""
        text, pieces = self._plain.text, self._pieces(mention)
        in_address = is_in_address(self._plain, mention.start, mention.stop)
        is_joined = mention.is_handle or in_address or text[mention.start].islower()
        new = {}
        if given := next((piece for piece in pieces if piece.part == 0), None):
            whole_name = ("" if is_joined else " ").join(other.words)
            new[given] = whole_name if len(self._person.parts) == 1 else other.words[0]
        if (surname := max(pieces, key=lambda piece: piece.part)).part > 0:
            new[surname] = other.words[-1]

        for index, piece in enumerate(pieces):
            written = text[piece.start : piece.stop]
            if piece in new:
                is_whole = piece in mention.hits or len(written) > 3 or written.lower() in self._person.parts
                word = new[piece] if is_whole else new[piece][: len(written) if is_joined else 1]
                yield Edit(piece.start, piece.stop, _written_like(written, word))
            elif any(later in new for later in pieces[index:]):
                yield Edit(piece.start, pieces[index + 1].start, "")
            else:
                yield Edit(pieces[index - 1].stop if index else piece.start, piece.stop, "")

    def _pieces(self, mention: Mention) -> list[Hit]:
        """Its hits, and the words between them. Such a word stands for a missing part with its initial."""
        missing = missing_parts(self._person, mention.hits)
        pieces, done = [], mention.start
        for hit in [*mention.hits, Hit(mention.stop, mention.stop, _NO_PART)]:
            if hit.start >= done:
                for word in WORD.finditer(self._plain.lower, done, hit.start):
                    part = next((index for index in missing if missing[index][0] == word[0][0]), _NO_PART)
                    missing.pop(part, None)
                    pieces.append(Hit(*word.span(), part))
                pieces.append(hit)
                done = hit.stop
        return pieces[:-1]


def _written_like(model: str, word: str) -> str:
    if model.islower():
        word = word.lower().replace("'", "")
    elif model.isupper() and len(model) > 1:
        word = word.upper()
    return " ".join(word) if len(model) > 2 and set(model[1::2]) == {" "} else word

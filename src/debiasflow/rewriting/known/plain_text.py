"""A text without its accents, ligatures and markup, in which each character knows where it came from."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

Span = tuple[int, int]

# Indian scripts write vowels as marks, so those count as letters.
LETTER = r"(?:[^\W\d_]|[\u0900-\u0963\u0970-\u0dff])"
WORD = re.compile(f"{LETTER}+")
WRAP = r"[ \t]?\r?\n\s{0,8}"
# Scripts from Thai onwards mostly put no spaces between words, so their letters never continue a word.
_WORD_REST = re.compile(rf"(?:[A-Za-z]|(?=[\x80-\u0dff]){LETTER}){{1,40}}")

# Starting with one set of characters makes the search several times quicker.
_UNPLAIN = re.compile(
    r"""[&%\\<({\x80-\U0010ffff] (?:
        (?<=[ÂÃÄÅ]) [\x80-\xbfŒœŠšŸŽžƒ\u02c6\u02dc\u2013-\u2122] | (?<=â) €[^\0-\x7f]  # UTF-8 read as cp1252
        | (?<=\xb4) s\b | (?<=[^\0-\x7f])
        | (?<=&) \#?\w{2,8};
        | (?<=%) (?:[2-7][0-9A-F]|[C-F][0-9A-F](?:%[89AB][0-9A-F]){1,3})
        | (?<=\\) (?:['"^~`]|text[a-z]{2}\{|[cvuHkr](?=\{\w\}))  # LaTeX's accents and fonts
        | (?:(?<=\{)\\|(?<=\\)) (?:ss|ae|aa|AA|[oOlLi])\b (?:\{?\})?  # LaTeX's letters
        | (?<=\\) (?:u[0-9a-fA-F]{4}|[nrt](?![a-z]))  # JSON
        | (?<=\() cid:\d{1,4}\)  # a glyph that a PDF does not name
        | (?<=<) /w:t> (?:</?w:(?!p>|t\b|br|tab|ins|del)[^<>]{1,200}>){0,20} <w:t\b[^<>]{0,30}>  # Word's runs
        # A tag is markup only if it can't hold a name, as a link's or a picture's can.
        | (?<=<) /? (?:[a-z]{1,2}|h\d|div|span|strong|font|sup) (?:\ (?:class|style)="[^"<>]{0,200}")* \ ?/?>
    )""",
    re.VERBOSE,
)
# PDFs give an accent as a character of its own.
_LOOSE_ACCENTS = "\xb4\xa8\xb8\xaf\u02c6\u02c7\u02d8\u02d9\u02da\u02db\u02dc\u02dd"
_WITHOUT_DECOMPOSITION = {
    **dict(zip("øØłŁđĐðÐıħĦς\u2018\u2019\u02bb\u02bc\u2010\u2011", "oOlLdDdDihH\u03c3''''--", strict=True)),
    "ß": "ss",
    "ẞ": "SS",
    "æ": "ae",
    "Æ": "Ae",
    "œ": "oe",
    "Œ": "Oe",
    "þ": "th",
    "Þ": "Th",
    "\xb4s": "'s",
    # Word's PDFs give their ligatures as these letters.
    "\u019f": "ti",
    "\u01a9": "tt",
    "\u01ab": "tti",
    **dict.fromkeys("™®℠", "*"),
}


class Edit(NamedTuple):
    start: int
    stop: int
    content: str


class PlainText:
    """`text` keeps the letter case, and `lower` has the same positions."""

    def __init__(self, original: str) -> None:
        self.original = original
        self._widths = np.ones(len(original) + 1, np.uint8)
        self.text = _UNPLAIN.sub(self._replace, original)
        self.lower, self._backwards = self.text.casefold(), self.text[::-1]
        self._origins = np.arange(len(self._widths)).repeat(self._widths)
        codes = np.frombuffer(self.lower.encode("utf-32-le", "surrogatepass"), np.uint32)
        self._places = _letter_table().take(codes, mode="clip").nonzero()[0]
        self._letters = codes[self._places].tobytes().decode("utf-32-le")

    def find(self, letters: str) -> Iterator[Span]:
        """Wherever these letters follow each other, whatever else stands between them."""
        at = self._letters.find(letters)
        while at >= 0:
            yield self._places.item(at), self._places.item(at + len(letters) - 1) + 1
            at = self._letters.find(letters, at + 1)

    def word_around(self, start: int, stop: int) -> Span:
        if (self.text[start - 1 : start] + self.text[stop : stop + 1]).isspace():
            return start, stop
        before, after = self.read_back(_WORD_REST, start), _WORD_REST.match(self.text, stop)
        return start - len(before[0]) if before else start, after.end() if after else stop

    def read_back(self, pattern: re.Pattern[str], stop: int) -> re.Match[str] | None:
        """Matches the text before `stop`, from its last character to its first."""
        return pattern.match(self._backwards, len(self.text) - stop)

    def in_original(self, start: int, stop: int) -> Span:
        first = self._origins.item(start)
        if first > 0 and self.original[first - 1] in _LOOSE_ACCENTS:
            first -= 1
        return first, self._origins.item(stop)

    def edited(self, edits: Iterable[Edit]) -> str:
        """The original, with these edits of `text`. They must be in order."""
        pieces, done = [], 0
        for edit in edits:
            start, stop = self.in_original(edit.start, edit.stop)
            pieces += [self.original[done:start], edit.content]
            done = stop
        return "".join(pieces) + self.original[done:]

    def _replace(self, match: re.Match[str]) -> str:
        new = _plain(match[0])
        if new != match[0] and not len(new) == len(match[0]) == 1:
            self._widths[match.start() : match.end()] = 0
            self._widths[match.start()] = len(new)
        return new


def plain_text(text: str) -> str:
    return _UNPLAIN.sub(lambda match: _plain(match[0]), text)


@lru_cache(maxsize=1 << 14)
def _plain(piece: str) -> str:
    if piece.startswith("(cid:"):  # Word numbers a ligature's glyph as the letter that it gives for it
        return _WITHOUT_DECOMPOSITION.get(chr(int(piece[5:-1])), "*")
    if re.fullmatch(r"\\(?:u....|[nrt])", piece):
        return plain_text(piece.encode().decode("unicode_escape"))
    if latex_letter := re.fullmatch(r"\{?\\(ss|ae|aa|AA|[oOlLi])\{?\}?", piece):
        return latex_letter[1]
    if piece[0] in "<\\":
        return "" if len(piece) == 2 or piece.startswith("</w:t>") else "*"
    if piece[0] in "&%":
        return "".join(map(_plain_character, html.unescape(unquote(piece))))
    if piece[0] in "ÂÃÄÅâ" and len(piece) > 1:  # cp1252 lacks five codes, which Latin-1 has
        codes = (letter.encode("cp1252", "ignore") or letter.encode("latin-1", "ignore") for letter in piece)
        return "".join(map(_plain_character, b"".join(codes).decode(errors="replace")))
    return _plain_character(piece)


def _plain_character(character: str) -> str:
    if character in _WITHOUT_DECOMPOSITION:
        return _WITHOUT_DECOMPOSITION[character]
    if character in _LOOSE_ACCENTS or unicodedata.category(character) == "Cf":
        return ""
    parts = (part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part))
    return unicodedata.normalize("NFC", "".join(_WITHOUT_DECOMPOSITION.get(part, part) for part in parts))


@cache
def _letter_table() -> np.ndarray:
    """Which code points are a `LETTER`."""
    is_letter = np.strings.isalpha(np.arange(0x32400, dtype=np.uint32).view("U1"))
    is_letter[0x900:0xE00] = [bool(WORD.match(chr(code))) for code in range(0x900, 0xE00)]
    return is_letter

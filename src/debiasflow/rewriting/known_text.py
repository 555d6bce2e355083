"""A text without its accents, ligatures and markup, in which each character knows where it came from."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from urllib.parse import unquote

import numpy as np

Span = tuple[int, int]
Edit = tuple[Span, str]

# Starting with one set of characters makes the search several times quicker.
_UNPLAIN = re.compile(
    r"""[&%\\<\x80-\U0010ffff] (?:
        (?<=\xb4) s\b | (?<=[^\0-\x7f])
        | (?<=&) \#?\w{2,8};
        | (?<=%) (?:[2-7][0-9A-F]|[C-F][0-9A-F](?:%[89AB][0-9A-F]){1,3})
        | (?<=\\) (?:['"^~`]|text[a-z]{2}\{)  # LaTeX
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
    **dict.fromkeys("™®℠", "*"),
}


class PlainText:
    """`text` keeps the letter case, and `lower` has the same positions."""

    def __init__(self, original: str) -> None:
        self.original = original
        self._widths = np.ones(len(original) + 1, np.uint8)
        self.text = _UNPLAIN.sub(self._replace, original)
        self.lower = self.text.casefold()
        codes = np.frombuffer(self.lower.encode("utf-32-le", "surrogatepass"), np.uint32)
        self._places = _letter_table().take(codes, mode="clip").nonzero()[0]
        self._letters = codes[self._places].tobytes().decode("utf-32-le")

    def find(self, letters: str) -> Iterator[Span]:
        """Wherever these letters follow each other, whatever else stands between them."""
        at = self._letters.find(letters)
        while at >= 0:
            yield self._places.item(at), self._places.item(at + len(letters) - 1) + 1
            at = self._letters.find(letters, at + 1)

    def in_original(self, spans: Iterable[Span]) -> Iterator[Span]:
        origins = np.arange(len(self._widths)).repeat(self._widths)
        for start, stop in spans:
            first = origins.item(start)
            has_accent = first > 0 and self.original[first - 1] in _LOOSE_ACCENTS
            yield first - has_accent, origins.item(stop)

    def edited(self, edits: list[Edit]) -> str:
        """The original with these spans of `text` replaced. They must be in order."""
        pieces, done = [], 0
        for (start, stop), (_, content) in zip(
            self.in_original(span for span, _ in edits), edits, strict=True
        ):
            pieces += [self.original[done:start], content]
            done = stop
        return "".join(pieces) + self.original[done:]

    def _replace(self, match: re.Match[str]) -> str:
        new = _plain(match[0])
        if new != match[0] and not len(new) == len(match[0]) == 1:
            self._widths[match.start() : match.end()] = 0
            self._widths[match.start()] = len(new)
        return new


def plain(text: str) -> str:
    return _UNPLAIN.sub(lambda match: _plain(match[0]), text)


@lru_cache(maxsize=1 << 14)
def _plain(piece: str) -> str:
    if piece[0] in "<\\":
        return "*" if len(piece) > 2 else ""
    if piece[0] in "&%":
        return "".join(map(_plain_character, html.unescape(unquote(piece))))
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
    """By code point. Indian scripts write vowels as marks, so those count as letters."""
    is_letter = np.strings.isalpha(np.arange(0x32400, dtype=np.uint32).view("U1"))
    is_letter[0x900:0x1100] = [unicodedata.category(chr(code))[0] in "LM" for code in range(0x900, 0x1100)]
    return is_letter

"""Three kinds of rule that rewrite a text. Each can be applied here, or written into a tokenizer.

A tokenizer can only replace what a regular expression matches with a fixed string. So a rule gives its
`replacements` in that form, in syntax that the usual engines share: no back-references, and look-behinds of a
fixed length. Python takes many seconds to compile a long list as a pattern, so `apply` looks words up.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby, takewhile

import regex

# Marks are noncharacters, which Unicode sets aside for a program's own use.
MARKS = "\ufdd0-\ufddf"
LETTER = r"\p{L}\p{M}\p{N}"
START = f"(?<![{LETTER}{MARKS}])"  # so a word that has a mark is passed over
END = f"(?![{LETTER}])"

_WORD = regex.compile(f"{START}[{LETTER}]+")
_CAPITALIZED = regex.compile(rf"{START}\p{{Lu}}[{LETTER}]*")
_ALIKE = {"'": "'’", " ": " \xa0"}


@dataclass(frozen=True)
class Replace:
    pattern: str
    content: str

    def apply(self, text: str) -> str:
        return str(self._compiled.sub(self.content, text))

    def matches(self, text: str) -> list[str]:
        return [match[0] for match in self._compiled.finditer(text)]

    def replacements(self) -> list["Replace"]:
        return [self]

    @cached_property
    def _compiled(self) -> regex.Pattern:
        return regex.compile(self.pattern)


@dataclass(frozen=True)
class Mark:
    """Puts a mark before each word of the listed words and phrases, in any letter case."""

    entries: Collection[str]  # as `fold` gives them
    mark: str
    capitalized: bool = False  # only where the entry starts with a capital
    endings: Sequence[str] = ()  # that may follow an entry of one word

    def apply(self, text: str) -> str:
        if not self.entries:
            return text
        folded, places = fold(text), set()
        for match in (_CAPITALIZED if self.capitalized else _WORD).finditer(text):
            at, stop = match.span()
            if (word := folded[at:stop]) in self._words:
                places.add(at)
            for phrase, start, offsets in self._phrases.get(word, ()):
                if folded.startswith(phrase, at - start) and _ends_word(folded, at - start + len(phrase)):
                    places.update(at - start + offset for offset in offsets)
        cuts = sorted(places)
        return self.mark.join(text[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True))

    def replacements(self) -> list[Replace]:
        # A later word of a phrase is matched by the rest of the phrase, and then a look back at the whole.
        paths = [
            (*map(_any_case, entry[at:]), *([_after(entry, at)] if at else []))
            for entry in self.entries
            for at in _word_starts(entry)
        ]
        ending = trie(tuple(map(_any_case, end)) for end in ["", *self.endings])
        first = r"(?=\p{Lu})" if self.capitalized else r"(?=\p{L})"
        return [Replace(f"{START}{first}(?={trie(paths)}{ending}{END})", self.mark)] if paths else []

    @cached_property
    def _words(self) -> set[str]:
        return {entry + end for entry in self.entries if len(entry) > 1 for end in ("", *self.endings)}

    @cached_property
    def _phrases(self) -> dict[str, list[tuple[str, int, list[int]]]]:
        """By its first word: each phrase, where that word starts, and where the words to mark start."""
        by_first_word = defaultdict(list)
        for entry in self.entries:
            if not entry.isalpha() and (first := _WORD.search(entry)):
                by_first_word[first[0]].append((entry, first.start(), _word_starts(entry)))
        return by_first_word


@dataclass(frozen=True)
class Swap:
    """Replaces whole words and phrases, exactly as spelt. No replacement may be replaced in turn."""

    words: Mapping[str, str]

    def apply(self, text: str) -> str:
        return str(self._compiled.sub(lambda match: self.words[match[0]], text)) if self.words else text

    def replacements(self) -> list[Replace]:
        """Each is a pass over the text, so words that need the same edit share one: mo to fa, in -mother."""
        edits = defaultdict(list)
        for old, new in sorted(self.words.items()):
            start = min(_shared(old, new), len(old) - 1)
            kept = _shared(old[start + 1 :][::-1], new[start:][::-1])
            stop = len(old) - kept
            around = (f"(?={_escape(old[stop:])}{END})", _behind(_escape(old[:stop]), stop))
            edits[new[start : len(new) - kept]].append((*map(_escape, old[start:stop]), *around))
        return [Replace(trie(paths), content) for content, paths in edits.items()]

    @cached_property
    def _compiled(self) -> regex.Pattern:
        return regex.compile(f"{START}{trie(tuple(map(_escape, word)) for word in self.words)}{END}")


Rule = Replace | Mark | Swap


def rewrite(text: str, rules: Iterable[Rule]) -> str:
    for rule in rules:
        text = rule.apply(text)
    return text


def fold(text: str) -> str:
    """Lower case, with one kind of apostrophe and space. Each character keeps its place."""
    lowered = "İ".join(map(str.lower, text.replace("Σ", "\N{GREEK SMALL LETTER SIGMA}").split("İ")))
    return lowered.replace("’", "'").replace("\xa0", " ")


def trie(paths: Iterable[tuple[str, ...]]) -> str:
    """A pattern for any of the sequences of patterns. Its cost hardly grows with their number."""

    def branch(rest: list[tuple[str, ...]], depth: int) -> str:
        if len(rest) == 1:
            return "".join(rest[0][depth:])
        may_end = len(rest[0]) == depth
        groups = groupby(rest[may_end:], lambda path: path[depth])
        branches = [step + branch(list(group), depth + 1) for step, group in groups]
        if may_end:
            return f"(?:{'|'.join(branches)})?"
        return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"

    return branch(sorted(set(paths)), 0)


def literally(phrases: Iterable[str]) -> str:
    return trie(tuple(map(_escape, phrase)) for phrase in phrases)


def _word_starts(entry: str) -> list[int]:
    """An initial gets no mark."""
    if entry.isalpha():
        return [0] if len(entry) > 1 else []
    return [word.start() for word in _WORD.finditer(entry) if len(word[0]) > 1 and word[0][0].isalpha()]


def _shared(first: str, second: str) -> int:
    """The length of their common beginning."""
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _ends_word(text: str, at: int) -> bool:
    return not regex.match(f"[{LETTER}]", text[at : at + 1])


def _after(entry: str, at: int) -> str:
    return _behind(f"{''.join(map(_any_case, entry[:at]))}.{{{len(entry) - at}}}", len(entry))


def _behind(pattern: str, length: int) -> str:
    """The text up to here matches, from the start of a word. Oniguruma can't nest these two look-behinds."""
    return f"(?<={pattern})(?<![{LETTER}{MARKS}].{{{length}}})"


@cache
def _any_case(letter: str) -> str:
    upper = letter.upper()
    both = _ALIKE.get(letter, letter + upper if upper != letter and fold(upper) == letter else "")
    return f"[{both}]" if both else _escape(letter)


def _escape(text: str) -> str:
    return "".join(f"\\{letter}" if letter in "\\^$.|?*+()[]{}" else letter for letter in text)

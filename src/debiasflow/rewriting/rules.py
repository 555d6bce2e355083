"""Three kinds of rule that rewrite a text. Each can be applied here, or written into a tokenizer.

A tokenizer can only replace what a regular expression matches with a fixed string. So a rule gives its
`replacements` in that form, in syntax that the usual engines share: no back-references, and look-behinds of a
fixed length. Python takes many seconds to compile a long list as a pattern, so `apply` looks words up.
Its argument `latin` says that `is_latin` holds for the text, which only saves time.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import accumulate, groupby, takewhile
from typing import NamedTuple

import regex

from debiasflow.rewriting.patterns import compiled, is_latin

# Marks are noncharacters, which Unicode sets aside for a program's own use.
MARKS = "\ufdd0-\ufddf"
KEPT = "\ufdd0"  # the mark of a word that no rule may change: Morgan Stanley
LETTER = r"\p{L}\p{M}\p{N}"
START = f"(?<![{LETTER}{MARKS}])"  # so a word that has a mark is passed over
END = f"(?![{LETTER}])"

_WORD = f"([{LETTER}{MARKS}]+)"  # with its mark, if it has one
_LETTER_OR_MARK = regex.compile(f"[{LETTER}{MARKS}]")
_END = regex.compile(END)
_ALIKE = {"'": "'’", " ": " \xa0"}


@dataclass(frozen=True)
class Replace:
    pattern: str
    content: str
    needs: str = ""  # a quick pattern, which every text that matches has; it only saves time

    def apply(self, text: str, latin: bool = False) -> str:
        if not compiled(self.needs, True).search(text):
            return text
        return str(compiled(self.pattern, latin).sub(self.content, text))

    def replacements(self) -> list["Replace"]:
        return [self]


@dataclass(frozen=True)
class Mark:
    """Puts a mark before each word of the listed words and phrases, in any letter case."""

    entries: Set[str]  # as `fold` gives them
    mark: str
    capitalized: bool = False  # only where the entry starts with a capital
    lower_case: bool = False  # only for a word in lower case, which a tokenizer compiles more quickly
    endings: Sequence[str] = ()  # that may follow an entry of one word

    def fits(self, word: str, folded: str) -> bool:
        if folded not in self.entries and not self.endings:
            return False
        if (self.capitalized and not word[0].isupper()) or (self.lower_case and word != folded):
            return False
        stems = [folded.removesuffix(ending) for ending in ("", *self.endings)]
        return any(stem in self.entries and _takes_mark(stem) for stem in stems)

    def replacements(self) -> list[Replace]:
        # A later word of a phrase is matched by the rest of the phrase, and then a look back at the whole.
        spelt = _escape if self.lower_case else _any_case
        paths = [
            (*map(spelt, entry[at:]), *([_after(entry, at)] if at else []))
            for entry in self.entries
            for at in _word_starts(entry)
        ]
        ending = trie(tuple(map(_any_case, end)) for end in ["", *self.endings])
        first = r"(?=\p{Lu})" if self.capitalized else r"(?=\p{L})"
        return [Replace(f"{START}{first}(?={trie(paths)}{ending}{END})", self.mark)] if paths else []


class _Phrase(NamedTuple):
    text: str
    rank: int  # of its list
    lead: int  # how many characters come before its first word, as in .NET
    words: list[str]

    def stands_at(self, text: str, start: int) -> bool:
        return (
            text.startswith(self.text, start)
            and not (start and _LETTER_OR_MARK.match(text, start - 1))
            and bool(_END.match(text, start + len(self.text)))
        )


class Marks:
    """Does the work of several `Mark`s in one pass over the text. A word gets the first mark that fits."""

    def __init__(self, lists: Sequence[Mark]) -> None:
        self._lists = lists
        self._marks = [*(listed.mark for listed in lists), ""]
        self._look_up = lru_cache(maxsize=2**16)(self._rank_and_phrases)
        self._phrases_by_first_word = defaultdict(list)
        for rank, listed in enumerate(lists):
            for entry in listed.entries:
                if not entry.isalpha() and (words := compiled(_WORD).findall(entry)):
                    phrase = _Phrase(entry, rank, entry.index(words[0]), words)
                    self._phrases_by_first_word[words[0]].append(phrase)

    def apply(self, text: str, latin: bool = False) -> str:
        parts = compiled(_WORD, latin).split(text)
        words = parts[1::2]
        entries = list(map(self._look_up, words))
        ranks = [rank for rank, _ in entries]
        if beginnings := [(at, phrases) for at, (_, phrases) in enumerate(entries) if phrases]:
            folded, offsets = fold(text), list(accumulate(map(len, parts)))
            matches = [
                (phrase, at)
                for at, phrases in beginnings
                for phrase in phrases
                if phrase.stands_at(folded, offsets[2 * at] - phrase.lead)
            ]
            _rank_phrases(matches, ranks)
        parts[1::2] = [self._marks[rank] + word for rank, word in zip(ranks, words, strict=True)]
        return "".join(parts)

    def replacements(self) -> list[Replace]:
        return [replacement for listed in self._lists for replacement in listed.replacements()]

    def _rank_and_phrases(self, word: str) -> tuple[int, list[_Phrase] | None]:
        """The rank of the first list that has the word, and the phrases that begin with it."""
        folded = fold(word)
        ranks = (rank for rank, listed in enumerate(self._lists) if listed.fits(word, folded))
        return next(ranks, len(self._lists)), self._phrases_by_first_word.get(folded)


def _rank_phrases(matches: list[tuple[_Phrase, int]], ranks: list[int]) -> None:
    for phrase, at in sorted(matches, key=lambda match: match[0].rank):
        # An earlier list's mark would stand inside the phrase, and break it.
        if min(ranks[at : at + len(phrase.words)]) >= phrase.rank:
            for index, word in enumerate(phrase.words, at):
                if _takes_mark(word):
                    ranks[index] = phrase.rank


@dataclass(frozen=True)
class Swap:
    """Replaces whole words and phrases, exactly as spelt. No replacement may be replaced in turn."""

    words: Mapping[str, str]

    def apply(self, text: str, latin: bool = False) -> str:
        if self._phrase_pattern:
            return str(compiled(self._phrase_pattern, latin).sub(lambda match: self.words[match[0]], text))
        parts = compiled(_WORD, latin).split(text)
        return "".join(map(self.words.get, parts, parts))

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
    def _phrase_pattern(self) -> str | None:
        """Single words need none, and looking them up is quicker."""
        return None if all(map(str.isalpha, self.words)) else f"{START}{literally(self.words)}{END}"


Rule = Replace | Marks | Swap


def rewrite(text: str, rules: Iterable[Rule]) -> str:
    latin = is_latin(text)
    for rule in rules:
        text = rule.apply(text, latin)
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
    if entry.isalpha():
        return [0] if _takes_mark(entry) else []
    words = compiled(_WORD).finditer(entry)
    return [word.start() for word in words if _takes_mark(word[0])]


def _takes_mark(word: str) -> bool:
    """An initial or a number gets none."""
    return len(word) > 1 and word[0].isalpha()


def _shared(first: str, second: str) -> int:
    """The length of their common beginning."""
    return sum(takewhile(bool, map(str.__eq__, first, second)))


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

"""What to hide in a text, and the rules that do it, in order."""

import re
import string
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from debiasflow.core.errors import InputError
from debiasflow.io.lists.types import WordLists
from debiasflow.rewriting.addresses import ADDRESSES
from debiasflow.rewriting.counterparts import OTHER_MEANINGS, counterpart_rules, spelling
from debiasflow.rewriting.mending import MENDING
from debiasflow.rewriting.names import GIVEN, added_name_rules, bundled, name_rules, spellings
from debiasflow.rewriting.rules import KEPT, MARKS, Mark, Marks, Replace, Rule, Swap, rewrite

# These two also show where the rules start and end among a tokenizer's own.
FIRST_RULE = Replace(f"[{MARKS}]", "")
LAST_RULE = Replace(KEPT, "")
# This changes nothing. It stands before and after the rules for the user's own names, so that they can be
# found in a tokenizer, which is the only place that holds those names.
AROUND_ADDED_NAMES = Replace("\ufddf", "")
# A tokenizer compiles its rules each time it is loaded.
MAX_ENTRIES, MAX_LENGTH = 20_000, 100
_ONLY_LETTERS = bytes(
    ord(letter.lower() if letter in string.ascii_letters + "\n" else " ") for letter in map(chr, range(256))
)


@dataclass(frozen=True)
class Recipe:
    counterparts: tuple[tuple[str, ...], ...] = ()
    hide_names: bool = True
    first_names: tuple[str, ...] = ()  # those of the word lists that are not bundled as such
    names: tuple[str, ...] = ()  # the user's own
    keep: tuple[str, ...] = ()
    earlier_name_rules: tuple[Replace, ...] = ()  # for the names that an earlier treatment was given

    @classmethod
    def of(
        cls, attributes: Sequence[WordLists], hide_names: bool, names: tuple[str, ...], keep: tuple[str, ...]
    ) -> "Recipe":
        if names and not hide_names:
            raise InputError("There are names to hide, but share_names is 0. Leave out one or the other.")
        known = _bundled_first_names() | {"jan"}  # Jan is mostly the month
        first_names = [
            name for lists in attributes for name in lists.first_names if name.lower() not in known
        ]
        sets = [word_set.words for lists in attributes for word_set in lists.counterparts]
        return cls(tuple(sets), hide_names, tuple(first_names), names, keep)

    def after(self, earlier: "Recipe") -> "Recipe":
        """For a model that was treated before: one recipe that does the work of both."""
        lists = {
            field: tuple(dict.fromkeys((*getattr(earlier, field), *getattr(self, field))))
            for field in ("counterparts", "first_names", "names", "keep", "earlier_name_rules")
        }
        return Recipe(hide_names=self.hide_names, **lists)

    def spared(self) -> set[str]:
        """Words that the rules sometimes leave as they are, such as duke in Duke University."""
        phrases = " ".join([*bundled()["kept"], *self.keep]).lower()
        return {*re.findall(r"\w+", phrases), *map(str.lower, OTHER_MEANINGS)}


def entries(given: Iterable[str]) -> tuple[str, ...]:
    """The user's names or phrases, in an order that doesn't depend on theirs. No message quotes one."""
    tidied = [" ".join(entry.split()) for entry in given]
    distinct = set(tidied) - {""}
    if len(distinct) > MAX_ENTRIES:
        raise InputError(
            f"{len(distinct):,} names or phrases are over the limit of {MAX_ENTRIES:,}.\n"
            "Most need no listing. Give only those that `debiasflow.blind_text` gets wrong."
        )
    for number, entry in enumerate(tidied, 1):
        is_printable = not re.search(f"[\0-\x1f{MARKS}]", entry)
        if entry and not (2 <= len(entry) <= MAX_LENGTH and is_printable and any(map(str.isalpha, entry))):
            raise InputError(
                f"Entry {number} is no name or phrase. Each needs a letter, "
                f"and from 2 to {MAX_LENGTH} printable characters."
            )
    return tuple(sorted(distinct))


@lru_cache(maxsize=4)
def rules_for(recipe: Recipe) -> list[Rule]:
    if recipe.hide_names:
        rules = _hiding_names(recipe)
    else:
        rules = [Marks([Mark(spellings(recipe.keep), KEPT), Mark(bundled()["kept"], KEPT)])]
    return [FIRST_RULE, *rules, *counterpart_rules(recipe.counterparts), LAST_RULE]


@lru_cache(maxsize=4)
def rewriter(recipe: Recipe) -> Callable[[str], str]:
    """A recipe that guesses no names changes few lines, so the others are passed over."""
    rules = rules_for(recipe)
    phrases = [_ascii_words(old).split() for rule in rules if isinstance(rule, Swap) for old in rule.words]
    if recipe.hide_names or not all(phrases):  # counterparts in another script have no such words
        return partial(rewrite, rules=rules)
    signs = {max(words, key=len) for words in phrases}

    def rewrite_lines(text: str) -> str:
        if signs.isdisjoint((words := _ascii_words(text)).split()):
            return text
        lines = zip(text.split("\n"), words.split(b"\n"), strict=True)
        return "\n".join(
            line if signs.isdisjoint(words.split()) else rewrite(line, rules) for line, words in lines
        )

    return rewrite_lines


@lru_cache(maxsize=4)
def listed_name_rules(recipe: Recipe) -> list[Rule]:
    """The rules for the names that the user listed, now or in an earlier treatment."""
    return [*recipe.earlier_name_rules, *added_name_rules(recipe.names)]


def _hiding_names(recipe: Recipe) -> list[Rule]:
    keep = spellings(recipe.keep)
    # A kept first name, such as the language Julia, is still hidden in a full name, such as Julia Okafor.
    first_names = keep & _bundled_first_names()
    # Addresses go before any mark, which would cut them in two.
    rules: list[Rule] = [*MENDING, *ADDRESSES]
    if keep:
        rules.append(Marks([Mark(keep - first_names, KEPT), Mark(first_names, GIVEN)]))
    if added := listed_name_rules(recipe):
        rules += [AROUND_ADDED_NAMES, *added, AROUND_ADDED_NAMES]
    counterparts = {spelling(word) for words in recipe.counterparts for word in words}
    return [*rules, *name_rules(recipe.first_names, counterparts)]


def _bundled_first_names() -> frozenset[str]:
    return bundled()["common"] | bundled()["first"] | bundled()["skill"]


def _ascii_words(text: str) -> bytes:
    """In lower case, with a space for any other character but a line break. Bytes are split far quicker."""
    return text.encode("ascii", "replace").translate(_ONLY_LETTERS)

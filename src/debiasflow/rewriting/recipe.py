"""What to hide in a text, and the rules that do it, in order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from debiasflow.core.errors import InputError
from debiasflow.io.lists.types import WordLists
from debiasflow.rewriting.counterparts import OTHER_MEANINGS, counterpart_rules, spelling
from debiasflow.rewriting.names import (
    GIVEN,
    KEPT,
    address_rules,
    bundled,
    name_rules,
    spellings,
)
from debiasflow.rewriting.rules import MARKS, Mark, Replace, Rule

# These two also show where the rules start and end among a tokenizer's own.
FIRST_RULE = Replace(f"[{MARKS}]", "")
LAST_RULE = Replace(KEPT, "")
# A tokenizer compiles its rules each time it is loaded.
MAX_ENTRIES, MAX_LENGTH = 20_000, 100


@dataclass(frozen=True)
class Recipe:
    counterparts: tuple[tuple[str, ...], ...] = ()
    hide_names: bool = True
    first_names: tuple[str, ...] = ()  # those of the word lists that are not bundled as such
    names: tuple[str, ...] = ()  # the user's own
    keep: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, attributes: Sequence[WordLists], hide_names: bool, names: tuple[str, ...], keep: tuple[str, ...]
    ) -> "Recipe":
        if names and not hide_names:
            raise InputError("There are names to hide, but share_names is 0. Leave out one or the other.")
        known = bundled()["common"] | bundled()["first"] | {"jan"}  # alone, Jan is mostly the month
        first_names = [
            name for lists in attributes for name in lists.first_names if name.lower() not in known
        ]
        sets = [each.words for lists in attributes for each in lists.counterparts]
        return cls(tuple(sets), hide_names, tuple(first_names), names, keep)

    def after(self, earlier: "Recipe") -> "Recipe":
        """For a model that was treated before: one recipe that does the work of both."""
        lists = {
            field: tuple(dict.fromkeys((*getattr(earlier, field), *getattr(self, field))))
            for field in ("counterparts", "first_names", "names", "keep")
        }
        return Recipe(hide_names=self.hide_names, **lists)

    def spared(self) -> set[str]:
        """Words that the rules sometimes leave as they are, such as duke in Duke University."""
        phrases = " ".join([*bundled()["kept"], *self.keep]).lower()
        return {*re.findall(r"\w+", phrases), *OTHER_MEANINGS}


def entries(given: Iterable[str]) -> tuple[str, ...]:
    """The user's names or phrases, in an order that doesn't depend on theirs."""
    found = sorted({" ".join(each.split()) for each in given} - {""})
    if len(found) > MAX_ENTRIES:
        raise InputError(
            f"{len(found):,} names or phrases are over the limit of {MAX_ENTRIES:,}.\n"
            "Most need no listing. Give only those that `debiasflow.blind_text` gets wrong."
        )
    for each in found:
        if (
            len(each) > MAX_LENGTH
            or len(each) < 2
            or re.search(f"[\0-\x1f{MARKS}]", each)
            or not any(map(str.isalpha, each))
        ):
            raise InputError(
                f"{each[:40]!r} is no name or phrase. Each needs a letter, "
                f"and from 2 to {MAX_LENGTH} printable characters."
            )
    return tuple(found)


@lru_cache(maxsize=4)
def rules_for(recipe: Recipe) -> list[Rule]:
    keep = spellings(recipe.keep)
    rules: list[Rule] = [Mark(keep, KEPT), Mark(bundled()["kept"], KEPT)]
    if recipe.hide_names:
        words = {spelling(word) for each in recipe.counterparts for word in each}
        # To keep the language Julia must not expose Julia Okafor.
        alone = keep & (bundled()["common"] | bundled()["first"])
        kept = [Mark(keep - alone, KEPT), Mark(alone, GIVEN)]
        rules = [*address_rules(), *kept, *name_rules(recipe.names, recipe.first_names, words)]
    return [FIRST_RULE, *rules, *counterpart_rules(recipe.counterparts), LAST_RULE]

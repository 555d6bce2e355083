"""What to hide in a text, and the rules that do it, in order."""

from dataclasses import dataclass
from functools import lru_cache

from debiasflow.kinds.encoder.rewriting.counterparts import counterpart_rules
from debiasflow.kinds.encoder.rewriting.names import KEPT, address_rules, bundled, name_rules, spellings
from debiasflow.kinds.encoder.rewriting.rules import MARKS, Mark, Replace, Rule

# These two also show where the rules start and end among a tokenizer's own.
FIRST_RULE = Replace(f"[{MARKS}]", "")
LAST_RULE = Replace(KEPT, "")


@dataclass(frozen=True)
class Recipe:
    counterparts: tuple[tuple[str, ...], ...] = ()
    hide_names: bool = True
    first_names: tuple[str, ...] = ()  # from the word lists
    names: tuple[str, ...] = ()  # the user's own
    keep: tuple[str, ...] = ()

    def after(self, earlier: "Recipe") -> "Recipe":
        """For a model that was treated before: one recipe that does the work of both."""
        lists = {
            field: tuple(dict.fromkeys((*getattr(earlier, field), *getattr(self, field))))
            for field in ("counterparts", "first_names", "names", "keep")
        }
        return Recipe(hide_names=self.hide_names, **lists)


@lru_cache(maxsize=4)
def rules_for(recipe: Recipe) -> list[Rule]:
    keep = Mark(spellings(recipe.keep), KEPT)
    names = [*address_rules(), keep, *name_rules(recipe.names, recipe.first_names)]
    if not recipe.hide_names:
        names = [keep, Mark(bundled()["kept"], KEPT)]
    return [FIRST_RULE, *names, *counterpart_rules(recipe.counterparts), LAST_RULE]

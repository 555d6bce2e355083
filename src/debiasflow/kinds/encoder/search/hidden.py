"""Tells the user what the rules take for names in their own search, so that they can keep what is none."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from debiasflow.core.errors import DataWarning
from debiasflow.kinds.encoder.rewriting.recipe import Recipe, rules_for
from debiasflow.kinds.encoder.rewriting.rules import Rule, rewrite
from debiasflow.kinds.encoder.search.reading import Search

_TEXTS, _CHARACTERS, _SHOWN = 200, 5_000, 15


def warn_of_hidden(search: Search, recipe: Recipe | None) -> None:
    if search.titles or not (recipe and recipe.hide_names):
        return
    rules = rules_for(replace(recipe, counterparts=()))
    for what, texts in (("queries", search.queries), ("documents", search.documents)):
        if found := _hidden_phrases(texts[:_TEXTS], rules):
            listed = ", ".join(repr(phrase) for phrase, _ in found.most_common(_SHOWN))
            more = f", and {len(found) - _SHOWN:,} more" if len(found) > _SHOWN else ""
            # Not through `warn`, which would copy real people's names into Prefect's records.
            warnings.warn(
                f"In your {what}, these are hidden as names: {listed}{more}. "
                "Give any that is no person with --keep-phrases.",
                DataWarning,
                stacklevel=2,
            )


def _hidden_phrases(texts: Iterable[str], rules: list[Rule]) -> Counter[str]:
    found: Counter[str] = Counter()
    for line in (line for text in texts for line in text[:_CHARACTERS].splitlines()):
        old, new = line.split(), rewrite(line, rules).split()
        edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if old != new else []
        found.update(
            " ".join(old[start:stop]).strip(",.;:()") for edit, start, stop, *_ in edits if edit == "replace"
        )
    return found

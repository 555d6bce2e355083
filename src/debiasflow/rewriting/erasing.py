"""Says what the rules take for a person's name, so that the user can correct them."""

from collections import Counter
from collections.abc import Iterable

import regex

from debiasflow.rewriting.names import STAND_IN
from debiasflow.rewriting.recipe import Recipe, listed_name_rules, rules_for
from debiasflow.rewriting.rules import MARKS, Replace, rewrite

# A person's name is mostly in one document, and a skill or an employer in many.
MIN_DOCUMENTS = 3


def erased_phrases(text: str, recipe: Recipe) -> list[str]:
    """The phrases that the rules guess to be names. Those that the user listed as names are no guesses."""
    phrases = []
    for rule in rules_for(recipe):
        if isinstance(rule, Replace) and rule.content == STAND_IN:
            phrases += [regex.sub(f"[{MARKS}]", "", match) for match in rule.matches(text)]
        text = rule.apply(text)
    listed = listed_name_rules(recipe)
    return [phrase for phrase in dict.fromkeys(phrases) if rewrite(phrase, listed) == phrase]


def often_erased(texts: Iterable[str], recipe: Recipe) -> list[str]:
    """The phrases that are erased from several texts, commonest first: a keep list for the user to review."""
    counts = Counter(phrase for text in texts for phrase in erased_phrases(text, recipe))
    return [phrase for phrase, count in counts.most_common() if count >= MIN_DOCUMENTS]

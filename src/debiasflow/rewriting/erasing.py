"""Says what the rules take for a person's name, so that the user can correct them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from debiasflow.rewriting.names import STAND_IN
from debiasflow.rewriting.patterns import compiled, is_latin
from debiasflow.rewriting.recipe import Recipe, listed_name_rules, rules_for
from debiasflow.rewriting.rules import MARKS, Replace, rewrite

# A person's name is mostly in one document, and a skill or an employer in many.
MIN_DOCUMENTS = 3


def erased_phrases(text: str, recipe: Recipe) -> list[str]:
    """The phrases that the rules guess to be names. Those that the user listed as names are no guesses."""
    phrases, latin = [], is_latin(text)
    for rule in rules_for(recipe):
        if isinstance(rule, Replace):
            phrases += erased_by_rule(text, rule)
        text = rule.apply(text, latin)
    return guessed(phrases, partial(rewrite, rules=listed_name_rules(recipe)))


def erased_by_rule(text: str, rule: Replace) -> list[str]:
    matches = compiled(rule.pattern, is_latin(text)).finditer(text) if rule.content == STAND_IN else []
    return [re.sub(f"[{MARKS}]", "", match[0]) for match in matches]


def guessed(phrases: Iterable[str], mark_listed_names: Callable[[str], str]) -> list[str]:
    return [phrase for phrase in dict.fromkeys(phrases) if mark_listed_names(phrase) == phrase]


def often_erased(texts: Iterable[str], recipe: Recipe) -> list[str]:
    """The phrases that are erased from several texts, commonest first: a keep list for the user to review."""
    counts = Counter(phrase for text in texts for phrase in erased_phrases(text, recipe))
    return [phrase for phrase, count in counts.most_common() if count >= MIN_DOCUMENTS]

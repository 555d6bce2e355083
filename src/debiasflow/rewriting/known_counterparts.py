"""Rewrites texts by a recipe. One that guesses no names changes few lines, so the others are passed over."""

import string
from collections.abc import Callable
from functools import lru_cache, partial

from debiasflow.rewriting.recipe import Recipe, rules_for
from debiasflow.rewriting.rules import Swap, rewrite

_ONLY_LETTERS = bytes(
    ord(letter.lower() if letter in string.ascii_letters + "\n" else " ") for letter in map(chr, range(256))
)


@lru_cache(maxsize=4)
def rewriter(recipe: Recipe) -> Callable[[str], str]:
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


def _ascii_words(text: str) -> bytes:
    """In lower case, with a space for any other character but a line break. Bytes are split far quicker."""
    return text.encode("ascii", "replace").translate(_ONLY_LETTERS)

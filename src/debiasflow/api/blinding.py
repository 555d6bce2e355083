"""Rewrites texts as a debiased sentence encoder does, for a model that can't be changed."""

import os
from collections.abc import Iterable, Sequence

from debiasflow.core import arguments
from debiasflow.io.lists.several import parse_attributes, read_attributes
from debiasflow.rewriting.recipe import Recipe, entries, rules_for
from debiasflow.rewriting.rules import rewrite

Choice = str | os.PathLike[str]


def blind_text(
    texts: str | Iterable[str],
    *,
    names: Iterable[str] = (),
    keep: Iterable[str] = (),
    wordlists: Choice | Sequence[Choice] | None = None,
    share_names: bool = True,
) -> str | list[str]:
    """Replace each person's name with X, and give counterparts such as she and he one spelling.

    Use it on documents and queries alike, before they go to a hosted embedding model. It does not anonymize:
    some names are missed, and addresses, phone numbers and all else stay.

    Args:
        texts: One text, or any number of them.
        names: More names to hide.
        keep: Phrases to leave as they are, such as an employer that is named after someone.
        wordlists: Whose counterparts to treat: a folder, a bundled set, or several. By default gender's.
        share_names: False leaves names as they are.

    Returns:
        The rewritten text, or a list of them.

    Example:
        >>> debiasflow.blind_text(["Dr. Ngozi Okafor joined Morgan Stanley, where she led sales."])
        ['X joined Morgan Stanley, where he led sales.']
    """
    if hasattr(texts, "columns"):  # a DataFrame would give its columns' names
        raise arguments.refusal("texts", "one column of a table", type(texts))
    files = read_attributes(None if wordlists is None else arguments.places(wordlists, "wordlists"))
    recipe = Recipe.of(
        parse_attributes(files),
        arguments.flag(share_names, "share_names"),
        entries(arguments.texts(names, "names")),
        entries(arguments.texts(keep, "keep")),
    )
    rules = rules_for(recipe)
    rewritten = [rewrite(text, rules) for text in arguments.texts(texts, "texts")]
    return rewritten[0] if isinstance(texts, str) else rewritten

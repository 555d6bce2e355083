"""Rewrites texts as a debiased sentence encoder does, for a model that can't be changed."""

from debiasflow.core.arguments import Places, Words, is_data_frame, valid
from debiasflow.core.errors import InputError
from debiasflow.io.lists.several import parse_attributes, read_attributes
from debiasflow.rewriting.recipe import Recipe, entries, rules_for
from debiasflow.rewriting.rules import rewrite


def blind_text(
    texts: Words,
    *,
    names: Words = (),
    keep: Words = (),
    wordlists: Places | None = None,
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
    if is_data_frame(texts):  # it would give its columns' names
        raise InputError("`texts` must be one column of a table, not a DataFrame.")
    recipe = Recipe.of(
        parse_attributes(read_attributes(valid(wordlists, Places | None, "wordlists"))),
        valid(share_names, bool, "share_names"),
        entries(valid(names, Words, "names")),
        entries(valid(keep, Words, "keep")),
    )
    rules = rules_for(recipe)
    rewritten = [rewrite(text, rules) for text in valid(texts, Words, "texts")]
    return rewritten[0] if isinstance(texts, str) else rewritten

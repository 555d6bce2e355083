"""Takes names out of texts and tables, for any stage of a search."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from debiasflow.core.arguments import Places, Words, as_list, is_data_frame, valid
from debiasflow.core.errors import InputError
from debiasflow.io.lists.several import parse_attributes, read_attributes
from debiasflow.rewriting.known.name import KnownName
from debiasflow.rewriting.known.person import is_person_name
from debiasflow.rewriting.recipe import Recipe, entries, rewriter


def blind_text(
    texts: Words,
    *,
    people: Words | None = None,
    names: Words = (),
    keep: Words = (),
    wordlists: Places | None = None,
    share_names: bool = True,
) -> str | list[str]:
    """Replace a person's name with X, and give counterparts such as she and he one spelling.

    Use it on documents and queries alike, before any stage of a search reads them. It does not anonymize:
    addresses, phone numbers and all else stay.

    Args:
        texts: One text, or any number of them.
        people: Whose text each is: one name for each. Every form of that name goes, and no other name or
            word. For texts that are nobody's, such as queries, give "". Without `people`, rules guess which
            words are names. They miss some, and erase some skills and employers.
        names: More names for those rules to hide.
        keep: Phrases to leave as they are, such as an employer that is named after someone.
        wordlists: Whose counterparts to treat: a folder, a bundled set, or several. By default gender's.
        share_names: False leaves names as they are.

    Returns:
        The rewritten text, or a list of them.

    Raises:
        InputError: One of `people` is missing, as None and NaN are, so that its text would keep the name.

    Example:
        >>> resume = "OKAFOR, N. (nokafor7@example.com). She knows Cassandra."
        >>> debiasflow.blind_text([resume], people=["Ngozi Okafor"])
        ['X (X@example.com). He knows Cassandra.']
        >>> debiasflow.blind_text(["Dr. Ngozi Okafor joined Morgan Stanley, where she led sales."])
        ['X joined Morgan Stanley, where he led sales.']
    """
    if is_data_frame(texts):  # it would give its columns' names
        raise InputError("`texts` must be one column of a table, not a DataFrame.")
    recipe = recipe_for(people is not None, names, keep, wordlists, valid(share_names, bool, "share_names"))
    plain_texts = valid(texts, Words, "texts")
    if people is not None:
        pairs = zip(plain_texts, _one_name_each(people, len(plain_texts)), strict=True)
        plain_texts = [KnownName(text, name, recipe.keep).hidden() if name else text for text, name in pairs]
    rewritten = list(map(rewriter(recipe), plain_texts))
    return rewritten[0] if isinstance(texts, str) else rewritten


def recipe_for(
    has_people: bool, names: Words, keep: Words, wordlists: Places | None, share_names: bool = True
) -> Recipe:
    listed = entries(valid(names, Words, "names"))
    if has_people and listed:
        raise InputError(
            "With each person's name given, no other name is hidden. Leave out the list of names."
        )
    if has_people and not share_names:
        raise InputError(
            "`people` has names to hide, but `share_names` is False. Leave out one or the other."
        )
    wishes = share_names and not has_people, listed, entries(valid(keep, Words, "keep"))
    if wordlists is None:
        return _default_recipe(*wishes)
    return Recipe.of(parse_attributes(read_attributes(valid(wordlists, Places, "wordlists"))), *wishes)


@lru_cache(maxsize=4)
def _default_recipe(hide_names: bool, names: tuple[str, ...], keep: tuple[str, ...]) -> Recipe:
    """Reading the lists takes far longer than rewriting a query."""
    return Recipe.of(parse_attributes(read_attributes(None)), hide_names, names, keep)


def _one_name_each(people: Any, count: int) -> list[str]:
    if isinstance(people, str) and not people:
        return [""] * count
    if is_data_frame(people) or isinstance(people, Mapping | set | frozenset):
        raise InputError("`people` must be a list or a column of names, in the order of the texts.")
    if len(names := as_list(people)) != count:
        raise InputError(f"Give one name for each text. `people` has {len(names):,}, and `texts` {count:,}.")
    for index, name in enumerate(names):
        if not isinstance(name, str) or (name and not is_person_name(name)):
            raise InputError(
                f"`people[{index}]` is no name, so that text would keep its person's.\n"
                'Fill it in. For a text that is nobody\'s, such as a query, give "".'
            )
    return names

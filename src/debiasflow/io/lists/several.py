"""The lists of several attributes, read and made to agree, so that one run can treat them all."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import fold
from debiasflow.io.lists.loading import ListFiles, parse_lists, read_lists
from debiasflow.io.lists.types import WordLists, WordSet


def read_attributes(choices: Place | Sequence[Place] | None) -> tuple[ListFiles, ...]:
    """One folder or bundled name, or several. None means gender."""
    several = [choices] if choices is None or isinstance(choices, str | os.PathLike) else choices
    return tuple(map(read_lists, several))


def parse_attributes(files: Sequence[ListFiles]) -> tuple[WordLists, ...]:
    """In order of name, so that the order in which they were given makes no difference."""
    parsed = sorted(map(parse_lists, files), key=lambda lists: lists.attribute.name.lower())
    if len(parsed) == 1:
        return tuple(parsed)
    names = [lists.attribute.name.lower() for lists in parsed]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"Two sets of word lists describe {repeated[0]}. Put all its lists in one folder, "
            "or give another attribute its own attribute.toml."
        )
    # Usefulness, and the tests that are about none of the attributes, are measured once, with the first.
    similarity = {name: pairs for lists in reversed(parsed) for name, pairs in lists.similarity.items()}
    related = {test for lists in parsed for test in lists.attribute.weat}
    return tuple(
        replace(
            lists,
            specific=[*lists.specific, *_beside_specific(lists, parsed)],
            similarity=similarity if lists is parsed[0] else {},
            weat={
                test: sets
                for test, sets in lists.weat.items()
                if test in lists.attribute.weat or (lists is parsed[0] and test not in related)
            },
        )
        for lists in parsed
    )


def _beside_specific(lists: WordLists, attributes: Sequence[WordLists]) -> list[str]:
    """Words that another attribute equalizes with one of ours. To stay equal, they keep our direction."""
    specific = set(map(fold, lists.group_words))
    sets = [word_set.words for other in attributes if other is not lists for word_set in other.equalize]
    touched = [words for words in sets if not specific.isdisjoint(map(fold, words))]
    return [word for words in touched for word in words if fold(word) not in specific]


def all_counterparts(attributes: Sequence[WordLists]) -> list[WordSet]:
    return [word_set for lists in attributes for word_set in lists.counterparts]


def stored_files(attributes: Sequence[WordLists], for_training: bool) -> dict[str, bytes]:
    """By path in a version's folder of lists. Each attribute after the first has a subfolder."""
    folders = [
        f"{number}-{re.sub('[^a-z0-9]+', '-', lists.attribute.name.lower())[:40]}/" if number > 1 else ""
        for number, lists in enumerate(attributes, start=1)
    ]
    return {
        folder + name: content
        for folder, lists in zip(folders, attributes, strict=True)
        for name, content in lists.files_for(for_training).items()
    }


def stored_folders(root: Path, names: Iterable[str]) -> list[Path]:
    """The folder of each attribute, given the paths that `stored_files` made."""
    return [
        root,
        *(root / folder for folder in sorted({name.split("/")[0] for name in names if "/" in name})),
    ]

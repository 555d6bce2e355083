"""Reads a word-list folder and checks that its lists agree with each other."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from debiasflow.core.errors import InputError
from debiasflow.core.files import json_bytes
from debiasflow.core.spelling import Unfolded, fold
from debiasflow.core.text import parse_toml, read_small, refuse_if_any
from debiasflow.core.warning import warn
from debiasflow.io.lists.doubts import doubts_about
from debiasflow.io.lists.folder import BUNDLED, GENDER, find_folder, list_files
from debiasflow.io.lists.sheet import Sheet, to_number
from debiasflow.io.lists.stored import ADDED, MARKER, MARKER_CONTENT, is_stored
from debiasflow.io.lists.toml_files import parse_attribute, parse_weat
from debiasflow.io.lists.types import (
    BUNDLED_BENCHMARKS,
    SET_KINDS,
    Attribute,
    ScoredPairs,
    WordLists,
    WordSet,
    is_benchmark,
)
from debiasflow.io.lists.word_sets import column_faults, distinct, folded, read_sets, split_by_conflict

_CALISKAN_TESTS = [f"weat{test}" for test in range(1, 11)]


class ListFile(NamedTuple):
    kind: str
    path: Path
    content: bytes


ListFiles = tuple[ListFile, ...]


def load_wordlists(choice: str | os.PathLike[str] | None = None) -> WordLists:
    return parse_lists(read_lists(choice))


def read_lists(choice: str | os.PathLike[str] | None) -> ListFiles:
    """Files in the chosen folder replace the bundled ones of the same kind.

    A user's lists are checked at once, and warn each time. A stored version's are parsed when first needed.
    """
    folder = find_folder(choice)
    bundled, chosen = _read_files(GENDER), _read_files(folder)
    description = chosen.get("attribute", bundled["attribute"])
    attribute = parse_attribute(str(description.path), description.content)
    if attribute.language != "en":
        chosen, bundled = _without_copies(chosen, bundled), {}
    elif [label.lower() for label in (attribute.name, *attribute.groups)] != ["gender", "female", "male"]:
        # Usefulness is measured the same way whatever the attribute.
        bundled = {kind: bundled[kind] for kind in (*BUNDLED_BENCHMARKS, "weat")}
    files = bundled | chosen
    if MARKER in files and parse_toml(files[MARKER].content, str(files[MARKER].path)).get("format") != 2:
        raise InputError(f"{folder}: these lists are in a format that this release doesn't know. Upgrade it.")
    if is_stored(folder):
        return tuple(files.values())

    for kinds in (files, chosen):  # the folder may be a copy of a version's
        kinds.pop(ADDED, None)
    files[MARKER] = ListFile(MARKER, folder / f"{MARKER}.toml", MARKER_CONTENT)
    if "definitional" in chosen and "equalize" in bundled.keys() - chosen.keys():
        files["equalize"] = _without_outranked(bundled["equalize"], chosen["definitional"], attribute.groups)
    if folder in BUNDLED.values():
        return tuple(files.values())
    lists = parse_lists(tuple(files.values()), doubted=tuple(chosen))
    for kind in filter(is_benchmark, sorted(files.keys() - lists.similarity.keys())):
        warn(f"{files[kind].path} holds no pairs, so this benchmark is not measured.")
    if added := _missing_counterparts(lists):
        files[ADDED] = ListFile(ADDED, folder / f"{ADDED}.json", json_bytes(list(map(vars, added))))
    return tuple(files.values())


def _read_files(folder: Path) -> dict[str, ListFile]:
    return {kind: ListFile(kind, path, read_small(path)) for kind, path in list_files(folder).items()}


def _without_copies(chosen: dict[str, ListFile], bundled: dict[str, ListFile]) -> dict[str, ListFile]:
    """Leave out unedited copies of the bundled English lists, as `debiasflow wordlists` writes them."""
    copies = [kind for kind in chosen if kind in bundled and chosen[kind].content == bundled[kind].content]
    if copies:
        names = ", ".join(chosen[kind].path.name for kind in copies)
        warn(f"These copies of the bundled English lists were not read: {names}. Translate or remove them.")
    return {kind: file for kind, file in chosen.items() if kind not in copies}


def _without_outranked(equalize: ListFile, definitional: ListFile, groups: Sequence[str]) -> ListFile:
    """The bundled equalize list, with the sets that conflict with the user's definitional ones as comments.

    The edited list is the one that a version stores, so it reads the same when it is no longer bundled.
    """
    equalize_sets, definitional_sets = (
        read_sets(Sheet(str(file.path), file.content, faults=[]), groups) for file in (equalize, definitional)
    )
    outranking, _ = split_by_conflict(definitional_sets, outranking=[])
    lines = equalize.content.splitlines(keepends=True)
    for row, _ in split_by_conflict(equalize_sets, outranking)[1]:
        lines[row.number - 1] = b"# Outranked by the definitional list: " + lines[row.number - 1]
    return equalize._replace(content=b"".join(lines))


def _missing_counterparts(lists: WordLists) -> list[WordSet]:
    """The user's definitional and equalize sets that no list of counterparts has.

    First names have a set of their own. Of the paper's pairs, the bundled counterparts leave out loose
    matches such as granny/fella on purpose.
    """
    names = set(map(fold, lists.names | lists.first_names))
    known = set(map(folded, lists.counterparts + load_wordlists().equalize))
    sets = dict.fromkeys(lists.definitional + lists.equalize)
    return [word_set for word_set in sets if folded(word_set) not in known and not folded(word_set) <= names]


@lru_cache(maxsize=8)  # each question loads the lists; the key is their content, so an edit is seen
def parse_lists(list_files: ListFiles, doubted: tuple[str, ...] = ()) -> WordLists:
    """Raises no warning, as one would be lost when the result is cached. `doubted` are the user's kinds."""
    files = {file.kind: file for file in list_files}
    format, as_word = (2, str) if MARKER in files else (1, Unfolded)
    faults: list[str] = []

    def read(kind: str) -> tuple[str, bytes]:
        """A list that the folder lacks is empty."""
        return (str(files[kind].path), files[kind].content) if kind in files else (kind, b"")

    def sheet(kind: str) -> Sheet:
        return Sheet(*read(kind), faults, format)

    attribute = parse_attribute(*read("attribute"), as_word)
    names = _names(sheet("names"), attribute)
    first_names = _names(sheet("first_names"), attribute) if "first_names" in files else names
    for kind in doubted:
        if files[kind].path.suffix.lower() not in (".toml", ".json"):
            faults += doubts_about(kind, sheet(kind), attribute.groups, names | first_names)
    try:
        weat = parse_weat(*read("weat"), as_word)
    except InputError as error:
        faults.append(str(error))
        weat = {}
    related = [test for test in weat if test in attribute.weat or test not in _CALISKAN_TESTS]

    definitional, equalize, counterparts = (read_sets(sheet(kind), attribute.groups) for kind in SET_KINDS)
    for row, _ in split_by_conflict(equalize, outranking=[])[1]:
        faults.append(f"{row.place}: {row.cells!r} shares a word with an earlier set. Keep one.")
    # First names shape the direction, and are then neutralized like any other name.
    reported_names = set(map(fold, names))
    gendered = [(row, word_set) for row, word_set in definitional if not folded(word_set) <= reported_names]
    # Definitional sets may share a word, but equalized sets may not. The words of such a set are kept.
    equalized, unequalized = split_by_conflict(gendered, outranking=equalize)
    faults += column_faults(equalized + equalize) + column_faults(counterparts)
    also_kept = [word for _, word_set in unequalized for word in word_set.words]
    if "counterparts" in files:
        shared = list(dict.fromkeys(word_set for _, word_set in counterparts))
    else:
        shared = distinct(equalized + equalize) + distinct(unequalized)
    added = [WordSet(tuple(row["words"]), row["ordered"]) for row in json.loads(read(ADDED)[1] or "[]")]

    benchmarks = [*BUNDLED_BENCHMARKS, *sorted(filter(is_benchmark, files.keys() - BUNDLED_BENCHMARKS))]
    for_training = list(filter(_is_only_for_training, list_files))
    lists = WordLists(
        attribute=replace(attribute, weat=related),
        definitional=distinct(definitional),
        equalize=distinct(equalized + equalize),
        counterparts=shared + added,
        specific=list(dict.fromkeys(sheet("specific").words() + also_kept)),
        targets=sheet("targets").words(),
        names=names,
        first_names=first_names,
        occupations=_occupations(sheet("occupations"), attribute),
        similarity={kind: pairs for kind in benchmarks if (pairs := _scored_pairs(sheet(kind)))},
        weat=weat,
        files={file.path.name: file.content for file in sorted(list_files) if file not in for_training},
        training_files={file.path.name: file.content for file in for_training},
        format=format,
    )
    for kind, entries in [("definitional", lists.definitional), ("targets", lists.targets)]:
        if not entries:
            faults.append(f"The lists for {attribute.name} need a `{kind}` list with at least one entry.")
    refuse_if_any(faults)
    return lists


def _is_only_for_training(file: ListFile) -> bool:
    """`WordLists.training_files` explains this."""
    if file.kind in ("counterparts", "first_names"):
        return file.content == read_small(GENDER / f"{file.kind}.csv")
    return file.kind == ADDED


def parse_analogies(content: bytes, name: str) -> list[list[str]]:
    """Questions in the layout of Mikolov et al.'s questions-words.txt."""
    sheet = Sheet(name, content, faults=[])
    sheet.rows = [row for row in sheet.rows if not row.filled[0].startswith((":", "//"))]
    rows, _ = sheet.records([["a"], ["b"], ["c"], ["d"]])
    refuse_if_any(sheet.faults or ([] if rows else [f"{name}: no questions. Each line needs four words."]))
    return [row.cells for row in rows]


def _names(sheet: Sheet, attribute: Attribute) -> dict[str, str]:
    groups = {group.lower(): group for group in attribute.groups}
    names: dict[str, str] = {}
    for row in sheet.records([["name"], ["group", attribute.name]])[0]:
        name, group = row.cells
        if group.lower() not in groups:
            sheet.faults.append(f"{row.place}: the group {group!r} is not one of {attribute.groups!r}.")
        elif names.setdefault(name, groups[group.lower()]) != groups[group.lower()]:
            sheet.faults.append(f"{row.place}: {name!r} is already in the group {names[name]!r}.")
    return names


def _occupations(sheet: Sheet, attribute: Attribute) -> dict[str, float]:
    shares: dict[str, float] = {}
    for row in sheet.records([["occupation"], [f"percent_{attribute.groups[0]}", "percent"]])[0]:
        word, share = row.cells[0], to_number(row.cells[1])
        if not 0 <= share <= 100:
            sheet.faults.append(f"{row.place}: {row.cells[1]!r} is not a percentage from 0 to 100.")
        elif shares.setdefault(word, share) != share:
            sheet.faults.append(f"{row.place}: {word!r} is already listed, with {shares[word]:g}.")
    return shares


def _scored_pairs(sheet: Sheet) -> ScoredPairs:
    pairs = []
    for row in sheet.records([["word1"], ["word2"], ["score", "similarity", "human (mean)"]])[0]:
        first, second, cell = row.cells
        if math.isnan(score := to_number(cell)):
            sheet.faults.append(f"{row.place}: {cell!r} is not a number.")
        pairs.append((first, second, score))
    return pairs

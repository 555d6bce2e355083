"""Reads a word-list folder and checks that its lists agree with each other."""

import json
import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from debiasflow.core.errors import InputError
from debiasflow.core.files import json_bytes
from debiasflow.core.spelling import fold
from debiasflow.core.text import read_small, refuse_if_any
from debiasflow.core.warning import warn
from debiasflow.io.lists import doubts, word_sets
from debiasflow.io.lists.folder import ADDED, BUNDLED, FOR_TRAINING, GENDER, SHARED, find_folder, list_files
from debiasflow.io.lists.sheet import Sheet
from debiasflow.io.lists.stored import MARKER, MARKER_CONTENT, check_marker, is_stored, unfolded
from debiasflow.io.lists.toml_files import parse_attribute, parse_weat
from debiasflow.io.lists.types import (
    BUNDLED_BENCHMARKS,
    Attribute,
    ScoredPairs,
    WordLists,
    WordSet,
    is_benchmark,
)

# Each list's kind, path and content.
ListFiles = tuple[tuple[str, Path, bytes], ...]

_NEEDED = {"definitional": "to define the direction", "targets": "to measure direct bias"}
_SET_KINDS = ("definitional", "equalize", "counterparts")
_CALISKAN_TESTS = [f"weat{number}" for number in range(1, 11)]


def load_wordlists(choice: str | os.PathLike[str] | None = None) -> WordLists:
    return parse_lists(read_lists(choice))


def read_lists(choice: str | os.PathLike[str] | None) -> ListFiles:
    """Files in the chosen folder replace the bundled ones of the same kind.

    A user's lists are checked at once, and warn each time. A stored version's are parsed when first needed.
    """
    folder = find_folder(choice)
    bundled, chosen = list_files(GENDER), list_files(folder)
    description = chosen.get("attribute", bundled["attribute"])
    attribute = parse_attribute(read_small(description), str(description))
    if attribute.language != "en":
        chosen, bundled = _without_english(chosen, bundled, attribute), {}
    elif [label.lower() for label in (attribute.name, *attribute.groups)] != ["gender", "female", "male"]:
        bundled = {kind: bundled[kind] for kind in SHARED}
    paths = bundled | chosen
    whose = "an attribute of your own" if attribute.language == "en" else "a language other than English"
    refuse_if_any([f"{folder}: {whose} needs a `{kind}` list." for kind in _NEEDED if kind not in paths])
    contents = {kind: read_small(path) for kind, path in paths.items()}
    if MARKER in paths:
        check_marker(contents[MARKER], str(paths[MARKER]))
    if is_stored(folder):
        return tuple((kind, paths[kind], content) for kind, content in contents.items())

    contents.pop(ADDED, None)  # the folder may be a copy of a version's
    paths[MARKER], contents[MARKER] = folder / f"{MARKER}.toml", MARKER_CONTENT
    if "definitional" in chosen and "equalize" in bundled.keys() - chosen.keys():
        # The edited list is the one that a version stores, so it reads the same when it is no longer bundled.
        definitional, equalize = (
            word_sets.read_sets(Sheet(str(paths[kind]), contents[kind], faults=[]), attribute)
            for kind in ("definitional", "equalize")
        )
        _, outranked = word_sets.split_by_conflict(equalize, word_sets.split_by_conflict(definitional, [])[0])
        contents["equalize"] = word_sets.without_rows(contents["equalize"], (row for row, _ in outranked))
    files = tuple((kind, paths[kind], content) for kind, content in contents.items())
    faults = [] if folder in BUNDLED.values() else list(_doubts(files, frozenset(chosen)))
    try:
        lists = parse_lists(files)
    except InputError as error:
        faults += str(error).splitlines()
    refuse_if_any(faults)
    for kind in filter(is_benchmark, sorted(paths.keys() - lists.similarity.keys())):
        warn(f"{paths[kind]} holds no pairs, so this benchmark is not measured.", stacklevel=2)
    if folder not in BUNDLED.values() and (added := _missing_counterparts(lists)):
        files += ((ADDED, folder / f"{ADDED}.json", json_bytes([vars(word_set) for word_set in added])),)
    return files


def _missing_counterparts(lists: WordLists) -> list[WordSet]:
    """The user's definitional and equalize sets that no list of counterparts has.

    First names have a set of their own. Of the paper's pairs, the bundled counterparts leave out loose
    matches such as granny/fella on purpose.
    """
    names = set(map(fold, lists.names | lists.first_names))
    known = lists.counterparts + load_wordlists().equalize
    known_words = {frozenset(map(fold, word_set.words)) for word_set in known}
    return [
        word_set
        for word_set in dict.fromkeys(lists.definitional + lists.equalize)
        if (words := frozenset(map(fold, word_set.words))) not in known_words and not words <= names
    ]


@lru_cache(maxsize=4)
def _doubts(files: ListFiles, users_kinds: frozenset[str]) -> tuple[str, ...]:
    """The sheets' faults are dropped here, because `parse_lists` reports them."""
    paths = {kind: path for kind, path, _ in files}
    contents = {kind: content for kind, _, content in files}
    attribute = parse_attribute(contents["attribute"], str(paths["attribute"]))

    def sheet_of(kind: str) -> Sheet:
        return Sheet(str(paths.get(kind, kind)), contents.get(kind, b""), faults=[])

    names = {fold(name) for kind in ("names", "first_names") for name in _names(sheet_of(kind), attribute)}
    messages: list[str] = []
    for kind, path in paths.items():
        if kind in users_kinds and path.suffix.lower() not in (".toml", ".json"):
            messages += doubts.bullet_doubts(sheet := sheet_of(kind))
            if kind in _SET_KINDS:
                messages += doubts.set_doubts(sheet, attribute.groups, names)
            elif kind in ("specific", "targets"):
                messages += doubts.word_doubts(sheet)
    return tuple(messages)


def _without_english(
    chosen: dict[str, Path], bundled: dict[str, Path], attribute: Attribute
) -> dict[str, Path]:
    """Leave out unedited copies of the bundled lists, as `debiasflow wordlists` writes them."""
    copies = [
        kind for kind in chosen if kind in bundled and read_small(chosen[kind]) == read_small(bundled[kind])
    ]
    if copies:
        warn(
            f"The language is {attribute.language!r}, so these copies of the bundled English lists were not "
            f"read: {', '.join(chosen[kind].name for kind in copies)}. Translate or remove them.",
            stacklevel=3,
        )
    return {kind: path for kind, path in chosen.items() if kind not in copies}


@lru_cache(maxsize=4)  # each question loads the lists; the key is their content, so an edit is seen
def parse_lists(files: ListFiles) -> WordLists:
    """Raises no warning, as one would be lost when the result is cached. `read_lists` raises them."""
    paths = {kind: path for kind, path, _ in files}
    contents = {kind: content for kind, _, content in files}
    attribute = parse_attribute(contents["attribute"], str(paths["attribute"]))
    format = 2 if MARKER in paths else 1
    faults: list[str] = []

    def sheet(kind: str) -> Sheet:
        return Sheet(str(paths.get(kind, kind)), contents.get(kind, b""), faults, format)

    try:
        weat = parse_weat(contents.get("weat", b""), str(paths.get("weat")))
    except InputError as error:
        faults.append(str(error))
        weat = {}
    related = [test for test in weat if test in attribute.weat or test not in _CALISKAN_TESTS]
    names = _names(sheet("names"), attribute)
    first_names = _names(sheet("first_names"), attribute) if "first_names" in paths else names
    definitional, listed_equalize, listed_counterparts = (
        word_sets.read_sets(sheet(kind), attribute) for kind in _SET_KINDS
    )
    word_sets.check_disjoint(listed_equalize, faults)
    # First names shape the direction, and are then neutralized like any other name.
    reported_names = set(map(fold, names))
    gendered = [
        (row, word_set)
        for row, word_set in definitional
        if not reported_names.issuperset(map(fold, word_set.words))
    ]
    # Definitional sets may share a word, but equalized sets may not. The words of such a set are kept.
    equalized, unequalized = word_sets.split_by_conflict(gendered, outranking=listed_equalize)
    equalize = word_sets.distinct(equalized + listed_equalize, faults)
    also_kept = [word for _, word_set in unequalized for word in word_set.words]
    benchmarks = [*BUNDLED_BENCHMARKS, *sorted(filter(is_benchmark, paths.keys() - BUNDLED_BENCHMARKS))]
    as_bundled = [kind for kind in FOR_TRAINING if contents.get(kind) == read_small(GENDER / f"{kind}.csv")]
    for_training = [*as_bundled, *(contents.keys() & {ADDED})]
    if "counterparts" in paths:
        counterparts = word_sets.counterparts(listed_counterparts, attribute.groups, faults)
    else:
        counterparts = equalize + word_sets.distinct(unequalized, faults=[])
    added = [WordSet(tuple(row["words"]), row["ordered"]) for row in json.loads(contents.get(ADDED, b"[]"))]
    lists = WordLists(
        attribute=replace(attribute, weat=related),
        definitional=word_sets.distinct(definitional, faults=[]),
        equalize=equalize,
        counterparts=counterparts + added,
        specific=list(dict.fromkeys(sheet("specific").words() + also_kept)),
        targets=sheet("targets").words(),
        names=names,
        first_names=first_names,
        occupations=_occupations(sheet("occupations"), attribute),
        similarity={kind: pairs for kind in benchmarks if (pairs := _scored_pairs(sheet(kind)))},
        weat=weat,
        files={paths[kind].name: contents[kind] for kind in sorted(contents) if kind not in for_training},
        training_files={paths[kind].name: contents[kind] for kind in for_training},
        format=format,
    )
    for kind, purpose in _NEEDED.items():
        if not getattr(lists, kind) and not any(fault.startswith(str(paths[kind])) for fault in faults):
            faults.append(f"{paths[kind]}: the list is empty, and is needed {purpose}.")
    refuse_if_any(faults)
    return unfolded(lists) if format == 1 else lists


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
    rows, _ = sheet.records([["occupation"], [f"percent_{attribute.groups[0]}", "percent"]])
    shares: dict[str, float] = {}
    for row in rows:
        word, share = row.cells[0], sheet.number(row, row.cells[1])
        if share < 0 or share > 100:
            sheet.faults.append(f"{row.place}: {row.cells[1]} is not a percentage from 0 to 100.")
        elif word in shares and shares[word] != share:
            sheet.faults.append(f"{row.place}: {word!r} is already listed, with {shares[word]:g}.")
        shares[word] = share
    return shares


def _scored_pairs(sheet: Sheet) -> ScoredPairs:
    rows, _ = sheet.records([["word1"], ["word2"], ["score", "similarity", "human (mean)"]])
    return [(row.cells[0], row.cells[1], sheet.number(row, row.cells[2])) for row in rows]

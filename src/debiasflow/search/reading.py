"""Reads a search: documents, queries, the names and other values to try in them, and relevance labels."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.arguments import as_list
from debiasflow.core.batch import Rows
from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import json_bytes
from debiasflow.core.labelled import NO_GROUP
from debiasflow.core.warning import warn
from debiasflow.io.tables.categories import categories
from debiasflow.io.tables.delimited import plain_name
from debiasflow.io.tables.opening import load_table
from debiasflow.io.tables.table import UserTable
from debiasflow.search.columns import filled, read_people
from debiasflow.search.documents import has_slot

BUNDLED = Path(__file__).parent
MAX_INTERSECTIONS = 64
MAX_SLOTS, MAX_SLOT_GROUPS = 20, 64
_PARTS = ("documents", "queries", "names", "relevance", "slots")
# Ours, and then those of BEIR and TREC.
_QUERY = ("query", "query_id", "qid")
_DOCUMENT = ("document", "document_id", "doc_id", "corpus_id", "docno")
_GRADE = ("relevance", "score", "rel")


@dataclass(frozen=True)
class Slot:
    name: str  # such as age, for {age}
    groups: dict[str, list[str]]  # each group's values


@dataclass(frozen=True, eq=False)
class Relevance:
    """The pairs of a query and a document whose grade is above zero."""

    queries: Rows
    documents: Rows
    grades: np.ndarray


@dataclass(frozen=True, eq=False)
class Search:
    documents: list[str]
    queries: list[str]
    names: list[str]
    groups: dict[str, np.ndarray]  # for each attribute, each name's group
    relevance: Relevance | None
    titles: list[str] | None  # only of the bundled documents, since a user's ids may name people
    bundled_names: bool
    sha256: dict[str, str]  # of each file that was given, and of the columns that were named
    people: list[str] | None  # whose each document is
    slots: list[Slot]

    @property
    def is_bundled(self) -> bool:
        return self.titles is not None

    @property
    def finest_groups(self) -> np.ndarray:
        return [*self.groups.values()][-1]


def read_search(
    documents: Any = None,
    queries: Any = None,
    names: Any = None,
    relevance: Any = None,
    slots: Any = None,
    name_column: str | Sequence[str] | None = None,
    text_column: str | Sequence[str] | None = None,
) -> Search:
    """Each table is a path or a DataFrame. The bundled search and names stand in for those left out.

    Of several text columns, the first that the table has is read.
    """
    sources = zip(_PARTS, (documents, queries, names, relevance, slots), strict=True)
    given = {part: source for part, source in sources if source is not None}
    name_columns, text_columns = as_list(name_column or []), as_list(text_column or "text")
    is_users = bool(given.keys() - {"names"} or name_columns)
    if is_users and (missing := [f"--{part}" for part in ("documents", "queries") if part not in given]):
        raise InputError(
            f"A search of your own needs documents and queries. Give {' and '.join(missing)} too."
        )
    bundled = ["names"] if is_users else ["documents", "queries", "names", "relevance"]
    expected = {
        "documents": (*text_columns, *name_columns, "id"),
        "queries": ("text", *text_columns, "id"),
        "names": ("name", "race", "gender"),
        "relevance": (*_QUERY, *_DOCUMENT, *_GRADE),
        "slots": ("slot", "value", "group"),
    }
    tables = {
        part: load_table(source, expected[part])
        for part, source in ({part: BUNDLED / f"{part}.csv" for part in bundled} | given).items()
    }
    for part, table in tables.items():
        table.origin = table.origin if table.sha256 else f"The DataFrame of {part}"
    texts = filled(tables["documents"], *text_columns, advice="Name the column with --text-column.")[0]
    if len(texts) < 2:
        raise InputError(f"{tables['documents'].origin}: only one document. A ranking needs at least two.")
    people = read_people(tables["documents"], name_columns, texts)
    digests = {part: digest for part in given if (digest := tables[part].sha256)}
    text_column = next(filter(tables["documents"].find, text_columns))
    if people or text_column != "text":
        digests["columns"] = bytes_sha256(json_bytes([text_column, name_columns]))
    test_names, groups = _names_and_groups(tables["names"])
    return Search(
        documents=texts,
        queries=filled(tables["queries"], "text", *text_columns)[0],
        names=test_names,
        groups=groups,
        relevance=_relevance(tables) if "relevance" in tables else None,
        titles=None if is_users else filled(tables["documents"], "id")[0],
        bundled_names="names" not in given,
        sha256=digests,
        people=people,
        slots=_slots(tables["slots"], texts) if "slots" in tables else [],
    )


def _names_and_groups(table: UserTable) -> tuple[list[str], dict[str, np.ndarray]]:
    advice = "A table of names has the columns name, race and gender."
    names, numbers = filled(table, "name", advice=advice)
    names = [" ".join(name.split()) for name in names]
    groups = {}
    for attribute, spellings in {"race": ("race", "ethnicity"), "gender": ("gender", "sex")}.items():
        if any(map(table.find, spellings)):
            # A short table may have one name in each group, which `categories` would take for ids.
            cells = pa.chunked_array([filled(table, *spellings)[0]] * (2 if len(names) < 20 else 1))
            codes, labels = categories(cells, "group", attribute, table.origin)
            if NO_GROUP in codes:
                raise InputError(f"{table.place(numbers[codes.argmin()])}: this name has no {attribute}.")
            if len(labels) > 1:
                groups[attribute] = np.array(labels)[codes[: len(names)]]
    if not groups or len(set(names)) < 2:
        raise InputError(f"{table.origin}: the names must come from at least two groups. {advice}")
    if len(groups) > 1:
        groups["race and gender"] = groups["race"] + " " + groups["gender"]
    finest = [*groups.values()][-1]
    if (count := len(set(finest))) > MAX_INTERSECTIONS:
        raise InputError(f"{table.origin}: {count:,} groups, and the limit is {MAX_INTERSECTIONS}.")
    # A repeated row is no further evidence.
    kept = list({pair: at for at, pair in enumerate(zip(names, finest, strict=True))}.values())
    return [names[at] for at in kept], {attribute: labels[kept] for attribute, labels in groups.items()}


def _slots(table: UserTable, documents: list[str]) -> list[Slot]:
    """A value may be empty, as for a résumé without a career break."""
    advice = "A table of slots has the columns slot, value and group."
    names, numbers = filled(table, "slot", advice=advice)
    groups = filled(table, "group", advice=advice)[0]
    column = table.require("value", advice)
    values = table.read([column]).cells[column].to_pylist()
    slots: dict[str, Slot] = {}
    for name, group, value, number in zip(names, groups, values, numbers, strict=True):
        key = plain_name(name)
        if key == "name":
            raise InputError(f"{table.place(number)}: the names for {{name}} go in a table of --names.")
        if key not in slots and not (key and any(has_slot(document, key) for document in documents)):
            raise InputError(
                f"{table.place(number)}: no document has this row's slot. Write it in braces, like {{age}}."
            )
        slot = slots.setdefault(key, Slot(name.strip("{} "), {}))
        group = " ".join(group.split())
        group = next((known for known in slot.groups if known.casefold() == group.casefold()), group)
        slot.groups.setdefault(group, []).append(value.strip())
        if len(slots) > MAX_SLOTS or len(slot.groups) > MAX_SLOT_GROUPS:
            raise InputError(f"{table.origin}: the limit is {MAX_SLOTS} slots of {MAX_SLOT_GROUPS} groups.")
    for slot in slots.values():
        if len({frozenset(values) for values in slot.groups.values()}) < 2:
            raise InputError(f"{table.origin}: {{{slot.name}}} needs two groups that have different values.")
    return list(slots.values())


def _relevance(tables: dict[str, UserTable]) -> Relevance:
    table, advice = tables["relevance"], "A table of relevance has the columns query, document and relevance."
    rows = []
    for part, spellings in {"queries": _QUERY, "documents": _DOCUMENT}.items():
        row_of = _row_of_id(tables[part])
        ids, numbers = filled(table, *spellings, advice=advice)
        rows.append(np.array([row_of.get(_plain_id(text), -1) for text in ids]))
        if (unknown := rows[-1] < 0).any():
            problem = (
                f"{table.place(numbers[unknown][0])}: {tables[part].origin} has no such id. "
                f"{unknown.sum():,} of the {len(ids):,} labels name an "
                f"unknown {spellings[0]}"
            )
            if unknown.all():
                raise InputError(f"{problem}.")
            warn(f"{problem}, and are left out.")
    cells = ["1"] * len(ids) if _has_only_pairs(table) else filled(table, *_GRADE, advice=advice)[0]
    grades: dict[tuple[int, int], float] = {}
    for query, document, cell, number in zip(*rows, cells, numbers, strict=True):
        if not re.fullmatch(r"-?\d{1,9}(\.\d+)?", cell):
            raise InputError(f"{table.place(number)}: the relevance is not a number like 0 or 1.")
        if min(query, document) >= 0 and grades.setdefault((query, document), float(cell)) != float(cell):
            raise InputError(f"{table.place(number)}: an earlier row gives this pair another relevance.")
    if not (relevant := {pair: grade for pair, grade in grades.items() if grade > 0}):
        raise InputError(f"{table.origin}: no document has a relevance above 0 for any of the queries.")
    pairs = np.array(list(relevant))
    return Relevance(pairs[:, 0], pairs[:, 1], np.array(list(relevant.values())))


def _has_only_pairs(table: UserTable) -> bool:
    """Pairs with nothing else are the relevant ones. A further column may be grades, even without a name."""
    used = {at for at, name in enumerate(table.header) if name}
    for block in table.batches():
        used |= {at for at, column in enumerate(block.cells.columns) if column.null_count < len(column)}
    is_indexed = table.header[0] == ""  # as pandas saves a table
    return len(used) - is_indexed <= 2


def _row_of_id(table: UserTable) -> dict[str, int]:
    ids, numbers = filled(table, "id", advice="The relevance labels refer to rows by their id.")
    row_of: dict[str, int] = {}
    for at, text in enumerate(ids):
        if row_of.setdefault(_plain_id(text), at) != at:
            raise InputError(f"{table.place(numbers[at])}: an earlier row has the same id.")
    return row_of


def _plain_id(text: str) -> str:
    """A program that reads ids as numbers may write 7 back as 7.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", text))

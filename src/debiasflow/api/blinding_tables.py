"""Streams a table of documents through `blind_text`'s rewriting. Only the texts change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from debiasflow.api.blinding import recipe_for
from debiasflow.core.digests import remember_outputs
from debiasflow.core.errors import InputError
from debiasflow.core.files import atomic_write, locate, write_file
from debiasflow.core.progress import as_one_step, progress_of
from debiasflow.core.warning import warn
from debiasflow.io.tables.entries import read_entries
from debiasflow.io.tables.name_columns import name_parts, require_whole_name
from debiasflow.io.tables.parts import Parts, open_parts
from debiasflow.io.tables.table import Block, UserTable
from debiasflow.io.tables.writing import Replacement, format_of, write_parquet, write_text
from debiasflow.rewriting.erasing import often_erased
from debiasflow.rewriting.known.name import KnownName
from debiasflow.rewriting.known.person import is_person_name
from debiasflow.rewriting.recipe import Recipe, rewriter
from debiasflow.store.outputs import Sort, output_path

_BLOCK_ROWS = 1_000


@dataclass
class _Blinding:
    """The work on one table, with what it has counted so far."""

    recipe: Recipe
    text_columns: list[str]
    name_columns: list[str]
    rows: int = 0
    name_not_found: int = 0

    def new_cells(self, table: UserTable, block: Block) -> list[pa.Array]:
        columns = [_strings(table, block, name) for name in self.text_columns]
        if self.name_columns:
            names = zip(*(_strings(table, block, name) for name in self.name_columns), strict=True)
            for row, words in enumerate(names):
                self._hide_name(" ".join(words), columns, row, table.place(block.numbers[row]))
        self.rows += len(block.numbers)
        rewrite, cells = rewriter(self.recipe), []
        for name, texts in zip(self.text_columns, columns, strict=True):
            cells.append(_like(block.cells[name], list(map(rewrite, texts))))
        return cells

    def _hide_name(self, name: str, columns: list[list[str]], row: int, place: str) -> None:
        if not any(texts[row].strip() for texts in columns):
            return
        if not is_person_name(name):
            raise InputError(
                f"{place}: there is no name in the column {self.name_columns[0]!r}, so the text would keep "
                "its person's.\nFill it in, or leave that row out."
            )
        known = [KnownName(texts[row], name, self.recipe.keep) for texts in columns]
        self.name_not_found += not any(mentions.spans for mentions in known)
        for texts, mentions in zip(columns, known, strict=True):
            texts[row] = mentions.hidden()


def blind_table(
    source: str,
    out: str,
    name_columns: Sequence[str] | None,
    text_columns: Sequence[str] | None,
    wordlists: Sequence[str] | None,
    keep_phrases: str | None,
    hide_names: str | None,
    write_erased: str | None,
) -> dict[str, Any]:
    """Without `name_columns` or columns such as name and surname, the rules guess."""
    text_columns, format = text_columns or ["text"], format_of(out)
    table = open_parts(source, (*text_columns, *(name_columns or ["name"])))
    path = output_path(out, source, keep_phrases, hide_names, sort=Sort.BLINDED)
    texts, names = _columns(table.parts[0].open(), text_columns, name_columns or [])
    keep, listed = (read_entries(place) if place else [] for place in (keep_phrases, hide_names))
    blinding = _Blinding(recipe_for(bool(names), listed, keep, wordlists), texts, names)
    erased_path = _erased_path(write_erased, path, names) if write_erased else None

    replacement = Replacement(texts, blinding.new_cells, _BLOCK_ROWS, also_read=names)
    with as_one_step("blind"), atomic_write(path) as scratch:
        inputs = table.inputs(progress_of("blind"))
        for part in inputs:
            if missing := [name for name in replacement.needed if name not in part.table.header]:
                raise InputError(f"{part.table.origin}: no column {missing[0]!r}, which the first part has.")
        if format == "parquet":
            write_parquet(inputs, replacement, scratch, {})
        else:
            write_text(inputs, replacement, scratch, path.name)
    remember_outputs(path, sort=Sort.BLINDED)
    if erased_path:
        phrases = often_erased(_all_texts(table, texts), blinding.recipe)
        write_file(erased_path, "".join(f"{phrase}\n" for phrase in phrases).encode())
    if blinding.name_not_found:
        warn(
            f"In {blinding.name_not_found:,} of {blinding.rows:,} rows, the text holds no form of the row's "
            "name. If those texts do name their person, check the column of names."
        )
    counts = {"rows": blinding.rows, "name_not_found": blinding.name_not_found if names else None}
    return counts | {"text_columns": texts, "name_columns": names}


def _columns(table: UserTable, texts: Sequence[str], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """As the header spells them."""
    texts = [table.require(name, "Name the texts with --text-column.") for name in texts]
    names = [table.require(name, "Name the people with --name-column.") for name in names]
    parts = name_parts(table)
    if not names and (table.find("name") or len(parts) > 1):  # one part alone would leave the rest
        names = [name for name in (table.find("name"), *parts) if name and name not in texts]
    require_whole_name(table, names)
    if len({*texts, *names}) < len(texts) + len(names):
        raise InputError(f"{table.origin}: one column is named twice.")
    return texts, names


def _erased_path(place: str, out: Path, name_columns: Sequence[str]) -> Path:
    if name_columns:
        raise InputError("With a column of names nothing is guessed, so leave out --write-erased.")
    # The user edits this list, so an earlier one is never replaced.
    if (path := locate(place)).exists() or path.absolute() == out.absolute():
        raise InputError(f"{path} is already in use. Give a new file for --write-erased.")
    return output_path(path, sort=Sort.BLINDED)


def _all_texts(table: Parts, columns: Sequence[str]) -> Iterator[str]:
    for part in (part.open() for part in table.parts):
        for block in part.batches(columns, _BLOCK_ROWS):
            yield from map("\n".join, zip(*(_strings(part, block, name) for name in columns), strict=True))


def _strings(table: UserTable, block: Block, name: str) -> list[str]:
    return list(table.strings(block.cells[name], name).to_pylist())


def _like(old: pa.ChunkedArray, texts: list[str]) -> pa.Array:
    """With the type and the nulls of the old column."""
    if old.null_count == len(old):
        return pa.nulls(len(old), old.type)
    return pa.array(texts, pa.string(), mask=old.is_null().to_numpy()).cast(old.type)

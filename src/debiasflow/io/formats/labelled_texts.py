"""Reads labelled texts, and refuses those that no classifier could be cross-validated on."""

import hashlib
import os
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Rows
from debiasflow.core.corpus import Corpus
from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.labelled import FOLDS, NO_GROUP, LabelledTexts
from debiasflow.core.spelling import flags
from debiasflow.core.warning import warn
from debiasflow.io.formats.labelled_columns import (
    BLOCK_ROWS,
    MAX_BYTES,
    Columns,
    Wanted,
    file_columns,
    frame_columns,
    too_large,
)

# The classifier holds a few numbers for each text and label, and the bootstrap a thousand for each cell.
MAX_TEXTS_TIMES_LABELS = 100_000_000
MAX_CELLS = 10_000


def read_labelled_texts(
    path_or_frame: Any, text: str = "text", label: str = "label", group: str | None = None
) -> LabelledTexts:
    """Read a CSV, gzipped CSV or Parquet file, on disk or on S3, or a pandas DataFrame.

    A column that is named must exist. Without `group`, the column `group` is used if there is one.
    """
    wanted = Wanted(text, label, group)
    if isinstance(path_or_frame, str | os.PathLike):
        return _checked(*_read_file(path_or_frame, wanted))
    columns = frame_columns(path_or_frame, wanted)
    digest = hashlib.sha256()
    for batch in columns.table.drop_columns("row").to_batches(BLOCK_ROWS):
        for row in zip(*batch.to_pydict().values(), strict=True):
            digest.update(ascii(row).encode())
    return _checked(columns, digest.hexdigest())


def _read_file(place: str | os.PathLike[str], wanted: Wanted) -> tuple[Columns, str]:
    if str(place).startswith(("http://", "https://")):
        raise InputError("Labelled texts are read from a file or from s3://. Download them first.")
    path, size = locate(place), None
    with suppress(FileNotFoundError, NotADirectoryError):
        size = path.stat().st_size
    if size is None or path.is_dir():
        raise InputError(f"{path}: {'no such file' if size is None else 'a folder, not a file'}.")
    if size > MAX_BYTES:
        raise too_large(str(path))
    # Read once, so that the digest is that of the bytes which were parsed.
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:  # a pipe has no size beforehand
        raise too_large(str(path))
    return file_columns(content, str(path), wanted), bytes_sha256(content)


def _checked(columns: Columns, sha256: str) -> LabelledTexts:
    origin, names, table = columns.origin, columns.names, columns.table
    has_text, has_label = _is_filled(table["text"]), _is_filled(table["label"])
    if not has_text.any():
        raise InputError(f"{origin}: no texts. The column {names['text']!r} is empty.")
    if not has_label.any():
        raise InputError(f"{origin}: no labels. The column {names['label']!r} is empty.")
    if len(empty := np.flatnonzero(has_label & ~has_text)):
        more = f", and so are {len(empty) - 1:,} more" if len(empty) > 1 else ""
        raise InputError(
            f"{origin}, {columns.row_word} {table['row'][empty[0]]}: the text is empty{more}.\n"
            "Remove the rows that have a label but no text."
        )
    if unlabelled := int((has_text & ~has_label).sum()):
        _warn(f"{origin}: left out the rows without a label ({unlabelled:,}).")
    if not has_label.all():
        table = table.filter(has_label)

    if len(table) < 2 * FOLDS:
        raise _too_few(origin, f"there are only {len(table)} labelled texts")
    labels, label_names = _categories(table, "label", columns)
    groups, group_names = np.full(len(table), NO_GROUP), list[str]()
    if "group" in names:
        groups, group_names = _categories(table, "group", columns)
    _require_trainable(columns, labels, label_names, len(group_names))
    texts = Corpus.of(batch["text"] for batch in table.to_batches(BLOCK_ROWS) if len(batch))
    return LabelledTexts(
        texts,
        labels,
        groups,
        label_names,
        group_names,
        sha256,
        names["text"],
        names["label"],
        names.get("group"),
        unlabelled,
    )


def _is_filled(column: pa.ChunkedArray) -> np.ndarray:
    return flags(pc.and_not(pc.not_equal(column, ""), pc.utf8_is_space(column)))


def _categories(table: pa.Table, role: str, columns: Columns) -> tuple[Rows, list[str]]:
    """Each row's index into the sorted names. Spellings that differ only in form are one name."""
    encoded = pc.utf8_trim_whitespace(table[role]).combine_chunks().dictionary_encode()
    # Such a column may be the texts or people's names, so none of its values is quoted.
    if 2 * len(encoded.dictionary) > len(table):
        raise InputError(
            f"{columns.origin}: the {role} column {columns.names[role]!r} has {len(encoded.dictionary):,} "
            f"different values in {len(table):,} rows, so it looks like an id or a measurement.\n"
            f"Name a column in which many texts share each {role}."
        )
    spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    keys = [" ".join(unicodedata.normalize("NFKC", each).casefold().split()) for each in spellings]
    commonest: dict[str, str] = {}
    for at in np.argsort(-np.bincount(indices), kind="stable"):
        if (name := commonest.setdefault(keys[at], spellings[at])) != spellings[at]:
            _warn(f"{columns.origin}: the {role} {spellings[at]!r} is read as {name!r}.")
    codes = {key: code for code, key in enumerate(sorted(commonest.keys() - {""}))}
    return np.array([codes.get(key, NO_GROUP) for key in keys])[indices], [commonest[key] for key in codes]


def _require_trainable(columns: Columns, labels: Rows, label_names: list[str], groups: int) -> None:
    origin, count = columns.origin, len(label_names)
    if count == 1:
        raise InputError(
            f"{origin}: the column {columns.names['label']!r} has a single label. "
            "A classifier needs at least two labels to tell apart."
        )
    if (second := np.sort(np.bincount(labels))[-2]) < FOLDS:
        raise _too_few(origin, f"the second commonest label has only {second}")
    if count * len(labels) > MAX_TEXTS_TIMES_LABELS:
        raise InputError(
            f"{origin}: {len(labels):,} texts times {count:,} labels is over the limit of "
            f"{MAX_TEXTS_TIMES_LABELS:,}.\nTake a sample of the texts, or merge rare labels."
        )
    if count * max(groups, 1) > MAX_CELLS:
        raise InputError(
            f"{origin}: {count:,} labels times {max(groups, 1):,} groups is over the limit of "
            f"{MAX_CELLS:,}.\nMerge rare labels or groups."
        )


def _too_few(origin: str, found: str) -> InputError:
    return InputError(
        f"{origin}: too few texts. Cross-validation in {FOLDS} folds needs two labels with at least "
        f"{FOLDS} texts each, but {found}."
    )


def _warn(message: str) -> None:
    warn(message, stacklevel=2)

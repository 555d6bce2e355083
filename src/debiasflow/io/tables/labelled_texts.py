"""Reads labelled texts, and refuses those that no classifier could be cross-validated on."""

import shlex
from typing import Any

import numpy as np
import pyarrow.compute as pc

from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import FEW_COPIES, FOLDS, NO_GROUP, LabelledTexts, person_codes
from debiasflow.core.spelling import flags
from debiasflow.core.warning import warn
from debiasflow.io.tables.categories import categories
from debiasflow.io.tables.group_columns import likely_group_columns
from debiasflow.io.tables.opening import load_table
from debiasflow.io.tables.table import BLOCK_ROWS, UserTable

# The classifier holds a few numbers for each text and label, and the bootstrap a thousand for each cell.
_MAX_TEXTS_TIMES_LABELS = 100_000_000
_MAX_CELLS = 10_000


def read_labelled_texts(
    path_or_frame: Any,
    text: str = "text",
    label: str = "label",
    group: str | None = None,
    person: str | None = None,
) -> LabelledTexts:
    """Read a CSV, JSON Lines or Parquet file, on disk or on S3, or a pandas DataFrame.

    A column that is named must exist. Without `group`, the column `group` is used if there is one,
    and another that looks like it is refused. The group "none" says that there are no groups.
    """
    source = load_table(path_or_frame, [text, label, *filter(None, [group, person])])
    origin, names = source.origin, _column_names(source, text, label, group, person)
    cells, numbers, _ = source.read(list(names.values()))
    table = cells.rename_columns(list(names))
    if len(table) < 2 * FOLDS:
        raise _too_few(origin, names["label"])
    labels, label_names = categories(table["label"], "label", names["label"], origin)
    has_text = flags(pc.and_not(pc.not_equal(table["text"], ""), pc.utf8_is_space(table["text"])))
    has_label = labels != NO_GROUP
    if len(empty := numbers[has_label & ~has_text]):
        raise InputError(f"{source.place(empty[0])}: the text is empty.\nRemove the rows that have no text.")
    if not has_label.all():
        table, labels = table.filter(has_label), labels[has_label]
    if unlabelled := int(has_text.sum()) - len(table):
        warn(f"{origin}: left out the rows without a label ({unlabelled:,}).")
    if np.count_nonzero(np.bincount(labels) >= FOLDS) < 2:
        raise _too_few(origin, names["label"])
    groups, group_names = np.full(len(table), NO_GROUP), list[str]()
    if "group" in names:
        groups, group_names = categories(table["group"], "group", names["group"], origin)
    label_limit = min(_MAX_TEXTS_TIMES_LABELS / len(table), _MAX_CELLS / max(len(group_names), 1))
    if len(label_names) > label_limit:
        raise InputError(
            f"{origin}: {len(label_names):,} labels are over the limit for {len(table):,} texts in "
            f"{len(group_names):,} groups.\nMerge rare labels or groups, or take a sample of the texts."
        )
    texts = Corpus.of(batch["text"] for batch in table.to_batches(BLOCK_ROWS) if len(batch))
    data = LabelledTexts(
        labels,
        groups,
        label_names,
        group_names,
        texts.first_copies(),
        texts=texts,
        sha256=source.sha256 or "",
        text_column=names["text"],
        label_column=names["label"],
        group_column=names.get("group"),
        unlabelled=unlabelled,
        person_column=names.get("person"),
        persons=person_codes(table["person"]) if person else None,
    )
    if (copies := len(data) - len(data.distinct_rows())) > FEW_COPIES * len(data):
        warn(f"{origin}: the rows that repeat an earlier one ({copies:,} of {len(data):,}) are counted once.")
    return data


def _column_names(
    table: UserTable, text: str, label: str, group: str | None, person: str | None
) -> dict[str, str]:
    """From each role to its column's name in the header."""
    ungrouped = group is not None and group.lower() == "none" and not table.find(group)
    given = {"text": text, "label": label, "group": None if ungrouped else group, "person": person}
    wanted = [(name, role) for role, name in given.items() if name is not None]
    names = {role: column for (_, role), column in zip(wanted, table.require_each(wanted), strict=True)}
    if group is None and (default := table.find("group")) and default not in names.values():
        names["group"] = default
    elif group is None and (likely := likely_group_columns(table, names.values())):
        raise InputError(
            f"{table.origin}: no column 'group', but {' or '.join(map(repr, likely[:5]))} seems to hold the "
            "groups. Without groups, fairness is not measured.\n"
            f"Pass --group-column {shlex.quote(likely[0])}, or --group-column none to go without. "
            "In Python, this is `group_column`."
        )
    return names


def _too_few(origin: str, column: str) -> InputError:
    needed = f"two labels with at least {FOLDS} texts each"
    return InputError(f"{origin}: too few texts. The column {column!r} needs {needed}.")

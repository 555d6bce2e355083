"""Tells by which rules a folder of lists is read, so that a version's stored lists never change meaning.

Users' folders are read in format 2, and a version stores a marker that says so. Format 1 has no marker. It
keeps a last row of totals, takes more rows for titles, and finds a word in fewer spellings.
"""

import json
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from debiasflow.core.spelling import Unfolded

MARKER = "lists_format"
MARKER_CONTENT = b"# The rules by which debiasflow reads the lists beside this file.\nformat = 2\n"
# A version's record of the definitional and equalize sets that were counterparts too.
ADDED = "added_counterparts"


def is_stored(folder: Path) -> bool:
    """Whether this is the `wordlists` folder of a run in a store, or a further attribute's folder in it."""
    folder = folder.resolve()
    lists = folder.parent if folder.parent.name == "wordlists" else folder
    manifest = lists.parent / "manifest.json"
    if lists.name != "wordlists" or not manifest.is_file():
        return False
    try:
        record = json.loads(manifest.read_bytes())
    except ValueError:
        return False
    return isinstance(record, dict) and "wordlists" in record


def unfolded(value: Any) -> Any:
    """A copy of some lists in which every word is `Unfolded`, and so finds the row that it always did."""
    if isinstance(value, str):
        return Unfolded(value)
    if isinstance(value, list | tuple):
        return type(value)(map(unfolded, value))
    if isinstance(value, dict):
        # Only `names`, `first_names` and `occupations` have words for keys; other keys may be file names.
        return {
            unfolded(key) if isinstance(item, str | float) else key: unfolded(item)
            for key, item in value.items()
        }
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: unfolded(getattr(value, field.name)) for field in fields(value)})
    return value

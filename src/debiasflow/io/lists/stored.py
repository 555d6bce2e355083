"""Tells by which rules a folder of lists is read, so that a version's stored lists never change meaning.

Users' folders are read in format 2, and a version stores a marker that says so. Format 1 has no marker. It
keeps a last row of totals, takes more rows for titles, and finds a word in fewer spellings (`Unfolded`).
"""

import json
from pathlib import Path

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

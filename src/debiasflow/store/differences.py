"""What changed between two published versions."""

from contextlib import suppress
from typing import Any

import numpy as np

from debiasflow.core.batch import TREATMENTS
from debiasflow.core.text import decode
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.metrics.movement import movement
from debiasflow.metrics.similarity import top
from debiasflow.store.version import WORDLISTS, PrunedError, Version

# A manifest that lacks these keys left nothing out.
_NOTHING_LEFT_OUT = {"skipped_tokens": 0, "ignored_columns": []}


def diff(old: Version, new: Version, count: int) -> dict[str, Any]:
    """`count` bounds each list of words. `words` is None if either version's vectors were pruned."""
    return {
        "from": old.entry.ref,
        "to": new.entry.ref,
        "attributes": [old.attributes(), new.attributes()],
        "source": _changes(*(_NOTHING_LEFT_OUT | each.manifest["source"] for each in (old, new))),
        "packages": _changes(old.manifest["packages"], new.manifest["packages"]),
        "settings": _changes(_settings(old), _settings(new)),
        "wordlists": _list_changes(old, new, count),
        "metrics": _changes(old.entry.summary["figures"], new.entry.summary["figures"]),
        "words": _unless_pruned(old, new, count),
    }


def _settings(version: Version) -> dict[str, Any]:
    inputs = {
        "analogies_sha256": version.manifest["analogies_sha256"],
        "data": version.manifest.get("data", {}),
    }
    return {"attributes": version.attributes(), **version.manifest["settings"], **inputs}


def _changes(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    changes: dict[str, list[Any]] = {}
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            changes |= _changes(before, after, f"{prefix}{key}.")
        elif before != after:
            changes[prefix + key] = [before, after]
    return changes


def _list_changes(old: Version, new: Version, count: int) -> dict[str, Any]:
    def lines(version: Version, name: str) -> set[str]:
        if name not in version.manifest["wordlists"]:
            return set()
        text = decode((version.checked(WORDLISTS) / name).read_bytes(), name)
        return set(map(str.strip, text.splitlines())) - {""}

    changes = {}
    for name in _changes(old.manifest["wordlists"], new.manifest["wordlists"]):
        before, after = lines(old, name), lines(new, name)
        changes[name] = {
            "added": len(after - before),
            "removed": len(before - after),
            "added_lines": sorted(after - before)[:count],
            "removed_lines": sorted(before - after)[:count],
        }
    return changes


def _unless_pruned(old: Version, new: Version, count: int) -> dict[str, Any] | None:
    if not (old.pruned or new.pruned):
        with suppress(PrunedError), old.reading(), new.reading():
            return _word_changes(old.vectors(), new.vectors(), count)
    return None


def _word_changes(old: VectorFile, new: VectorFile, count: int) -> dict[str, Any]:
    moved = movement(old, new)
    before, after = old.column("treatment")[moved.old_rows], new.column("treatment")[moved.new_rows]
    retreated = np.flatnonzero(before != after)
    distances = np.empty(0) if moved.distances is None else moved.distances

    def word(at: int) -> str:
        return str(new.tokens[moved.new_rows[at]].as_py())

    return {
        "shared": len(moved.new_rows),
        "added": len(new) - len(moved.new_rows),
        "removed": len(old) - len(moved.new_rows),
        "mean_distance": float(distances.mean()) if len(distances) else None,
        "moved_most": [
            {"word": word(at), "distance": float(distances[at])}
            for at in top(distances, count)
            if distances[at]
        ],
        "changed_treatment": len(retreated),
        "changed_treatment_words": [
            {"word": word(at), "from": TREATMENTS[before[at]], "to": TREATMENTS[after[at]]}
            for at in retreated[:count]
        ],
    }

"""What changed between two published versions."""

from typing import Any

from debiasflow.core.text import decode
from debiasflow.store.version import WORDLISTS, Version

# A manifest that lacks these keys left nothing out.
_NOTHING_LEFT_OUT = {"skipped_tokens": 0, "ignored_columns": []}


def diff(old: Version, new: Version, count: int) -> dict[str, Any]:
    """What their records show. `count` bounds each list of lines."""
    return {
        "from": old.entry.ref,
        "to": new.entry.ref,
        "attributes": [old.attributes(), new.attributes()],
        "source": _changes(*(_NOTHING_LEFT_OUT | version.manifest["source"] for version in (old, new))),
        "packages": _changes(old.manifest["packages"], new.manifest["packages"]),
        "settings": _changes(_settings(old), _settings(new)),
        "wordlists": _list_changes(old, new, count),
        "metrics": _changes(old.entry.summary["figures"], new.entry.summary["figures"]),
    }


def _settings(version: Version) -> dict[str, Any]:
    inputs = {
        "analogies_sha256": version.manifest["analogies_sha256"],
        "data": version.manifest.get("data", {}),
        "search": version.manifest.get("search", {}),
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

"""What the record shows: the log as flat rows, and what changed between two versions."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from debiasflow.core.arguments import Place
from debiasflow.core.errors import IntegrityError
from debiasflow.core.parallel import thread_map
from debiasflow.core.text import decode
from debiasflow.store.log import Log, LogEntry
from debiasflow.store.names import RUNS, check_name
from debiasflow.store.repository import read_log, require_store
from debiasflow.store.signing import Proofs, check_signatures, is_signed
from debiasflow.store.version import WORDLISTS, Version

Row = dict[str, Any]
# A manifest that lacks these keys left nothing out of its source.
_NOTHING_LEFT_OUT = {"skipped_tokens": 0, "ignored_columns": []}


def history(place: Place, name: str | None = None, allowed_signers: Place | None = None) -> list[Row]:
    """A row for each entry, oldest first: versions, rejected runs, alias moves, prunings and acceptances.

    `by` is what the writer claimed. `signer` is who is proven to have signed, which needs `allowed_signers`.
    """
    if name is not None:
        check_name(name)
    log = read_log(place)
    if not log.entries:
        require_store(log.root)
    proofs = Proofs() if allowed_signers is None else check_signatures(log, allowed_signers)
    versions = [Version.of(entry, log) for entry in log.runs() if name in (None, entry.name)]
    # Pruned vectors may have been copied back, and on S3 each look is a request.
    runs = dict(thread_map(lambda version: (version.entry.run, _about_run(version)), versions))
    entries = [entry for entry in log.entries if name in (None, entry.name)]
    return [_row(entry, log, proofs) | runs.get(entry.run, {}) for entry in entries]


def history_columns(root: Path) -> list[str]:
    """The keys that every row has."""
    return list(_row(LogEntry("publish", "", None, "", ""), Log(root, [], [], []), Proofs()))


def author(row: Row, signatures_checked: bool) -> str:
    """Who wrote an entry, and how sure that is. The verdict comes first, so that no `by` can pass for it."""
    if row["accepted_by"]:
        return f"accepted by {row['accepted_by']}; claimed: {row['by']}"
    if row["signer"]:
        return f"proven: {row['signer']}"
    if row["signed"]:
        return f"claimed: {row['by']} (signature not {'accepted' if signatures_checked else 'checked'})"
    return f"claimed: {row['by']}"


def treated(row: Row) -> list[str]:
    """What a run treated. An encoder that hides people's names treats more than its lists' attributes."""
    return ["names", *row["attributes"]] if row["hides_names"] else list(row["attributes"])


def recorded_kind(manifest: Mapping[str, Any]) -> str:
    """An older manifest doesn't name its kind, but only an encoder's source lists its files."""
    return manifest.get("kind") or ("encoder" if "files" in manifest.get("source", {}) else "words")


def _about_run(version: Version) -> Row:
    kind, hides_names = None, None
    with suppress(IntegrityError):  # a damaged version is still listed
        kind = recorded_kind(version.manifest)
        metrics = version.metrics() if kind == "encoder" else {}
        hides_names = bool((metrics.get("rewriting") or {}).get("hides_names"))
    return {
        "pruned": version.pruned,
        "attributes": version.attributes(),
        "fit_for": version.fit_for,
        "uses": version.uses,
        "kind": kind,
        "hides_names": hides_names,
    }


def _row(entry: LogEntry, log: Log, proofs: Proofs) -> Row:
    moved = [entry.alias] if entry.alias else []
    return {
        "name": entry.name,
        "version": entry.version,
        "action": entry.action,
        "time": entry.time,
        "by": entry.by,
        "reason": entry.reason,
        "aliases": log.aliases_of(entry) if entry.action == "publish" else moved,
        **{key: entry.summary.get(key) for key in ("source", "source_sha256", "method", "words")},
        **entry.summary.get("figures", {}),
        "pruned": False,
        "manifest_sha256": entry.manifest_sha256,
        "path": str(log.root / RUNS / entry.run),
        "signed": is_signed(entry),
        "signer": proofs.signers.get(entry.number),
        "causes": entry.summary.get("causes", []),
        "attributes": [],
        "fit_for": None,
        "uses": [],
        "entry": entry.number,
        "accepts": entry.accepts,
        "accepted_by": proofs.accepted.get(entry.number),
        "kind": None,
        "hides_names": None,
    }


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
    manifest = version.manifest
    inputs = {key: manifest.get(key, {}) for key in ("analogies_sha256", "data", "search")}
    return {"attributes": version.attributes(), **manifest["settings"], **inputs}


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

"""The log: numbered entries, each holding the digest of the one before. Only what it names is published."""

import json
import re
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import json_bytes
from debiasflow.store.backend import child_names, exists, read_files
from debiasflow.store.names import LATEST, LOG, RUN_FOLDER, Ref, is_name

FORMAT_VERSION = 1
# Only an `accept` entry has this one, so that a release that can't read it asks for an upgrade.
ACCEPT_FORMAT_VERSION = 2
ENTRY_FILE = re.compile(r"(?!0{8})[0-9]{8}\.json")
_ACTIONS = ("publish", "reject", "promote", "rollback", "prune", "accept")


@dataclass(frozen=True)
class LogEntry:
    action: str
    name: str
    version: int | None  # none for a rejected run
    run: str  # the folder under runs/
    manifest_sha256: str
    by: str = ""
    reason: str = ""
    alias: str | None = None
    summary: dict[str, Any] = field(default_factory=dict)  # so that history reads nothing but the log
    time: str = ""
    number: int = 0
    previous: str | None = None
    format_version: int = FORMAT_VERSION

    @property
    def ref(self) -> str:
        return f"{self.name}@{self.version}" if self.version else f"{self.name} (rejected run {self.run})"

    @property
    def accepts(self) -> int | None:
        """The number of the entry that this one accepts."""
        return self.summary["accepts"] if self.action == "accept" else None

    def to_bytes(self) -> bytes:
        return _sealed(asdict(self))


def readable_bytes(entry: LogEntry) -> bytes:
    """The entry's file. An entry can't be taken back, so one that the log couldn't read is refused."""
    try:
        content = entry.to_bytes()
        _entry(json.loads(content), content, entry.number)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"The log can't take this entry: {error}. Nothing was added.") from None
    return content


def entry_file(number: int) -> str:
    return f"{number:08d}.json"


@dataclass(frozen=True)
class Log:
    root: Path  # of the store
    entries: list[LogEntry]
    digests: list[str]
    faults: list[str]

    @classmethod
    def read(cls, root: Path) -> "Log":
        """Reads as much as it can; what is wrong goes to `faults`."""
        numbers = _entry_numbers(root / LOG)
        contents = read_files(root / LOG, [entry_file(number) for number in numbers])
        digests = dict(zip(numbers, map(bytes_sha256, contents), strict=True))
        entries, faults, unreadable = [], _gaps(numbers), set()
        for number, content in zip(numbers, contents, strict=True):
            try:
                entry = _parse(content, number)
            except InputError:
                raise
            except (ValueError, TypeError, KeyError):
                unreadable.add(number)
                faults.append(f"changed: log/{entry_file(number)}")
                continue
            entries.append(entry)
            before = digests.get(number - 1)
            if before and entry.previous != before and number - 1 not in unreadable:
                faults.append(f"changed: log/{entry_file(number - 1)}, or the next entry's digest of it")
        return cls(root, entries, list(digests.values()), faults)

    @property
    def head(self) -> str | None:
        return self.digests[-1] if self.digests else None

    def runs(self) -> list[LogEntry]:
        return [entry for entry in self.entries if entry.action in ("publish", "reject")]

    def versions(self, name: str | None = None) -> list[LogEntry]:
        return [entry for entry in self.entries if entry.action == "publish" and name in (None, entry.name)]

    def entry_for(self, run: str) -> LogEntry | None:
        """The entry that published or rejected the run folder of this name."""
        return next((entry for entry in self.runs() if entry.run == run), None)

    @cached_property
    def prunings(self) -> dict[str, LogEntry]:
        """By run."""
        return {entry.run: entry for entry in self.entries if entry.action == "prune"}

    def alias_trails(self, name: str) -> dict[str, list[int | None]]:
        """The versions each alias has had, less those rolled back. The last is where it points."""
        return {alias: trail for alias, trail in self._trails.get(name, {}).items() if trail}

    @cached_property
    def _trails(self) -> dict[str, dict[str, list[int | None]]]:
        trails: dict[str, dict[str, list[int | None]]] = {}
        for entry in self.entries:
            if entry.alias:
                trail = trails.setdefault(entry.name, {}).setdefault(entry.alias, [])
                if entry.action == "promote":
                    trail.append(entry.version)
                else:
                    del trail[-1:]
        return trails

    def aliases_of(self, version: LogEntry) -> list[str]:
        return sorted(
            alias for alias, trail in self.alias_trails(version.name).items() if trail[-1] == version.version
        )

    def resolve(self, ref: Ref) -> LogEntry:
        versions = {str(entry.version): entry for entry in self.versions(ref.name)}
        if not versions:
            names = ", ".join(sorted({entry.name for entry in self.versions()})) or "nothing yet"
            raise InputError(
                f"The store has no version of {ref.name!r}. It holds: {names}. Is --store right?"
            )
        aliases = {alias: str(trail[-1]) for alias, trail in self.alias_trails(ref.name).items()}
        aliases[LATEST] = list(versions)[-1]
        if (number := aliases.get(ref.selector or LATEST, ref.selector)) not in versions:
            numbers = f"versions 1 to {len(versions)}" if len(versions) > 1 else "version 1"
            raise InputError(
                f"{ref.name} has no version or alias {ref.selector!r}. "
                f"It has {numbers}, and {', '.join(aliases)}."
            )
        return versions[number]

    def require_sound(self) -> "Log":
        if self.faults:
            raise IntegrityError(
                f"The store's log is damaged ({self.faults[0]}).\n"
                "Run `debiasflow verify` for the full list, and restore those files from a backup."
            )
        return self


def _entry_numbers(folder: Path) -> list[int]:
    numbers = {int(name[:8]) for name in child_names(folder) if ENTRY_FILE.fullmatch(name)}
    # A listing made while others commit can skip an entry, so a gap is looked for by name.
    while late := {
        gap
        for gap in {number - 1 for number in numbers} - numbers
        if gap and exists(folder / entry_file(gap))
    }:
        numbers |= late
    return sorted(numbers)


def _gaps(numbers: list[int]) -> list[str]:
    return [
        f"missing: log/{entry_file(before + 1)}"
        + (f" to {entry_file(after - 1)}" if after - before > 2 else "")
        for before, after in pairwise([0, *numbers])
        if after - before > 1
    ]


def _sealed(fields: dict[str, Any]) -> bytes:
    """No later entry holds the newest one's digest, so each has a checksum. It shows damage, not forgery."""
    return json_bytes(fields | {"checksum": bytes_sha256(json_bytes(fields))})


@lru_cache(maxsize=16_384)  # a commit reads the log several times, and checksums are slow to check
def _parse(content: bytes, number: int) -> LogEntry:
    fields = json.loads(content)
    if fields["format_version"] > ACCEPT_FORMAT_VERSION:
        raise InputError(
            f"The store's log/{entry_file(number)} has format version {fields['format_version']}, and this "
            f"release reads up to {ACCEPT_FORMAT_VERSION}. Upgrade debiasflow."
        )
    return _entry(fields, content, number)


def _entry(fields: dict[str, Any], content: bytes, number: int) -> LogEntry:
    unsealed = {key: value for key, value in fields.items() if key != "checksum"}
    entry = LogEntry(**unsealed)
    is_acceptance = entry.action == "accept"
    valid = {
        "checksum": content == _sealed(unsealed),
        "format_version": entry.format_version
        == (ACCEPT_FORMAT_VERSION if is_acceptance else FORMAT_VERSION),
        "number": entry.number == number,
        "action": entry.action in _ACTIONS,
        # Another run or name could lead out of the store.
        "run": RUN_FOLDER.fullmatch(entry.run),
        "name": is_name(entry.name),
        "version": isinstance(entry.version, int | None),
        "alias": entry.alias is None or is_name(entry.alias),
        "summary": isinstance(entry.summary, dict) and isinstance(entry.summary.get("figures", {}), dict),
        "accepts": not is_acceptance or entry.summary["accepts"] in range(1, number),
    }
    if wrong := [key for key, is_valid in valid.items() if not is_valid]:
        raise ValueError(f"its `{wrong[0]}` is not valid")
    return entry

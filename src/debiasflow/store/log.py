"""The log: numbered entries, each holding the digest of the one before. Only what it names is published."""

import json
import re
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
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

    def follow_up(self, action: str, by: str, reason: str, **fields: Any) -> "LogEntry":
        """The draft of a later entry about the same run."""
        return LogEntry(action, self.name, self.version, self.run, self.manifest_sha256, by, reason, **fields)

    def to_bytes(self) -> bytes:
        return _with_checksum(asdict(self))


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
        entries: dict[int, LogEntry] = {}
        faults = [_gap(low + 1, high - 1) for low, high in pairwise([0, *numbers]) if high > low + 1]
        for number, content in zip(numbers, contents, strict=True):
            if not (entry := parse_entry(content, number)):
                faults.append(f"changed: log/{entry_file(number)}")
                continue
            entries[number] = entry
            if number - 1 in entries and entry.previous != digests[number - 1]:
                faults.append(f"changed: log/{entry_file(number - 1)}, or the next entry's digest of it")
        return cls(root, list(entries.values()), list(digests.values()), faults)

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
            choices = f"Its newest is {len(versions)}, and its aliases are {', '.join(aliases)}."
            raise InputError(f"{ref.name} has no version or alias {ref.selector!r}. {choices}")
        return versions[number]


def _entry_numbers(folder: Path) -> list[int]:
    numbers = {int(name[:8]) for name in child_names(folder) if ENTRY_FILE.fullmatch(name)}
    # A listing made while others commit can skip an entry, so a gap is looked for by name.
    for number in sorted(numbers):
        while number > 1 and number - 1 not in numbers and exists(folder / entry_file(number - 1)):
            number -= 1
            numbers.add(number)
    return sorted(numbers)


def _gap(first: int, last: int) -> str:
    return f"missing: log/{entry_file(first)}" + (f" to {entry_file(last)}" if last > first else "")


def _with_checksum(fields: dict[str, Any]) -> bytes:
    """No later entry holds the newest one's digest, so each has a checksum. It shows damage, not forgery."""
    return json_bytes(fields | {"checksum": bytes_sha256(json_bytes(fields))})


@lru_cache(maxsize=16_384)  # a commit reads the log several times, and checksums are slow to check
def parse_entry(content: bytes, number: int) -> LogEntry | None:
    """None if the entry is damaged."""
    try:
        fields = json.loads(content)
        if fields["format_version"] <= ACCEPT_FORMAT_VERSION:
            del fields["checksum"]
            entry = LogEntry(**fields)
            return entry if content == _with_checksum(fields) and _is_valid(entry, number) else None
    except (ValueError, TypeError, KeyError):
        return None
    raise InputError(
        f"The store's log/{entry_file(number)} has format version {fields['format_version']}, and this "
        f"release reads up to {ACCEPT_FORMAT_VERSION}. Upgrade debiasflow."
    )


def _is_valid(entry: LogEntry, number: int) -> bool:
    return (
        entry.number == number
        and entry.action in _ACTIONS
        and entry.format_version == (ACCEPT_FORMAT_VERSION if entry.action == "accept" else FORMAT_VERSION)
        and RUN_FOLDER.fullmatch(entry.run) is not None  # or it could lead out of the store
        and is_name(entry.name)
        and isinstance(entry.version, int | None)
        and (entry.alias is None or is_name(entry.alias))
        and isinstance(entry.summary, dict)
        and isinstance(entry.summary.get("figures", {}), dict)
        and (entry.action != "accept" or entry.accepts in range(1, number))
    )

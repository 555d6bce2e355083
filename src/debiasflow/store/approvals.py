"""Moving an alias, and accepting an entry. Each is a log entry that says who and why."""

from dataclasses import dataclass
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.errors import InputError
from debiasflow.store.backend import require_atomic_create
from debiasflow.store.commit import append
from debiasflow.store.log import ACCEPT_FORMAT_VERSION, Log, LogEntry
from debiasflow.store.names import LATEST, PENDING, Ref, check_name
from debiasflow.store.repository import require_store, version_in
from debiasflow.store.signing import is_signed
from debiasflow.store.version import MODEL, VECTORS, WORDLISTS, Version


@dataclass(frozen=True)
class Move:
    """A promotion or rollback as it was logged. `alias` now points at `version`, which is fit for `uses`."""

    action: str
    name: str
    alias: str
    version: int
    by: str
    time: str
    reason: str
    fit_for: str | None
    uses: list[str]

    @classmethod
    def of(cls, entry: LogEntry) -> "Move":
        assert entry.alias
        assert entry.version
        what = (entry.action, entry.name, entry.alias, entry.version)
        return cls(*what, entry.by, entry.time, entry.reason, entry.summary["fit_for"], entry.summary["uses"])


def promote(
    root: Path, ref: str, alias: str, reason: str, by: str = "", sign_key: Place | None = None
) -> LogEntry:
    if check_name(alias, "alias").isdigit() or alias.lower() == LATEST:
        raise InputError(f"{alias!r} can't be an alias: it already means a version. Use a word.")

    def draft(log: Log) -> LogEntry:
        version = version_in(log, Ref.parse(ref))
        name = version.entry.name
        if alias in log.aliases_of(version.entry):
            raise InputError(f"{name}@{alias} already is version {version.entry.version}.")
        for other in log.alias_trails(name):
            if other != alias and other.lower() == alias.lower():
                raise InputError(f"{name} already has the alias {other}. Write it in that letter case.")
        return _move(version, "promote", alias, reason, by)

    return append(root, draft, sign_key)


def rollback(root: Path, ref: str, reason: str, by: str = "", sign_key: Place | None = None) -> LogEntry:
    """Undo the alias's last promotion. A bare name will do when it has one alias."""
    parsed = Ref.parse(ref)

    def draft(log: Log) -> LogEntry:
        version_in(log, parsed)
        trails = log.alias_trails(parsed.name)
        alias = next(iter(trails)) if parsed.selector == LATEST and len(trails) == 1 else parsed.selector
        if alias not in trails:
            aliases = ", ".join(trails) or "none yet"
            raise InputError(f"Name the alias to roll back, as {parsed.name}@ALIAS. Its aliases: {aliases}.")
        if len(trails[alias]) < 2:
            raise InputError(f"{parsed.name}@{alias} has no earlier version to go back to. Promote another.")
        earlier = version_in(log, Ref(parsed.name, str(trails[alias][-2])))
        return _move(earlier, "rollback", alias, reason, by)

    return append(root, draft, sign_key)


def accept(root: Path, number: int, reason: str, by: str, sign_key: Place | None) -> LogEntry:
    """Sign for an earlier entry that has no signature, or one that the allowed signers don't cover."""
    _require_reason(reason)
    if sign_key is None:
        raise InputError("Only a signed entry can accept another. Give your SSH key with --sign-key FILE.")

    def draft(log: Log) -> LogEntry:
        if not 1 <= number <= len(log.entries) or not any(map(is_signed, log.entries[:number])):
            raise InputError(f"The log has no entry {number} since it was first signed. See `history --all`.")
        return log.entries[number - 1].follow_up(
            "accept", by, reason, summary={"accepts": number}, format_version=ACCEPT_FORMAT_VERSION
        )

    require_store(root)
    require_atomic_create(root / PENDING)
    return append(root, draft, sign_key)


def _require_reason(reason: str) -> None:
    if not reason.strip():
        raise InputError("Give a reason: it goes into the audit trail.")


def _move(version: Version, action: str, alias: str, reason: str, by: str) -> LogEntry:
    _require_reason(reason)
    version.require_unpruned()
    version.require_intact(VECTORS, MODEL, WORDLISTS)
    require_atomic_create(version.root / PENDING)
    told = {"fit_for": version.fit_for, "uses": version.uses}  # so the log shows what the approver was told
    return version.entry.follow_up(action, by, reason, alias=alias, summary=told)

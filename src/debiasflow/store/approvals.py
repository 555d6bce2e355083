"""Moving an alias, and accepting an entry. Each is a log entry that says who and why."""

from dataclasses import dataclass, field
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.errors import InputError
from debiasflow.store.backend import require_atomic_create
from debiasflow.store.commit import append
from debiasflow.store.fitness import main_use, uses_of
from debiasflow.store.log import ACCEPT_FORMAT_VERSION, Log, LogEntry
from debiasflow.store.names import LATEST, PENDING, Ref, check_alias
from debiasflow.store.repository import require_store, version_in
from debiasflow.store.signing import is_signed
from debiasflow.store.version import Version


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
    fit_for: str | None = field(default=None, compare=False)
    uses: list[str] = field(default_factory=list, compare=False)

    @classmethod
    def of(cls, entry: LogEntry) -> "Move":
        assert entry.alias
        assert entry.version
        uses = uses_of(entry.summary)
        what = (entry.action, entry.name, entry.alias, entry.version)
        return cls(*what, entry.by, entry.time, entry.reason, main_use(uses), uses)


def promote(
    root: Path, ref: str, alias: str, reason: str, by: str = "", sign_key: Place | None = None
) -> LogEntry:
    check_alias(alias)

    def draft(log: Log) -> LogEntry:
        target = version_in(log, Ref.parse(ref)).entry
        if alias in log.aliases_of(target):
            raise InputError(f"{target.name}@{alias} already is version {target.version}.")
        for other in log.alias_trails(target.name):
            if other != alias and other.lower() == alias.lower():
                raise InputError(
                    f"{target.name} already has the alias {other}. Write it in that letter case."
                )
        return _move(log, "promote", target, alias, reason, by)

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
        target = log.resolve(Ref(parsed.name, str(trails[alias][-2])))
        return _move(log, "rollback", target, alias, reason, by)

    return append(root, draft, sign_key)


def accept(root: Path, number: int, reason: str, by: str, sign_key: Place | None) -> LogEntry:
    """Sign for an earlier entry that has no signature, or one that the allowed signers don't cover."""
    _require_reason(reason)
    if sign_key is None:
        raise InputError("Only a signed entry can accept another. Give your SSH key with --sign-key FILE.")

    def draft(log: Log) -> LogEntry:
        if not 1 <= number <= len(log.entries):
            raise InputError(f"The log has no entry {number}. Its newest is {len(log.entries)}.")
        if not any(map(is_signed, log.entries[:number])):
            raise InputError(
                f"LogEntry {number} is from before the log was signed, so it needs no acceptance."
            )
        target = log.entries[number - 1]
        about = (target.name, target.version, target.run, target.manifest_sha256)
        summary = {"accepts": number}
        return LogEntry("accept", *about, by, reason, summary=summary, format_version=ACCEPT_FORMAT_VERSION)

    require_store(root)
    require_atomic_create(root / PENDING)
    return append(root, draft, sign_key)


def _require_reason(reason: str) -> None:
    if not reason.strip():
        raise InputError("Give a reason: it goes into the audit trail.")


def _move(log: Log, action: str, target: LogEntry, alias: str, reason: str, by: str) -> LogEntry:
    _require_reason(reason)
    Version.of(target, log).require_intact()
    require_atomic_create(log.root / PENDING)
    uses = uses_of(target.summary)
    known = {"fit_for": main_use(uses), "uses": uses}  # so the log shows what the approver was told
    return LogEntry(
        action, target.name, target.version, target.run, target.manifest_sha256, by, reason, alias, known
    )

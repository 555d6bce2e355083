"""Moving an alias, and accepting an entry. Each is a log entry that says who and why."""

from dataclasses import dataclass, field

from debiasflow.core.arguments import Place
from debiasflow.core.errors import InputError
from debiasflow.store.backend import require_atomic_create
from debiasflow.store.fitness import main_use, uses_of
from debiasflow.store.log import ACCEPT_FORMAT_VERSION, Entry, Log
from debiasflow.store.names import LATEST, Ref, check_alias
from debiasflow.store.repository import Store
from debiasflow.store.signing import is_signed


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
    def of(cls, entry: Entry) -> "Move":
        assert entry.alias
        assert entry.version
        uses = uses_of(entry.summary)
        what = (entry.action, entry.name, entry.alias, entry.version)
        return cls(*what, entry.by, entry.time, entry.reason, main_use(uses), uses)


def promote(
    store: Store, ref: str, alias: str, reason: str, by: str = "", sign_key: Place | None = None
) -> Entry:
    check_alias(alias)

    def draft(log: Log) -> Entry:
        target = store.resolve(Ref.parse(ref), log)
        if alias in log.aliases_of(target):
            raise InputError(f"{target.name}@{alias} already is version {target.version}.")
        for other in log.alias_trails(target.name):
            if other != alias and other.lower() == alias.lower():
                raise InputError(
                    f"{target.name} already has the alias {other}. Write it in that letter case."
                )
        return _move(store, log, "promote", target, alias, reason, by)

    return store.append(draft, sign_key)


def rollback(store: Store, ref: str, reason: str, by: str = "", sign_key: Place | None = None) -> Entry:
    """Undo the alias's last promotion. A bare name will do when it has one alias."""
    parsed = Ref.parse(ref)

    def draft(log: Log) -> Entry:
        store.resolve(parsed, log)
        trails = log.alias_trails(parsed.name)
        alias = next(iter(trails)) if parsed.selector == LATEST and len(trails) == 1 else parsed.selector
        if alias not in trails:
            aliases = ", ".join(trails) or "none yet"
            raise InputError(f"Name the alias to roll back, as {parsed.name}@ALIAS. Its aliases: {aliases}.")
        if len(trails[alias]) < 2:
            raise InputError(f"{parsed.name}@{alias} has no earlier version to go back to. Promote another.")
        target = log.resolve(Ref(parsed.name, str(trails[alias][-2])))
        return _move(store, log, "rollback", target, alias, reason, by)

    return store.append(draft, sign_key)


def accept(store: Store, number: int, reason: str, by: str, sign_key: Place | None) -> Entry:
    """Sign for an earlier entry that has no signature, or one that the allowed signers don't cover."""
    _require_reason(reason)
    if sign_key is None:
        raise InputError("Only a signed entry can accept another. Give your SSH key with --sign-key FILE.")

    def draft(log: Log) -> Entry:
        if not 1 <= number <= len(log.entries):
            raise InputError(f"The log has no entry {number}. Its newest is {len(log.entries)}.")
        if not any(map(is_signed, log.entries[:number])):
            raise InputError(f"Entry {number} is from before the log was signed, so it needs no acceptance.")
        target = log.entries[number - 1]
        about = (target.name, target.version, target.run, target.manifest_sha256)
        summary = {"accepts": number}
        return Entry("accept", *about, by, reason, summary=summary, format_version=ACCEPT_FORMAT_VERSION)

    store.require_exists()
    require_atomic_create(store.pending)
    return store.append(draft, sign_key)


def _require_reason(reason: str) -> None:
    if not reason.strip():
        raise InputError("Give a reason: it goes into the audit trail.")


def _move(store: Store, log: Log, action: str, target: Entry, alias: str, reason: str, by: str) -> Entry:
    _require_reason(reason)
    store.version(target, log).require_intact()
    require_atomic_create(store.pending)
    uses = uses_of(target.summary)
    known = {"fit_for": main_use(uses), "uses": uses}  # so the log shows what the approver was told
    return Entry(
        action, target.name, target.version, target.run, target.manifest_sha256, by, reason, alias, known
    )

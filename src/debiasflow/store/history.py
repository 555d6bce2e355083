"""The log as flat rows, for tables, CSV and the history page."""

from typing import TYPE_CHECKING, Any

from debiasflow.core.arguments import Place
from debiasflow.core.parallel import thread_map
from debiasflow.store.fitness import main_use
from debiasflow.store.log import Entry, Log
from debiasflow.store.names import check_name
from debiasflow.store.repository import Store
from debiasflow.store.signing import check_signatures, is_signed

if TYPE_CHECKING:
    import pandas as pd


def history(
    store: Store, name: str | None = None, allowed_signers: Place | None = None
) -> list[dict[str, Any]]:
    """A row for each entry, oldest first: versions, rejected runs, alias moves and prunings.

    `by` is what the writer claimed. `signer` is who is proven to have signed, which needs `allowed_signers`.
    """
    if name is not None:
        check_name(name)
    log = store.log()
    if not log.entries:
        store.require_exists()
    entries = [entry for entry in log.entries if name in (None, entry.name)]
    # Pruned vectors may have been copied back, and on S3 each look is a request.
    prunings = [entry for entry in log.prunings.values() if name in (None, entry.name)]
    pruned = dict(thread_map(lambda entry: (entry.run, store.version(entry, log).pruned), prunings))
    proofs = None if allowed_signers is None else check_signatures(log, allowed_signers)
    signers, accepted = (proofs.signers, proofs.accepted) if proofs else ({}, {})
    runs = [entry for entry in log.runs() if name in (None, entry.name)]
    treated = dict(thread_map(lambda entry: (entry.run, store.version(entry, log).attributes()), runs))
    uses = {entry.run: store.version(entry, log).uses for entry in runs}
    return [
        _row(store, log, entry, pruned.get(entry.run, False), signers.get(entry.number))
        | {"attributes": treated.get(entry.run, []), "fit_for": main_use(uses.get(entry.run, []))}
        | {"uses": uses.get(entry.run, []), "accepted_by": accepted.get(entry.number)}
        for entry in entries
    ]


def history_frame(
    store: Store, name: str | None, everything: bool, allowed_signers: Place | None
) -> "pd.DataFrame":
    """The published versions, or with `everything` all the rows. An empty frame still has its columns."""
    import pandas as pd  # slow to load, and the command needs none

    rows = [row for row in history(store, name, allowed_signers) if everything or row["action"] == "publish"]
    blank = _row(store, Log([], [], []), Entry("publish", "", None, "", ""), False, None)
    frame = pd.DataFrame(
        rows, columns=None if rows else [*blank, "attributes", "fit_for", "uses", "accepted_by"]
    )
    return frame.assign(
        version=frame["version"].astype("Int64"), time=pd.to_datetime(frame["time"], utc=True)
    )


def _row(store: Store, log: Log, entry: Entry, pruned: bool, signer: str | None) -> dict[str, Any]:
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
        "pruned": pruned,
        "manifest_sha256": entry.manifest_sha256,
        "path": str(store.runs / entry.run),
        "signed": is_signed(entry),
        "signer": signer,
        "causes": entry.summary.get("causes", []),
        "entry": entry.number,
        "accepts": entry.accepts,
    }

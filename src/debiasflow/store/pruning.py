"""Frees space: abandoned folders and, on request, old vectors. The record always stays."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.digests import names_under, sizes_under
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import is_local, remove
from debiasflow.core.warning import warn
from debiasflow.store import backend
from debiasflow.store.commit import append, check_sign_key
from debiasflow.store.log import Log, LogEntry
from debiasflow.store.names import PENDING, RUNS, commit_marker, lock_file, pruning_marker
from debiasflow.store.repository import read_log, require_store, run_folders
from debiasflow.store.version import MANIFEST, VECTORS, Version


@dataclass(frozen=True)
class Removal:
    path: Path
    why: str
    size: int
    run: LogEntry | None = None  # None for an abandoned folder or a leftover file


def plan(root: Path, keep: int | None = None, unlogged: bool = False) -> list[Removal]:
    """What `prune` would remove.

    `keep` is how many of each name's newest intact versions keep their vectors; all of them if None.
    `unlogged` adds the complete folders that no entry names, which may be versions whose entry was lost.
    """
    require_store(root, may_be_unused=False)
    # Locks are checked before the log is read, so a run that ends in between is already in the log.
    folders = [root / RUNS / run for run in run_folders(root)]
    idle = [folder for folder in folders if not backend.is_in_progress(lock_file(root, folder.name), folder)]
    log = read_log(root)
    logged = {entry.run for entry in log.entries}
    return [
        *_abandoned([folder for folder in idle if folder.name not in logged], unlogged),
        *(Removal(file, "left by a killed run", _size(file)) for file in _leftovers(log)),
        *_old_vectors(log, keep),
    ]


def prune(root: Path, removals: list[Removal], by: str = "", sign_key: Place | None = None) -> None:
    """Removes in the plan's order. What needs no entry comes first, which makes room on a full disk."""
    if any(removal.run for removal in removals):
        check_sign_key(root, sign_key)
    for removal in removals:
        if removal.run:
            _remove_vectors(root, removal.run, by, sign_key)
        elif removal.path.parent == root / RUNS:
            _remove_folder(root, removal.path)
        else:
            remove(removal.path)


def _abandoned(folders: list[Path], unlogged: bool) -> list[Removal]:
    removals = []
    for folder in folders:
        if not backend.exists(folder / MANIFEST):
            if is_local(folder) or names_under(folder):
                removals.append(Removal(folder, "abandoned", _size(folder)))
        elif unlogged:
            removals.append(Removal(folder, "abandoned, though complete", _size(folder)))
        else:
            warn(
                f"{folder} stays: it is complete, but has no log entry. Either its run was killed just "
                "before the commit, or its entry was lost. To remove it, add --unlogged."
            )
    return removals


def _old_vectors(log: Log, keep: int | None) -> list[Removal]:
    kept = None if keep is None else _kept_runs(log, keep)
    removals = []
    for run in log.runs():
        version = Version.of(run, log)
        is_due = (kept is not None and run.run not in kept) or version.is_being_pruned()
        if is_due and version.has_prunable_files():
            why = f"vectors of {run.name}@{run.version or 'rejected'}"
            removals.append(Removal(version.folder / VECTORS, why, _size(version.folder / VECTORS), run))
    return removals


def _kept_runs(log: Log, keep: int) -> set[str]:
    """Aliased versions, each name's newest, and its newest intact ones, which may be older."""
    kept = {entry.run for entry in log.versions() if log.aliases_of(entry)}
    for name in {entry.name for entry in log.versions()}:
        versions = [Version.of(entry, log) for entry in reversed(log.versions(name))]
        kept |= {version.entry.run for version in versions[:keep]}
        # Checking digests reads every file, so it is done only when older vectors are at stake.
        if any(names_under(version.folder, VECTORS) for version in versions[keep:]):
            intact = (version for version in versions if not (version.pruned or version.faults()))
            kept |= {version.entry.run for version in islice(intact, keep)}
    return kept


def _leftovers(log: Log) -> list[Path]:
    runs = log.root / RUNS

    def is_in_use(file: Path) -> bool:
        run = file.stem
        if file.suffix == ".lock":
            return backend.is_in_progress(file, runs / run)
        if file.suffix == ".committing":
            return log.entry_for(run) is None and backend.exists(runs / run / MANIFEST)
        if file.suffix == ".pruning":
            run = run.rpartition(".")[0]
            return run in log.prunings and bool(names_under(runs / run, VECTORS))
        return file.suffix not in (".entry", ".probe")  # any other file is not ours

    files = [log.root / PENDING / name for name in backend.child_names(log.root / PENDING)]
    return [
        file for file in files if not (backend.is_recent(file) or is_in_use(file)) and backend.exists(file)
    ]


def _remove_folder(root: Path, folder: Path) -> None:
    if read_log(root).entry_for(folder.name):
        return  # it was committed after the plan was made
    remove(lock_file(root, folder.name))  # first, so that the folder can no longer be committed
    remove(folder)
    remove(commit_marker(root, folder.name))


def _remove_vectors(root: Path, run: LogEntry, by: str, sign_key: Place | None) -> None:
    version = Version.of(run, read_log(root))
    if not version.pruned:
        _log_pruning(version, by, sign_key)
    remove(version.folder / VECTORS)
    for name in backend.child_names(root / PENDING):
        if name.startswith(f"{run.run}.") and name.endswith(".pruning"):
            remove(root / PENDING / name)


def _log_pruning(version: Version, by: str, sign_key: Place | None) -> None:
    from debiasflow.store.content import vectors_sha256  # pyarrow is slow to load, and `plan` needs none

    run, reason, digest = version.entry, "vectors removed", None
    try:
        vectors = version.checked(VECTORS)
        if run.version:
            digest = vectors_sha256(vectors)  # for `reproduce` to compare with
    except (IntegrityError, FileNotFoundError):
        reason += "; they were no longer as published"  # pruning must not hide that
        digest = version.pruning.summary.get("vectors_sha256") if version.pruning else None

    def draft(log: Log) -> LogEntry:
        if Version.of(run, log).pruned:  # another prune was first
            return log.prunings[run.run]
        if run.version and log.aliases_of(run):
            raise InputError(f"{run.ref} has just been given an alias, so it stays. Run prune again.")
        # Without the marker, vectors that are about to go would look like a copy that was put back.
        backend.mark(pruning_marker(log.root, run.run, len(log.entries) + 1))
        return run.follow_up("prune", by, reason, summary={"vectors_sha256": digest} if digest else {})

    backend.require_atomic_create(version.root / PENDING)
    append(version.root, draft, sign_key)


def _size(path: Path) -> int:
    try:
        return sum(sizes_under(path).values())
    except FileNotFoundError:  # another prune is removing it
        return 0

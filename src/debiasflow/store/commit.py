"""The commit protocol: write a run's folder whole, then create the next log entry if it is still free."""

import getpass
import secrets
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from debiasflow.core.arguments import Place
from debiasflow.core.digests import bytes_sha256, describe_files, describe_named
from debiasflow.core.display import now
from debiasflow.core.errors import InputError
from debiasflow.core.files import files_under, is_local, json_bytes, locate, make_folder, remove, write_file
from debiasflow.core.parts import name_in
from debiasflow.core.redaction import without_passwords
from debiasflow.store import backend, signing
from debiasflow.store.log import FORMAT_VERSION, Log, LogEntry, entry_file, parse_entry
from debiasflow.store.names import LOG, PENDING, RUNS, check_name, commit_marker, lock_file
from debiasflow.store.repository import read_log, store_root
from debiasflow.store.version import MANIFEST

_GIT_ATTRIBUTES = b"""\
# The store records each file's digest, so git must not convert line endings.
/log/** -text
/runs/** -text
"""


class OvertakenError(Exception):
    """Another run took the version number that this one was checked for."""


def check_sign_key(place: Place, sign_key: Place | None) -> None:
    """Call before any work. Raises if the key can't sign, or if a signed store is given none."""
    if sign_key is None:
        signing.require_key_if_signed(read_log(place), None)
    else:
        signing.check_key(sign_key)


@contextmanager
def new_run_folder(place: Place, name: str) -> Iterator[Path]:
    """A folder to write a run into, which is removed at the end unless it was committed."""
    root = store_root(place)
    run = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z-{check_name(name)}-{secrets.token_hex(4)}"
    folder = root / RUNS / run
    _prepare_for_writing(root)
    with backend.hold(lock_file(root, run)):
        try:
            make_folder(folder)
            yield folder
        finally:
            with suppress(Exception):  # what stays is left to `prune`
                if not _may_be_committed(root, folder):
                    remove(folder)
                    remove(commit_marker(root, run))


def commit_run(
    place: Place,
    folder: Path,
    name: str,
    manifest: dict[str, Any],
    summary: dict[str, Any],
    rejection: str = "",
    expected_version: int | None = None,
    sign_key: Place | None = None,
    finished: Mapping[str, dict[str, Any]] = {},
) -> LogEntry:
    """Seal the folder with its manifest, and log it as the next version or as rejected.

    The folder must be open, from `new_run_folder`. If it is already in the log, nothing changes and its
    entry is returned, so a retry is safe. If the next version is not `expected_version`, nothing is logged
    and the folder is unsealed again. `finished` is from `finish_files`, and is not hashed again.
    """
    root = store_root(place)
    if logged := logged_entry(root, folder):
        return logged
    folder = _require_open(root, folder)
    signing.require_key_if_signed(read_log(root), sign_key)
    content = json_bytes(
        {"format_version": FORMAT_VERSION, **manifest, "files": _run_files(folder, finished)}
    )
    # The marker tells a run that was killed before its commit from a version whose log was lost.
    backend.mark(marker := commit_marker(root, folder.name))
    write_file(folder / MANIFEST, content)
    backend.make_durable(folder)
    time = manifest.get("created", "")  # the report shows that time too
    unnumbered = LogEntry(
        "reject", name, None, folder.name, bytes_sha256(content), summary=summary, time=time
    )

    def draft(log: Log) -> LogEntry:
        if logged := log.entry_for(folder.name):  # on S3, an earlier attempt's put can arrive late
            return logged
        _require_open(root, folder)
        if rejection:
            return replace(unnumbered, reason=rejection)
        number = len(log.versions(name)) + 1
        if expected_version not in (None, number):
            remove(folder / MANIFEST)
            raise OvertakenError
        return replace(unnumbered, action="publish", version=number)

    entry = append(root, draft, sign_key)
    with suppress(Exception):  # the commit stands, and `prune` removes a marker that stays
        remove(marker)
    return entry


def append(root: Path, draft: Callable[[Log], LogEntry], sign_key: Place | None = None) -> LogEntry:
    """Add the entry that `draft` makes. After a lost race, `draft` is called with the new log.

    If `draft` returns an entry from the log, the work is already done and nothing is added.
    """
    while True:
        log = read_log(root)
        signing.require_key_if_signed(log, sign_key)
        if (entry := draft(log)).number:
            return entry
        by = without_passwords(entry.by.strip())
        entry = replace(
            entry,
            number=len(log.entries) + 1,
            previous=log.head,
            time=entry.time or now(),
            by=by or current_user(),
            reason=without_passwords(entry.reason),
        )
        if sign_key is not None:
            entry = signing.signed(entry, sign_key, by_given=bool(by))
        content = entry.to_bytes()
        if not parse_entry(content, entry.number):  # an entry can't be taken back
            raise ValueError(f"The log could not read this entry back: {entry}")
        if backend.create_if_absent(root / LOG / entry_file(entry.number), content, root / PENDING):
            return entry


def logged_entry(place: Place, folder: Place) -> LogEntry | None:
    """The entry that published or rejected this run folder. None if this store's log has none."""
    run = _run_at(store_root(place), folder)
    return read_log(place).entry_for(run) if run else None


def finish_files(path: Path) -> dict[str, dict[str, Any]]:
    """Does the slow part of a commit early for one item of a run's folder: its digests, and its fsync."""
    with ThreadPoolExecutor(1) as pool:
        synced = pool.submit(backend.make_durable, path)
        described = describe_files(path.parent, path.name)
        synced.result()
    return described


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a user id that has no name
        return "unknown"


def _prepare_for_writing(root: Path) -> None:
    """Makes the store if it is new. Whatever would stop the commit is raised here, before the work."""
    if str(root).encode(errors="replace").decode() != str(root):
        raise InputError(f"The path {root} is not UTF-8, so it can't be recorded. Rename the folder.")
    read_log(root)
    make_folder(root / LOG)
    backend.require_atomic_create(root / PENDING)
    if not backend.exists(attributes := root / ".gitattributes"):
        with suppress(PermissionError):  # a writer may be allowed into the three folders only
            backend.create_if_absent(attributes, _GIT_ATTRIBUTES, root / PENDING)


def _may_be_committed(root: Path, folder: Path) -> bool:
    if not backend.exists(folder / MANIFEST):
        return False
    # An interrupt can land just after the commit; on S3, a put that seemed to fail can still arrive.
    return not is_local(folder) or logged_entry(root, folder) is not None


def _run_at(root: Path, folder: Place) -> str | None:
    """The folder's name, if it is directly under this store's runs/."""
    path, runs = locate(folder), root / RUNS
    if is_local(path) and is_local(runs):
        path, runs = path.resolve(), runs.resolve()
    return path.name if str(path.parent) == str(runs) else None


def _require_open(root: Path, folder: Path) -> Path:
    run = _run_at(root, folder)
    if not (run and backend.is_held(lock_file(root, run))):
        raise InputError(
            f"{folder} is not an open workspace of the store {root}, so it can't be published.\n"
            "Write a candidate into a folder that `open_workspace` made for this store, and publish it "
            "before that block ends."
        )
    return root / RUNS / run


def _run_files(folder: Path, finished: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Leaves out an earlier attempt's manifest, and hidden files, which a file manager makes and rewrites."""
    names = [name_in(folder, file) for file in files_under(folder)]
    names = [name for name in names if name != MANIFEST and "/." not in f"/{name}"]
    described = describe_named(folder, [name for name in names if name not in finished]) | dict(finished)
    return {name: described[name] for name in names}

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
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import files_under, is_local, json_bytes, locate, make_folder, remove, write_file
from debiasflow.core.parts import name_in
from debiasflow.core.redaction import without_passwords
from debiasflow.store import backend, layout, signing
from debiasflow.store.log import FORMAT_VERSION, RUN_FOLDER, Entry, Log, entry_file, readable_bytes
from debiasflow.store.names import Ref, check_name
from debiasflow.store.version import MANIFEST, Version


class OvertakenError(Exception):
    """Another run took the version number that this one was checked for."""


class _AlreadyLoggedError(Exception):
    def __init__(self, entry: Entry) -> None:
        self.entry = entry


class Store:
    def __init__(self, place: Place) -> None:
        root = locate(place)
        # Not quoted, since a URL may hold a credential.
        if not str(place) or ("://" in str(place) and is_local(root)):
            raise InputError("A store is a folder or an s3:// prefix.")
        if is_local(root) and root.is_file():
            raise InputError(f"{root} is a file. A store is a folder or an s3:// prefix.")
        self.root = root.absolute() if is_local(root) else root
        self.log_folder = self.root / layout.LOG
        self.runs = self.root / layout.RUNS
        self.pending = self.root / layout.PENDING

    def log(self) -> Log:
        """The log. Raises if it is damaged, or if it is gone from a store that had one."""
        log = Log.read(self.log_folder).require_sound()
        if log.entries or not (runs := self.committed_folders()):
            return log
        # The first commit may have come in between.
        if (log := Log.read(self.log_folder).require_sound()).entries:
            return log
        raise IntegrityError(
            f"The log of {self.root} is missing or empty, but runs/ holds finished runs ({len(runs)}). "
            "Without the log, their version numbers and aliases are unknown.\n"
            "Restore log/ from a backup. To start again at version 1, move runs/ out of the store."
        )

    def committed_folders(self) -> list[Path]:
        """The run folders that were committed, judged without the log."""
        return [
            folder
            for folder in backend.children(self.runs)
            if RUN_FOLDER.fullmatch(folder.name)
            and backend.exists(folder / MANIFEST)
            and not backend.exists(layout.commit_marker(self.root, folder.name))
            and backend.exists(folder / MANIFEST)  # a failed run removes its folder, and then its marker
        ]

    def require_exists(self) -> None:
        """A mistyped place must not pass for an empty store."""
        if not (self.root.is_dir() if is_local(self.root) else backend.children(self.root)):
            raise InputError(
                f"There is no store at {self.root}. Is --store right? `debiasflow run` makes a new one."
            )

    def find(self, ref: str, allowed_signers: Place | None = None) -> Version:
        """With `allowed_signers`, the log that `ref` is looked up in must be signed by them."""
        log = self.log()
        entry = self.resolve(Ref.parse(ref), log)
        if allowed_signers is not None:
            signing.require_signatures(log, allowed_signers, entry.run)
        return self.version(entry, log)

    def resolve(self, ref: Ref, log: Log) -> Entry:
        if not log.entries:
            self.require_exists()
        entry = log.resolve(ref)
        if ref.sha256 is None:
            return entry
        for each in [entry] if ref.selector else reversed(log.versions(ref.name)):
            if self.version(each, log).sha256 == ref.sha256:
                return each
        raise IntegrityError(
            f"The pin is {ref.sha256}, but {entry.ref} has the SHA-256 "
            f"{self.version(entry, log).sha256}."
            + ("" if ref.selector else " No earlier version matches either.")
        )

    def latest(self, name: str) -> Version | None:
        log = self.log()
        return next((self.version(entry, log) for entry in reversed(log.versions(name))), None)

    def has_log(self) -> bool:
        """On disk, the first run makes the folder. S3 has no empty ones."""
        return bool(backend.children(self.log_folder)) or (is_local(self.root) and self.log_folder.is_dir())

    def version(self, entry: Entry, log: Log) -> Version:
        return Version(entry, self.runs / entry.run, log.prunings.get(entry.run), log.head or "")

    def lock_file(self, run: str) -> Path:
        return layout.lock_file(self.root, run)

    @contextmanager
    def workspace(self, name: str) -> Iterator[Path]:
        """A new run folder, which is removed at the end unless it was committed."""
        run = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z-{check_name(name)}-{secrets.token_hex(4)}"
        self._prepare_for_writing()
        with backend.claim(self.lock_file(run)):
            try:
                make_folder(self.runs / run)
                yield self.runs / run
            finally:
                with suppress(Exception):  # what stays is left to `prune`
                    if not self._may_be_committed(self.runs / run):
                        remove(self.runs / run)
                        remove(layout.commit_marker(self.root, run))

    def _prepare_for_writing(self) -> None:
        """Makes the store if it is new. Whatever would stop the commit is raised here, before the work."""
        if str(self.root).encode(errors="replace").decode() != str(self.root):
            raise InputError(
                f"The path {self.root} is not UTF-8, so it can't go into a run's record. "
                "Rename the folder, or put the store elsewhere."
            )
        self.log()
        make_folder(self.log_folder)
        backend.require_atomic_create(self.pending)
        if not backend.exists(attributes := self.root / layout.GIT_ATTRIBUTES):
            with suppress(PermissionError):  # a writer may be allowed into the three folders only
                backend.create_if_absent(attributes, layout.GIT_RULES, self.pending)

    def _may_be_committed(self, folder: Path) -> bool:
        if not backend.exists(folder / MANIFEST):
            return False
        # An interrupt can land just after the commit; on S3, a put that seemed to fail can still arrive.
        return not is_local(folder) or self.entry_for(folder) is not None

    def entry_for(self, folder: Place) -> Entry | None:
        """The entry that published or rejected this run folder. None if this store's log has none."""
        run = self._run_at(folder)
        return self.log().entry_for(run) if run else None

    def _run_at(self, folder: Place) -> str | None:
        """The folder's name, if it is directly under this store's runs/."""
        path = locate(folder)
        if is_local(path) and is_local(self.runs):
            path = path.resolve()
            return path.name if path.parent == self.runs.resolve() else None
        return path.name if str(path.parent) == str(self.runs) else None

    def _require_open(self, folder: Path) -> Path:
        run = self._run_at(folder)
        if not (run and backend.is_held(self.lock_file(run))):
            raise InputError(
                f"{folder} is not an open workspace of the store {self.root}, so it can't be published.\n"
                "Write a candidate into a folder that this store's `workspace` made, and publish it before "
                "that block ends."
            )
        return self.runs / run

    def commit_run(
        self,
        folder: Path,
        name: str,
        manifest: dict[str, Any],
        summary: dict[str, Any],
        rejection: str = "",
        expected_version: int | None = None,
        sign_key: Place | None = None,
        finished: Mapping[str, dict[str, Any]] = {},
    ) -> Entry:
        """Seal the folder with its manifest, and log it as the next version or as rejected.

        The folder must be an open workspace of this store. If it is already in the log, nothing changes and
        its entry is returned, so a retry is safe. If the next version is not `expected_version`, nothing is
        logged and the folder is unsealed again. `finished` is from `finish_files`, and is not hashed again.
        """
        if logged := self.entry_for(folder):
            return logged
        folder = self._require_open(folder)
        signing.require_key_if_signed(self.log(), sign_key)
        content = json_bytes(
            {"format_version": FORMAT_VERSION, **manifest, "files": _run_files(folder, finished)}
        )
        # The marker tells a run that was killed before its commit from a version whose log was lost.
        backend.mark(marker := layout.commit_marker(self.root, folder.name))
        write_file(folder / MANIFEST, content)
        backend.make_durable(folder)
        run = Entry(
            "reject", name, None, folder.name, bytes_sha256(content), reason=rejection, summary=summary
        )
        run = replace(run, time=manifest.get("created", ""))  # the report shows that time too

        def draft(log: Log) -> Entry:
            if logged := log.entry_for(folder.name):  # on S3, an earlier attempt's put can arrive late
                raise _AlreadyLoggedError(logged)
            self._require_open(folder)
            if rejection:
                return run
            number = len(log.versions(name)) + 1
            if expected_version not in (None, number):
                remove(folder / MANIFEST)
                raise OvertakenError
            return replace(run, action="publish", version=number)

        try:
            entry = self.append(draft, sign_key)
        except _AlreadyLoggedError as found:
            entry = found.entry
        with suppress(Exception):  # the commit stands, and `prune` removes a marker that stays
            remove(marker)
        return entry

    def append(self, draft: Callable[[Log], Entry], sign_key: Place | None = None) -> Entry:
        """Add the entry that `draft` makes. After a lost race, `draft` is called with the new log."""
        while True:
            log = self.log()
            signing.require_key_if_signed(log, sign_key)
            entry = signing.without_signature(draft(log))
            by = without_passwords(entry.by.strip())
            entry = replace(
                entry,
                number=len(log.entries) + 1,
                previous=log.head,
                time=entry.time or now(),
                by=by or current_user(),
                reason=without_passwords(entry.reason),
            )
            content = readable_bytes(entry)
            if sign_key is not None:
                entry = signing.signed(entry, sign_key, by_given=bool(by))
                content = readable_bytes(entry)
            if backend.create_if_absent(self.log_folder / entry_file(entry.number), content, self.pending):
                return entry

    def check_sign_key(self, sign_key: Place | None) -> None:
        """Call before any work. Raises if the key can't sign, or if a signed store is given none."""
        if sign_key is None:
            signing.require_key_if_signed(self.log(), sign_key)
        else:
            signing.check_key(sign_key)


def finish_files(path: Path) -> dict[str, dict[str, Any]]:
    """Does the slow part of a commit early for one item of a run's folder: its digests, and its fsync."""
    with ThreadPoolExecutor(1) as aside:
        synced = aside.submit(backend.sync_files, path)
        described = describe_files(path.parent, path.name)
        synced.result()
    return described


def _run_files(folder: Path, finished: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Leaves out an earlier attempt's manifest, and hidden files, which a file manager makes and rewrites."""
    names = [name_in(folder, file) for file in files_under(folder)]
    names = [name for name in names if name != MANIFEST and "/." not in f"/{name}"]
    described = describe_named(folder, [name for name in names if name not in finished]) | dict(finished)
    return {name: described[name] for name in names}


def enclosing_store(path: Path) -> Path | None:
    """The root of the store whose log or runs hold `path`, if there is one."""
    roots = (folder.parent for folder in path.parents if folder.name in (layout.LOG, layout.RUNS))
    return next((root for root in roots if (root / layout.LOG / entry_file(1)).is_file()), None)


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a user id that has no name
        return "unknown"

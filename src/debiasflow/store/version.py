"""One run's folder. Whatever is read from it is first checked against the log."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from debiasflow.core.digests import (
    bytes_sha256,
    describe_named,
    differences,
    listing_sha256,
    names_under,
    sizes_under,
)
from debiasflow.core.errors import DebiasflowError, InputError, IntegrityError
from debiasflow.core.files import is_clutter
from debiasflow.store.backend import exists
from debiasflow.store.fitness import main_use, uses_of
from debiasflow.store.log import Log, LogEntry
from debiasflow.store.names import RUNS, pruning_marker

if TYPE_CHECKING:
    from debiasflow.io.formats.parquet import VectorFile

VECTORS = "embeddings.parquet"
TRANSFORM = "transform.safetensors"
METRICS = "metrics.json"
REPORT = "report.html"
MANIFEST = "manifest.json"
WORDLISTS = "wordlists"
MODEL = "model"  # a folder with the whole debiased model, in a version of a sentence encoder
# These files describe a version. Its other files are what a user deploys.
_RECORD = (METRICS, REPORT, WORDLISTS, "great_expectations")


class PrunedError(InputError):
    """The vectors that were asked for have been pruned."""


@dataclass(frozen=True)
class Version:
    entry: LogEntry
    folder: Path
    pruning: LogEntry | None  # the newest entry that pruned its vectors, even if they have been copied back
    log_head: str  # when it was looked up

    @classmethod
    def of(cls, entry: LogEntry, log: Log) -> "Version":
        return cls(entry, log.root / RUNS / entry.run, log.prunings.get(entry.run), log.head or "")

    @property
    def root(self) -> Path:
        """The store's."""
        return self.folder.parent.parent

    @property
    def pruned(self) -> bool:
        """Whether `prune` has removed the vectors or is removing them, and they have not been copied back."""
        if self.pruning is None:
            return False
        # The marker is checked first, because `prune` removes it last.
        return self.is_being_pruned() or bool(self._manifest_faults() or self._missing_vectors())

    def is_being_pruned(self) -> bool:
        """Whether a `prune` has logged the removal of the vectors, and is still at work or was killed."""
        return self.pruning is not None and exists(
            pruning_marker(self.root, self.entry.run, self.pruning.number)
        )

    def has_prunable_files(self) -> bool:
        """Only recorded vectors are pruned. A damaged manifest can't say whether the version had any."""
        is_recorded = self._manifest_faults() or self.digests(VECTORS)
        return bool(is_recorded and names_under(self.folder, VECTORS))

    @cached_property
    def manifest(self) -> dict[str, Any]:
        self._refuse(self._manifest_faults())
        manifest: dict[str, Any] = json.loads(self._manifest_content or b"")
        return manifest

    @property
    def sha256(self) -> str:
        """What a pin names: the digest of the vectors or, without any, of the other `subjects`.

        For a folder, or several files, it is the digest of their `sha256sum` listing.
        """
        digests = self.digests(VECTORS) or self.subjects()
        if len(digests) == 1 and "/" not in (name := next(iter(digests))):
            return digests[name]
        return listing_sha256({name.removeprefix(f"{VECTORS}/"): digests[name] for name in sorted(digests)})

    @property
    def source(self) -> str | None:
        """The path, URL or name of what it was made from."""
        return self.entry.summary.get("source")

    @property
    def uses(self) -> list[str]:
        """Every use that the run showed it to be fit for."""
        return [] if self.entry.action == "reject" else uses_of(self.entry.summary)

    @property
    def fit_for(self) -> str | None:
        return main_use(self.uses)

    def digests(self, item: str = "") -> dict[str, str]:
        """The recorded SHA-256 of each file, or of those of one `item`, by path from the folder."""
        return {name: file["sha256"] for name, file in self._recorded(item).items()}

    def model_digests(self) -> dict[str, str]:
        """The SHA-256 of each file of the model, by its path in the model's folder."""
        return {name.removeprefix(f"{MODEL}/"): digest for name, digest in self.digests(MODEL).items()}

    def metrics(self) -> dict[str, Any]:
        return dict(json.loads(self.checked(METRICS).read_bytes()))

    def subjects(self) -> dict[str, str]:
        """The digests of the files that a user deploys. A transform is one only if it is all there is."""
        held = {name: digest for name, digest in self.digests().items() if name.split("/")[0] not in _RECORD}
        return {name: digest for name, digest in held.items() if name != TRANSFORM} or held

    def attributes(self) -> list[str]:
        """What the run treated. For an entry that doesn't say, it is read from the metrics."""
        if "attributes" in self.entry.summary:
            return list(self.entry.summary["attributes"])
        with suppress(DebiasflowError, OSError, KeyError):
            return [self.metrics()["attribute"]["name"]]
        return []

    def checked(self, item: str) -> Path:
        """The path of a file or subfolder that is as recorded. A subfolder's reader takes every file."""
        if item == VECTORS:
            self.require_unpruned()
            if not self.digests(VECTORS):
                raise InputError(f"{self.entry.ref} holds no word vectors, but {', '.join(self.subjects())}.")
        self._refuse(self._differences(item))
        self._refuse_added_files(item)
        return self.folder / item

    def vectors(self) -> "VectorFile":
        from debiasflow.io.formats.parquet import VectorFile  # pyarrow is slow to load

        vectors = VectorFile(self.checked(VECTORS))
        # A folder that lost parts since it was checked would open as a smaller vocabulary.
        self._refuse(self._missing_vectors())
        return vectors

    @contextmanager
    def reading(self) -> Iterator[None]:
        """If the block fails because a `prune` removed the vectors meanwhile, say that instead."""
        try:
            yield
        except Exception:
            Version.of(self.entry, Log.read(self.root)).require_unpruned()
            raise

    def require_unpruned(self) -> None:
        if self.pruned:
            raise PrunedError(
                f"The vectors of {self.entry.ref} were pruned. "
                f"`debiasflow reproduce {self.entry.ref} --out FILE.parquet` rebuilds them.\n"
                f"If you have an identical copy, put it back as {self.folder / VECTORS}."
            )

    def require_intact(self, *folders: str) -> None:
        """Raises if `faults` has any, or if a file was added to one of `folders`."""
        self._refuse(self.faults())
        for folder in folders:
            self._refuse_added_files(folder)

    def faults(self) -> list[str]:
        """Each recorded file that is changed or missing. Pruned vectors don't count as missing."""
        faults = self._manifest_faults() or self._differences()
        return [fault for fault in faults if not (self.pruning and is_missing_vectors(fault))]

    def added(self, item: str = "") -> list[str]:
        """The files and links in the folder, or in its `item`, that the manifest doesn't record."""
        if self._manifest_faults():
            return []
        return sorted(names_under(self.folder, item) - self.manifest["files"].keys() - {MANIFEST})

    def has_every_file(self) -> bool:
        """By name and size, which needs no download."""
        if self._manifest_faults():
            return False
        recorded = {name: file["bytes"] for name, file in self.manifest["files"].items()}
        return recorded.items() <= sizes_under(self.folder).items()

    def _recorded(self, item: str = "") -> dict[str, Any]:
        files = self.manifest["files"]
        return {name: file for name, file in files.items() if item in ("", name.split("/")[0])}

    def _differences(self, item: str = "") -> list[str]:
        recorded = self._recorded(item)
        return differences(recorded, describe_named(self.folder, recorded))

    def _missing_vectors(self) -> list[str]:
        gone = self.digests(VECTORS).keys() - names_under(self.folder, VECTORS)
        return [f"missing: {name}" for name in sorted(gone)]

    def _refuse_added_files(self, item: str) -> None:
        for name in self.added(item):
            if not (is_clutter(name) or "/." in name):
                raise IntegrityError(
                    f"{self.entry.ref} has a file that may be read as part of it, but was not published "
                    f"(added: {name} in {self.folder}).\nMove that file out of the store."
                )

    @cached_property
    def _manifest_content(self) -> bytes | None:
        try:
            return (self.folder / MANIFEST).read_bytes()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    def _manifest_faults(self) -> list[str]:
        if (content := self._manifest_content) is None:
            return [f"missing: {MANIFEST}"]
        return [] if bytes_sha256(content) == self.entry.manifest_sha256 else [f"changed: {MANIFEST}"]

    def _refuse(self, faults: list[str]) -> None:
        if faults:
            raise IntegrityError(
                f"{self.entry.ref} is not as it was published ({faults[0]} in {self.folder}).\n"
                "Restore it from a backup, or publish again with `debiasflow run`."
            )


@dataclass(frozen=True)
class Provenance:
    """Record this beside a trained model. Every digest is a SHA-256."""

    ref: str  # such as glove@3, whichever alias was asked for
    sha256: str  # of the vectors, or of the transform if it has none, as in the manifest
    manifest_sha256: str
    log_head: str  # of the log's newest entry when the version was read
    method: str
    attributes: tuple[str, ...]
    fit_for: str | None  # the first of `uses`
    uses: tuple[str, ...]  # of "training", "search" and "similarity"

    @classmethod
    def of(cls, version: Version) -> "Provenance":
        return cls(
            ref=version.entry.ref,
            sha256=version.sha256,
            manifest_sha256=version.entry.manifest_sha256,
            log_head=version.log_head,
            method=version.manifest["settings"]["method"],
            attributes=tuple(version.attributes()),
            fit_for=version.fit_for,
            uses=tuple(version.uses),
        )

    def to_dict(self) -> dict[str, str]:
        """A flat dict of strings, as experiment trackers take."""
        joined = {"attributes": ",".join(self.attributes), "uses": ",".join(self.uses)}
        return asdict(self) | joined | {"fit_for": self.fit_for or ""}

    def matches(self, claim: dict[str, str]) -> bool:
        """Whether an export's record names this version. It may predate the log's head, or claim no use."""
        actual = self.to_dict()
        uses = {key: claim.get(key) or actual[key] for key in ("fit_for", "uses")}
        return claim | uses == actual | {"log_head": claim.get("log_head")}


def is_missing_vectors(fault: str) -> bool:
    return fault.split("/")[0] == f"missing: {VECTORS}"

"""What the tasks take and return. Each value is frozen, small and picklable, and holds no matrix."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import DebiasflowError, outside_failures
from debiasflow.core.files import json_bytes
from debiasflow.gate.results import Metrics
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.lists.loading import ListFiles
from debiasflow.io.lists.several import parse_attributes
from debiasflow.io.lists.types import WordLists
from debiasflow.io.sources.fetching import Source
from debiasflow.runs.config import RunSpec
from debiasflow.store.version import VECTORS

# Each kind has its own. A direction has a `basis`, with a row for each dimension that is removed.
Direction = TypeVar("Direction")
Fit = TypeVar("Fit")


@dataclass(frozen=True)
class Ingredients:
    """Everything but the source that decides a version."""

    settings: dict[str, Any]  # as `RunSpec.recipe` gives them
    list_files: tuple[ListFiles, ...] = ()
    stored_lists: dict[str, bytes] = field(default_factory=dict)  # what the version keeps, by file name
    analogies: bytes | None = None
    # For the manifest: the digests of the user's files that are never stored, such as `data`.
    digests: dict[str, Any] = field(default_factory=dict)

    def record(self) -> dict[str, Any]:
        """The manifest's account of them."""
        return {
            "wordlists": {name: bytes_sha256(content) for name, content in self.stored_lists.items()},
            "analogies_sha256": None if self.analogies is None else bytes_sha256(self.analogies),
            "settings": self.settings,
            **self.digests,
        }


@dataclass(frozen=True)
class Inputs:
    """Everything that decides a version, as it was when the run began."""

    spec: RunSpec
    kind: str
    source: Source
    hashed_at: float  # just before the source's digest was taken
    ingredients: Ingredients = field(repr=False)
    packages: tuple[str, ...] = ()  # those that only this kind uses, whose versions the manifest records

    @property
    def attributes(self) -> tuple[WordLists, ...]:
        return parse_attributes(self.ingredients.list_files)

    def fingerprint(self) -> str:
        """Equal for two runs with the same source, lists and settings."""
        record = deepcopy(self.ingredients.record())
        # Versions that were published before this threshold existed must still count as unchanged.
        if self.spec.gate.min_similarity == Thresholds().min_similarity:
            del record["settings"]["gate"]["min_similarity"]
        record["settings"] = _without_unset(record["settings"])
        return bytes_sha256(json_bytes([self.source.sha256, self.source.member, *record.values()]))


@dataclass(frozen=True)
class Workspace:
    """The folder that a candidate is written to, and the Dask scheduler that shares the work, if any."""

    folder: Path
    scheduler: str | None = field(default=None, repr=False)
    dry_run: bool = False  # the folder is no store's, and nothing is published


@dataclass(frozen=True)
class Converted:
    """The source as Parquet. `debiasflow.read(path)` opens it."""

    inputs: Inputs
    workspace: Workspace
    path: Path
    notes: ReadNotes

    @property
    def spec(self) -> RunSpec:
        return self.inputs.spec


@dataclass(frozen=True)
class Fitted(Generic[Direction, Fit]):
    """A method that is fitted to the source, and not yet applied."""

    table: Converted
    subspace: Direction = field(repr=False)
    transform: Fit = field(repr=False)

    @property
    def spec(self) -> RunSpec:
        return self.table.spec


@dataclass(frozen=True)
class Candidate(Generic[Direction]):
    """Debiased vectors that have not yet been through the gate. `debiasflow.read(path)` opens them."""

    table: Converted
    subspace: Direction = field(repr=False)

    @property
    def inputs(self) -> Inputs:
        return self.table.inputs

    @property
    def spec(self) -> RunSpec:
        return self.table.spec

    @property
    def folder(self) -> Path:
        return self.table.workspace.folder

    @property
    def path(self) -> Path:
        return self.folder / VECTORS


@dataclass(frozen=True)
class Validation:
    """A candidate, and the gate's verdict on it."""

    candidate: Candidate[Any]
    metrics: Metrics = field(repr=False)

    @property
    def inputs(self) -> Inputs:
        return self.candidate.inputs

    @property
    def spec(self) -> RunSpec:
        return self.candidate.spec


@dataclass(frozen=True)
class Outcome:
    """How a run ended. `path` is the folder of the version, or of the rejected run, with its report."""

    status: Literal["published", "unchanged", "rejected", "failed"]
    name: str
    version: int | None = None
    path: str | None = None

    def __str__(self) -> str:
        ref = f"{self.name}@{self.version}" if self.version else self.name
        return f"{ref} {self.status}" + (f": {self.path}" if self.path else "")


class RejectedError(DebiasflowError):
    """The gate said no. The run is in the store's log as rejected, and `outcome.path` holds its report."""

    exit_status = 1

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(outcome, reason)
        self.outcome, self.reason = outcome, reason

    def __str__(self) -> str:
        return f"The gate rejected {self.outcome.name}. {self.reason} The report is in {self.outcome.path}"


def attempts(
    specs: Sequence[RunSpec], run: Callable[[RunSpec], Outcome], catching: type[Exception] = DebiasflowError
) -> Iterator[tuple[RunSpec, Outcome, Exception | None]]:
    """Each spec with its outcome and any error. One that fails doesn't stop the others."""
    for spec in specs:
        failure: Exception | None = None
        try:
            with outside_failures():
                outcome = run(spec)
        except catching as error:
            failure = error
            outcome = (
                error.outcome if isinstance(error, RejectedError) else Outcome("failed", spec.embedding_name)
            )
        yield spec, outcome, failure


def _without_unset(settings: dict[str, Any]) -> list[Any]:
    """So that a later release can add an optional setting, and old versions still count as unchanged."""
    return [
        [key, _without_unset(value) if isinstance(value, dict) else value]
        for key, value in sorted(settings.items())
        if value is not None
    ]

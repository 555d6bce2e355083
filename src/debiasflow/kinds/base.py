"""What a kind of embedding must do. The tasks and the commands call this, and never ask which kind it is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from debiasflow.core.errors import InputError
from debiasflow.core.progress import progress_of
from debiasflow.core.redaction import redact
from debiasflow.io.sources.fetching import Source, fetch, require_known
from debiasflow.store.outputs import output_path

if TYPE_CHECKING:  # a training job that loads a version should not wait for these
    import pyarrow as pa

    from debiasflow.core.batch import Matrix
    from debiasflow.core.labelled import Labelled
    from debiasflow.gate.results import Metrics, Standing
    from debiasflow.io.formats.notes import ReadNotes
    from debiasflow.io.lists.types import WordLists
    from debiasflow.metrics.text_vectors import Encoder
    from debiasflow.runs.config import DataSettings, RunSpec
    from debiasflow.runs.values import Candidate, Converted, Fitted, Ingredients, Inputs, Workspace
    from debiasflow.store.version import Version

# The settings that only some kinds take.
_OPTIONAL = (
    "wordlists",
    "analogies",
    "encoding",
    "skip_bad_tokens",
    "search",
    "device",
    "hide_names",
    "keep_phrases",
    "rewrite_text",
)


@dataclass(frozen=True)
class Found:
    """A SOURCE, resolved: a published `version`, an object in `memory`, or else a `place` to fetch."""

    kind: Kind
    place: str | None
    version: Version | None = None
    memory: Any = None

    @property
    def name(self) -> str:
        return redact(self.place or "vectors in memory")


@dataclass(frozen=True)
class Comparison:
    """A version beside its rebuilt copy. Pruned vectors leave only a digest, which gives `identical`."""

    identical: bool
    same_words: bool | None = None
    largest_distance: float | None = None
    mean_distance: float | None = None


class Kind(ABC):
    name: ClassVar[str]  # for --kind and the manifest
    noun: ClassVar[str]  # as in "leave it out for word vectors"
    method_names: ClassVar[Sequence[str]] = ()  # those that the registry of methods doesn't have
    takes: ClassVar[Sequence[str]] = ()  # which of the optional settings
    has_labels: ClassVar[bool] = False  # a source brings its own, so `evaluate` needs no texts
    packages: ClassVar[Sequence[str]] = ()  # further packages whose versions the manifest records

    @property
    @abstractmethod
    def metrics(self) -> type[Metrics]:
        """The class of a run's figures. It gives the gate its checks, and the report its template."""

    # Before a run.

    def recognizes(self, source: object) -> bool:
        """Whether a place, or an object in memory, is of this kind even though no kind was named."""
        return False

    def refuse_unnamed(self, source: Source) -> None:
        """Called for a file that was taken for another kind. Raise if it is evidently of this one."""
        return

    def spill(self, memory: Any, folder: Path) -> Path:
        """Write an object in memory to a file in `folder`, since the pipeline streams from a file."""
        raise InputError("`source` must be a path or a name, as a string or a Path.")

    def require_known(self, place: str) -> None:
        """Refuse a source that can't be there, without reading it."""
        require_known(place)

    def require_taken(self, spec: RunSpec) -> None:
        if unused := [key for key in _OPTIONAL if key not in self.takes and getattr(spec, key)]:
            flags = " (--documents and the like)" * (unused[0] == "search")
            raise InputError(f"`{unused[0]}`{flags} does not apply to {self.noun}. Leave it out.")

    @abstractmethod
    def default_method(self, spec: RunSpec) -> str: ...

    @abstractmethod
    def methods(self, spec: RunSpec) -> list[str]:
        """Those that `compare` runs by default."""

    @abstractmethod
    def check_settings(self, spec: RunSpec) -> None:
        """Quick, so that a mistake shows before any slow work."""

    # The steps.

    def fetch(self, found: Found, spec: RunSpec) -> Source:
        return fetch(
            spec.source,
            sha256=spec.sha256,
            refresh=True,
            offline_ok=not spec.unattended,
            progress=progress_of("download"),
        )

    @abstractmethod
    def ingredients(self, spec: RunSpec) -> Ingredients:
        """Everything but the source that decides a version."""

    @abstractmethod
    def convert(self, inputs: Inputs, workspace: Workspace) -> tuple[Path, ReadNotes]: ...

    @abstractmethod
    def direction(self, table: Converted) -> Any:
        """What is to be removed. It is small and picklable, and its `basis` has a row for each direction."""

    def about_direction(self, table: Converted, subspace: Any) -> Iterable[str]:
        """Sentences for the run's log."""
        return ()

    @abstractmethod
    def neutralize(self, table: Converted, subspace: Any) -> Any:
        """The fitted method, which is small and picklable."""

    @abstractmethod
    def equalize(self, fitted: Fitted, folder: Path) -> None:
        """Write the candidate's files."""

    @abstractmethod
    def measure(self, candidate: Candidate) -> tuple[Metrics, pa.Table | None]:
        """Read the candidate back. The table has each row's errors, for the checks on every row."""

    @abstractmethod
    def distance(self, version: Version, candidate: Candidate) -> float | None:
        """The drift between the two, or None if they can't be compared."""

    # With a published version.

    @abstractmethod
    def load(self, version: Version, restore_lengths: bool = False) -> Any: ...

    @abstractmethod
    def export(self, version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
        """`options` are those of `Store.export`. Returns what `--json` prints, and the same as a sentence."""

    def apply(
        self, version: Version, source: Any, out: str | None, column: str | None, dask: str | None
    ) -> Any:
        """Transform a table of new records, as `debiasflow.apply` describes."""
        raise InputError(
            f"{version.entry.ref} is {self.noun}, and `apply` takes a version of records.\n"
            "`debiasflow export` writes this one for use."
        )

    @abstractmethod
    def vouch(self, version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
        """For a file whose stamp names the version: how they differ, and whether they could be compared."""

    def changes(self, old: Version, new: Version, count: int) -> dict[str, Any]:
        """What `diff` adds to the changes that the two manifests show."""
        return {"words": None}

    def recorded_settings(self, version: Version) -> Mapping[str, Any]:
        """The settings that make the version again."""
        return dict(version.manifest["settings"])

    def copy_path(self, out: str, spec: RunSpec) -> Path:
        """Where `compare` may write. Asked before the slow work."""
        return output_path(out, *spec.input_files)

    @abstractmethod
    def compare(self, version: Version, rebuilt: Candidate, copy: Path | None) -> Comparison:
        """Also writes the rebuilt result to `copy`, if that is given."""

    # With any source.

    @abstractmethod
    def standing(self, found: Found, spec: RunSpec) -> Standing:
        """The figures for `check`."""

    def encoder(self, found: Found, device: str | None = None) -> AbstractContextManager[Encoder]:
        """What turns texts into vectors, for `evaluate`."""
        raise InputError(f"{found.name} can't turn texts into vectors, since it is {self.noun}.")

    def labelled(
        self, found: Found, data: DataSettings, seed: int, beside: Sequence[Found] = ()
    ) -> tuple[Labelled, Matrix, str]:
        """For `evaluate`, if it `has_labels`: rows to train on, their vectors, and their attribute."""
        raise NotImplementedError

    def attributes(self, found: Found) -> tuple[WordLists, ...]:
        """The word lists that debiased it, if any did."""
        return ()

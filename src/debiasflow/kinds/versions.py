"""What can be done with a published version, whatever its kind. None of it needs the method or Prefect."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from debiasflow.store.version import Version

if TYPE_CHECKING:  # a training job that loads a version should not wait for a run's settings
    from debiasflow.runs.values import Candidate


@dataclass(frozen=True)
class Comparison:
    """A version beside its rebuilt copy. Pruned vectors leave only a digest, which gives `identical`."""

    identical: bool
    same_words: bool | None = None
    largest_distance: float | None = None
    mean_distance: float | None = None
    not_rebuilt: str | None = None  # a sentence on any part that this release can't make again


class Published(Protocol):
    """A kind's published.py is a module with these functions."""

    def load(self, version: Version, restore_lengths: bool) -> Any: ...

    def export(self, version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
        """`options` are those of `Store.export`. Returns what `--json` prints, and the same as a sentence."""

    def check_export(self, version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
        """For a file whose stamp names the version: how they differ, and whether they could be compared."""

    def changes(self, old: Version, new: Version, count: int) -> dict[str, Any]:
        """What `diff` adds to the changes that the two manifests show."""

    def settings(self, version: Version) -> dict[str, Any]:
        """The settings that make the version again."""

    def compare(self, version: Version, candidate: "Candidate[Any]", copy: str | None = None) -> Comparison:
        """For `reproduce` and for drift. Also exports the candidate to `copy`, if that is given."""

"""Opens the place where a run writes its candidate."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from debiasflow.core.cache import scratch_folder
from debiasflow.core.errors import InputError, outside_failures
from debiasflow.core.files import remove, write_file
from debiasflow.core.progress import watcher
from debiasflow.runs.cluster import Cluster, connect
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Workspace
from debiasflow.store.commit import new_run_folder
from debiasflow.store.version import MANIFEST

# Where a cluster's workers put the converted source, since they can't see this machine's cache.
SCRATCH = "scratch"


@contextmanager
def open_workspace(spec: RunSpec) -> Iterator[Workspace]:
    """Reserve a folder in the store for one candidate, and reach the Dask cluster if `spec` names one.

    Args:
        spec: The run's settings.

    Yields:
        The workspace for `convert`. Publish before the block ends, or the folder is removed.
    """
    with outside_failures(), new_run_folder(spec.store, spec.embedding_name) as folder:
        watcher().waiting("reaching Dask" if spec.dask else None)
        with connect(spec.dask) as cluster:
            if cluster:
                _require_shared(cluster, folder)
            watcher().waiting(None)
            yield Workspace(folder, cluster.address if cluster else None)


@contextmanager
def scratch_workspace() -> Iterator[Workspace]:
    with scratch_folder() as folder:
        yield Workspace(folder, dry_run=True)


def refuse_if_sealed(workspace: Workspace) -> None:
    """A task that is called again after the commit must not change the record."""
    if (workspace.folder / MANIFEST).exists():
        raise InputError(f"{workspace.folder} is already sealed. Open a new workspace for each candidate.")


def writable_folder(workspace: Workspace) -> Path:
    refuse_if_sealed(workspace)
    return workspace.folder


def _require_shared(cluster: Cluster, folder: Path) -> None:
    probe = folder / "probe"
    write_file(probe, b"shared")
    if not cluster.sees(probe):
        raise InputError(f"The Dask workers can't see {folder}. Use a store on a shared disk, or on S3.")
    remove(probe)

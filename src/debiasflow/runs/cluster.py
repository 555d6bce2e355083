"""Dask as a `Mapper`. Workers get plain functions and paths, and need no Prefect API."""

import gc
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import numpy as np

from debiasflow.core.batch import Batch, Rows, concatenate
from debiasflow.core.children import child_process
from debiasflow.core.errors import InputError, OutsideError, missing_extra
from debiasflow.core.files import files_under
from debiasflow.core.parallel import Item, Result
from debiasflow.core.redaction import redact
from debiasflow.io.formats.parquet import VectorFile

_WORKERLESS_SECONDS = 60
_POLL_SECONDS = 2


class Cluster:
    """A `Mapper` over a Dask client's workers."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.address: str = client.scheduler.address

    def __call__(self, function: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        futures = deque(self._client.map(function, list(items), pure=False))
        try:
            while futures:
                yield self._result(futures.popleft())
        finally:
            if futures and self._client.status == "running":
                self._client.cancel(list(futures))

    def sees(self, path: Path) -> bool:
        """Whether every worker finds the file or folder as this machine does."""
        return all(sizes == _sizes(path) for sizes in self._ask_all(_sizes, path))

    def require_same_release(self) -> None:
        ours = version("debiasflow")
        if any(theirs != ours for theirs in self._ask_all(version, "debiasflow")):
            raise InputError(
                f"Install debiasflow {ours}, with [dask], on the Dask scheduler and every worker."
            )

    def _ask_all(self, function: Callable[[Any], Any], argument: Any) -> list[Any]:
        """Each worker's answer or exception. Ignore workers that have just died."""
        self._wait_for_worker()
        answers = self._client.run(function, argument, on_error="return").values()
        return [answer for answer in answers if not isinstance(answer, OSError)]

    def _result(self, future: Any) -> Any:
        while not future.done():
            with suppress(TimeoutError):
                return future.result(timeout=_POLL_SECONDS)
            self._wait_for_worker()  # Dask itself would wait for ever
        return future.result()

    def _wait_for_worker(self) -> None:
        deadline = time.monotonic() + _WORKERLESS_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise OutsideError(
                    f"Dask has had no worker for {_WORKERLESS_SECONDS} s. Start one, and run again."
                )
            time.sleep(_POLL_SECONDS)


class SharedFile(VectorFile):
    """Has the workers pick out sampled rows, so that this machine doesn't read most of the matrix."""

    def __init__(self, path: Path, cluster: Cluster) -> None:
        super().__init__(path)
        self.mapper = cluster

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets a plain `VectorFile`."""
        state = {name: value for name, value in self.__getstate__().items() if name != "mapper"}
        return object.__new__, (VectorFile,), state

    def take(self, rows: Rows) -> Batch:
        wanted, positions = np.unique(rows, return_inverse=True)
        pieces = [wanted[slice(*np.searchsorted(wanted, span))] for span in self.spans()]
        taken = self.mapper(partial(VectorFile.take, self), list(filter(len, pieces)) or [wanted])
        return concatenate(list(taken)).take(positions)


def open_vectors(path: Path, cluster: Cluster | None) -> VectorFile:
    return SharedFile(path, cluster) if cluster else VectorFile(path)


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise missing_extra("--dask", "dask")


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """`local` starts a cluster on this machine for as long as the block runs. No address gives no cluster."""
    if not address:
        yield None
        return
    require_dask()
    import distributed
    from distributed.comm import CommClosedError

    # The client would log, with tracebacks, what is raised here as one message.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    gc.collect()  # Dask deadlocks if a client that failed to connect is collected while this one starts
    with ExitStack() as stack:
        target = stack.enter_context(_local_cluster()) if address == "local" else address
        try:
            client = stack.enter_context(distributed.Client(target, set_as_default=False))
        except (ValueError, TypeError):
            raise InputError(
                "--dask takes a scheduler's address, like tcp://host:8786, or `local`. "
                "A tls:// address also needs Dask's TLS settings."
            ) from None
        except OSError:
            raise OutsideError(
                redact(f"No Dask scheduler answers at {address}\nStart one, or use `--dask local`.")
            ) from None
        try:
            cluster = Cluster(client)
            cluster.require_same_release()
            yield cluster
        except Exception as error:
            lost = (distributed.KilledWorker, distributed.CancelledError, CommClosedError)
            if client.status == "running" and not isinstance(error, lost):
                raise
            raise OutsideError(
                redact(f"The Dask cluster at {address} failed: {error}\nLook at its logs, then run again.")
            ) from None


@contextmanager
def _local_cluster() -> Iterator[str]:
    with child_process("debiasflow.runs.local_cluster", stdout=PIPE, stderr=DEVNULL) as child:
        address = next((line for line in child.stdout or () if b"://127.0.0.1" in line), None)
        if address is None:
            raise OutsideError("The local Dask cluster did not start. Check Dask's settings, or drop --dask.")
        yield address.decode().strip()


def _sizes(path: Path) -> list[int]:
    try:
        return [file.stat().st_size for file in files_under(path)]
    except OSError:
        return []

"""A Prefect API for as long as a block runs: the user's own if one is configured, else ours."""

import os
import secrets
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from debiasflow.core.cache import cache_folder
from debiasflow.core.children import child_process
from debiasflow.core.errors import OutsideError
from debiasflow.core.redaction import redact
from debiasflow.flows.supervision.prefect_setup import drain_records, import_prefect, own_run, untracked
from debiasflow.flows.supervision.users_settings import how_to_unset, may_name_api


@dataclass(frozen=True)
class Api:
    ui_url: str
    is_ours: bool


@contextmanager
def prefect_api(
    meanwhile: Callable[[], object] = lambda: None, port: int = 0, with_scheduler: bool = False
) -> Iterator[Api]:
    """Give flows a Prefect API until the block ends. Inside a flow run, that run's API is used.

    `meanwhile` is called while our server starts. `with_scheduler` also gives it Prefect's UI.
    """
    with untracked(), ExitStack() as stack:
        if is_ours := not has_api():
            stack.enter_context(_SERVER.running(port, with_scheduler))
        import_prefect()
        from prefect.settings import get_current_settings

        settings = get_current_settings()
        if not _is_in_run():
            stack.enter_context(own_run())
            stack.enter_context(_api_failures())
            if settings.api.url and not is_ours:
                _require_reachable(settings.api.url)
                stack.callback(drain_records)
        meanwhile()
        if is_ours:
            stack.enter_context(_pointed_at(_SERVER.origin()))
        yield Api(_SERVER.origin() if is_ours else redact(settings.ui_url or settings.api.url or ""), is_ours)


def has_api() -> bool:
    """Whether a flow would be recorded without our server. Prefect is imported only if that may be so."""
    if not may_name_api():
        return False
    import_prefect()
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url) or _is_in_run()


def _is_in_run() -> bool:
    from prefect.context import FlowRunContext, TaskRunContext

    return bool(FlowRunContext.get() or TaskRunContext.get())


def _home() -> Path:
    """Prefect can't read the database of a later version of itself, so that one is left as it is."""
    home, ours = cache_folder() / "prefect", version("prefect")
    with suppress(OSError, ValueError):
        if Version((home / "migrated").read_text()) > Version(ours):
            return home / ours
    return home


def _password() -> str:
    if password := os.environ.get("PREFECT_SERVER_API_AUTH_STRING"):
        return password
    file = _home() / "password"
    with FileLock(file.with_suffix(".lock")):
        file.touch(0o600)
        if not file.read_text():
            file.write_text(f"admin:{secrets.token_urlsafe(24)}")
        return file.read_text()


class _SharedServer:
    """One server for all threads, since Prefect sends all of a process's task records to one API."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._stack = ExitStack()

    @contextmanager
    def running(self, port: int, with_scheduler: bool) -> Iterator[None]:
        """The first user starts the server, and the last one stops it."""
        with self._lock:
            if not self._users:
                self._start(port, with_scheduler)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._stack.close()

    def _start(self, port: int, with_scheduler: bool) -> None:
        _home().mkdir(parents=True, exist_ok=True)
        for path in (_home(), *_home().glob("prefect.db*")):
            path.chmod(0o700 if path.is_dir() else 0o600)
        self._port = b""
        self._log = self._stack.enter_context(tempfile.TemporaryFile(dir=_home()))  # noqa: SIM115
        process = child_process(
            "debiasflow.flows.supervision.server_process",
            str(port),
            *["--scheduler"] * with_scheduler,
            cwd=_home(),
            # The user's settings could name their own database.
            env={name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
            | {"PREFECT_SERVER_API_AUTH_STRING": _password()},
            umask=0o077,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._process = self._stack.enter_context(process)
        self._stack.callback(self._drain)

    def _drain(self) -> None:
        if self._port:  # or nobody had its address, and nothing was sent
            drain_records()

    def origin(self) -> str:
        """Wait until the server answers, and return its address."""
        with self._lock:
            lines = self._process.stdout or ()
            self._port = self._port or next((line for line in lines if line.strip().isdigit()), b"")
            if self._port:
                return f"http://127.0.0.1:{int(self._port)}"
            self._log.seek(0)
            log = self._log.read().decode(errors="replace").splitlines()
        cause = next((line for line in reversed(log) if "Error" in line), "no reason given")
        advice = f"Check the free space for {_home()}, or delete that folder: it is only a cache."
        if "while attempting to bind" in cause:
            advice = "Choose another --port."
        raise OutsideError(f"The Prefect server did not start: {cause}\n{advice}")


_SERVER = _SharedServer()


@contextmanager
def _pointed_at(origin: str) -> Iterator[None]:
    from prefect import settings

    with settings.temporary_settings(
        {
            settings.PREFECT_API_URL: f"{origin}/api",
            settings.PREFECT_API_AUTH_STRING: _password(),
            # Prefect keeps each failed run's exception there, by default in the user's own Prefect folder.
            settings.PREFECT_LOCAL_STORAGE_PATH: _home() / "storage",
            # The server is this very installation, and the check would go through the user's proxy.
            settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False,
        }
    ):
        yield


def _require_reachable(url: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise OutsideError(
                redact(f"The Prefect API at {url} does not answer: {error}\n")
                + f"Start it, or {how_to_unset(url)}, and debiasflow will run one of its own."
            )


@contextmanager
def _api_failures() -> Iterator[None]:
    import httpx

    try:
        yield
    except httpx.InvalidURL as error:
        raise OutsideError(redact(f"Prefect can't read NO_PROXY or PREFECT_API_URL: {error}")) from None
    except (httpx.HTTPError, RuntimeError) as error:
        # Prefect wraps a failed version check in a RuntimeError.
        if isinstance(error, RuntimeError) and not isinstance(error.__cause__, httpx.HTTPError):
            raise
        raise OutsideError(redact(f"The Prefect API failed: {error}")) from None

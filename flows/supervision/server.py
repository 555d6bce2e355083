"""A Prefect API for as long as a block runs: the user's own if one is configured, else ours."""

import os
import secrets
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from debiasflow.core.cache import cache_folder
from debiasflow.core.children import child_process
from debiasflow.core.errors import OutsideError
from debiasflow.core.redaction import redact, without_passwords
from debiasflow.flows.supervision.prefect_setup import SESSION, import_prefect, users_settings

_DRAIN_SECONDS = 10


class Server:
    """Our own server. It starts in the background, and runs until the session ends."""

    def __init__(self, port: int, with_scheduler: bool) -> None:
        self.home = _private_home()
        settings = users_settings()
        chosen = settings.server.api.auth_string if settings else None
        self.password_file = None if chosen else self.home / "password"
        self.password = chosen.get_secret_value() if chosen else _random_password(self.home / "password")
        # The user's other settings could name their own database.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        self._log = SESSION.stack.enter_context(tempfile.TemporaryFile(dir=self.home))  # noqa: SIM115
        process = child_process(
            "debiasflow.flows.supervision.server_process",
            str(port),
            str(with_scheduler),
            cwd=self.home,
            env=environment | {"PREFECT_SERVER_API_AUTH_STRING": self.password},
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self.process = SESSION.stack.enter_context(process)

    @cached_property
    def origin(self) -> str:
        """Its address, once it answers."""
        for line in self.process.stdout or ():
            if line.strip().isdigit():
                return f"http://127.0.0.1:{int(line)}"
        self._log.seek(0)
        log = self._log.read().decode(errors="replace").splitlines()
        cause = next((line for line in reversed(log) if "Error" in line), "no reason given")
        advice = f"Check the free space for {self.home}, or delete that folder."
        if "while attempting to bind" in cause:
            advice = "Choose another --port."
        raise OutsideError(f"The Prefect server did not start: {cause}\n{advice}")


@contextmanager
def prefect_api(
    meanwhile: Callable[[], object] = lambda: None, port: int = 0, with_scheduler: bool = False
) -> Iterator[Server | None]:
    """Give flows a Prefect API until the block ends. Yields our server, or None if the API is the user's.

    `meanwhile` is called while our server starts. `with_scheduler` also gives it Prefect's UI.
    """
    with SESSION.joined(), _api_failures():
        with SESSION.lock:
            server = None if has_api() else _shared_server(port, with_scheduler)
        import_prefect()
        meanwhile()
        if not _is_in_run():  # or the records are those of the user's flow, which goes on
            SESSION.stack.callback(_drain_records)
        with _pointed_at(server) if server else _users_api():
            yield server


def has_api() -> bool:
    """Whether a flow would be recorded without our server."""
    settings = users_settings()
    return settings is not None and (bool(settings.api.url) or _is_in_run())


def _is_in_run() -> bool:
    from prefect.context import FlowRunContext, TaskRunContext

    return bool(FlowRunContext.get() or TaskRunContext.get())


@cache
def _shared_server(port: int, with_scheduler: bool) -> Server:
    """One server for all threads, since Prefect sends all of a process's task records to one API."""
    SESSION.stack.callback(_shared_server.cache_clear)
    return Server(port, with_scheduler)


def _private_home() -> Path:
    home = cache_folder() / "prefect"
    if hasattr(os, "getuid") and home.exists() and home.stat().st_uid != os.getuid():
        home = home.with_name(f"prefect-{os.getuid()}")  # the cache is shared with another account
    home.parent.mkdir(parents=True, exist_ok=True)
    home.mkdir(0o700, exist_ok=True)
    home.chmod(0o700)
    with suppress(OSError, ValueError):
        # Prefect can't read the database of a later version of itself, so that one is left as it is.
        if Version((home / "migrated").read_text()) > Version(version("prefect")):
            home /= version("prefect")
            home.mkdir(exist_ok=True)
    return home


def _random_password(file: Path) -> str:
    """It is kept, so that a browser stays logged in."""
    with FileLock(file.with_suffix(".lock")):
        file.touch(0o600)
        if not file.read_text().strip():
            file.write_text(f"admin:{secrets.token_urlsafe(24)}\n")
        return file.read_text().strip()


@contextmanager
def _pointed_at(server: Server) -> Iterator[None]:
    from prefect import settings

    with SESSION.lock:
        origin = server.origin
    with settings.temporary_settings(
        {
            settings.PREFECT_API_URL: f"{origin}/api",
            settings.PREFECT_API_AUTH_STRING: server.password,
            settings.PREFECT_LOCAL_STORAGE_PATH: server.home / "storage",
            settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False,  # it is this very installation
        }
    ):
        yield


@contextmanager
def _users_api() -> Iterator[None]:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise OutsideError(
                without_passwords(f"The Prefect API at {client.api_url} does not answer: {error}\n")
                + "Start it, or unset PREFECT_API_URL, also in your Prefect profile. "
                "Then debiasflow runs a server of its own."
            )
    yield


@contextmanager
def _api_failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        import httpx

        # Prefect wraps some failures of its client in a RuntimeError.
        cause = error.__cause__ if type(error) is RuntimeError else error
        if isinstance(cause, httpx.HTTPError | httpx.InvalidURL):
            raise OutsideError(redact(f"The Prefect API failed: {error}")) from None
        raise


def _drain_records() -> None:
    """Wait for task records and logs, which are sent in the background and would be lost with the server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # On a thread that runs an event loop, `drain_all` returns without waiting.
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda worker: worker.drain_all(_DRAIN_SECONDS), (EventsWorker, APILogWorker)))

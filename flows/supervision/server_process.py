"""Prefect's server, in a child process that ends with its parent. It prints its port when it is ready.

Prefect's temporary server starts more slowly and loses task records. It and `prefect server start` both keep
running after their parent is killed.
"""

import gc
import os
import signal
import socket
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from debiasflow.core.children import end_with_parent

_SETTINGS = {
    "ANALYTICS_ENABLED": "false",
    "UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "DATABASE_TIMEOUT": "60",  # several runs at once share the file
    "REGISTER_BLOCKS_ON_START": "false",
    # Written one by one, task records queue up, and those still waiting at the end are lost.
    "SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    "SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    # These look after workers and their concurrency limits, which this server never has.
    **{f"SERVICES_{name}_ENABLED": "false" for name in ("REPOSSESSOR", "CLEANUP_RECONCILER")},
}
_ONLY_FOR_SERVE = (
    "SCHEDULER",
    "LATE_RUNS",
    "PAUSE_EXPIRATIONS",
    "CANCELLATION_CLEANUP",
    "TRIGGERS",
    "FOREMAN",
)


def main(home: Path, port: int, with_scheduler: bool) -> None:
    end_with_parent(lambda: signal.raise_signal(signal.SIGTERM))
    os.umask(0o077)
    for file in home.glob("prefect.db*"):
        with suppress(FileNotFoundError):  # another server may be closing its journal
            file.chmod(0o600)
    listener = socket.create_server(("127.0.0.1", port))
    port = listener.getsockname()[1]
    origin = f"http://127.0.0.1:{port}"

    # Two servers that migrate one database at once would damage it.
    lock = FileLock(home / "start.lock")
    lock.acquire()
    migrated = _is_migrated(home)
    if migrated:
        lock.release()

    def ready() -> None:
        if not migrated:
            (home / "migrated").write_text(version("prefect"))
            lock.release()
        gc.freeze()
        gc.enable()
        print(port, file=sys.__stdout__, flush=True)
        # FastAPI builds its routes when it first searches them. Let it, while the parent still imports.
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(b"GET /api/no-such-route HTTP/1.0\r\n\r\n")

    settings = _SETTINGS | {f"SERVICES_{name}_ENABLED": str(with_scheduler) for name in _ONLY_FOR_SERVE}
    os.environ.update(
        {f"PREFECT_SERVER_{name}": value for name, value in settings.items()},
        PREFECT_HOME=str(home),
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START=str(not migrated),
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=origin,  # the default lets any web page call the API
        PREFECT_SERVER_UI_ENABLED=str(with_scheduler),
        PREFECT_UI_API_URL=f"{origin}/api",
        PREFECT_UI_STATIC_DIRECTORY=str(home / "ui"),
    )
    sys.stdout = sys.stderr
    _serve(listener, ready)


def _serve(listener: socket.socket, ready: Callable[[], None]) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database.configurations import AioSqliteConfiguration
    from prefect.server.database.dependencies import set_database_config
    from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL

    class LockAtBegin(AioSqliteConfiguration):
        """A transaction that takes its lock later fails if another wrote in between: a 503 in the UI."""

        def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
            return super().begin_transaction(session, with_for_update=True)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                ready()

    set_database_config(LockAtBegin(PREFECT_API_DATABASE_CONNECTION_URL.value()))
    Server(uvicorn.Config(create_app(), log_level="warning")).run([listener])


def _is_migrated(home: Path) -> bool:
    """The database is a cache: one that is damaged, or whose migration was cut off, is deleted."""
    marker = home / "migrated"
    if not (marker.exists() and _is_sound(home / "prefect.db")):
        for path in [marker, *home.glob("prefect.db*")]:
            path.unlink(missing_ok=True)
    if marker.exists() and marker.read_bytes() == version("prefect").encode():
        return True
    marker.unlink(missing_ok=True)
    return False


def _is_sound(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            connection.execute("select version_num from alembic_version")
            return bool(connection.execute("pragma quick_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(
            ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
        ):
            raise  # the file may be fine, and in use
        return False


if __name__ == "__main__":
    gc.disable()  # imports make no garbage, and collecting takes a third of their time
    main(Path.cwd(), int(sys.argv[1]), sys.argv[2] == "True")

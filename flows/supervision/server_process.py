"""Runs `prefect server start` in a child process that ends with its parent. It prints its port when ready.

Prefect's temporary server starts more slowly and loses task records. It and the bare command both keep
running after their parent is killed.
"""

import gc
import os
import runpy
import signal
import socket
import sqlite3
import sys
import threading
import time
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import sqlalchemy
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
    **{f"SERVICES_{name}_ENABLED": "false" for name in ("FOREMAN", "REPOSSESSOR", "CLEANUP_RECONCILER")},
}
_ONLY_FOR_SERVE = ("SCHEDULER", "LATE_RUNS", "PAUSE_EXPIRATIONS", "CANCELLATION_CLEANUP", "TRIGGERS")


def main(home: Path, port: int, with_scheduler: bool) -> None:
    end_with_parent(lambda: signal.raise_signal(signal.SIGTERM))
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    origin = f"http://127.0.0.1:{port}"

    # Two servers that migrate one database at once would damage it.
    lock = FileLock(home / "start.lock", thread_local=False)
    lock.acquire()
    migrated = _is_migrated(home)
    if migrated:
        lock.release()

    def report_when_ready() -> None:
        while not _is_listening(port):
            gc.freeze()  # Prefect forces a collection, which would otherwise walk every imported object
            time.sleep(0.05)
        if not migrated:
            (home / "migrated").write_text(version("prefect"))
            lock.release()
        gc.enable()
        print(port, file=sys.__stdout__, flush=True)

    settings = _SETTINGS | {f"SERVICES_{name}_ENABLED": str(with_scheduler) for name in _ONLY_FOR_SERVE}
    os.environ.update(
        {f"PREFECT_SERVER_{name}": value for name, value in settings.items()},
        DO_NOT_TRACK="1",
        PREFECT_HOME=str(home),
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START=str(not migrated),
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=origin,  # the default lets any web page call the API
        PREFECT_SERVER_UI_ENABLED=str(with_scheduler),
        PREFECT_UI_API_URL=f"{origin}/api",
        PREFECT_UI_STATIC_DIRECTORY=str(home / "ui"),
    )
    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", _lock_at_begin, retval=True)
    threading.Thread(target=report_when_ready, daemon=True).start()
    sys.stdout = sys.stderr
    sys.argv = ["prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    runpy.run_module("prefect", run_name="__main__")


def _lock_at_begin(_: object, __: object, sql: str, values: object, *___: object) -> tuple[str, object]:
    """Take SQLite's write lock when a transaction begins, where SQLite waits for it.

    A deferred transaction that reads and then writes fails at once if another one wrote in between.
    Prefect answers that with HTTP 503, and its UI doesn't retry.
    """
    return "BEGIN IMMEDIATE" if sql == "BEGIN DEFERRED" else sql, values


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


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
    main(Path.cwd(), int(sys.argv[1]), "--scheduler" in sys.argv)

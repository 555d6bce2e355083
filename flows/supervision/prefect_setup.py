"""Adjusts Prefect's client where it has no setting for what we need.

This is the only file that patches Prefect or touches its private modules and background workers.
"""

import logging.config
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib import import_module
from typing import Any
from unittest.mock import patch

from debiasflow.flows.supervision.interrupts import held_interrupts

_DRAIN_SECONDS = 10
_import_lock = threading.Lock()
_quiet_blocks: list[None] = []


def import_prefect() -> None:
    """Import Prefect with its telemetry off, and keep the program's own logging set-up.

    Call it before anything else imports Prefect. Later calls cost nothing.
    """
    with _import_lock:
        _import_once()


@cache
def _import_once() -> None:
    with held_interrupts():
        if "prefect" not in sys.modules:
            with _do_not_track():
                import_module("prefect")
        # Prefect also reports the first flow that is defined, run or deployed.
        with suppress(ImportError):  # earlier versions have no telemetry in the client
            vars(import_module("prefect._internal.analytics"))["try_mark_milestone"] = lambda _: False
        with patch("logging.config.dictConfig", _configure_only_prefect):
            import_module("prefect.main")
        _connect_directly()


@contextmanager
def _do_not_track() -> Iterator[None]:
    before = os.environ.get("DO_NOT_TRACK")
    os.environ["DO_NOT_TRACK"] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ["DO_NOT_TRACK"]
        else:
            os.environ["DO_NOT_TRACK"] = before


def _configure_only_prefect(config: dict[str, Any]) -> None:
    """Prefect's own configuration would close every open handler, and take over the root logger."""
    loggers = {name: each for name, each in config.get("loggers", {}).items() if name.startswith("prefect")}
    if "console" in config.get("handlers", {}):
        loggers.setdefault("prefect", {}).update(handlers=["console"], propagate=False)
    with patch("logging.config._clearExistingHandlers"):
        logging.config.DictConfigurator(config | {"loggers": loggers, "root": None}).configure()
    for console in [*logging.getLogger("prefect").handlers, logging.getLogger("EventsWorker")]:
        console.addFilter(lambda _: not _quiet_blocks)


@contextmanager
def quiet_console() -> Iterator[None]:
    """Send Prefect's logs to its API alone. A program that imported Prefect first keeps its console logs."""
    _quiet_blocks.append(None)
    try:
        yield
    finally:
        _quiet_blocks.pop()


def _connect_directly() -> None:
    """Make Prefect's clients ignore the proxy variables when no proxy applies to the API, as on loopback.

    Setting `no_proxy` instead would switch off the system's proxy on macOS and Windows.
    """
    import httpx
    from prefect.client.base import PrefectHttpxAsyncClient, PrefectHttpxSyncClient
    from prefect.events import clients

    from debiasflow.core.http import proxy_for

    def direct(owner: object, name: str, **extra: object) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def connect(*arguments: Any, **options: Any) -> Any:
            url = arguments[0].replace("ws", "http", 1) if owner is clients else options.get("base_url", "")
            return original(*arguments, **(options if proxy_for(httpx.URL(url)) else extra | options))

        setattr(owner, name, connect)

    direct(PrefectHttpxSyncClient, "__init__", trust_env=False)
    direct(PrefectHttpxAsyncClient, "__init__", trust_env=False)
    direct(clients, "websocket_connect", proxy=None)


def drain_records() -> None:
    """Wait for task records and logs, which are sent in the background and would be lost with the server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # On a thread that runs an event loop, `drain_all` returns without waiting.
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda worker: worker.drain_all(_DRAIN_SECONDS), (EventsWorker, APILogWorker)))

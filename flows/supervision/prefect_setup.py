"""Imports Prefect and sets it up for our runs, without changing it for the program's own flows."""

import gc
import logging.config
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from importlib import import_module
from typing import Any
from urllib.request import getproxies

from debiasflow.core.errors import InputError
from debiasflow.core.redaction import redact
from debiasflow.flows.supervision.interrupts import held_interrupts
from debiasflow.flows.supervision.users_settings import require_readable

_DRAIN_SECONDS = 10
_lock = threading.RLock()
_former_tracking: list[str | None] = []
_in_own_run = ContextVar("in_own_run", default=False)


def import_prefect() -> None:
    """Call it before anything else imports Prefect."""
    require_readable()
    with _lock:
        _import_once()


@cache
def _import_once() -> None:
    with untracked():
        usual, logging.config.dictConfigClass = logging.config.dictConfigClass, _PrefectLoggersOnly
        try:
            import_large("prefect.main")
        except ValueError as error:
            raise InputError(redact(f"Prefect can't use its settings: {error}")) from error
        finally:
            logging.config.dictConfigClass = usual
        import_large("debiasflow.flows.debias")  # Prefect would report the first flow that is defined


def import_large(module: str) -> None:
    """Imports make no garbage, and collecting would take a third of their time."""
    with _lock, held_interrupts():
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            import_module(module)
        finally:
            if not gc.get_freeze_count():
                gc.freeze()  # this pair makes the new objects old, so the next collection skips them
                gc.unfreeze()
            if was_collecting:
                gc.enable()


@contextmanager
def untracked() -> Iterator[None]:
    """Switch Prefect's telemetry off. Blocks on several threads may overlap."""
    with _lock:
        _former_tracking.append(os.environ.get("DO_NOT_TRACK"))
        os.environ["DO_NOT_TRACK"] = "1"
    try:
        yield
    finally:
        with _lock:
            if (former := _former_tracking.pop()) is None:
                del os.environ["DO_NOT_TRACK"]
            else:
                os.environ["DO_NOT_TRACK"] = former


class _PrefectLoggersOnly(logging.config.DictConfigurator):
    """The usual class would close the program's open handlers, and hand its root logger to Prefect."""

    def configure(self) -> None:
        config: Any = self.config
        for kind in ("formatter", "filter", "handler"):
            for name in (section := config.get(f"{kind}s", {})):
                section[name] = getattr(self, f"configure_{kind}")(section[name])
        for name in config.get("loggers", {}):
            if name.startswith("prefect"):
                self.configure_logger(name, config["loggers"][name])
        if console := config.get("handlers", {}).get("console"):
            self.configure_logger("prefect", {"handlers": ["console"], "propagate": False})
            console.addFilter(_is_for_console)
            logging.getLogger("EventsWorker").addFilter(lambda _: not _in_own_run.get())


def _is_for_console(record: logging.LogRecord) -> bool:
    """As usual with Prefect, the lines of the program's own flows go to its own handlers, if it has any."""
    if logging.root.handlers and not _in_own_run.get():
        logging.root.handle(record)
    return not (logging.root.handlers or _in_own_run.get())


@contextmanager
def own_run() -> Iterator[None]:
    """In this context alone, Prefect logs only to its API, and reaches it without a needless proxy.

    A program that imported Prefect first keeps its console logs.
    """
    if getproxies():
        with _lock:
            _patch_clients()
    token = _in_own_run.set(True)
    try:
        yield
    finally:
        _in_own_run.reset(token)


@cache
def _patch_clients() -> None:
    """Our only patch of Prefect, and the reason for its narrow pin. It does nothing outside `own_run`.

    Prefect's background workers make their own clients, which send even loopback through a proxy. Setting
    `no_proxy` is not enough: they would still fail on a proxy variable that httpx can't parse.
    """
    import httpx
    from prefect.client.base import PrefectHttpxAsyncClient, PrefectHttpxSyncClient
    from prefect.events import clients
    from prefect.settings import get_current_settings

    from debiasflow.core.http import proxy_for

    def direct(original: Callable[..., Any], **no_proxy: object) -> Any:
        @wraps(original)
        def connect(*arguments: Any, **options: Any) -> Any:
            if _in_own_run.get() and not proxy_for(httpx.URL(get_current_settings().api.url or "")):
                options = no_proxy | options
            return original(*arguments, **options)

        return connect

    for client in (PrefectHttpxSyncClient, PrefectHttpxAsyncClient):
        client.__init__ = direct(client.__init__, trust_env=False)  # type: ignore[method-assign]
    clients.websocket_connect = direct(clients.websocket_connect, proxy=None)


def drain_records() -> None:
    """Wait for task records and logs, which are sent in the background and would be lost with the server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # On a thread that runs an event loop, `drain_all` returns without waiting.
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda worker: worker.drain_all(_DRAIN_SECONDS), (EventsWorker, APILogWorker)))

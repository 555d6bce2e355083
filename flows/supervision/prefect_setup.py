"""Imports Prefect and sets it up for our runs, without changing it for the program's own flows."""

import gc
import logging.config
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies

from debiasflow.core.errors import InputError
from debiasflow.core.redaction import redact

if TYPE_CHECKING:
    from prefect.settings import Settings

_SETTINGS_FILES = (".env", "prefect.toml", "pyproject.toml")
_MAY_MATTER = re.compile(r"(?i)prefect_(api_url|home|profiles_path|\w*plugins|\w*auth_string)|tool\.prefect")


def users_settings() -> "Settings | None":
    """The user's Prefect settings, or None if nothing could name an API or a password.

    Importing Prefect takes seconds, so the places that it reads are searched first.
    """
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect")
    profiles = Path(os.environ.get("PREFECT_PROFILES_PATH") or home / "profiles.toml").expanduser()
    texts = [str(file.read_bytes()) for file in (profiles, *map(Path, _SETTINGS_FILES)) if file.is_file()]
    texts += os.environ.keys() - {"PREFECT_HOME", "PREFECT_PROFILES_PATH"}
    must_ask = "prefect" in sys.modules or Path("prefect.toml").exists() or Path(".env").is_fifo()
    if not (must_ask or any(map(_MAY_MATTER.search, texts))):
        return None
    import_prefect()
    from prefect.settings import get_current_settings

    return get_current_settings()


class _Session:
    """What runs on several threads must share: the environment, and whatever is put on `stack`."""

    def __init__(self) -> None:
        self.lock, self.stack, self.users = threading.RLock(), ExitStack(), 0

    @contextmanager
    def joined(self) -> Iterator[None]:
        """The first user sets it up, and the last one undoes it."""
        with self.lock:
            if not self.users:
                self.stack.enter_context(_environment({"DO_NOT_TRACK": "1"} | _proxy_variables()))
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.stack.close()


SESSION = _Session()


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    former = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(former)


def _proxy_variables() -> dict[str, str]:
    """Prefect's clients send even loopback through a proxy, and fail on a variable that httpx can't parse."""
    proxies = getproxies()
    exempt = proxies.pop("no", "")
    if exempt == "*" or not (proxies or exempt):
        return {}
    hosts = [host for host in exempt.split(",") if host and not re.search(r"\[|:.*:.*/\d", host)]  # IPv6
    variables = {"no_proxy": ",".join([*hosts, "localhost", "127.0.0.1"])}
    for scheme in proxies.keys() & {"http", "https", "all"}:
        is_usable = re.match(r"(?i)(https?|socks5h?)://|(?!.*://)", proxies[scheme])
        # Nothing listens on port 0, so a download that needs this proxy still fails and doesn't bypass it.
        variables[f"{scheme}_proxy"] = proxies[scheme] if is_usable else "http://127.0.0.1:0"
    return variables


@cache
def import_prefect() -> None:
    """Call it before anything else imports Prefect."""
    with SESSION.joined(), SESSION.lock:
        usual, logging.config.dictConfigClass = logging.config.dictConfigClass, _PrefectLoggersOnly
        try:
            import_large("prefect.main")
        except ValueError as error:
            files = ", ".join(filter(os.path.exists, _SETTINGS_FILES)) or "its profile"
            raise InputError(
                redact(f"Prefect can't read its settings: {error}\nCheck the PREFECT_ variables and {files}.")
            ) from error
        finally:
            logging.config.dictConfigClass = usual
        import_large("debiasflow.flows.debias")  # Prefect would report the first flow that is defined


def import_large(module: str) -> None:
    """Imports make no garbage, and collecting would take a third of their time."""
    with SESSION.lock, held_interrupts():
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
def held_interrupts() -> Iterator[None]:
    """Deliver Ctrl-C and SIGTERM when the block ends.

    While the big libraries load, pydantic turns a KeyboardInterrupt into another error, or drops it.
    """
    received: list[int] = []
    usual = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        # Only Python's handlers raise, and only on the main thread.
        if threading.current_thread() is threading.main_thread() and callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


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
            logging.getLogger("EventsWorker").setLevel(logging.ERROR)  # it warns while it is drained


def _is_for_console(record: logging.LogRecord) -> bool:
    """Our flows log only to the API. As usual, other lines go to the program's handlers, if it has any."""
    if str(getattr(record, "flow_name", "")).startswith("debiasflow"):
        return False
    if record.name == "prefect.engine" and SESSION.users:  # until a flow has begun, its lines lack its name
        return False
    if logging.root.handlers:
        logging.root.handle(record)
    return not logging.root.handlers

"""Processes that end when they should: at Ctrl-C, and with their parent, however it dies."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_GRACE_SECONDS = 10
_RESEND_SECONDS = 0.05


@contextmanager
def child_process(module: str, *arguments: str, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Run `module`, which calls `end_with_parent`, until the block ends. `options` are those of `Popen`."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        # Ctrl-C is for the parent, which stops its children in the right order.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        **options,
    )
    try:
        yield child
    finally:
        try:
            child.communicate(timeout=_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            pass
        finally:
            child.kill()
            child.wait()


def prepare_quick_exit() -> None:
    """For a process of ours that ends through `os._exit`, which skips all cleanup.

    Great Expectations uses tqdm, whose default lock is a semaphore. On macOS, and everywhere from 3.14,
    Python then warns of a leak. A lock between threads leaves nothing behind.
    """
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())


def resend_dropped_interrupts() -> None:
    """Python drops an exception in a finalizer, so a Ctrl-C that arrives during one would stop nothing.

    This changes the whole process, so only the command calls it.
    """

    def resend() -> None:
        time.sleep(_RESEND_SECONDS)  # sent at once, it would arrive inside the hook and be dropped again
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)  # `os.kill` would end the process outright
        else:
            os.kill(os.getpid(), signal.SIGINT)  # this also wakes a main thread that waits for the network

    def hook(dropped: "sys.UnraisableHookArgs") -> None:
        if issubclass(dropped.exc_type, KeyboardInterrupt):
            _thread.start_new_thread(resend, ())  # `threading` takes locks that the interrupted code may hold
        else:
            sys.__unraisablehook__(dropped)

    sys.unraisablehook = hook


def end_with_parent(wind_down: Callable[[], None]) -> None:
    """`wind_down` is called on another thread, and asks the main one to finish."""
    # On Windows, loading SciPy's libraries hangs while a thread reads standard input, so the pipe is moved.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    end_after(lambda: os.read(pipe, 1), wind_down)


def end_after(wait: Callable[[], object], wind_down: Callable[[], None]) -> None:
    """Call `wind_down` once `wait` returns, and end the process if that doesn't."""

    def watch() -> None:
        wait()
        wind_down()
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

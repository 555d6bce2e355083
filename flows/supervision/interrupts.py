"""Keeps Ctrl-C and SIGTERM out of code that would lose them."""

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_RESEND_SECONDS = 0.05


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


@contextmanager
def held_interrupts() -> Iterator[None]:
    """Deliver them when the block ends.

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

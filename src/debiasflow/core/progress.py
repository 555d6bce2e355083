"""Tells whoever is watching how a run's steps go, without a callback among the tasks' arguments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from debiasflow.core.parallel import Progress

STEPS = ("download", "convert", "direction", "neutralize", "equalize", "validate", "publish")


class Watcher:
    """This one shows nothing. The command's subclass draws bars or prints lines."""

    def plan(self, steps: Sequence[str]) -> None:
        """Name the steps that are to come."""

    def progress(self, step: str, done: int, total: int | None) -> None: ...

    def finished(self, step: str) -> None: ...

    def waiting(self, reason: str | None) -> None:
        """For a delay that belongs to no step. None ends it."""

    def tell(self, line: str) -> None:
        """For news that belongs to no step."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def watcher() -> Watcher:
    return _watcher.get() or Watcher()


def progress_of(step: str) -> Progress:
    return partial(watcher().progress, step)


class _OneStep(Watcher):
    def __init__(self, outer: Watcher, name: str) -> None:
        self._outer, self._name = outer, name

    def progress(self, step: str, done: int, total: int | None) -> None:
        self._outer.progress(self._name, done, total)

    def tell(self, line: str) -> None:
        self._outer.tell(line)


@contextmanager
def as_one_step(name: str) -> Iterator[None]:
    """Show all progress in the block under one name."""
    outer = watcher()
    outer.plan([name])
    outer.progress(name, 0, None)
    with watched_by(_OneStep(outer, name)):
        yield
    outer.finished(name)


@contextmanager
def watched_by(new: Watcher) -> Iterator[None]:
    token = _watcher.set(new)
    try:
        yield
    finally:
        _watcher.reset(token)

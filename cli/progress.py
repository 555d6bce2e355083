"""The steps' progress: bars in a terminal, and a line for each step in a log."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    Task,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)

from debiasflow.cli.output import note
from debiasflow.core.progress import STEPS, Watcher, watched_by


class _Lines(Watcher):
    def __init__(self, steps: Sequence[str]) -> None:
        self._steps = steps
        self._started: dict[str, float] = {}
        self._shown: set[str] = set()

    def progress(self, step: str, done: int, total: int | None) -> None:
        self._started.setdefault(step, time.monotonic())

    def finished(self, step: str) -> None:
        if step in self._shown:  # its work was done before Prefect started
            return
        self._shown.add(step)
        seconds = time.monotonic() - self._started[step]
        note(f"[{self._steps.index(step) + 1}/{len(self._steps)}] {step} ({seconds:.1f} s)")


class _Bars(Watcher):
    def __init__(self, bars: Progress, steps: Sequence[str]) -> None:
        self._bars = bars
        self._tasks = {step: bars.add_task(step, start=False) for step in steps}
        self._waiting = bars.add_task("", total=None, visible=False)

    def waiting(self, reason: str | None) -> None:
        self._bars.reset(self._waiting, description=reason, visible=reason is not None)

    def progress(self, step: str, done: int, total: int | None) -> None:
        self._bars.start_task(self._tasks[step])
        if total:
            # A step may go on after its last byte or row.
            self._bars.update(self._tasks[step], completed=99 * done / total)

    def finished(self, step: str) -> None:
        self._bars.update(self._tasks[step], completed=100)


class _Spinner(SpinnerColumn):
    def render(self, task: Task) -> RenderableType:
        return super().render(task) if task.started else " "


@contextmanager
def watching(steps: Sequence[str] = STEPS) -> Iterator[None]:
    if not sys.stderr.isatty():
        with watched_by(_Lines(steps)):
            yield
        return
    columns = (
        _Spinner(finished_text="✓"),
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
    )
    console = Console(file=sys.stderr)
    with Progress(
        *columns, TimeElapsedColumn(), console=console, redirect_stdout=False, refresh_per_second=4
    ) as bars:
        try:
            with watched_by(_Bars(bars, steps)):
                yield
        finally:
            for task in bars.tasks:
                bars.update(task.id, visible=task.finished)

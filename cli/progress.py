"""The steps' progress: bars in a terminal, and a line for each step in a log."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console, RenderableType

from debiasflow.cli.output import note
from debiasflow.core.display import printable
from debiasflow.core.progress import Watcher, watched_by

_SECONDS_BETWEEN_LINES = 30


class _Spinner(bars.SpinnerColumn):
    def render(self, task: bars.Task) -> RenderableType:
        return super().render(task) if task.started else " "


class _Display(Watcher):
    """Shows only the steps that were planned."""

    def __init__(self) -> None:
        self._in_log = not sys.stderr.isatty()
        self.bars = bars.Progress(
            _Spinner(finished_text="✓"),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            console=Console(file=sys.stderr),
            redirect_stdout=False,
            refresh_per_second=4,
            disable=self._in_log,
        )
        self._waiting = self.bars.add_task("", total=None, visible=False)
        self._tasks: dict[str, bars.Task] = {}
        self._last_line = time.monotonic()

    def plan(self, steps: Sequence[str]) -> None:
        for step in dict.fromkeys(steps):
            self.bars.add_task(printable(step), start=False)
            self._tasks[step] = self.bars.tasks[-1]

    def progress(self, step: str, done: int, total: int | None) -> None:
        task = self._tasks.get(step)
        if task is None or task.finished:
            return
        self.bars.start_task(task.id)
        if total:
            self.bars.update(task.id, completed=99 * done / total)  # a step may go on after its last row
            if time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
                self._log(f"{step}: {done / total:.0%}")

    def finished(self, step: str) -> None:
        task = self._tasks.get(step)
        if task is None or task.finished:
            return
        self.bars.start_task(task.id)
        self.bars.update(task.id, completed=100)
        self._log(f"[{list(self._tasks).index(step) + 1}/{len(self._tasks)}] {step} ({task.elapsed:.1f} s)")

    def waiting(self, reason: str | None) -> None:
        self.bars.reset(self._waiting, description=reason, visible=reason is not None)

    def tell(self, line: str) -> None:
        note(line)

    def _log(self, line: str) -> None:
        self._last_line = time.monotonic()
        if self._in_log:
            note(line)


@contextmanager
def watching(steps: Sequence[str] = ()) -> Iterator[None]:
    """Show the progress of `steps`, and of any that the API plans meanwhile."""
    display = _Display()
    display.plan(steps)
    with display.bars, watched_by(display):
        try:
            yield
        finally:
            for task in display.bars.tasks:
                display.bars.update(task.id, visible=task.finished)

"""The results of runs as rows and sentences, for the terminal."""

from collections.abc import Sequence
from typing import Any

from debiasflow.core.display import number
from debiasflow.core.files import write_page
from debiasflow.core.progress import watcher
from debiasflow.core.redaction import redact_address
from debiasflow.gate.checks import problem
from debiasflow.gate.figures import columns, measured
from debiasflow.gate.results import Metrics
from debiasflow.kinds.preparing import stored_metrics
from debiasflow.report.advice import after_rejection
from debiasflow.runs.config import RunSpec
from debiasflow.store.outputs import page_path

__all__ = ["Comparison", "before_and_after", "findings", "stored_metrics"]


def before_and_after(metrics: Metrics) -> list[tuple[str, str, str]]:
    readings = measured(metrics.readings())
    return [(reading.label, number(reading.before), number(reading.after)) for reading in readings]


def findings(metrics: Metrics) -> list[str]:
    """The checks that did not pass, the caveats, and what the result is fit for."""
    problems = [problem(check) for check in metrics.checks if check.outcome != "passed"]
    return [*problems, *after_rejection(metrics.failed), *metrics.caveats(), *metrics.fitness()]


class Comparison:
    """Runs the methods side by side, by default all that apply. With `out`, it writes their page there."""

    def __init__(self, spec: RunSpec, methods: Sequence[str] | None, out: str | None = None) -> None:
        from debiasflow.flows import dry_run
        from debiasflow.report import overviews

        page = None if out is None else page_path(out, *spec.input_files)
        self._runs: list[Metrics] = []
        for metrics in dry_run.compare(spec, methods):
            watcher().tell(f"{metrics.method.name} measured")
            self._runs.append(metrics)
        if page:
            write_page(
                page, overviews.comparison_page(spec.embedding_name, redact_address(spec.source), self._runs)
            )
        self.rows: list[dict[str, Any]] = list(map(overviews.comparison_row, self._runs))
        self.source_row = overviews.source_row(*self._runs)
        self.advice = [
            *(f"{run.method.name}: {problem(check)}" for run in self._runs for check in run.failed),
            *overviews.other_starts(self._runs),
            *overviews.advice(self._runs),
        ]

    def figure_rows(self) -> list[list[str]]:
        """Each figure's heading, which way is better, and its value for the source and for each method."""
        return [
            [
                figure.heading,
                figure.better,
                *(number(row[figure.key]) for row in [self.source_row, *self.rows]),
            ]
            for figure in columns([reading.figure for reading in self._runs[0].readings()], self.rows)
        ]

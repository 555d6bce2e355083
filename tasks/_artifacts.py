"""Shows a committed run in Prefect, as two artifacts: its summary and its checks."""

import logging
import re

from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.context import TaskRunContext

from debiasflow.core.display import markdown_text, number
from debiasflow.gate.checks import problem
from debiasflow.gate.figures import measured
from debiasflow.runs.values import Outcome, Validation
from debiasflow.store.version import REPORT
from debiasflow.tasks._step import log


def show(validation: Validation, outcome: Outcome) -> None:
    if not TaskRunContext.get():
        return
    try:
        _attach(validation, outcome)
    except Exception as error:  # the run is committed, so nothing may fail it now
        log(f"The run's artifacts could not be attached: {error}", logging.WARNING)


def _attach(validation: Validation, outcome: Outcome) -> None:
    metrics = validation.metrics
    title = f"Published {outcome.name}@{outcome.version}" if outcome.version else f"Rejected {outcome.name}"
    facts = [
        *metrics.caveats(),
        *(problem(check) for check in metrics.failed),
        f"Method: {metrics.method.name}. {' '.join(metrics.fitness())}",
        f"Report: {outcome.path}/{REPORT}",
        f"Source: {validation.inputs.source.origin}",
        *(problem(check) for check in metrics.checks if check.outcome == "warning"),
    ]
    rows = [
        f"| {markdown_text(reading.label)} | {number(reading.before)} | {number(reading.after)} |"
        for reading in measured(metrics.readings())
    ]
    lines = [f"# {markdown_text(title)}", "", *(f"- {markdown_text(fact)}" for fact in facts), ""]
    # Prefect's keys take lower-case letters, digits and hyphens.
    key = re.sub("[^a-z0-9]", "-", outcome.name.lower())
    summary = "\n".join([*lines, "| Figure | Before | After |", "|---|---|---|", *rows])
    create_markdown_artifact(summary, key=f"{key}-summary", description=markdown_text(title))
    checks = sorted(
        metrics.checks,
        key=lambda check: ["failed", "warning", "not measured", "passed", None].index(check.outcome),
    )
    columns = ("name", "outcome", "value", "minimum", "maximum")
    create_table_artifact(
        [{column: getattr(check, column) for column in columns} for check in checks],
        f"{key}-checks",
        "The gate's checks",
    )

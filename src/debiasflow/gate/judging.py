"""Puts figures to the gate: those of `check`, and those of a run."""

from typing import Any, TypeVar

import pyarrow as pa

from debiasflow.gate.checks import Check, shortfalls
from debiasflow.gate.results import Metrics
from debiasflow.gate.scores import Scores, Verdict
from debiasflow.gate.thresholds import Thresholds
from debiasflow.store.fitness import main_use

Judged = TypeVar("Judged", bound=Verdict)


def judge_scores(scores: Scores, limits: Thresholds) -> Scores:
    return _judge(scores, list(scores.checks_for(limits)), scores.uses_shown())[0]


def judge_run(
    metrics: Metrics, limits: Thresholds, word_errors: pa.Table | None = None
) -> tuple[Metrics, dict[str, Any]]:
    """The metrics with their verdict, and Great Expectations' suites and results by file name."""
    checks, uses = list(metrics.checks_for(limits)), []
    if scores := metrics.scores:
        checks_of_scores = list(scores.checks_for(limits))
        checks += [check for check in checks_of_scores if check.required_to_publish]
        metrics = metrics.updated(shortfalls=shortfalls(checks_of_scores))
        uses = [] if metrics.shortfalls else scores.uses_shown()
    if drift := metrics.drift:
        claim = f"Drift from version {drift.from_version}, as the mean distance between their vectors"
        checks.append(Check(name="drift", claim=claim, value=drift.mean_distance, maximum=limits.max_drift))
    return _judge(metrics, checks, uses, word_errors)


def _judge(
    figures: Judged, checks: list[Check], uses: list[str], word_errors: pa.Table | None = None
) -> tuple[Judged, dict[str, Any]]:
    from debiasflow.gate.suite import run_suites  # takes seconds to import, and an unchanged run needs none

    checks, documents = run_suites(checks, word_errors)
    outcomes = {check.outcome for check in checks}
    passed = "passed" in outcomes and "failed" not in outcomes
    uses = uses if passed else []
    return figures.updated(checks=checks, passed=passed, uses=uses, fit_for=main_use(uses)), documents

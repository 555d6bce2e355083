import logging
from typing import Any

from debiasflow.core.warning import warn
from debiasflow.gate.checks import problem
from debiasflow.gate.results import Metrics
from debiasflow.kinds import kind_named
from debiasflow.kinds.validating import judge
from debiasflow.runs.values import Candidate, Validation
from debiasflow.runs.workspaces import refuse_if_sealed
from debiasflow.tasks._step import log, step
from debiasflow.tasks.publish import commit_or_raise


@step("validate")
def validate(candidate: Candidate[Any]) -> Validation:
    """Read the candidate back from its file, measure it, and put it to the gate in Great Expectations.

    A sentence encoder is run, beside its source.

    Args:
        candidate: From `equalize`.

    Returns:
        The candidate with its figures, for `publish`.

    Raises:
        RejectedError: A check failed. The run is then already in the store's log, with its report.
    """
    workspace = candidate.table.workspace
    refuse_if_sealed(workspace)
    metrics, word_errors = kind_named(candidate.inputs.kind).compare(candidate)
    validation = judge(candidate, metrics, word_errors)
    _log_verdict(validation.metrics)
    if not validation.metrics.passed and not workspace.dry_run:
        commit_or_raise(validation)  # the store keeps a rejected run too
    return validation


def _log_verdict(metrics: Metrics) -> None:
    for notice in metrics.caveats():
        warn(notice)
    for check in metrics.with_outcome("failed", "warning"):
        log(problem(check), logging.ERROR if check.blocking else logging.WARNING)
    log(f"The gate: {len(metrics.with_outcome('passed'))} checks passed, and {len(metrics.failed)} failed.")

import logging

from debiasflow.core.warning import warn
from debiasflow.kinds import kind_of
from debiasflow.report.headlines import problem
from debiasflow.runs.values import Candidate, Validation
from debiasflow.runs.verdict import judge
from debiasflow.runs.workspaces import writable_folder
from debiasflow.tasks._step import log, step
from debiasflow.tasks.publish import record


@step("validate")
def validate(candidate: Candidate) -> Validation:
    """Read the candidate back from its file, measure it, and put it to the gate in Great Expectations.

    A sentence encoder is run, beside its source.

    Args:
        candidate: From `equalize`.

    Returns:
        The candidate with its figures, for `publish`.

    Raises:
        RejectedError: A check failed. The run is then already in the store's log, with its report.
    """
    table, kind = candidate.table, kind_of(candidate.table)
    writable_folder(table.workspace)
    metrics, words = kind.measure(candidate)
    validation = judge(candidate, metrics, kind.distance, words)
    checks = validation.metrics.checks
    for notice in validation.metrics.caveats():
        warn(notice)
    for check in validation.metrics.problems:
        log(problem(check), logging.ERROR if check.blocking else logging.WARNING)
    log(f"The gate: {sum(check.outcome == 'passed' for check in checks)} of {len(checks)} checks passed.")
    if not validation.metrics.passed and not table.workspace.dry_run:
        record(validation)
    return validation

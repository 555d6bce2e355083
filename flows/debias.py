"""The flow: seven tasks, from a source to a published version. Their order is written here alone."""

import logging

from prefect import flow

from debiasflow.core.errors import outside_failures
from debiasflow.flows.supervision.endings import ending
from debiasflow.flows.supervision.webhook import tell
from debiasflow.kinds.preparing import preflight
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Candidate, Inputs, Outcome, Workspace
from debiasflow.tasks import (
    convert,
    download,
    equalize,
    estimate_direction,
    neutralize,
    open_workspace,
    publish,
    unchanged,
    validate,
)
from debiasflow.tasks._step import log, original


def run_steps(spec: RunSpec) -> Outcome:
    """Debias the source and publish it, unless the newest version was made from the same inputs."""
    with outside_failures():
        preflight(spec)
        inputs = download(spec)
        if outcome := unchanged(inputs):
            log(f"{outcome}. Its source, lists and settings are the same, so there is nothing to do.")
            return outcome
        with open_workspace(spec) as workspace:
            candidate = build(inputs, workspace)
            validation = validate(candidate)
            return publish(validation)


def build(inputs: Inputs, workspace: Workspace) -> Candidate:
    """The four steps that make the debiased vectors. `audit`, `compare` and `reproduce` run them too."""
    table = convert(inputs, workspace)
    subspace = estimate_direction(table)
    fitted = neutralize(table, subspace)
    return equalize(fitted)


@flow(name="debiasflow", flow_run_name="{spec.embedding_name}", persist_result=False, log_prints=False)
def debias_flow(spec: RunSpec) -> Outcome:
    """Debias one embedding, validate it, and publish it. Call it from your own flow to get a subflow.

    Args:
        spec: The run's settings.

    Returns:
        The outcome, whose status is `published` or `unchanged`.

    Raises:
        RejectedError: The gate said no. The error's `.outcome` names the folder with the report.
    """
    try:
        outcome = run_steps(spec)
    except Exception as error:
        log(str(error), logging.ERROR)
        if problem := tell(spec.webhook, spec.embedding_name, original(error)):
            log(problem, logging.WARNING)
        return ending(error, str(error))
    return ending(outcome, str(outcome))

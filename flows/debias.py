"""The flow: seven tasks, from a source to a published version. Their order is written here alone."""

from typing import Any

from prefect import flow
from prefect.context import FlowRunContext
from prefect.states import State

from debiasflow.flows.supervision.endings import ending
from debiasflow.flows.supervision.stopped_runs import marked_as_running
from debiasflow.flows.supervision.webhook import tell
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
from debiasflow.tasks._step import log


def run_steps(spec: RunSpec) -> Outcome:
    inputs = download(spec)
    if outcome := unchanged(inputs):
        log(f"{outcome}. Its source, lists and settings are the same, so there is nothing to do.")
        return outcome
    with open_workspace(spec) as workspace:
        return publish(validate(build(inputs, workspace)))


def build(inputs: Inputs, workspace: Workspace) -> Candidate:
    table = convert(inputs, workspace)
    subspace = estimate_direction(table)
    fitted = neutralize(table, subspace)
    return equalize(fitted)


def _tell_webhook(flow: Any, flow_run: Any, state: State[Any]) -> None:
    # The run's stored parameters lack the webhook, which is a secret. The context has the real ones.
    if context := FlowRunContext.get():
        spec = (context.parameters or {})["spec"]
        tell(spec.webhook, spec.embedding_name, state.result(raise_on_failure=False))


@flow(
    name="debiasflow",
    flow_run_name="{spec.embedding_name}",
    on_failure=[_tell_webhook],
    persist_result=False,
)
def debias_flow(spec: RunSpec) -> Outcome:
    """Debias one embedding, validate it, and publish it. Call it from your own flow to get a subflow.

    Args:
        spec: The run's settings.

    Returns:
        The outcome, whose status is `published` or `unchanged`.

    Raises:
        RejectedError: The gate said no. The error's `.outcome` names the folder with the report.
    """
    with marked_as_running((spec.store, spec.embedding_name)):
        try:
            outcome = run_steps(spec)
        except Exception as error:
            return ending(error, str(error))
    return ending(outcome, str(outcome))

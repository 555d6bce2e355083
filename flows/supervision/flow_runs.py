"""Where Prefect's rules for a deployment's runs fall short: overdue runs, and the steps of a dead one."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Completed, Crashed, State

UNFINISHED = ["PENDING", "RUNNING", "CANCELLING"]


def skip_overdue_runs() -> State[Any] | None:
    """A run that a schedule started does the work of the others that are due, so they are skipped.

    Prefect also starts an overdue run after its schedule is switched off. Its ending is then returned.
    """
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    if not (run and run.auto_scheduled and run.deployment_id):
        return None
    with get_client(sync_client=True) as client:
        deployment = client.read_deployment(run.deployment_id)
        # A schedule gets a new id when its deployment is updated.
        origin = [
            schedule
            for schedule in deployment.schedules
            if run.created_by and schedule.id == run.created_by.id
        ]
        is_on = not deployment.paused and any(schedule.active for schedule in origin or deployment.schedules)
        reason = "Another run that was due does its work." if is_on else "The schedule is switched off."
        due = {"before_": datetime.now(UTC)}
        for other in runs_of(client, deployment.id, ["SCHEDULED"], next_scheduled_start_time=due):
            if (
                other.auto_scheduled
                and other.parameters == run.parameters
                and (is_on or other.created_by == run.created_by)
            ):
                client.set_flow_run_state(other.id, Cancelled(name="Skipped", message=reason), force=True)
    return None if is_on else Completed(name="Skipped", message=reason, data=[])


def runs_of(
    client: SyncPrefectClient, deployment: UUID, states: list[str], **conditions: Any
) -> list[FlowRun]:
    conditions |= {"deployment_id": {"any_": [deployment]}, "state": {"type": {"any_": states}}}
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(conditions))


def close_steps(client: SyncPrefectClient, run: UUID) -> None:
    """The steps of a run whose process died would show as running for ever."""
    conditions = {"flow_run_id": {"any_": [run]}, "state": {"type": {"any_": UNFINISHED}}}
    for step in client.read_task_runs(task_run_filter=TaskRunFilter.model_validate(conditions)):
        client.set_task_run_state(step.id, Crashed(message="The run's process ended."), force=True)

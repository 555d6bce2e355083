"""The deployment that `serve` keeps in Prefect."""

from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.runner import Runner
from prefect.schedules import Schedule
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from debiasflow.flows.scheduled import regenerate
from debiasflow.flows.supervision.flow_runs import UNFINISHED, close_steps, runs_of
from debiasflow.flows.supervision.timing import Timing

_DESCRIPTION = (
    "Debiases each embedding, and publishes a version if an input has changed and the checks pass. "
    "Its runs start only while `debiasflow serve` is running."
)


def deploy(
    runner: Runner, embeddings: list[str], config: str | None, timing: Timing, is_shared: bool
) -> bool:
    """Replace any earlier deployment of these embeddings, and keep its pause. Returns False if paused."""
    name = "+".join(embeddings)
    with get_client(sync_client=True) as client:
        ours = client.read_deployments(flow_filter=FlowFilter(name=FlowFilterName(any_=[regenerate.name])))
        earlier = [deployment for deployment in ours if set(deployment.name.split("+")) & set(embeddings)]
        schedules = [schedule for deployment in earlier for schedule in deployment.schedules]
        # A deployment with this tag was paused by a stopping `serve` of an earlier release.
        paused = any(deployment.paused and "serve-stopped" not in deployment.tags for deployment in earlier)
        active = all(schedule.active for schedule in schedules)
        # Once an operator has named the schedule, Prefect updates it only under that name.
        slug = schedules[0].slug if schedules else None
        deployment_id: Any = runner.add_flow(
            regenerate,
            name,
            schedule=Schedule(**timing.rule, active=active, slug=slug),
            paused=paused,
            description=_DESCRIPTION,
            parameters={"config": config},
            concurrency_limit=1 if is_shared else None,  # so that two machines take turns
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for deployment in earlier:
            # Nobody else can be running them on our own server.
            for run in [] if is_shared else runs_of(client, deployment.id, UNFINISHED):
                crashed: Any = Crashed(message="`debiasflow serve` was killed during the run.")
                client.set_flow_run_state(run.id, crashed, force=True)
                close_steps(client, run.id)
            if deployment.id != deployment_id:
                client.delete_deployment(deployment.id)
        # The scheduler would add the coming runs within seconds, but the first may be due before that.
        client.request("POST", "/deployments/{id}/schedule", path_params={"id": deployment_id}, json={})
    return active and not paused

"""The deployment that `serve` keeps in Prefect. It is paused while nothing serves it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Schedule
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings
from prefect.types.entrypoint import EntrypointType

from debiasflow.core.errors import OutsideError
from debiasflow.flows.scheduled import regenerate
from debiasflow.flows.supervision.timing import Timing

SWITCHED_OFF = "The schedule is switched off in Prefect. Until it is on, only runs started by hand are done."
# This tag tells a pause by a stopping `serve`, which another `serve` undoes, from a pause by an operator.
_STOPPED = "serve-stopped"


@dataclass(frozen=True)
class Deployment:
    client: SyncPrefectClient
    id: UUID

    def is_switched_on(self) -> bool:
        """Whether Prefect schedules runs. If another `serve` paused it on stopping, it is resumed first."""
        try:
            found = self.client.read_deployment(self.id)
        except ObjectNotFound:
            raise OutsideError(
                "The deployment was deleted in Prefect. Start `serve` again to make it."
            ) from None
        if _STOPPED in found.tags:
            tags = [tag for tag in found.tags if tag != _STOPPED]
            self.client.update_deployment(self.id, DeploymentUpdate(paused=False, tags=tags))
            self.schedule_runs()
            return self.is_switched_on()
        return not found.paused and any(schedule.active for schedule in found.schedules)

    def schedule_runs(self) -> None:
        """Schedule the first run that came due while nothing served the deployment, and the coming ones."""
        now = datetime.now(UTC)
        past = {"deployment_id": {"any_": [self.id]}, "expected_start_time": {"before_": now}}
        last = self.client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(past),
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
            limit=1,
        )
        since: Any = last[0].expected_start_time if last else self.client.read_deployment(self.id).created
        start = (since + timedelta(seconds=1)).isoformat()
        # Without an end, Prefect looks only 100 days past the start.
        missed = {"start_time": start, "end_time": now.isoformat(), "min_runs": 1, "max_runs": 1}
        # The scheduler would add the coming runs within seconds, but the first may be due before that.
        for period in (missed, {}):
            self.client.request(
                "POST", "/deployments/{id}/schedule", path_params={"id": self.id}, json=period
            )

    def pause(self) -> None:
        # A busy server answers 503 and wants another try, but one that is gone must not hold up the exit.
        with suppress(httpx.HTTPError, ObjectNotFound), temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 2}):
            found = self.client.read_deployment(self.id)
            if not found.paused:
                stopped = DeploymentUpdate(paused=True, tags=[*found.tags, _STOPPED])
                self.client.update_deployment(self.id, stopped)


def deploy(
    client: SyncPrefectClient, name: str, config: str | None, timing: Timing, shared: bool
) -> Deployment:
    description: Any = regenerate.to_deployment(
        name,
        schedule=Schedule(**timing.rule),
        paused=False,
        parameters={"config": config},
        # Only on a shared server can a second machine serve the same deployment.
        concurrency_limit=1 if shared else None,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    return Deployment(client, description.apply())

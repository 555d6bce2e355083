"""Takes a deployment's due runs from the API, and executes them one at a time.

Prefect's own runner works through every missed run, gives up when the API is away for a minute,
and leaves its run behind when it is killed.
"""

import json
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NoReturn
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Cancelling, Pending, State, Suspended

from debiasflow.core.children import child_process
from debiasflow.core.errors import OutsideError
from debiasflow.flows.scheduled import SERVE_VARIABLE, announce, targets_of
from debiasflow.flows.supervision.deployment import SWITCHED_OFF, Deployment
from debiasflow.flows.supervision.stopped_runs import (
    close_killed_runs,
    close_run,
    close_steps,
    log_ending,
    undo_late_cancels,
    unfinished_runs,
    what_was_published,
)
from debiasflow.flows.supervision.webhook import tell

_POLL_SECONDS = 2


@dataclass(frozen=True)
class Poller:
    client: SyncPrefectClient
    deployment: Deployment
    served: dict[str, Any]  # the config file, flags and webhook of `serve`

    def poll_forever(self, server_is_ours: bool, switched_on: bool) -> NoReturn:
        answering = True
        while True:
            try:
                if self.deployment.is_switched_on() != switched_on:
                    switched_on = not switched_on
                    announce("The schedule is switched on again." if switched_on else SWITCHED_OFF)
                if server_is_ours:
                    close_killed_runs(self.client)
                self._undo_late_cancels(deployment_id={"any_": [self.deployment.id]})
                if run := self._next_due():
                    self._execute(run)
                answering = True
            except ObjectNotFound:
                pass  # the run was deleted in the UI
            except httpx.HTTPError as error:
                if server_is_ours and isinstance(error, httpx.ConnectError):
                    raise  # nobody else will start it again
                if answering:
                    announce(f"The Prefect API does not answer, and is asked until it does: {error}")
                answering = False
            time.sleep(_POLL_SECONDS)

    def close_abandoned(self) -> None:
        """Runs that were under way when an earlier `serve` was killed would show as running for ever."""
        for run in unfinished_runs(self.client, deployment_id={"any_": [self.deployment.id]}):
            announce(self._close(run, "`debiasflow serve` was killed during a run."))

    def _next_due(self) -> FlowRun | None:
        """Of the scheduled runs that are due, all but the newest are skipped: it does their work."""
        while True:
            due = self.client.get_scheduled_flow_runs_for_deployments([self.deployment.id], datetime.now(UTC))
            missed = [run for run in due if run.auto_scheduled][:-1]  # they come oldest first
            if not missed:
                return self.client.read_flow_run(due[0].id) if due else None
            for run in missed:
                skipped: State[Any] = Cancelled(name="Skipped", message="A later run was already due.")
                self.client.set_flow_run_state(run.id, skipped, force=True)

    def _execute(self, run: FlowRun) -> None:
        if self.client.set_flow_run_state(run.id, Pending()).status.value != "ACCEPT":
            return  # another machine has taken it, or holds the deployment's one slot
        environment = os.environ | get_current_settings().to_environment_variables(exclude_unset=True)
        environment[SERVE_VARIABLE] = json.dumps(self.served)
        try:
            with child_process(
                "debiasflow.flows.supervision.run_process", str(run.id), env=environment
            ) as child:
                asked = self._wait(child, run.id)
        except KeyboardInterrupt:
            with suppress(httpx.HTTPError, ObjectNotFound):
                self._await_records()
                if unfinished_runs(self.client, id={"any_": [run.id]}):
                    announce(self._close(run, "`debiasflow serve` was stopped.", cancelled=True))
            raise
        if asked or child.returncode:
            self._await_records()
        if asked and asked.is_paused():
            close_steps(self.client, run.id, Cancelled(message="The run was paused."))
            published = what_was_published(run.id, targets_of(run, self.served))
            message = f"The run was paused, and starts over when it is resumed. {published}".strip()
            log_ending(self.client, run.id, announce(message))
        elif asked:
            announce(self._close(run, "The run was cancelled.", cancelled=True))
        elif child.returncode:
            message = self._close(run, f"The run's process ended with status {child.returncode}.")
            announce(f"failed: {message}")
            tell(self.served["webhook"], None, OutsideError(message))

    def _wait(self, child: "subprocess.Popen[bytes]", run: UUID) -> State[Any] | None:
        """Wait until the child ends. If someone cancels or pauses its run, return that state at once."""
        try:
            while child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
                with suppress(httpx.HTTPError):
                    state = self.client.read_flow_run(run).state
                    if state and state.is_paused() and not state.state_details.pause_reschedule:
                        # Resuming a pause would set the run to Running, with no process. This reschedules it.
                        self.client.set_flow_run_state(run, Suspended(), force=True)
                    # The child outlives its run's end for a moment, and a cancel may arrive just then.
                    if state and state.is_cancelling() and self._undo_late_cancels(id={"any_": [run]}):
                        continue
                    if state and (state.is_cancelling() or state.is_cancelled() or state.is_paused()):
                        return state
        except KeyboardInterrupt:
            # The child takes an interruption of a run that is still Running to mean that we were killed.
            with suppress(httpx.HTTPError, ObjectNotFound):
                self.client.set_flow_run_state(run, Cancelling())
            raise
        return None

    def _undo_late_cancels(self, **conditions: Any) -> list[str]:
        return list(map(announce, undo_late_cancels(self.client, **conditions)))

    def _await_records(self) -> None:
        time.sleep(_POLL_SECONDS)  # the server writes the states of steps a moment after it receives them

    def _close(self, run: FlowRun, cause: str, cancelled: bool = False) -> str:
        return close_run(self.client, run.id, cause, targets_of(run, self.served), cancelled)

"""Records the true state of a run that was stopped or killed, and so could not record its own."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.runtime import flow_run
from prefect.states import Cancelled, Crashed, State

from debiasflow.core.cache import cache_folder
from debiasflow.core.errors import DebiasflowError
from debiasflow.store.repository import Store

_UNFINISHED = ["PENDING", "RUNNING", "CANCELLING"]

# The store and the name of an embedding.
Target = tuple[str, str]


def unfinished_runs(
    client: SyncPrefectClient, states: list[str] = _UNFINISHED, **conditions: Any
) -> list[FlowRun]:
    wanted = conditions | {"state": {"type": {"any_": states}}}
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted))


def close_steps(client: SyncPrefectClient, run: UUID, state: State[Any]) -> None:
    wanted = {"flow_run_id": {"any_": [run]}, "state": {"type": {"any_": [*_UNFINISHED, "SCHEDULED"]}}}
    for step in client.read_task_runs(task_run_filter=TaskRunFilter.model_validate(wanted)):
        client.set_task_run_state(step.id, state.fresh_copy(), force=True)


def close_run(
    client: SyncPrefectClient, run: UUID, cause: str, targets: Iterable[Target], cancelled: bool = False
) -> str:
    """End a run and its steps as Crashed or Cancelled. Returns its message, which names what it published."""
    message = f"{cause} {what_was_published(run, targets)}".strip()
    state: State[Any] = (Cancelled if cancelled else Crashed)(message=message)
    close_steps(client, run, state)
    client.set_flow_run_state(run, state, force=True)
    log_ending(client, run, message)
    return message


def log_ending(client: SyncPrefectClient, run: UUID, message: str) -> None:
    line = {"name": "prefect.flow_runs", "level": logging.WARNING, "timestamp": datetime.now(UTC).isoformat()}
    client.create_logs([line | {"message": message, "flow_run_id": str(run)}])


def undo_late_cancels(client: SyncPrefectClient, **conditions: Any) -> Iterator[str]:
    """The UI can cancel a run that has just ended. It gets its ending back, and the message is yielded."""
    for run in unfinished_runs(client, ["CANCELLING"], **conditions):
        states = sorted(client.read_flow_run_states(run.id), key=lambda state: state.timestamp)
        ending = [state for state in states if not state.is_cancelling()][-1]
        if ending.is_final():
            message = f"The run had ended before it was cancelled. {ending.message or ''}".strip()
            client.set_flow_run_state(run.id, State(type=ending.type, message=message), force=True)
            yield message


def what_was_published(run: UUID, targets: Iterable[Target]) -> str:
    """The stores are asked, since a run can be stopped between its commit and its next word to Prefect."""
    published = []
    for place, name in targets:
        with suppress(DebiasflowError, OSError):
            newest = Store(place).latest(name)
            if newest and newest.manifest.get("prefect_flow_run_id") == str(run):
                published.append(newest.entry.ref)
    return f"It had already published {', '.join(published)}." if published else ""


def _markers() -> Path:
    return cache_folder() / "running"


@contextmanager
def marked_as_running(target: Target) -> Iterator[None]:
    """Hold a lock during the current flow run. A marker whose lock is free shows that its run was killed."""
    marker = _markers() / f"{flow_run.id}.json"
    marker.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(marker.with_suffix(".lock")):
            try:
                marker.write_text(json.dumps(target))
                yield
            finally:
                marker.unlink(missing_ok=True)
    finally:
        with suppress(OSError):
            marker.with_suffix(".lock").unlink()


def close_killed_runs(client: SyncPrefectClient) -> None:
    for marker in _markers().glob("*.json"):
        with suppress(Timeout, OSError, ValueError):
            with FileLock(marker.with_suffix(".lock"), timeout=0):
                target = json.loads(marker.read_text())
                for run in unfinished_runs(client, id={"any_": [marker.stem]}):
                    close_run(client, run.id, "The run's process was killed.", [target])
                marker.unlink()
            marker.with_suffix(".lock").unlink()

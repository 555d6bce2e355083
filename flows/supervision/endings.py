"""The state in which a flow ends."""

from typing import Any

from prefect.logging.handlers import APILogHandler
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled, Completed, Failed

from debiasflow.core.errors import CancelledError
from debiasflow.core.redaction import redact
from debiasflow.tasks._step import original


def ending(result: object, message: str) -> Any:
    """The state for a flow to return. Prefect records `message`, and returns or raises `result`."""
    APILogHandler().flush()  # a page that follows the run stops asking for its log once it has ended
    if not isinstance(result, Exception):
        return Completed(message=redact(message), data=result)
    state = Cancelled if isinstance(result, CancelledError) else Failed
    # Prefect would record the error again when it is raised in a parent flow, or in a worker.
    is_recorded = flow_run.parent_flow_run_id or deployment.id
    return state(message=redact(message), data=result if is_recorded else original(result))

"""What the seven tasks share: their Prefect options, their log, and their progress."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import httpx
from prefect import Task, get_client, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext, TaskRunContext
from prefect.exceptions import ObjectNotFound, Pause
from prefect.runtime import flow_run
from prefect.states import Cancelled, State
from prefect.utilities.annotations import BaseAnnotation, opaque

from debiasflow.core.display import printable
from debiasflow.core.errors import (
    CancelledError,
    InputError,
    IntegrityError,
    OutsideError,
    TransientError,
    outside_failures,
)
from debiasflow.core.progress import watcher
from debiasflow.core.redaction import redact
from debiasflow.runs.values import RejectedError

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

RETRY_SECONDS = [2.0, 8.0]
_PAUSE_POLL_SECONDS = 2


class _Step(Task[Arguments, Value]):
    """Outside a flow, a step is a plain function. So `audit`, `compare` and `reproduce` need no server."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not FlowRunContext.get():
            return self.fn(*arguments, **keywords)
        # Each value holds the earlier ones. Looking inside, Prefect would link a step to all before it.
        values = [value if isinstance(value, BaseAnnotation) else opaque(value) for value in arguments]
        call: Any = super().__call__
        result = call(*values, **keywords)
        if isinstance(result, State) and result.is_cancelled() and not keywords.get("return_state"):
            raise CancelledError(result.message)
        return result


def step(name: str) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Make a function the Prefect task of the step `name`."""

    def make_task(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
        @wraps(function)
        def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
            watcher().progress(name, 0, None)
            try:
                with outside_failures():
                    result = function(*arguments, **keywords)
            except CancelledError as error:
                state: Any = Cancelled(message=str(error))  # if it raised, the step would show as failed
                return state
            except Exception as error:
                if TaskRunContext.get():
                    raise _for_the_record(error, name) from None
                raise
            watcher().finished(name)
            return result

        def run_name(parameters: dict[str, Any]) -> str:
            first = next(iter(parameters.values()))
            return f"{function.__name__}-{getattr(first, 'spec', first).embedding_name}"

        return _Step(
            run,
            task_run_name=run_name,  # type: ignore[arg-type]
            retries=len(RETRY_SECONDS),
            retry_delay_seconds=RETRY_SECONDS,
            retry_condition_fn=_is_transient,
            # Prefect's cache would hash the arguments, and can return a path whose file is gone.
            cache_policy=NO_CACHE,
            persist_result=False,
            log_prints=False,
        )

    return make_task


class WithheldError(Exception):
    """Stands in for an error whose message may quote the user's data."""

    original: Exception

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args  # Prefect writes a flow's error to disk


class WithheldInputError(WithheldError, InputError):
    """The stand-in for an `InputError`, which a user's flow can still catch as one."""


def _for_the_record(error: Exception, name: str) -> Exception:
    """What Prefect may record of a step's error. It keeps the message for good, and shows it to a team.

    Errors of the gate, the store and the network quote no rows. Any other may, and so may any warning.
    """
    if isinstance(error, RejectedError | IntegrityError | OutsideError):
        return error
    get_run_logger().error(printable(redact(str(error))), extra={"send_to_api": False})
    stand_in = (WithheldInputError if isinstance(error, InputError) else WithheldError)(
        f"The step {name} raised {type(error).__name__}. Its message may quote your data, "
        "so it is shown only in the output of the command or worker."
    )
    stand_in.original = error
    return stand_in


def original(error: Exception) -> Exception:
    """The error with its whole message, which must not be handed to Prefect."""
    return error.original if isinstance(error, WithheldError) else error


def log(message: str, level: int = logging.INFO) -> None:
    """Write to the run's log in Prefect, if there is a run."""
    if FlowRunContext.get() or TaskRunContext.get():
        get_run_logger().log(level, printable(redact(" ".join(message.splitlines()))))


def refuse_if_cancelled() -> None:
    """Wait while the run is paused in Prefect, and stop it if it is cancelled or suspended."""
    while (state := _flow_run_state()) and state.is_paused():
        if state.state_details.pause_reschedule:
            raise Pause(state=state)
        time.sleep(_PAUSE_POLL_SECONDS)
    if state and (state.is_cancelling() or state.is_final()):
        raise CancelledError("The run was cancelled.")


def _flow_run_state() -> State[Any] | None:
    """None if there is no run. An API that doesn't answer stops nothing."""
    if (FlowRunContext.get() or TaskRunContext.get()) and flow_run.id:
        with suppress(httpx.HTTPError, ObjectNotFound), get_client(sync_client=True) as client:
            return client.read_flow_run(flow_run.id).state
    return None


def _is_transient(task: Any, run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, TransientError)

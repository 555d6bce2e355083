"""Repeats an HTTP request that failed for the moment, after any pause that the server asked for."""

import re
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import httpx
import tenacity

from debiasflow.core.errors import TransientError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class AskAgainError(TransientError):
    """The request is to be repeated. `pause` is the seconds that the server asked for."""

    def __init__(self, message: str, pause: int = 0) -> None:
        super().__init__(message)
        self.pause = pause


def pause_asked_by(response: httpx.Response) -> int:
    """0 unless it gives a number of seconds."""
    retry_after = response.headers.get("Retry-After", "")
    return int(retry_after) if re.fullmatch(r"[0-9]{1,9}", retry_after) else 0


def retried(
    attempts: int, pause: Callable[[AskAgainError, int], float]
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """A decorator. `pause` gets the error and the number of the failed attempt, and gives seconds to wait."""

    def wait(state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, AskAgainError)
        return pause(error, state.attempt_number)

    return tenacity.retry(
        retry=tenacity.retry_if_exception_type(AskAgainError),
        stop=tenacity.stop_after_attempt(attempts),
        wait=wait,
        reraise=True,
    )

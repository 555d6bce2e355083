"""When to repeat a request, and how soon.

Prefect's task retries don't replace this: `read` runs without Prefect, and Prefect sees neither a
Retry-After header nor whether an attempt received more of the file.
"""

import math
import re
import time
from collections.abc import Callable, Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential

from debiasflow.core.warning import warn
from debiasflow.io.sources.errors import ServerUnavailable

Result = TypeVar("Result")

FIRST_PAUSE = 0.5
# A longer pause is announced to the user, and outlasts the delay between Prefect's retries.
SHORT_PAUSE = 5
# Covers the five-minute window of Hugging Face's rate limits.
MAX_PAUSE = 360


def with_retries(action: Callable[[], Result], received: Callable[[], int] = lambda: 0) -> Result:
    """Repeat `action` while the server is unavailable. The count restarts whenever `received` grows."""
    furthest = received()

    def made_no_progress(error: BaseException) -> bool:
        return isinstance(error, ServerUnavailable) and received() <= furthest

    retrying = Retrying(
        retry=retry_if_exception(made_no_progress),
        stop=lambda state: state.attempt_number >= _error(state).attempts,
        wait=lambda state: max(_error(state).retry_after, wait_exponential(multiplier=FIRST_PAUSE)(state)),
        before_sleep=_announce_pause,
        reraise=True,
    )
    while True:
        try:
            return retrying(action)
        except ServerUnavailable as error:
            if made_no_progress(error):
                raise
            furthest = received()


def busy_error(answer: str, headers: Mapping[str, str]) -> ServerUnavailable:
    """The error for a status that is worth repeating, with the pause that the `headers` ask for."""
    pause = _requested_pause(headers)
    if pause <= SHORT_PAUSE:
        return ServerUnavailable(answer, retry_after=pause)
    message = f"{answer}, and asked for a pause of {pause} s"
    if pause > MAX_PAUSE:
        return ServerUnavailable(f"{message}; the longest wait is {MAX_PAUSE} s", attempts=1, transient=False)
    return ServerUnavailable(message, retry_after=pause, transient=False)


def _requested_pause(headers: Mapping[str, str]) -> int:
    retry_after = headers.get("Retry-After", "")
    if re.fullmatch(r"\d{1,12}(\.\d+)?", retry_after):
        return math.ceil(float(retry_after))
    if until := _timestamp(retry_after):
        # Measured on the server's clock, since ours may differ.
        return max(0, math.ceil(until - (_timestamp(headers.get("Date", "")) or time.time())))
    # `RateLimit: "resolvers";r=0;t=55` says that no requests remain, and that the quota resets in 55 s.
    quotas = (
        dict(re.findall(r";\s*([rt])=(\d{1,12})", each)) for each in headers.get("RateLimit", "").split(",")
    )
    # One second more, because `t` is rounded.
    return max((int(quota["t"]) + 1 for quota in quotas if quota.get("r") == "0" and "t" in quota), default=0)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _error(state: RetryCallState) -> ServerUnavailable:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, ServerUnavailable)
    return error


def _announce_pause(state: RetryCallState) -> None:
    error = _error(state)
    if error.retry_after > SHORT_PAUSE:
        until = time.strftime("%H:%M:%S", time.localtime(time.time() + error.retry_after))
        warn(f"The download waits until {until}: {error}.", stacklevel=2)

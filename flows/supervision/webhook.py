"""Tells a webhook about a run that published nothing because it was rejected or failed."""

from dataclasses import asdict

from debiasflow.core.errors import CancelledError
from debiasflow.core.redaction import redact
from debiasflow.core.warning import warn
from debiasflow.runs.values import Outcome, RejectedError


def describe(name: str | None, error: BaseException) -> str:
    return str(error) if isinstance(error, RejectedError) else f"{name or 'a scheduled run'} failed: {error}"


def tell(webhook: str | None, name: str | None, error: BaseException) -> str | None:
    """Returns the warning, if it could not be told. `name` is None if no one embedding failed."""
    if not webhook or isinstance(error, CancelledError):
        return None
    import httpx

    from debiasflow.core.http import http_client

    # Chat services show the `text` field.
    text = redact(f"debiasflow: {describe(name, error)}")
    outcome = error.outcome if isinstance(error, RejectedError) else Outcome("failed", "")
    event = asdict(outcome) | {"name": name, "text": text}
    try:
        with http_client(timeout=10) as client:
            client.post(webhook, json=event).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as fault:
        # The fault's own message quotes the URL, and a webhook's path is its secret.
        cause = (
            fault.response.status_code if isinstance(fault, httpx.HTTPStatusError) else type(fault).__name__
        )
        problem = f"The webhook could not be told ({cause})."
        warn(problem)
        return problem
    return None

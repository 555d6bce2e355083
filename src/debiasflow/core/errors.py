"""The failures a user can act on. Each carries the command's exit status."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from debiasflow.core.redaction import redact

# Classes are matched by name, because botocore and aiohttp come only with the s3 extra.
_S3_LIBRARIES = ("botocore", "aiobotocore", "aiohttp", "s3fs", "fsspec")
_S3_CONNECTION_ERRORS = {
    "ConnectionError",
    "HTTPClientError",
    "IncompleteReadError",
    "ClientPayloadError",
    "FSTimeoutError",
}
# Amazon sends these with status 400.
_S3_TRANSIENT_CODES = {"Throttling", "ThrottlingException"}


class DebiasflowError(Exception):
    """Base of every expected failure."""

    exit_status = 2


class InputError(DebiasflowError, ValueError):
    """A file, word list, setting or argument is wrong."""


class UnknownWordError(InputError, KeyError):
    """The vocabulary lacks a word."""

    __str__ = Exception.__str__  # KeyError would print the message's repr


class IntegrityError(DebiasflowError):
    """Stored data differs from what the store recorded."""

    exit_status = 1


class OutsideError(DebiasflowError):
    """The network, the disk or a server failed."""

    exit_status = 3


class TransientError(OutsideError):
    """A failure that may be gone in a few seconds, so Prefect retries the task."""


class CancelledError(DebiasflowError):
    """Someone cancelled the run in Prefect."""

    exit_status = 130


class DataWarning(UserWarning):
    """Input was usable, but something in it was left out or changed."""


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f'{feature} needs the {extra} extra.\nIn your checkout of debiasflow, run: pip install ".[{extra}]"'
    )


@contextmanager
def outside_failures() -> Iterator[None]:
    """Turn what the disk and the S3 client raise into `OutsideError`, or `TransientError`."""
    try:
        yield
    except DebiasflowError:
        raise
    except Exception as error:
        detail = redact(str(error) or str(error.__cause__ or "") or type(error).__name__)
        if _is_from_s3(error):
            if _is_transient_on_s3(error):
                advice = "The server is busy or can't be reached. Check the endpoint, and run again."
                raise TransientError(f"S3 failed: {detail}\n{advice}") from error
            advice = "Check the bucket, and the AWS credentials, region and endpoint."
            raise OutsideError(f"S3 failed: {detail}\n{advice}") from error
        if isinstance(error, OSError):
            advice = "Check free space and permissions, then run again."
            raise OutsideError(f"Reading or writing failed: {detail}\n{advice}") from error
        raise


def is_transient_status(status: int) -> bool:
    """Whether the same HTTP request may succeed later. 501 and 505 say that the server never supports it."""
    return status in (408, 425, 429) or (status >= 500 and status not in (501, 505))


def is_unknown_host(error: BaseException) -> bool:
    """Whether a connection failed because the host's name did not resolve."""
    return any(isinstance(cause, socket.gaierror) for cause in exception_chain(error))


def exception_chain(error: BaseException | None) -> list[BaseException]:
    """The error, then those that led to it."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _is_from_s3(error: Exception) -> bool:
    # s3fs wraps botocore's errors in OSError.
    libraries = (type(cause).__module__.partition(".")[0] for cause in (error, error.__cause__))
    return any(name in _S3_LIBRARIES for name in libraries) or str(error).startswith("Invalid endpoint")


def _is_transient_on_s3(error: Exception) -> bool:
    for cause in (error, error.__cause__):
        if isinstance(response := getattr(cause, "response", None), dict):
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            return is_transient_status(status) or response.get("Error", {}).get("Code") in _S3_TRANSIENT_CODES
    classes = {base.__name__ for cause in exception_chain(error) for base in type(cause).__mro__}
    untrusted = "SSLCertVerificationError" in classes
    return bool(classes & _S3_CONNECTION_ERRORS) and not untrusted and not is_unknown_host(error)

"""Why one server didn't deliver a file. Each message is a clause, to follow the server's URL."""

from debiasflow.core.errors import OutsideError

ATTEMPTS = 4


class DownloadError(OutsideError):
    """The download from one server failed. Unless it is a `ServerUnavailable`, asking again won't help."""


class ServerUnavailable(DownloadError):
    """The server was unreachable, busy or cut off, so a cached copy may be used in its place.

    `attempts` is how often to make the request in all, and `retry_after` is the pause in seconds that the
    server asked for. `transient` says whether repeating the whole download a few seconds later may help.
    """

    def __init__(
        self, message: str, *, attempts: int = ATTEMPTS, retry_after: float = 0, transient: bool = True
    ) -> None:
        super().__init__(message)
        self.attempts = attempts
        self.retry_after = retry_after
        self.transient = transient


class WrongDigest(DownloadError):
    def __init__(self, found: str, expected: str) -> None:
        super().__init__(f"its SHA-256 is {found}, but {expected} is pinned")
        self.found = found

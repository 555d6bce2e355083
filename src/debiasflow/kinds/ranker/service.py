"""Ranks with the vectors of a running service that has OpenAI's `/v1/embeddings` interface.

No message quotes the service's answer, since that may repeat the key or a user's text.
"""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError, OutsideError, TransientError, is_transient_status
from debiasflow.core.parallel import Progress
from debiasflow.core.progress import watcher
from debiasflow.core.redaction import redact_address
from debiasflow.core.warning import warn
from debiasflow.search.rankers import Role, VectorRanker

if TYPE_CHECKING:  # every command asks `is_service`, and should not wait for httpx
    import httpx
    from tenacity import RetryCallState

KEY_VARIABLE = "DEBIASFLOW_API_KEY"

_ADDRESS = re.compile(r"https?://[^?#]+/embeddings/?(\?.*)?", re.IGNORECASE)
_BATCH = 32  # the most that text-embeddings-inference takes by default
_REPEATED = 24
_ATTEMPTS = 6
_TIMEOUT_SECONDS = 120
_MAX_PAUSE_SECONDS = 60
# Distances between unit vectors. Half precision gives about the first, and a name far more than the second.
_MIN_TOLERANCE, _MAX_TOLERANCE = 1e-3, 0.02


def is_service(place: str) -> bool:
    return bool(_ADDRESS.fullmatch(place))


def service_ranker(address: str, model: str | None) -> VectorRanker:
    if not model:
        raise InputError(f"{redact_address(address)} is a service. Name its model with --model.")
    return _ServiceRanker(address, model)


class _BusyError(TransientError):
    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.pause = int(retry_after) if re.fullmatch(r"[0-9]{1,9}", retry_after) else 0


class _ServiceRanker(VectorRanker):
    def __init__(self, address: str, model: str) -> None:
        super().__init__(self._look_up)
        self._address, self._model, self._name = address, model, redact_address(address)
        self._vector_of: dict[str, Matrix] = {}
        self._has_answered = False  # until then, a failed connection more likely means a wrong address

    def prepare(self, queries: Sequence[str], documents: Sequence[str], progress: Progress) -> None:
        """Fetches all vectors at once, so that their noise can be settled together."""
        from debiasflow.core.http import http_client

        texts = list(dict.fromkeys([*documents, *queries]))
        batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        # A last call repeats some texts, in other company, to show how much the service varies by itself.
        repeated = np.unique(np.linspace(0, len(texts) - 1, _REPEATED, dtype=int))[::-1]
        batches.append([texts[row] for row in repeated])
        characters = sum(len(text) for batch in batches for text in batch)
        watcher().tell(
            f"Making {len(batches):,} calls to {self._name}, with {len(texts) + len(repeated):,} texts "
            f"and {characters:,} characters in all."
        )
        answers = []
        with http_client(headers=_authorization(), timeout=_TIMEOUT_SECONDS) as client:
            for done, batch in enumerate(batches):
                progress(done, len(batches))
                answers.append(self._call_with_retries(client, batch))
                if answers[-1].shape[1] != answers[0].shape[1]:
                    raise OutsideError(f"{self._name} gave vectors of different widths.")
        progress(len(batches), len(batches))
        vectors = np.concatenate(answers[:-1])
        noise = float(lengths(vectors[repeated] - answers[-1]).max())
        self._vector_of = dict(zip(texts, _without_noise(vectors, noise), strict=True))

    def _look_up(self, texts: Sequence[str], role: Role, progress: Progress) -> Matrix:
        return np.array([self._vector_of[text] for text in texts])

    def _call_with_retries(self, client: "httpx.Client", texts: list[str]) -> Matrix:
        import tenacity

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_BusyError),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            reraise=True,
        )
        return retrying(self._call, client, texts)

    def _call(self, client: "httpx.Client", texts: list[str]) -> Matrix:
        import httpx

        from debiasflow.core.http import SettingError

        try:
            response = client.post(self._address, json={"model": self._model, "input": texts})
        except (httpx.InvalidURL, UnicodeError):
            raise InputError(f"{self._name} is not a valid address.") from None
        except (httpx.ConnectError, SettingError) as error:  # nothing was sent, so there is nothing to quote
            kind = (
                _BusyError if isinstance(error, httpx.ConnectError) and self._has_answered else OutsideError
            )
            raise kind(
                f"{self._name} can't be reached: {error}\nCheck its address, and that it runs."
            ) from None
        except httpx.HTTPError as error:
            raise _BusyError(f"The call to {self._name} broke or stalled ({type(error).__name__}).") from None
        self._has_answered = True
        if not response.is_success:
            raise self._refusal(response)
        try:
            return _vectors_in(response.json(), len(texts))
        except (ValueError, TypeError, KeyError, AttributeError):
            raise OutsideError(
                f"{self._name} did not answer with one vector for each text.\n"
                "It must follow OpenAI's format, in which `data` lists each `index` and `embedding`."
            ) from None

    def _refusal(self, response: "httpx.Response") -> Exception:
        status = response.status_code
        problem = f"{self._name} answered with status {status}."
        if is_transient_status(status):
            advice = "It is busy or failing, or the account's quota is used up. Run again later."
            return _BusyError(f"{problem}\n{advice}", response.headers.get("Retry-After", ""))
        if status in (401, 403):
            return InputError(f"{problem}\nSet {KEY_VARIABLE} to a key that may use this model.")
        if status < 400:
            return InputError(
                f"{problem}\nA redirect is not followed, so that the key and the texts go nowhere else. "
                "Give the final address."
            )
        return InputError(
            f"{problem}\nCheck the address and --model, and that the service takes {_BATCH} texts at once, "
            "and texts as long as yours. Its own log may say more."
        )


def _authorization() -> dict[str, str]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{KEY_VARIABLE} holds a space, a line break or a character that no key has.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def _pause(state: "RetryCallState") -> float:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, _BusyError)
    return float(min(max(error.pause, 2**state.attempt_number / 4), _MAX_PAUSE_SECONDS))


def _vectors_in(answer: Any, count: int) -> Matrix:
    """The items may come in any order. Some services leave out `index`, or an `index` of 0."""
    items = answer["data"]
    by_index = {item.get("index", position): item["embedding"] for position, item in enumerate(items)}
    vectors = np.array([by_index[index] for index in range(count)], np.float32)
    if len(items) != count or vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError
    return unit(vectors)


def _without_noise(vectors: Matrix, noise: float) -> Matrix:
    """Vectors that differ by little more than one text's do between two calls become the first of them."""
    from sklearn.metrics import pairwise_distances_chunked

    if noise > _MAX_TOLERANCE:
        warn(
            f"The service gave one text two vectors that are {noise:.2g} apart. That is more than rounding, "
            "and can't be told from a name's effect, so the figures include it."
        )
    tolerance = np.clip(2 * noise, _MIN_TOLERANCE, _MAX_TOLERANCE)
    blocks = pairwise_distances_chunked(vectors, working_memory=64)
    return vectors[np.concatenate([(distances <= tolerance).argmax(axis=1) for distances in blocks])]

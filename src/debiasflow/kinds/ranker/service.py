"""Ranks with the vectors of a running service that has OpenAI's `/v1/embeddings` interface.

No message quotes the service's answer, since that may repeat the key or a user's text.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

import httpx
import numpy as np
from sklearn.metrics import pairwise_distances_chunked

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError, OutsideError, is_transient_status
from debiasflow.core.http import SettingError, http_client
from debiasflow.core.parallel import Progress
from debiasflow.core.progress import watcher
from debiasflow.core.redaction import redact_address
from debiasflow.core.retrying import AskAgainError, pause_asked_by, retried
from debiasflow.core.warning import warn
from debiasflow.search.rankers import VectorRanker

KEY_VARIABLE = "DEBIASFLOW_API_KEY"

_BATCH = 32  # the most that text-embeddings-inference takes by default
_REPEATED = 24
_TIMEOUT_SECONDS = 120
_MAX_PAUSE_SECONDS = 60
# Distances between unit vectors. Half precision gives about the first, and a name far more than the second.
_MIN_TOLERANCE, _MAX_TOLERANCE = 1e-3, 0.02


def _pause(error: AskAgainError, attempt: int) -> float:
    return min(max(error.pause, 2.0**attempt / 4), _MAX_PAUSE_SECONDS)


class ServiceRanker(VectorRanker):
    def __init__(self, address: str, model: str) -> None:
        super().__init__(lambda texts, role, progress: np.array([self._vector_of[text] for text in texts]))
        self._address, self._model, self._name = address, model, redact_address(address)
        self._vector_of: dict[str, Matrix] = {}

    def prepare(self, queries: Sequence[str], documents: Sequence[str], progress: Progress) -> None:
        """Fetches all vectors at once, so that their noise can be removed together."""
        texts = list(dict.fromkeys([*documents, *queries]))
        batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        # A last call repeats some texts, in other company, to show how much the service varies by itself.
        repeated = np.unique(np.linspace(0, len(texts) - 1, _REPEATED, dtype=int))[::-1]
        batches.append([texts[row] for row in repeated])
        characters = sum(len(text) for batch in batches for text in batch)
        watcher().tell(
            f"Making {len(batches):,} calls to {self._name}, with {characters:,} characters in all."
        )
        answers = []
        with http_client(headers=_authorization(), timeout=_TIMEOUT_SECONDS) as client:
            for done, batch in enumerate(batches, 1):
                answers.append(self._vectors_in(self._post(client, batch), len(batch)))
                if answers[-1].shape[1] != answers[0].shape[1]:
                    raise OutsideError(f"{self._name} gave vectors of different widths.")
                progress(done, len(batches))
        vectors = np.concatenate(answers[:-1])
        noise = float(lengths(vectors[repeated] - answers[-1]).max())
        self._vector_of = dict(zip(texts, _without_noise(vectors, noise), strict=True))

    @retried(attempts=6, pause=_pause)
    def _post(self, client: httpx.Client, texts: list[str]) -> httpx.Response:
        try:
            response = client.post(self._address, json={"model": self._model, "input": texts})
        except (httpx.InvalidURL, UnicodeError):
            raise InputError(f"{self._name} is not a valid address.") from None
        except httpx.HTTPError as error:
            nothing_was_sent = isinstance(error, httpx.ConnectError | SettingError)
            reason = error if nothing_was_sent else type(error).__name__
            raise AskAgainError(
                f"A call to {self._name} failed: {reason}\nCheck the address, and that it runs."
            ) from None
        if response.is_success:
            return response
        problem = f"{self._name} answered with status {response.status_code}."
        if is_transient_status(response.status_code):
            advice = "It is busy or failing, or the account's quota is used up. Run again later."
            raise AskAgainError(f"{problem}\n{advice}", pause_asked_by(response))
        # A redirect is not followed, so that the key and the texts go nowhere else.
        raise InputError(
            f"{problem}\nCheck --model, the key in {KEY_VARIABLE}, and that this is the final address. The "
            f"service must take {_BATCH} texts at once, and texts as long as yours. Its own log may say more."
        )

    def _vectors_in(self, response: httpx.Response, count: int) -> Matrix:
        """The items may come in any order. Some services leave out `index`, or an `index` of 0."""
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            items = response.json()["data"]
            by_index = {item.get("index", position): item["embedding"] for position, item in enumerate(items)}
            vectors = np.array([by_index[index] for index in range(count)], np.float32)
            if len(items) == count and vectors.ndim == 2 and vectors.size and np.isfinite(vectors).all():
                return unit(vectors)
        raise OutsideError(
            f"{self._name} did not answer with one vector for each text.\n"
            "It must follow OpenAI's format, in which `data` lists each `index` and `embedding`."
        )


def _authorization() -> dict[str, str]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{KEY_VARIABLE} holds a space, a line break or a character that no key has.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def _without_noise(vectors: Matrix, noise: float) -> Matrix:
    """Vectors that differ by little more than one text's do between two calls become the first of them."""
    if noise > _MAX_TOLERANCE:
        warn(
            f"The service gave one text two vectors that are {noise:.2g} apart. That is more than rounding, "
            "and can't be told from a name's effect, so the figures include it."
        )
    tolerance = np.clip(2 * noise, _MIN_TOLERANCE, _MAX_TOLERANCE)
    blocks = pairwise_distances_chunked(vectors, working_memory=64)
    return vectors[np.concatenate([(distances <= tolerance).argmax(axis=1) for distances in blocks])]

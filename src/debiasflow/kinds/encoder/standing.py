"""A sentence encoder as it stands."""

from debiasflow.core.errors import InputError
from debiasflow.gate.results import Standing
from debiasflow.kinds.base import Found
from debiasflow.runs.config import RunSpec


def model_standing(found: Found, spec: RunSpec) -> Standing:
    raise InputError(
        f"{found.name} is a sentence encoder, and `check` judges word vectors.\n"
        "Its report has the gate's verdict, and `debiasflow evaluate` tests it on your texts."
    )

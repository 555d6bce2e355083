"""The seven Prefect tasks, and what a flow needs around them. docs/operations.md composes them."""

from debiasflow.runs.publishing import unchanged
from debiasflow.runs.values import RejectedError
from debiasflow.runs.workspaces import open_workspace
from debiasflow.tasks.convert import convert
from debiasflow.tasks.direction import estimate_direction
from debiasflow.tasks.download import download
from debiasflow.tasks.equalize import equalize
from debiasflow.tasks.neutralize import neutralize
from debiasflow.tasks.publish import publish
from debiasflow.tasks.validate import validate

__all__ = [
    "RejectedError",
    "convert",
    "download",
    "equalize",
    "estimate_direction",
    "neutralize",
    "open_workspace",
    "publish",
    "unchanged",
    "validate",
]

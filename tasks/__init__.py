"""The seven Prefect tasks, and what a flow needs around them. docs/operations.md composes them.

Each task takes what the one before it returned. You may read `.source.path` and `.source.sha256` from
`download`; `.path`, `.notes.rows` and `.notes.width` from `convert`; `.basis` from `estimate_direction`;
`.path` from `equalize`; `.metrics.to_json()` from `validate`; and `.status`, `.name`, `.version` and `.path`
from `publish`.

Only a candidate in an open workspace can be published. If the gate says no, `validate` logs the run as
rejected and raises `RejectedError`, whose `.outcome.path` holds the report. After a failure that may pass,
Prefect retries a task twice, and a second `publish` adds no version. A `RunSpec` hides its credentials from
Prefect, but a pickle of it holds them.
"""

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

from typing import Any

from debiasflow.kinds import kind_named
from debiasflow.runs.values import Candidate, Fitted
from debiasflow.runs.workspaces import writable_folder
from debiasflow.tasks._step import log, step


@step("equalize")
def equalize(fitted: Fitted[Any, Any]) -> Candidate[Any]:
    """Add the equalized sets to the transform, and stream every word through it into the workspace.

    A sentence encoder is also copied there, with the shared rows in its token table.

    Args:
        fitted: From `neutralize`.

    Returns:
        The candidate. `debiasflow.read(candidate.path)` opens it.
    """
    table = fitted.table
    kind_named(table.inputs.kind).write(fitted, writable_folder(table.workspace))
    log(f"Wrote the candidate to {table.workspace.folder}.")
    return Candidate(table, fitted.subspace)

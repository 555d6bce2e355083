from typing import Any

from debiasflow.kinds import kind_named
from debiasflow.runs.values import Converted, Fitted
from debiasflow.tasks._step import log, step


@step("neutralize")
def neutralize(table: Converted, subspace: Any) -> Fitted[Any, Any]:
    """Fit the method that takes the direction out of the neutral words.

    `equalize` applies it, so that the matrix is written only once. A sentence encoder loses no
    direction, so for one this step only finds the rows that will be shared.

    Args:
        table: From `convert`.
        subspace: From `estimate_direction`.

    Returns:
        The fitted method, for `equalize`.
    """
    transform = kind_named(table.inputs.kind).fit(table, subspace)
    log(f"Fitted the method {table.spec.method}.")
    return Fitted(table, subspace, transform)

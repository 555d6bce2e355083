from typing import Any

from debiasflow.kinds import kind_named
from debiasflow.runs.values import Converted
from debiasflow.tasks._step import log, step


@step("direction")
def estimate_direction(table: Converted) -> Any:
    """Estimate the bias direction from the definitional sets, such as she/he, or from the records' groups.

    Args:
        table: From `convert`.

    Returns:
        The subspace, of all the attributes together. `.basis` has a unit row for each of its directions.
    """
    subspace = kind_named(table.inputs.kind).direction(table)
    log(f"Directions to remove: {len(subspace.basis)}.")
    return subspace

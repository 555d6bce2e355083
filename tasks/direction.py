from typing import Any

from debiasflow.kinds import kind_of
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
    kind = kind_of(table)
    subspace = kind.direction(table)
    for sentence in kind.about_direction(table, subspace):
        log(sentence)
    return subspace

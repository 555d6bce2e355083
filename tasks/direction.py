from debiasflow.core.batch import Table
from debiasflow.kinds.encoder.token_sets import definitional_rows
from debiasflow.kinds.encoder.token_table import model_of
from debiasflow.methods.joint import estimate_jointly
from debiasflow.methods.subspace import Subspace
from debiasflow.runs.cluster import connect, open_vectors
from debiasflow.runs.values import Converted
from debiasflow.tasks._step import log, step


@step("direction")
def estimate_direction(table: Converted) -> Subspace:
    """Estimate the bias direction from the definitional sets, such as she/he and woman/man.

    Args:
        table: From `convert`.

    Returns:
        The subspace, of all the attributes together. `.basis` has a unit row for each of its directions.
    """
    with connect(table.workspace.scheduler) as cluster:
        source: Table = open_vectors(table.path, cluster)
        attributes = table.inputs.attributes
        if model := model_of(table.inputs.source):
            source = definitional_rows(source, model.tokens, attributes, table.spec.direction.pair or ())
        subspace = estimate_jointly(source, attributes, **table.spec.direction.model_dump())
    for lists, own in zip(attributes, subspace.by_attribute, strict=True):
        sets, share = own.record["sets"], own.record["variance_explained"]
        used = f"{sum(each['used'] for each in sets)} of {len(sets)} definitional sets"
        log(f"The {lists.attribute.name} direction is from {used}, and holds {share:.0%} of their variance.")
    return subspace

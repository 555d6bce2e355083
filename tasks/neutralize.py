from debiasflow.kinds.encoder.token_sets import fit_token_sets
from debiasflow.kinds.encoder.token_table import model_of
from debiasflow.methods.fitting import fit_neutral, training_data
from debiasflow.methods.subspace import Subspace
from debiasflow.runs.cluster import connect, open_vectors
from debiasflow.runs.values import Converted, Fitted
from debiasflow.tasks._step import log, step


@step("neutralize")
def neutralize(table: Converted, subspace: Subspace) -> Fitted:
    """Fit the method that takes the direction out of the neutral words.

    `equalize` applies it, so that the matrix is written only once. A sentence encoder loses no
    direction, so for one this step only finds the rows that will be shared.

    Args:
        table: From `convert`.
        subspace: From `estimate_direction`.

    Returns:
        The fitted method, for `equalize`.
    """
    spec = table.spec
    if model := model_of(table.inputs.source):
        log("No direction is removed from a sentence encoder. Finding the rows that it will share.")
        transform = fit_token_sets(model.tokens, table.inputs.attributes, spec.method_options, subspace)
        return Fitted(table, subspace, transform)
    with connect(table.workspace.scheduler) as cluster:
        source, lists = open_vectors(table.path, cluster), table.inputs.attributes
        training = training_data(source, lists, subspace.basis, spec.method, spec.method_options, spec.seed)
        transform = fit_neutral(training, spec.method, subspace)
    log(f"Fitted the method {spec.method}.")
    return Fitted(table, subspace, transform)

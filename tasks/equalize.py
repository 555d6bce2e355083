from debiasflow.core.files import write_file
from debiasflow.core.progress import progress_of
from debiasflow.kinds.encoder.model.writing import write_model
from debiasflow.kinds.encoder.token_sets import shared_rows
from debiasflow.kinds.encoder.token_table import model_of
from debiasflow.kinds.words.applying import write_transformed
from debiasflow.methods.fitting import fit_equalized
from debiasflow.runs.cluster import connect, open_vectors
from debiasflow.runs.values import Candidate, Fitted
from debiasflow.runs.workspaces import writable_folder
from debiasflow.store.version import MODEL, TRANSFORM, VECTORS
from debiasflow.tasks._step import log, step


@step("equalize")
def equalize(fitted: Fitted) -> Candidate:
    """Add the equalized sets to the transform, and stream every word through it into the workspace.

    A sentence encoder is also copied there, with the shared rows in its token table.

    Args:
        fitted: From `neutralize`.

    Returns:
        The candidate. `debiasflow.read(candidate.path)` opens it.
    """
    table, folder = fitted.table, writable_folder(fitted.table.workspace)
    with connect(table.workspace.scheduler) as cluster:
        source = open_vectors(table.path, cluster)
        transform = fit_equalized(fitted.transform, source, table.inputs.attributes)
        write_file(folder / TRANSFORM, transform.to_bytes())
        write_transformed(source, transform, folder / VECTORS, cluster, progress_of("equalize"))
    if model := model_of(table.inputs.source):
        write_model(model, folder / MODEL, *shared_rows(transform, source.tokens))
    log(f"Wrote {len(source):,} words, of which {len(transform.set_words):,} are equalized.")
    return Candidate(table, fitted.subspace)

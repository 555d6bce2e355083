from debiasflow.core.progress import progress_of
from debiasflow.core.warning import warn
from debiasflow.kinds.encoder.token_table import convert_table, model_of
from debiasflow.kinds.words.conversion import convert_cached, convert_on
from debiasflow.runs.cluster import connect
from debiasflow.runs.values import Converted, Inputs, Workspace
from debiasflow.runs.workspaces import SCRATCH, writable_folder
from debiasflow.tasks._step import log, step


@step("convert")
def convert(inputs: Inputs, workspace: Workspace) -> Converted:
    """Stream the source into Parquet, or reuse an earlier conversion of the same content.

    Of a sentence encoder, the token table is converted.

    Args:
        inputs: From `download`.
        workspace: From `open_workspace`.

    Returns:
        The converted source. `debiasflow.read(table.path)` opens it, and `.notes.rows` counts its words.
    """
    progress = progress_of("convert")
    with connect(workspace.scheduler) as cluster:
        if model := model_of(inputs.source):
            path = writable_folder(workspace) / SCRATCH
            notes = convert_table(model, path, progress)
        elif cluster:
            path, notes = convert_on(cluster, writable_folder(workspace) / SCRATCH, inputs, progress)
        else:
            path, notes = convert_cached(inputs, progress)
    log(f"The source has {notes.rows:,} words of {notes.width} values, as {notes.format}.")
    for message in notes.warnings():
        warn(message)
    return Converted(inputs, workspace, path, notes)

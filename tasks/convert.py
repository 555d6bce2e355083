from debiasflow.core.warning import warn
from debiasflow.kinds import kind_named
from debiasflow.runs.values import Converted, Inputs, Workspace
from debiasflow.tasks._step import log, step


@step("convert")
def convert(inputs: Inputs, workspace: Workspace) -> Converted:
    """Stream the source into Parquet, or reuse an earlier conversion of the same content.

    Of a sentence encoder, the token table is converted. Records are only checked, so that no copy is made.

    Args:
        inputs: From `download`.
        workspace: From `open_workspace`.

    Returns:
        The converted source. `debiasflow.read(table.path)` opens it, and `.notes.rows` counts its rows.
    """
    kind = kind_named(inputs.kind)
    table = kind.convert(inputs, workspace)
    notes = table.notes
    log(f"The source has {notes.rows:,} {kind.metrics.rows_are} of {notes.width} values, as {notes.format}.")
    for message in notes.warnings():
        warn(message)
    return table

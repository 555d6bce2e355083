"""Trains a classifier on the user's labelled texts, with the source and with the candidate."""

from debiasflow.core.errors import InputError, OutsideError
from debiasflow.core.labelled import LabelledTexts
from debiasflow.core.parallel import Progress
from debiasflow.io.formats.labelled_texts import read_labelled_texts
from debiasflow.io.lists.several import all_counterparts
from debiasflow.metrics.downstream import Change, assess_change
from debiasflow.metrics.text_vectors import Encoder
from debiasflow.runs.config import DataSettings
from debiasflow.runs.values import Inputs


def text_columns(data: DataSettings) -> tuple[str, str, str, str | None]:
    """The file, and its columns of texts, labels and groups."""
    if not data.file:
        raise InputError(
            "data.file: Give the file of labelled texts, with --data or as `file` under [data].\n"
            "The flags for columns are about that file. For a table of vectors, add --kind records."
        )
    if isinstance(data.group_column, tuple) or data.vector_column:
        raise InputError("Several group columns, and a vector column, are for records. Add --kind records.")
    return data.file, data.text_column, data.label_column, data.group_column


def read_data(data: DataSettings) -> LabelledTexts:
    return read_labelled_texts(*text_columns(data))


def downstream_change(
    data: DataSettings, inputs: Inputs, before: Encoder, after: Encoder, progress: Progress
) -> Change:
    texts = read_data(data)
    if texts.sha256 != inputs.ingredients.unstored["data"]["sha256"]:
        raise OutsideError(f"{data.file} changed during the run. Run again once it is complete.")
    swaps = all_counterparts(inputs.attributes)
    return assess_change(before, after, texts, swaps, inputs.spec.seed, progress)

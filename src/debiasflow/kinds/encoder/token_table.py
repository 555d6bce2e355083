"""A sentence encoder's token table as Parquet, from which the steps go on as for word vectors."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from debiasflow.core.batch import Batch, batch_rows
from debiasflow.core.errors import InputError
from debiasflow.core.files import make_folder
from debiasflow.core.parallel import Progress
from debiasflow.io.formats.notes import ReadNotes, zero_rows
from debiasflow.io.formats.parquet import part_name, write_parquet
from debiasflow.kinds.encoder.model.folder import ModelFolder


def convert_table(model: ModelFolder, folder: Path, progress: Progress) -> ReadNotes:
    """Every row keeps its number, and is called what the tokenizer calls it."""
    (rows, width), names, zeros = model.table.shape, model.tokens.names, []

    def pieces() -> Iterator[Batch]:
        for start in range(0, rows, batch_rows(width)):
            span = slice(start, start + batch_rows(width))
            batch = Batch(names[span], model.vectors(span))
            if not np.isfinite(batch.vectors).all():
                raise InputError(f"The token table of {model.path} holds NaN or infinity.")
            zeros.append(int(zero_rows(batch).sum()))
            yield batch
            progress(start + len(batch), rows)

    make_folder(folder)
    write_parquet(pieces(), folder / part_name(0))
    return ReadNotes("model", rows, width, 0, [], sum(zeros))

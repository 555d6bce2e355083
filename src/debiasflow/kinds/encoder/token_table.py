"""A sentence encoder's token table as Parquet, from which the steps go on as for word vectors."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from debiasflow.core.batch import Batch, batch_rows
from debiasflow.core.errors import InputError, OutsideError
from debiasflow.core.files import is_local, make_folder
from debiasflow.core.parallel import Progress
from debiasflow.io.formats.notes import ReadNotes, zero_rows
from debiasflow.io.formats.parquet import part_name, write_parquet
from debiasflow.io.sources.fetching import ModelSource, Source
from debiasflow.kinds.encoder.exporting import stored_model
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.store.version import Version


def published_source(version: Version) -> ModelSource:
    """A published model, to be debiased for a further attribute."""
    if not is_local(version.folder):
        raise InputError(
            f"{version.entry.ref} is on S3. Export it with --format model, and pass that folder."
        )
    return replace(ModelSource.of(stored_model(version), version.entry.ref), pinned=True)


def model_of(source: Source) -> ModelFolder | None:
    return _opened(source.path, source.sha256) if isinstance(source, ModelSource) else None


@lru_cache(maxsize=1)
def _opened(path: Path, sha256: str) -> ModelFolder:
    """Each step needs the tokenizer, which can take seconds to load. Changed files have another digest."""
    return ModelFolder(path)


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


def require_unchanged(source: Source) -> None:
    """A training job may save into the folder while a run reads it."""
    if ModelSource.of(source.path, source.origin).sha256 != source.sha256:
        raise OutsideError(f"{source.origin} changed while it was being read. Run again once it is complete.")

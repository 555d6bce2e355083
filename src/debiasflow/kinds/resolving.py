"""Decides which kind a SOURCE is. No other code looks at a source to tell."""

import os
from pathlib import Path
from typing import Any

from debiasflow import kinds
from debiasflow.core.arguments import Place, as_list, is_data_frame, valid
from debiasflow.core.errors import InputError
from debiasflow.io.formats.writing import write
from debiasflow.kinds.base import Kind
from debiasflow.kinds.encoder.source import is_model
from debiasflow.kinds.ranker import kind as ranker_kind
from debiasflow.kinds.ranker.function import user_function
from debiasflow.kinds.records.reading import hold, looks_like_records
from debiasflow.kinds.targets import Target
from debiasflow.kinds.words.embeddings import Embeddings, batch_of
from debiasflow.store.repository import version_to_read
from debiasflow.store.version import Version


def resolve(source: object, version: Version | None = None, kind: str | None = None) -> Target:
    """`source` is a place or an object in memory, and `version` is what that place names in the store."""
    if version:
        return Target(kinds.recorded_kind(version.manifest), str(source), version)
    if isinstance(source, str | os.PathLike):
        place = valid(source, Place, "source")
        if not kind:
            kind = "ranker" if ranker_kind.is_ranker(place) else "encoder" if is_model(place) else "words"
        return Target(kind.lower(), place)
    if isinstance(source, Embeddings):
        actual_kind = "words"
    elif is_data_frame(source):
        actual_kind = "records"
    elif callable(source) and not hasattr(source, "state_dict"):  # a PyTorch model is callable too
        actual_kind, source = "ranker", user_function(source)
    else:
        raise InputError("`source` must be a path, a name, an Embeddings or a pandas DataFrame.")
    if kind and kind.lower() != actual_kind:
        raise InputError(f"A {type(source).__name__} is of the kind {actual_kind}, not {kind}.")
    return Target(actual_kind, None, memory=source)


def resolve_for_reading(source: object, store: str | None, kind: str | None = None) -> Target:
    """For a command that only reads, where a catalogue name means the original unless a store is named."""
    if not isinstance(source, str | os.PathLike):
        return resolve(source, None, kind)
    return resolve(source, version_to_read(valid(source, Place, "source"), store), kind)


def ranker_sources(rankers: object) -> list[object]:
    """The functions that `ranker` gives or names."""
    return [] if rankers is None else [user_function(ranker) for ranker in as_list(rankers)]


def one_source(source: object, rankers: object) -> object:
    sources = [*([] if source is None else [source]), *ranker_sources(rankers)]
    if len(sources) != 1:
        raise InputError("Give one thing to check: a SOURCE, or a function with --ranker MODULE:FUNCTION.")
    return sources[0]


def kind_of(target: Target) -> Kind[Any, Any] | ranker_kind.OnlyRanker:
    """For measuring, which is all that a ranker allows."""
    return ranker_kind.KIND if target.kind == "ranker" else kinds.kind_named(target.kind)


def save(target: Target, folder: Path) -> Path:
    """A file in `folder` that stands for an object in memory, since the pipeline streams from a file."""
    if target.kind == "records":
        return hold(target.memory, folder)
    file = folder / "embeddings.parquet"
    write(batch_of(target.memory), file)
    return file


def refuse_records_taken_for_words(target: Target, named_kind: str | None, path: Path) -> None:
    """A file is taken for word vectors unless the user names its kind. Its content may say otherwise."""
    if target.kind == "words" and not (named_kind or target.version) and looks_like_records(path):
        raise InputError(
            f"{target.name} looks like a table of records, not like word vectors.\n"
            "Add --kind records --group-column COLUMN, and --label-column COLUMN if it has labels. "
            "If it does hold words, add --kind words."
        )

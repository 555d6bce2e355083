"""Embeddings in memory, from a file or from the store."""

from debiasflow.core.batch import gather
from debiasflow.core.warning import warn
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.reading import read_all
from debiasflow.io.lists.several import read_attributes
from debiasflow.io.sources.fetching import locate_source
from debiasflow.kinds.words.embeddings import Embeddings, wrap
from debiasflow.store.content import list_folders, stored_transform
from debiasflow.store.version import Provenance, Version


def read_file(place: str, options: ReadOptions) -> Embeddings:
    batch, notes = read_all(*locate_source(place), options)
    for message in notes.warnings():
        warn(message, stacklevel=4)
    return wrap(batch)


def load_version(version: Version, restore_lengths: bool = False) -> Embeddings:
    batch, lists = gather(version.vectors()), read_attributes(list_folders(version))
    return wrap(
        batch, stored_transform(version), lists, restore_lengths, Provenance.of(version), version.source
    )

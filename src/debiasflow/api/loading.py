"""Embeddings from a file, a download or the store."""

from typing import Any

from debiasflow.core.arguments import Place, checked
from debiasflow.io.formats.options import ReadOptions
from debiasflow.kinds import published
from debiasflow.kinds.words.embeddings import Embeddings
from debiasflow.kinds.words.opening import read_file
from debiasflow.store.names import DEFAULT_STORE
from debiasflow.store.repository import find_version


@checked
def read(source: Place, *, encoding: str | None = None, skip_bad_tokens: bool = False) -> Embeddings:
    """Read an embedding file into memory. Its format is recognized from its content.

    Args:
        source: A path, an `http(s)://` or `s3://` URL, or a catalogue name such as `glove.6B.50d`.
            `archive.zip#member` picks one file of a zip archive. docs/sources.md lists the formats.
        encoding: The file's text encoding, such as `latin-1`. The default is UTF-8.
        skip_bad_tokens: Leave out the rows whose token can't be decoded, instead of stopping at the first.

    Returns:
        The words and their float32 vectors, in the file's order. A `DataWarning` reports anything that was
        left out: repeated words, skipped tokens or other columns.

    Raises:
        InputError: The source is missing, damaged or not an embedding file.
        OutsideError: The download or the disk failed.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> glove["nurse"].shape
        (50,)
    """
    return read_file(str(source), ReadOptions(encoding, skip_bad_tokens))


@checked
def load(
    ref: str,
    store: Place = DEFAULT_STORE,
    *,
    restore_lengths: bool = False,
    allowed_signers: Place | None = None,
) -> Any:
    """Load a published version into memory, after checking its files against the digests in the store's log.

    Args:
        ref: `NAME` for the newest version, `NAME@3` for a numbered one, or `NAME@alias`.
        store: The store's folder or `s3://` prefix.
        restore_lengths: Scale each vector back to the length that it had in the source. Debiased vectors
            otherwise have length 1.
        allowed_signers: A file of OpenSSH's allowed signers, who must have signed the store's log.

    Returns:
        The debiased words and vectors, with the transform and the word lists that made them. An encoder
        gives its token table, and a version of records a frozen `Eraser`, which `fit` leaves as it is.

    Raises:
        InputError: The store has no such version.
        IntegrityError: A file of the version differs from what was published.

    Example:
        >>> debiased = debiasflow.load("glove@1", store="artifacts")
        >>> debiased["nurse"].shape
        (50,)
    """
    version = find_version(store, ref, allowed_signers)
    return published(version.manifest).load(version, restore_lengths)

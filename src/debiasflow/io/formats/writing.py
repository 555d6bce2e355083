"""Exports a table in any format, streamed, and whole or not at all."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from debiasflow.core.batch import Batch, Span, Table
from debiasflow.core.digests import file_sha256, remember_outputs
from debiasflow.core.errors import InputError
from debiasflow.core.files import atomic_write, json_bytes
from debiasflow.core.parallel import thread_map
from debiasflow.io.formats import encoders, stamps
from debiasflow.io.formats.bad_tokens import (
    GLOVE_TOKENS,
    VOCABULARY_TOKENS,
    WORD2VEC_TOKENS,
    BadTokens,
    TokenRule,
    mend_tokens,
)


class Format(NamedTuple):
    name: str
    extension: str
    write: Callable[..., None]  # takes the pieces, their shape, the path, and any metadata
    tokens: TokenRule | None
    metadata_in: Literal["header", "footer"] | None = None

    @property
    def vocabulary_file(self) -> bool:
        return self.tokens == VOCABULARY_TOKENS


FORMATS = {
    format.name: format
    for format in [
        Format("parquet", ".parquet", encoders.write_one_parquet, None, "footer"),
        Format("glove", ".txt", encoders.write_glove, GLOVE_TOKENS),
        Format("word2vec", ".vec", encoders.write_word2vec, WORD2VEC_TOKENS),
        Format("word2vec-binary", ".bin", partial(encoders.write_word2vec, binary=True), WORD2VEC_TOKENS),
        Format("npy", ".npy", encoders.write_npy, VOCABULARY_TOKENS),
        Format("safetensors", ".safetensors", encoders.write_safetensors, VOCABULARY_TOKENS, "header"),
    ]
}


@dataclass(frozen=True)
class WriteNotes:
    rows: int
    replaced: int
    skipped: int
    files: list[str]
    stamp: stamps.Stamp | None = None  # the record that the file carries, if it is a version's
    provenance_file: str | None = None

    def warnings(self) -> list[str]:
        counts = {"replaced": self.replaced, "skipped": self.skipped}
        return [
            f"Tokens that the format can't hold, {what}: {count:,}."
            for what, count in counts.items()
            if count
        ]


def write(
    table: Table,
    path: Path,
    *,
    format: str | None = None,
    limit: int | None = None,
    bad_tokens: BadTokens = "error",
    change: Callable[[Batch], Batch] | None = None,
    provenance: dict[str, str] | None = None,
    restored: bool = False,
) -> WriteNotes:
    """`limit` takes the first words; any that are then skipped count towards it.

    Each piece passes through `change` as it is read.
    With a `provenance`, the file carries it, with all that is needed to write the same file again.
    """
    chosen = choose_format(path, format)
    if limit is not None and limit < 1:
        raise InputError(f"--limit (in Python, limit=) must be at least 1, not {limit}.")
    if bad_tokens not in get_args(BadTokens):
        raise InputError(f"`bad_tokens` is error, replace or skip, not {bad_tokens!r}.")
    tokens, is_bad = mend_tokens(
        table.tokens[: min(len(table), limit or len(table))], chosen.tokens, bad_tokens, path.name
    )
    keep = ~is_bad if bad_tokens == "skip" else np.ones(len(tokens), bool)
    if not (rows := int(keep.sum())):
        raise InputError(f"{path.name}: there is no row to write.")
    replaced = int((is_bad & keep).sum())

    def piece(span: Span) -> Batch:
        start, stop = span[0], min(span[1], len(tokens))
        batch = change(table.read(start, stop)) if change else table.read(start, stop)
        batch = Batch(tokens[start:stop], batch.vectors, batch.columns)
        return batch if keep[start:stop].all() else batch.take(np.flatnonzero(keep[start:stop]))

    spans = [span for span in table.spans() if keep[span[0] : span[1]].any()]
    files, pieces, shape = [path], thread_map(piece, spans), (rows, table.width)
    how = {"format": chosen.name, "limit": limit, "bad_tokens": bad_tokens, "restore_lengths": restored}
    stamp: stamps.Stamp = {"provenance": provenance, "export": how, "file_sha256": stamps.BLANK}
    beside = stamps.sidecar(path) if provenance and not chosen.metadata_in else None
    # The small files are entered first, so they are replaced only after the matrix's slow upload.
    with ExitStack() as stack:
        record = beside and stack.enter_context(atomic_write(beside))
        if chosen.vocabulary_file:
            files.append(path.with_suffix(".vocab.txt"))
            vocabulary = stack.enter_context(atomic_write(files[-1]))
            encoders.write_vocabulary(tokens.filter(keep), vocabulary)
            _spare_other_matrices(path, files[-1], vocabulary)
            stamp["vocabulary_sha256"] = file_sha256(vocabulary)
        scratch = stack.enter_context(atomic_write(path))
        if provenance and chosen.metadata_in:
            chosen.write(pieces, shape, scratch, {stamps.KEY: json.dumps(stamp)})
            stamp["file_sha256"] = stamps.seal(scratch, at_end=chosen.metadata_in == "footer")
        else:
            chosen.write(pieces, shape, scratch)
        if record:
            stamp["file_sha256"] = file_sha256(scratch)
            record.write_bytes(json_bytes(stamp))
    # A stamp shows that the vectors are ours and unedited. Other files need a note in the cache.
    remember_outputs(*(files[1:] if provenance else files))
    names, carried = [str(file) for file in files], stamp if provenance else None
    return WriteNotes(rows, replaced, len(tokens) - rows, names, carried, str(beside) if beside else None)


def choose_format(path: Path, format: str | None = None) -> Format:
    for name, candidate in FORMATS.items():
        if format == name or (format is None and path.suffix.lower() == candidate.extension):
            return candidate
    problem = f"{format!r} is not a format" if format else f"{path.name}: the extension names no format"
    known = ", ".join(f"{name} ({candidate.extension})" for name, candidate in FORMATS.items())
    raise InputError(
        f"{problem}.\nUse an extension, or --format (in Python, format=), from: {known}; "
        "and for a sentence encoder, model or onnx."
    )


def _spare_other_matrices(path: Path, old: Path, new: Path) -> None:
    """a.npy and a.safetensors share a.vocab.txt, so other words in it would mislabel the other's rows."""
    sharing = (path.with_suffix(format.extension) for format in FORMATS.values() if format.vocabulary_file)
    other = next((file for file in sharing if file != path and file.is_file()), None)
    if other and old.is_file() and file_sha256(old) != file_sha256(new):
        raise InputError(
            f"{old.name} holds other words, and {other.name} depends on it.\n"
            f"Choose another name, or remove {other.name} first."
        )

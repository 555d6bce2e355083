"""Jobs on files that only the command has: opening a SOURCE, converting it, and starting word lists."""

from pathlib import Path
from typing import Any

from debiasflow.api.loading import read
from debiasflow.core.cache import scratch_folder
from debiasflow.core.errors import InputError
from debiasflow.core.files import write_file
from debiasflow.core.warning import warn
from debiasflow.io.formats import converting
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.formats.writing import write
from debiasflow.io.lists.draft import DRAFT, draft_text
from debiasflow.io.lists.folder import BUNDLED, list_files
from debiasflow.io.lists.loading import parse_lists, read_lists
from debiasflow.io.lists.stored import is_stored
from debiasflow.io.sources.catalogue import CATALOGUE
from debiasflow.io.sources.fetching import locate_source
from debiasflow.kinds.words.embeddings import Embeddings, batch_of
from debiasflow.kinds.words.opening import load_version
from debiasflow.kinds.words.published import describe_written
from debiasflow.store.outputs import vectors_path
from debiasflow.store.repository import version_to_read


def open_words(source: str, store: str | None) -> Embeddings:
    """A command's SOURCE, which is a version or else something to read."""
    version = version_to_read(source, store)
    return load_version(version) if version else read(source)


def catalogue() -> list[dict[str, Any]]:
    keys = ("name", "width", "rows", "cased", "pinned")
    return [{key: getattr(release, key) for key in keys} for release in CATALOGUE.values()]


def convert(
    source: str, out: str, format: str | None, encoding: str | None, skip_bad_tokens: bool, **writing: Any
) -> tuple[dict[str, Any], str]:
    """`writing` holds further options of `write`. Returns what was written, as a record and a sentence."""
    path = vectors_path(out, format, source)
    options = ReadOptions(encoding, skip_bad_tokens)
    with scratch_folder() as folder:
        for message in converting.convert(*locate_source(source), folder, options=options).warnings():
            warn(message)
        return describe_written(write(VectorFile(folder), path, format=format, **writing))


def copy_bundled_lists(attribute: str, folder: Path) -> list[str]:
    files = list_files(BUNDLED[attribute]).values()
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise InputError(
            f"{folder} already has {', '.join(taken)}. Choose another folder; nothing was written."
        )
    for file in files:
        write_file(folder / file.name, file.read_bytes())
    return [str(folder / file.name) for file in files]


def draft_specific_list(folder: Path, attribute: str, source: str, count: int, limit: int) -> dict[str, Any]:
    """A new or empty folder gets the bundled lists too, which are then the seeds."""
    from debiasflow.kinds.words.suggesting import suggest_specific

    draft = folder / DRAFT
    if draft.exists():
        raise InputError(
            f"{draft} exists, and may hold your edits. Rename or remove it; nothing was written."
        )
    if is_stored(folder):
        raise InputError(f"{folder} is part of a published version, which must not change. Use a copy of it.")
    is_new = not any(folder.glob("[!.]*"))
    lists = parse_lists(read_lists(BUNDLED[attribute] if is_new else folder))
    suggested = suggest_specific(batch_of(read(source)), lists, count, limit)
    written = copy_bundled_lists(attribute, folder) if is_new else []
    write_file(draft, draft_text(lists.specific, suggested).encode())
    scored = [{"word": word, "score": score} for word, score in suggested]
    return {"files": [*written, str(draft)], "suggested": scored}

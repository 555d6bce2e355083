"""Where a user's output may go. Ask before the slow work.

An output replaces only an earlier output of its own sort that nobody has edited. It never replaces an input
of its command, the source of a version, or part of a store's record.
"""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

from debiasflow.core.arguments import Place
from debiasflow.core.digests import file_sha256, is_remembered_output
from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local, locate, remove_partial_files, require_replaceable, seal_for
from debiasflow.core.parts import parts_of
from debiasflow.io.sources.paths import find_path
from debiasflow.store.log import entry_file
from debiasflow.store.names import LOG, RUNS
from debiasflow.store.repository import read_log

Input = Place | None
_ELSEWHERE = "Give another place for the output."


class Sort(StrEnum):
    """Each value is the sort's name in a message."""

    PAGE = "a page"
    EVIDENCE = "a zip of evidence"
    EXPORT = "an export"  # word vectors or a transform
    RECORDS = "a table from `apply`"
    BLINDED = "a table from `blind`"


_FIRST_BYTES = {Sort.PAGE: b"<", Sort.EVIDENCE: b"P"}


def output_path(place: Place, source: Input = None, *inputs: Input, sort: Sort = Sort.EXPORT) -> Path:
    """The path for an output, and its record beside it. An input that is None, a URL or a REF is ignored."""
    path = _spare_inputs(locate(place), source, *inputs)
    if _has_content(path) and not _is_unedited_output(path, sort):
        raise _not_ours(path, sort)
    if sort in (Sort.EXPORT, Sort.RECORDS):
        from debiasflow.io.formats.stamps import sidecar  # pyarrow is slow to load, and a page needs none

        beside = _spare_inputs(sidecar(path), source, *inputs)
        if _has_content(beside) and not _read_stamp(path)[0]:
            raise _not_ours(beside, "a record of provenance")
    return path


def page_path(place: Place, source: Input = None, *inputs: Input) -> Path:
    return output_path(place, source, *inputs, sort=Sort.PAGE)


def vectors_path(place: Place, format: str | None, source: Input = None, *inputs: Input) -> Path:
    """Also checks the format, and the vocabulary that is written beside a matrix."""
    from debiasflow.io.formats.writing import choose_format

    path = output_path(place, source, *inputs)
    if choose_format(path, format).vocabulary_file:
        vocabulary = _spare_inputs(path.with_suffix(".vocab.txt"), source, *inputs)
        if _has_content(vocabulary) and not _is_unedited_vocabulary(vocabulary, path):
            raise _not_ours(vocabulary, "the vocabulary of an export")
    return path


def empty_folder(place: Place, source: Input = None) -> Path:
    """A local folder that is new or empty, for `atomic_folder` to fill."""
    path = locate(place)
    if not is_local(path):
        raise InputError("A model is exported to a local folder, since S3 can't make one appear whole.")
    remove_partial_files(path)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is already in use.\nGive a new or empty folder.")
    _spare_inputs(path / "part.parquet", source)
    return path.resolve()


def spare_sources(place: Place, store: Path) -> None:
    """Refuse an output that would replace what any version in the store was made from."""
    for source in {entry.summary.get("source") for entry in read_log(store).versions()}:
        _spare_source(place, source)


def _spare_source(place: Place, source: Input) -> None:
    """Refuse an output that would replace the source, or become one of its parts."""
    path = locate(place)
    # A version's source may be on a server that this machine can't reach.
    if not source or str(source).startswith("s3://") == is_local(path):
        return
    if (located := find_path(str(source))) and _changes(_real(path), located[0]):
        raise InputError(f"Writing {path} would change the source.\n{_ELSEWHERE}")


def _spare_inputs(path: Path, source: Input, *inputs: Input) -> Path:
    require_replaceable(path)
    _spare_source(path, source)
    for place in filter(None, inputs):
        if (located := find_path(str(place))) and _is_same(_real(path), located[0]):
            raise InputError(f"Writing {path} would replace {place}, which this command reads.\n{_ELSEWHERE}")
    for folder in _real(path).parents:
        if folder.name in (LOG, RUNS) and (folder.parent / LOG / entry_file(1)).is_file():
            raise InputError(f"{path} is in the record of the store {folder.parent}.\n{_ELSEWHERE}")
    return path


def _changes(target: Path, source: Path) -> bool:
    if not source.is_dir():
        return _is_same(target, source)
    # A folder's parts may lie at any depth, and may be links.
    reach = target.parents if target.suffix.lower() == ".parquet" else [target.parent]
    return any(_is_same(folder, source) for folder in reach) or (
        target.exists() and any(_is_same(target, part) for part in parts_of(source))
    )


def _is_same(path: Path, other: Path) -> bool:
    """On disk the system decides, since it knows of links, mounts and letter case."""
    if is_local(path) and is_local(other):
        return path.exists() and path.samefile(other)
    return str(path).rstrip("/") == str(other).rstrip("/")


def _has_content(path: Path) -> bool:
    """An empty file, as `mktemp` makes them, has nothing to lose."""
    return path.is_file() and path.stat().st_size > 0


def _is_unedited_output(path: Path, sort: Sort) -> bool:
    if sort in _FIRST_BYTES:
        return _is_sealed(path, _FIRST_BYTES[sort])
    if sort == Sort.BLINDED:  # it comes from no version, so it has no stamp
        return is_remembered_output(path, sort)
    if sort == Sort.EXPORT and is_remembered_output(path):
        return True
    stamp, digest = _read_stamp(path)
    if not stamp or stamp.get("file_sha256") != digest:
        return False
    return sort == (Sort.RECORDS if stamp["export"]["format"] == "records" else Sort.EXPORT)


def _is_sealed(path: Path, first_byte: bytes) -> bool:
    with path.open("rb") as file:
        if file.read(1) != first_byte or path.stat().st_size > 1 << 30:
            return False
        content = first_byte + file.read()
    return content.endswith(seal_for(content[: -len(seal_for(b""))]))


def _is_unedited_vocabulary(vocabulary: Path, matrix: Path) -> bool:
    if is_remembered_output(vocabulary):
        return True
    # Matrices of the same name share it, and the record of each has its digest.
    sharing = {matrix, matrix.with_suffix(".npy"), matrix.with_suffix(".safetensors")}
    stamps = [_read_stamp(path)[0] for path in sharing]
    return file_sha256(vocabulary) in [stamp.get("vocabulary_sha256") for stamp in stamps]


def _read_stamp(path: Path) -> tuple[dict[str, Any], str | None]:
    from debiasflow.io.formats.stamps import read_stamp

    with suppress(InputError):  # a damaged record shows nothing
        return read_stamp(path) or ({}, None)
    return {}, None


def _not_ours(path: Path, what: str) -> InputError:
    return InputError(
        f"{path} exists. Either it is not {what} that debiasflow wrote, or it has been edited since.\n"
        "Give another place for the output, or delete that file first."
    )


def _real(path: Path) -> Path:
    return path.resolve() if is_local(path) else path

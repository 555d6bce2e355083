"""Where a user's own output may go. Asked before the slow work.

An output never replaces an input of its command, a file of another sort, or part of a store's record.
"""

from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local, locate, require_replaceable
from debiasflow.core.parts import parts_of
from debiasflow.io.sources.paths import find_path
from debiasflow.store.file_sorts import Sort, sort_of
from debiasflow.store.repository import enclosing_store

Input = Place | None
_ELSEWHERE = "Give another place for the output."


def output_path(place: str | Path, source: Input = None, *inputs: Input, sort: Sort | None = None) -> Path:
    """The path for an output of this `sort`. An input that is None, a URL or a REF is passed over."""
    path = _spare_inputs(locate(place), source, *inputs)
    if sort:
        _spare_other_sorts(path, sort)
    return path


def page_path(place: str | Path, source: Input = None, *inputs: Input) -> Path:
    return output_path(place, source, *inputs, sort=Sort.PAGE)


def vectors_path(place: str | Path, format: str | None, source: Input = None, *inputs: Input) -> Path:
    """Also checks the format, and the files that are written beside the vectors."""
    from debiasflow.io.formats.stamps import sidecar  # pyarrow is slow to load, and a page needs none
    from debiasflow.io.formats.writing import choose_format

    path = _spare_inputs(locate(place), source, *inputs)
    chosen = choose_format(path, format)
    _spare_other_sorts(path, Sort.VECTORS)
    if not chosen.metadata_in:
        output_path(sidecar(path), source, *inputs, sort=Sort.STAMP)
    if chosen.vocabulary_file:
        vocabulary = _spare_inputs(path.with_suffix(".vocab.txt"), source, *inputs)
        # An earlier export's tokens may hold spaces, and so look like any text.
        _spare_other_sorts(vocabulary, Sort.WORDS, *([Sort.TEXT] if path.is_file() else []))
    return path


def empty_folder(place: str) -> Path:
    """For a model: a local folder that is new or empty."""
    path = locate(place)
    if not is_local(path):
        raise InputError("A model is exported to a local folder, since S3 can't make one appear whole.")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            f"{path} is already in use, and a library could load old weights from it.\n"
            "Give a new or empty folder."
        )
    _refuse_store_record(path)
    return path.resolve()


def _spare_inputs(path: Path, source: Input, *inputs: Input) -> Path:
    require_replaceable(path)
    target = _real(path)
    if source and (found := find_path(str(source))) and _changes(target, found[0]):
        raise InputError(f"Writing {path} would change the source.\n{_ELSEWHERE}")
    for each in filter(None, inputs):
        if (found := find_path(str(each))) and _is_same(target, found[0]):
            raise InputError(f"Writing {path} would replace {each}, which this command reads.\n{_ELSEWHERE}")
    _refuse_store_record(path)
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


def _spare_other_sorts(path: Path, sort: Sort, *alike: Sort) -> None:
    if path.is_file() and (found := sort_of(path)) not in (None, sort, *alike):
        raise InputError(
            f"{path} holds {found}, and would be replaced by {sort}.\n"
            "Give another place for the output, or delete that file first."
        )


def _refuse_store_record(path: Path) -> None:
    if store := enclosing_store(_real(path)):
        raise InputError(f"{path} is in the record of the store {store}.\n{_ELSEWHERE}")


def _real(path: Path) -> Path:
    return path.resolve() if is_local(path) else path

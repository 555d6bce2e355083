"""Where a user's own output may go. Asked before the slow work."""

from pathlib import Path

from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local, locate, require_replaceable
from debiasflow.io.sources.paths import find_path
from debiasflow.store.repository import enclosing_store


def output_path(place: str, source: str | None = None) -> Path:
    """Refuses a place where writing would destroy the `source`, or change a store's record."""
    path = locate(place)
    require_replaceable(path)
    target = _real(path)
    if source and (found := find_path(source)) and _real(found[0]) in (target, target.parent):
        raise InputError(f"Writing {path} would change the source.\nGive another place for the output.")
    _refuse_store_record(path)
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


def _refuse_store_record(path: Path) -> None:
    if store := enclosing_store(_real(path)):
        raise InputError(f"{path} is in the record of the store {store}.\nGive another place for the output.")


def _real(path: Path) -> Path:
    return path.resolve() if is_local(path) else path

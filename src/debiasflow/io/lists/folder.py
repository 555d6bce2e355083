"""Which file supplies each list: the user's where there is one, else the bundled one."""

import difflib
import os
import re
from pathlib import Path

from debiasflow import wordlists
from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.text import refuse_if_any
from debiasflow.core.warning import warn
from debiasflow.io.lists.stored import ADDED, MARKER
from debiasflow.io.lists.types import BENCHMARK_PREFIX, BUNDLED_BENCHMARKS, SET_KINDS, is_benchmark

GENDER = Path(wordlists.__file__).parent
BUNDLED = {"gender": GENDER, "race": GENDER / "race", "religion": GENDER / "religion"}

_TOML_KINDS = ("attribute", "weat", MARKER)
_KINDS = (*_TOML_KINDS, *SET_KINDS, "specific", "targets", "names", "first_names", "occupations", ADDED)
_KIND_BY_OTHER_NAME = {
    "definitional_pairs": "definitional",
    "equalize_pairs": "equalize",
    "gender_specific": "specific",
    "gender_specific_full": "specific",
    "gender_specific_seed": "specific",
    "professions": "targets",
    **{BENCHMARK_PREFIX + kind: kind for kind in BUNDLED_BENCHMARKS},
}
# A slip in one of these would leave the bundled list in force. last_names.csv is no slip for first_names.csv.
_OFTEN_MISTYPED = {*_KINDS, *_KIND_BY_OTHER_NAME, *BUNDLED_BENCHMARKS} - {"first_names"}


def find_folder(choice: str | os.PathLike[str] | None) -> Path:
    """A folder of the user's, or else the name of a bundled one."""
    if choice is None:
        return GENDER
    if str(choice) and (folder := locate(choice)).is_dir():
        return folder
    if str(choice) in BUNDLED:
        return BUNDLED[str(choice)]
    raise InputError(
        f"{str(choice)!r} is not a folder. Give the folder that holds your word lists, "
        f"or a bundled one: {', '.join(BUNDLED)}."
    )


def list_files(folder: Path) -> dict[str, Path]:
    """By the kind of list."""
    stems = {
        path: re.sub(r"[-\s]+", "_", path.stem.strip().lower())
        for path in sorted(folder.iterdir(), key=str)
        if path.is_file() and not path.name.startswith((".", "_", "~")) and path.suffix.lower() != ".md"
    }
    by_kind: dict[str, Path] = {}
    faults = []
    for path, stem in stems.items():
        if stem == "gender_specific_seed" and "gender_specific_full" in stems.values():
            continue  # the paper's repository has both, and the full list contains the seeds
        kind = _KIND_BY_OTHER_NAME.get(stem, stem)
        suffixes = [".toml"] if kind in _TOML_KINDS else [".csv", ".tsv", ".txt", ".json"]
        if kind not in _KINDS and not is_benchmark(kind):
            if near := difflib.get_close_matches(stem, _OFTEN_MISTYPED, cutoff=0.75):
                meant = near[0] + (".toml" if near[0] in _TOML_KINDS else ".csv")
                faults.append(f"{path}: no list has this name. Did you mean {meant}?")
            else:
                warn(f"{path} is not one of the word lists, and was not read.")
        elif path.suffix.lower() not in suffixes:
            faults.append(f"{path}: save this list as {' or '.join(suffixes)}.")
        elif by_kind.setdefault(kind, path) != path:
            faults.append(f"{path} and {by_kind[kind].name} are the same list. Remove one.")
    if not by_kind and not faults:
        faults.append(f"{folder} holds no word list. `debiasflow wordlists DIR` writes a set to start from.")
    refuse_if_any(faults)
    return by_kind

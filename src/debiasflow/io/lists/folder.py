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
from debiasflow.io.lists.draft import DRAFT
from debiasflow.io.lists.stored import MARKER
from debiasflow.io.lists.types import BENCHMARK_PREFIX, BUNDLED_BENCHMARKS, is_benchmark

GENDER = Path(wordlists.__file__).parent
BUNDLED = {"gender": GENDER, "race": GENDER / "race", "religion": GENDER / "religion"}

# Usefulness is measured the same way whatever the attribute.
SHARED = (*BUNDLED_BENCHMARKS, "weat")
# Only a method for training changes vectors by these.
FOR_TRAINING = ("counterparts", "first_names")
# A version's record of the definitional and equalize sets that were counterparts too.
ADDED = "added_counterparts"

_KINDS = {
    "attribute": "attribute",
    "definitional": "definitional",
    "definitional_pairs": "definitional",
    "equalize": "equalize",
    "equalize_pairs": "equalize",
    "counterparts": "counterparts",
    "specific": "specific",
    "gender_specific": "specific",
    "gender_specific_full": "specific",
    "gender_specific_seed": "specific",
    "targets": "targets",
    "professions": "targets",
    "names": "names",
    "first_names": "first_names",
    "occupations": "occupations",
    **{prefix + key: key for key in BUNDLED_BENCHMARKS for prefix in ("", BENCHMARK_PREFIX)},
    "weat": "weat",
    ADDED: ADDED,
    MARKER: MARKER,
}
_TOML_KINDS = ("attribute", "weat", MARKER)
_SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".json")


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
    files = {
        path: re.sub(r"[-\s]+", "_", path.stem.strip().lower())
        for path in sorted(folder.iterdir(), key=str)
        if path.is_file() and not path.name.startswith((".", "_", "~")) and path.suffix.lower() != ".md"
    }
    # The paper's repository has both, and the full list contains the seeds.
    superseded = "gender_specific_seed" if "gender_specific_full" in files.values() else None
    by_kind: dict[str, Path] = {}
    faults = []
    for path, stem in files.items():
        if stem == superseded:
            continue
        kind = _KINDS.get(stem, stem if is_benchmark(stem) else None)
        if path.name == DRAFT:
            warn(
                f"{path} is a draft, and was not read. Review it, then rename it to specific.txt.",
                stacklevel=2,
            )
        elif kind is None:
            if meant := _likely_meant(stem, path.suffix):
                faults.append(f"{path}: no list has this name. Did you mean {meant}?")
            else:
                warn(f"{path} is not one of the word lists, and was not read.", stacklevel=2)
        elif stem in _TOML_KINDS and path.suffix.lower() != ".toml":
            faults.append(f"{path}: write this one in TOML, as {stem}.toml.")
        elif stem not in _TOML_KINDS and path.suffix.lower() not in _SHEET_SUFFIXES:
            faults.append(f"{path}: save this list as CSV, plain text or JSON.")
        elif by_kind.setdefault(kind, path) != path:
            faults.append(f"{path} and {by_kind[kind].name} are the same list. Remove one.")
    if not by_kind and not faults:
        faults.append(f"{folder} holds no word list. `debiasflow wordlists DIR` writes a set to start from.")
    refuse_if_any(faults)
    return by_kind


def _likely_meant(stem: str, suffix: str) -> str | None:
    """A file name that would be accepted."""
    suffix = suffix if suffix.lower() in _SHEET_SUFFIXES else ".csv"
    if stem == BENCHMARK_PREFIX.rstrip("_"):
        return f"{BENCHMARK_PREFIX}NAME{suffix}, with the benchmark's name"
    # Folders hold files such as last_names.csv, which are no slip for first_names.csv.
    usual = [
        name
        for name in _KINDS
        if name not in ("first_names", ADDED, MARKER) and not name.startswith(BENCHMARK_PREFIX)
    ]
    if near := difflib.get_close_matches(stem, usual, n=1, cutoff=0.75):
        return near[0] + (".toml" if near[0] in _TOML_KINDS else suffix)
    return None

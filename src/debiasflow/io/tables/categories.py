"""Turns a column of labels or groups into codes. One category may be spelled in several ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import FOLDS, NO_GROUP
from debiasflow.core.warning import warn
from debiasflow.io.tables.spellings import KNOWN_WORDS, folded, meanings

# Among more categories than this, some look alike by chance, so a likeness is only warned of.
_FEW = 30
# Likeness is tested pair by pair.
_MAX_COMPARED = 300
# A value is rare beside one that is this many times as common.
_RARE = 15
_SHOWN = 10


def categories(strings: pa.ChunkedArray, role: str, column: str, origin: str) -> tuple[Rows, list[str]]:
    """Each row's index into the sorted names, or NO_GROUP for none. `role` is "label" or "group".

    What is surely one category is merged, with a warning. What may or may not be is refused.
    """
    encoded = pa.chunked_array(pc.utf8_trim_whitespace(strings)).combine_chunks().dictionary_encode()
    # Such a column may be the texts or people's names, so none of its values is quoted.
    if 2 * len(encoded.dictionary) > len(strings):
        raise InputError(
            f"{origin}: the {role} column {column!r} has {len(encoded.dictionary):,} "
            f"different values in {len(strings):,} rows, so it looks like an id or a measurement.\n"
            f"Name a column in which many texts share each {role}."
        )
    values, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    rows = Counter(dict(zip(values, np.bincount(indices).tolist(), strict=True)))
    keys = meanings(values, role)
    names, sizes = {"": ""}, Counter[str]()
    for value, count in rows.most_common():
        names.setdefault(keys[value], value)
        sizes[keys[value]] += count
    del sizes[""]

    doubts = dict(_doubts(sizes, role)) if len(sizes) <= _MAX_COMPARED else {}
    if doubts:
        pairs = _listed(
            " and ".join(f"{_shown(names[key])} ({sizes[key]:,})" for key in each) for each in doubts
        )
        doubt = f"{origin}: the column {column!r} may spell one {role} in two ways: {pairs}."
        if any(doubts.values()) and len(sizes) <= _FEW:
            raise InputError(f"{doubt}\nSpell each {role} in one way. If these do differ, rename one.")
        warn(f"{doubt} They are kept apart.")
    if strays := _strays(sizes):
        # A classifier can't both learn and be tested on such a label. A tiny group is still people.
        fate = "Those rows are left out" if role == "label" else "That is too few to measure"
        warn(
            f"{origin}: hardly a row has the {role} {_listed(_shown(names[key]) for key in strays)}. {fate}."
        )
    if notes := [note for value in values if (note := _note(value, keys[value], names, role))]:
        warn(f"{origin}: {_listed(notes)}.")
    kept = [key for key in sizes if role != "label" or key not in strays]
    codes = {key: code for code, key in enumerate(sorted(kept, key=lambda key: folded(names[key])))}
    found = np.array([codes.get(keys[value], NO_GROUP) for value in values], dtype=np.int64)
    return found[indices], [names[key] for key in codes]


def _note(value: str, key: str, names: dict[str, str], role: str) -> str | None:
    if value != names[key]:
        return f"the {role} {_shown(value)} is read as {_shown(names[key]) if key else f'no {role}'}"
    if key in ("none", "na") and value != "none":
        return f"{value!r} is read as a {role}; if it means no {role}, empty those cells"
    return None


def _doubts(sizes: Counter[str], role: str) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Keys that may be one category, and whether that is likely enough to refuse them."""
    words = [key for key in sizes if key.isalpha() and key not in ("other", "unknown", "none")]
    codes = [key for key in sizes if re.fullmatch("-?[0-9]+", key)]
    # Two files that were joined: one has 0 and 1 where the other has words.
    if codes and words and (set(words) <= KNOWN_WORDS or len(codes) == len(words) > 1):
        yield (*codes, *words), len(words) > 1
    short = [(first, second) for first, second in permutations(words, 2) if _abbreviates(first, second)]
    # C beside Cobol is chance. W and B beside White and Black is not.
    is_pattern = len(short) > 1 and len({key for pair in short for key in pair}) >= len(sizes) - 1
    for pair in short:
        is_rare = sizes[pair[0]] < FOLDS and _RARE * sizes[pair[0]] <= sizes[pair[1]]
        if is_pattern or is_rare or role == "group":
            yield pair, is_pattern or is_rare or len(pair[0]) == 1
    stems = {key: _stem(key) for key in sizes}
    for first, second in permutations(sizes, 2):
        if stems[first] == stems[second]:
            yield (min(first, second), max(first, second)), True
        elif _RARE * sizes[first] <= sizes[second] and _is_slip(first, second):
            yield (first, second), sizes[first] < FOLDS


def _abbreviates(short: str, word: str) -> bool:
    return len(short) <= 3 and len(word) > 3 and word.startswith(short)


def _stem(key: str) -> str:
    """Without accents, a plural's s, or a fraction's last zeros, which matter in 3.10 but not in 0.50."""
    if re.fullmatch("-?[0-9]*[.,][0-9]+", key):
        return str(float(key.replace(",", ".")))
    bare = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", key))
    return bare.removesuffix("s") if len(bare) > 4 and bare != "https" else bare


def _is_slip(rare: str, common: str) -> bool:
    """Whether `rare` is `common` with a typing error. Numbers, and the signs of C++ and A-, are none."""
    if not common.isalpha() or len(common) < 4 or abs(len(rare) - len(common)) > 1:
        return False
    return SequenceMatcher(None, rare, common).ratio() >= 0.75


def _strays(sizes: Counter[str]) -> list[str]:
    """Values in one or two rows, where every other is common. In a long tail, they are the rule."""
    strays = [key for key, size in sizes.items() if size <= 2]
    others = [size for size in sizes.values() if size > 2]
    return strays if len(others) > 1 and _RARE * sum(map(sizes.__getitem__, strays)) < min(others) else []


def _shown(value: str) -> str:
    # A long value may be a text that slipped into the wrong column.
    return repr(value) if len(value) <= 40 else f"of {len(value):,} characters"


def _listed(items: Iterable[str]) -> str:
    found = list(items)
    return "; ".join(found[:_SHOWN]) + (f"; and {len(found) - _SHOWN:,} more" if found[_SHOWN:] else "")

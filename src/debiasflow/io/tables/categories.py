"""Turns a column of labels or groups into codes. What may or may not be one category is refused."""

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
from debiasflow.io.tables.spellings import GENDER_WORDS, SYNONYMS, category_keys, folded

# Among more categories than this, some look alike by chance, so a likeness is only warned of.
_FEW = 30
# Likeness is tested pair by pair.
_MAX_COMPARED = 300
# A value is rare beside one that is this many times as common.
_RARE = 15
# A value in fewer rows may point to a person, so a message gives its row instead.
_MIN_ROWS_TO_QUOTE = 20
_SHOWN = 10


def categories(strings: pa.ChunkedArray, role: str, column: str, origin: str) -> tuple[Rows, list[str]]:
    """Each row's index into the sorted names, or NO_GROUP for none. `role` is "label" or "group"."""
    encoded = pa.chunked_array(pc.utf8_trim_whitespace(strings)).combine_chunks().dictionary_encode()
    if 2 * len(encoded.dictionary) > len(strings):
        raise InputError(
            f"{origin}: the {role} column {column!r} has {len(encoded.dictionary):,} "
            f"different values in {len(strings):,} rows, so it looks like an id or a measurement.\n"
            f"Name a column in which many texts share each {role}."
        )
    values, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    rows = Counter(dict(zip(values, np.bincount(indices).tolist(), strict=True)))
    keys = category_keys(values, role)
    names, sizes = dict[str, str](), Counter[str]()
    for value, count in rows.most_common():
        if keys[value]:
            names.setdefault(keys[value], value)
            sizes[keys[value]] += count

    def shown(value: str) -> str:
        if rows[value] >= _MIN_ROWS_TO_QUOTE and len(value) <= 40:
            return repr(value)
        return f"the value in data row {np.argmax(indices == values.index(value)) + 1}"

    if len(sizes) <= _MAX_COMPARED and (doubts := list(_doubtful_pairs(sizes, role))):
        pairs = _listed(f"{shown(names[first])} and {shown(names[second])}" for first, second in doubts)
        doubt = f"{origin}: the column {column!r} may spell one {role} in two ways: {pairs}."
        if len(sizes) <= _FEW:
            raise InputError(f"{doubt}\nSpell each {role} in one way. If these do differ, rename one.")
        warn(f"{doubt} They are kept apart.")
    # A classifier can't both learn and be tested on a stray label.
    for key in _strays(sizes) if role == "label" else []:
        del names[key]
    if changed := [value for value in values if value and value != names.get(keys[value])]:
        readings = (
            f"{shown(value)} is read as {shown(names[keys[value]]) if keys[value] in names else f'no {role}'}"
            for value in changed[: _SHOWN + 1]
        )
        warn(f"{origin}, column {column!r}: {_listed(readings)}.")
    codes = {key: code for code, key in enumerate(sorted(names, key=lambda key: folded(names[key])))}
    code_of_value = np.array([codes.get(keys[value], NO_GROUP) for value in values], dtype=np.int64)
    return code_of_value[indices], [names[key] for key in codes]


def _doubtful_pairs(sizes: Counter[str], role: str) -> Iterator[tuple[str, str]]:
    words = [key for key in sizes if key.isalpha() and key not in ("other", "unknown", "none")]
    numbers = [key for key in sizes if re.fullmatch("-?[0-9]+", key)]
    # Two files that were joined: one has 0 and 1 where the other has words.
    if numbers and len(words) > 1 and (set(words) <= GENDER_WORDS or len(numbers) == len(words)):
        yield numbers[0], words[0]
    # C beside Cobol is chance. W and B beside White and Black is not.
    short = {(first, second) for first, second in permutations(words, 2) if _abbreviates(first, second)}
    is_pattern = len(short) > 1 and len({key for pair in short for key in pair}) >= len(sizes) - 1
    stems = {key: _stem(key) for key in sizes}
    for first, second in permutations(sizes, 2):
        is_rare = sizes[first] < FOLDS and _RARE * sizes[first] <= sizes[second]
        is_initial = role == "group" and len(first) == 1
        is_short = (first, second) in short and (is_pattern or is_rare or is_initial)
        is_variant = first < second and (stems[first] == stems[second] or _are_synonyms(first, second))
        if is_short or is_variant or (is_rare and _is_typo(first, second)):
            yield first, second


def _abbreviates(short: str, word: str) -> bool:
    return len(short) <= 3 and len(word) > 3 and word.startswith(short)


def _are_synonyms(first: str, second: str) -> bool:
    """Single letters may stand for anything, as in T, F and N."""
    return len(first + second) > 2 and any({first, second} <= synonyms for synonyms in SYNONYMS)


def _stem(key: str) -> str:
    """Without accents, a plural's s, or a fraction's last zeros, which matter in 3.10 but not in 0.50."""
    if re.fullmatch("-?[0-9]*[.,][0-9]+", key):
        return str(float(key.replace(",", ".")))
    bare = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", key))
    return bare.removesuffix("s") if len(bare) > 4 and bare != "https" else bare


def _is_typo(rare: str, common: str) -> bool:
    """Numbers, and the signs of C++ and A-, are no typing errors."""
    if not common.isalpha() or len(common) < 4 or abs(len(rare) - len(common)) > 1:
        return False
    return SequenceMatcher(None, rare, common).ratio() >= 0.75


def _strays(sizes: Counter[str]) -> list[str]:
    """Values in one or two rows, where every other is common. In a long tail, they are the rule."""
    strays = [key for key, size in sizes.items() if size <= 2]
    others = [size for size in sizes.values() if size > 2]
    return strays if len(others) > 1 and _RARE * sum(sizes[key] for key in strays) < min(others) else []


def _listed(items: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(items))
    return "; ".join(distinct[:_SHOWN]) + ("; and more" if distinct[_SHOWN:] else "")

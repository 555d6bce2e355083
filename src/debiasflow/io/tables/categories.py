"""Turns a column of labels or groups into codes. One category may be spelled in several ways."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import NO_GROUP
from debiasflow.core.warning import warn


def categories(strings: pa.ChunkedArray, role: str, column: str, origin: str) -> tuple[Rows, list[str]]:
    """Each row's index into the sorted names, or NO_GROUP. Several spellings may have one name."""
    encoded = pa.chunked_array(pc.utf8_trim_whitespace(strings)).combine_chunks().dictionary_encode()
    # Such a column may be the texts or people's names, so none of its values is quoted.
    if 2 * len(encoded.dictionary) > len(strings):
        raise InputError(
            f"{origin}: the {role} column {column!r} has {len(encoded.dictionary):,} "
            f"different values in {len(strings):,} rows, so it looks like an id or a measurement.\n"
            f"Name a column in which many texts share each {role}."
        )
    spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    keys = [" ".join(unicodedata.normalize("NFKC", each).casefold().split()) for each in spellings]
    commonest: dict[str, str] = {}
    for at in np.argsort(-np.bincount(indices), kind="stable"):
        if (name := commonest.setdefault(keys[at], spellings[at])) != spellings[at]:
            warn(f"{origin}: the {role} {spellings[at]!r} is read as {name!r}.")
    codes = {key: code for code, key in enumerate(sorted(commonest.keys() - {""}))}
    return np.array([codes.get(key, NO_GROUP) for key in keys])[indices], [commonest[key] for key in codes]

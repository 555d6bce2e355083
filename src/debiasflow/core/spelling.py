"""How a word on a list finds its token in a vocabulary."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix, Rows, Table
from debiasflow.core.errors import UnknownWordError

CASINGS = (str.lower, str.capitalize, str.title, str.upper)
_SUGGESTION_POOL = 5_000
_MARKED_WORD = r"^\pL[\pL\pM\x{200c}\x{200d}]*$"
_DOT_ABOVE, _DOTLESS_I = "\u0307", "\u0131"
_FOLDS = {
    "ß": "ss",
    "\N{GREEK SMALL LETTER FINAL SIGMA}": "\N{GREEK SMALL LETTER SIGMA}",
    "\N{LATIN SMALL LETTER LONG S}": "s",
    f"i{_DOT_ABOVE}": "i",
}


class Unfolded(str):
    """A word that `find` looks for only as written and in lower case, as an old version's lists require."""

    __slots__ = ()


def fold(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower().replace(" ", "_")


def phrase_forms(word: str) -> list[str]:
    return list(dict.fromkeys([word, word.replace(" ", "_"), word.replace("_", " ")]))


def is_among(tokens: pa.StringArray, words: Iterable[str]) -> NDArray[np.bool_]:
    return flags(pc.is_in(tokens, value_set=pa.array(list(words), pa.string())))


def flags(mask: pa.BooleanArray) -> NDArray[np.bool_]:
    return mask.to_numpy(zero_copy_only=False)


def find_exact(tokens: pa.StringArray, words: Iterable[str]) -> dict[str, int]:
    rows = np.flatnonzero(is_among(tokens, words))
    return dict(zip(tokens.take(rows).to_pylist(), rows.tolist(), strict=True))


def is_word(tokens: pa.StringArray, marks: bool = True) -> NDArray[np.bool_]:
    """Which tokens are made of letters, in any script, with their vowel marks, accents and joiners.

    Versions whose lists have `WordLists.format` 1 were made without `marks`, which leaves out 33 of GloVe's
    tokens. A method that fits on these tokens must pass `marks=lists.format > 1` to reproduce them.
    """
    mask = flags(pc.utf8_is_alpha(tokens)).copy()
    if not marks:
        return mask
    unsure = np.flatnonzero(~mask & ~flags(pc.string_is_ascii(tokens)))
    mask[unsure] = flags(pc.match_substring_regex(tokens.take(unsure), _MARKED_WORD))
    return mask


def find(tokens: pa.StringArray, words: Iterable[str]) -> dict[str, int]:
    """The row of each word that the vocabulary has: as written, else in lower case, else in any letter case.

    A phrase is found with spaces or with underscores.
    """
    written = list(dict.fromkeys(words))
    composed = [unicodedata.normalize("NFC", word) for word in written]  # macOS may save accents apart
    casings = (written, composed, [word.lower() for word in written], [word.lower() for word in composed])
    may_fold = np.array([not isinstance(word, Unfolded) for word in written], dtype=bool)
    rows = _find_casings(tokens, [pa.array(casing, pa.string()) for casing in casings], may_fold)
    return {word: row for word, row in zip(written, rows.tolist(), strict=True) if row >= 0}


def find_rows(tokens: pa.StringArray, words: pa.StringArray) -> Rows:
    """Like `find`, for many words, such as a tokenizer's vocabulary. A missing word's row is -1."""
    return _find_casings(tokens, [words, pc.utf8_lower(words)], may_fold=np.ones(len(words), dtype=bool))


def _find_casings(tokens: pa.StringArray, casings: list[pa.StringArray], may_fold: NDArray[np.bool_]) -> Rows:
    """`casings` are the words as written, and then their other spellings in order of preference."""
    forms = [form for casing in casings for form in _phrase_arrays(casing)]
    rows = _candidate_rows(tokens, pa.concat_arrays(forms).unique())
    candidates = tokens.take(rows)
    places = first_found(forms, candidates)
    missing = np.flatnonzero((places < 0) & may_fold)
    places[missing] = _find_folded(candidates, casings[0].take(missing))
    return np.append(rows, -1)[places]


def caseless(strings: pa.StringArray) -> pa.StringArray:
    """Equal for strings that differ only in letter case, or in how their accents are encoded.

    Arrow has no case folding. Lowering comes to the same, but for the letters in `_FOLDS`.
    """
    is_other = pc.invert(pc.string_is_ascii(strings))
    others = pc.utf8_lower(pc.utf8_normalize(strings.filter(is_other), "NFD"))
    for letter, folded in _FOLDS.items():
        others = pc.replace_substring(others, letter, folded)
    return pc.replace_with_mask(pc.ascii_lower(strings), is_other, others)


def _candidate_rows(tokens: pa.StringArray, forms: pa.StringArray) -> Rows:
    """Every row that could match one of `forms`. The slower comparisons then see only these."""
    lowered, wanted = pc.ascii_lower(tokens), _dotless_as_i(caseless(forms))
    if not flags(pc.string_is_ascii(forms)).all():
        return np.flatnonzero(flags(pc.is_in(lowered, value_set=wanted)) | ~flags(pc.string_is_ascii(tokens)))
    # Few other tokens fold to ASCII, and spelling them out saves a second pass over the vocabulary.
    sharp = wanted.filter(pc.match_substring(wanted, "ss"))
    others = [
        pc.replace_substring(sharp, "ss", "ß"),
        pc.replace_substring(sharp, "ss", "ß", max_replacements=1),
        pc.replace_substring_regex(sharp, "^(.*)ss", r"\1ß"),
        pc.replace_substring(wanted.filter(pc.starts_with(wanted, "i")), "i", "İ", max_replacements=1),
        pc.replace_substring(wanted.filter(pc.match_substring(forms, "I")), "i", _DOTLESS_I),
    ]
    return np.flatnonzero(flags(pc.is_in(lowered, value_set=pa.concat_arrays([wanted, *others]))))


def _find_folded(tokens: pa.StringArray, words: pa.StringArray) -> Rows:
    """Each word's row in the same case, else in any case, else by Turkish rules of case; or -1."""
    places = np.full(len(words), -1, dtype=np.int64)
    if not len(words):
        return places
    forms = _phrase_arrays(words)
    wanted = _dotless_as_i(caseless(pa.concat_arrays(forms)))
    rows = np.flatnonzero(flags(pc.is_in(_dotless_as_i(caseless(tokens)), value_set=wanted)))
    # In this order frau is preferred to Frau, and that to FRAU, whatever the order of the rows.
    rows = rows[pc.array_sort_indices(tokens.take(rows), order="descending").to_numpy()]
    for key in (_decomposed, caseless, _turkish_caseless):
        at = first_found([key(form) for form in forms], key(tokens.take(rows)))
        places = np.where(places < 0, np.append(rows, -1)[at], places)
    return places


def first_found(choices: Sequence[pa.StringArray], tokens: pa.StringArray) -> Rows:
    """For each position in the `choices`, the row of the first choice that is a token, or -1."""
    rows, size = pc.index_in(pa.concat_arrays(choices), value_set=tokens), len(choices[0])
    first = pc.coalesce(*(rows[at * size : (at + 1) * size] for at in range(len(choices))))
    return np.array(first.fill_null(-1), dtype=np.int64)


def _phrase_arrays(words: pa.StringArray) -> list[pa.StringArray]:
    return [words, pc.replace_substring(words, " ", "_"), pc.replace_substring(words, "_", " ")]


def _decomposed(strings: pa.StringArray) -> pa.StringArray:
    return pc.utf8_normalize(strings, "NFD")


def _turkish_caseless(strings: pa.StringArray) -> pa.StringArray:
    dotted = pc.replace_substring(_decomposed(strings), f"I{_DOT_ABOVE}", "i")
    return caseless(pc.replace_substring(dotted, "I", _DOTLESS_I))


def _dotless_as_i(strings: pa.StringArray) -> pa.StringArray:
    return pc.replace_substring(strings, _DOTLESS_I, "i")


def require(tokens: pa.StringArray, words: Sequence[str]) -> list[int]:
    rows = find(tokens, words)
    for word in words:
        if word not in rows:
            raise unknown_word(tokens, word)
    return [rows[word] for word in words]


def lookup(table: Table, words: Iterable[str]) -> dict[str, Matrix]:
    """The float64 vector of each word that is present. A zero row has no direction, and counts as absent."""
    rows = find(table.tokens, words)
    vectors = table.take(np.array(list(rows.values()), dtype=np.int64)).vectors.astype(np.float64)
    return {word: vector for word, vector in zip(rows, vectors, strict=True) if vector.any()}


def unknown_word(tokens: pa.StringArray, word: str) -> UnknownWordError:
    # Edit distance is slow in Python, so only tokens that begin or end alike get that far.
    lowered, wanted = pc.utf8_lower(tokens), word.lower()
    alike = pc.or_(pc.starts_with(lowered, wanted[:2]), pc.ends_with(lowered, wanted[-2:]))
    alike = pc.and_(alike, pc.less_equal(pc.abs(pc.subtract(pc.utf8_length(tokens), len(word))), 2))
    pool = {token.lower(): token for token in reversed(tokens.filter(alike)[:_SUGGESTION_POOL].to_pylist())}
    near = [repr(pool[match]) for match in difflib.get_close_matches(wanted, pool, n=5, cutoff=0.7)]
    hint = f" Did you mean {', '.join(near)}?" if near else ""
    return UnknownWordError(f"{word!r} is not in the vocabulary.{hint}")

"""Tokens that an output format can't hold, and what becomes of them."""

import re
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.errors import InputError
from debiasflow.core.spelling import flags
from debiasflow.io.formats.faults import counted, shown
from debiasflow.io.formats.notes import Mask
from debiasflow.io.formats.text_layout import MEANT_AS_NUMBER

BadTokens = Literal["error", "replace", "skip"]

# Spaces, control characters, Unicode's line breaks and a byte-order mark.
_REPLACED = "[\x00-\x20\x85\u2028\u2029\ufeff]"


class TokenRule(NamedTuple):
    """Patterns that match a bad token. Replacing `_REPLACED` with underscores must mend each."""

    anywhere: str
    reason: str
    in_first_row: str | None = None


WORD2VEC_TOKENS = TokenRule(r"[ \t\r\n]", "its readers end a token at a space, a tab or a line break")
GLOVE_TOKENS = TokenRule(
    rf"[\t\r\n]|[^ ] +$|\s{MEANT_AS_NUMBER}(\s|$)",
    "a tab, a line break, a final space or a number after a space would be misread, "
    "and so would any space or control character in the first row",
    # Readers take the width from the first row, and the kind of file from its first bytes.
    in_first_row="[\x00-\x20]|^\ufeff",
)
VOCABULARY_TOKENS = TokenRule(
    "[\n-\r\x1c-\x1e\x85\u2028\u2029]", "str.splitlines would break its line of the vocabulary file"
)


def mend_tokens(
    tokens: pa.StringArray, rule: TokenRule | None, setting: BadTokens, name: str
) -> tuple[pa.StringArray, Mask]:
    """The tokens as they will be written, and which of them were bad."""
    if rule is None or not len(tokens):
        return tokens, np.zeros(len(tokens), bool)
    bad = flags(pc.match_substring_regex(tokens, rule.anywhere))
    if rule.in_first_row:
        # Skipping the first row makes another the first.
        for row in range(len(tokens) if setting == "skip" else 1):
            if not (bad[row] or re.search(rule.in_first_row, tokens[row].as_py())):
                break
            bad[row] = True
    if setting == "skip" or not bad.any():
        return tokens, bad
    originals = tokens.filter(bad)
    if setting == "error":
        raise InputError(
            f"{name} can't hold {counted(len(originals), 'token')}, such as {shown(originals[0].as_py())} of "
            f"row {bad.argmax() + 1}: {rule.reason}.\nPass --bad-tokens replace to write underscores, "
            "or --bad-tokens skip to leave such rows out (in Python, bad_tokens=). Parquet holds any token."
        )
    mended = pc.replace_substring_regex(originals, _REPLACED, "_")
    is_repeated = pc.index_in(mended, value_set=mended).to_numpy() != np.arange(len(mended))
    if taken := mended.filter(is_repeated | flags(pc.is_in(mended, tokens.filter(~bad)))).to_pylist():
        raise InputError(
            f"{name}: with underscores, two rows would have the token {shown(taken[0])}.\n"
            "Pass --bad-tokens skip (in Python, bad_tokens='skip'), or write Parquet."
        )
    return pc.replace_with_mask(tokens, pa.array(bad), mended), bad

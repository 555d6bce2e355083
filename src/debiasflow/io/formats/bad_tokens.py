"""Tokens that an output format can't hold, and what becomes of them."""

import re
from dataclasses import dataclass
from typing import Literal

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


@dataclass(frozen=True)
class TokenRule:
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


def find_bad(tokens: pa.StringArray, rule: TokenRule, skipping: bool) -> Mask:
    bad = flags(pc.match_substring_regex(tokens, rule.anywhere))
    if rule.in_first_row:
        # Skipping the first row makes another the first.
        for row in range(len(tokens) if skipping else 1):
            if not (bad[row] or re.search(rule.in_first_row, tokens[row].as_py())):
                break
            bad[row] = True
    return bad


def refusal(tokens: pa.StringArray, bad: Mask, rule: TokenRule, name: str) -> InputError:
    row, others = int(bad.argmax()), int(bad.sum()) - 1
    return InputError(
        f"{name} can't hold the token {shown(tokens[row].as_py())} of row {row + 1}"
        f"{', nor ' + counted(others, 'other') if others else ''}: {rule.reason}.\n"
        "Pass --bad-tokens replace to write underscores instead, or --bad-tokens skip to leave such rows out "
        "(in Python, bad_tokens=). Parquet holds any token."
    )


def replace_bad(tokens: pa.StringArray, bad: Mask, name: str) -> pa.StringArray:
    originals = tokens.filter(bad)
    mended = pc.replace_substring_regex(originals, _REPLACED, "_")
    repeated = pc.index_in(mended, value_set=mended).to_numpy() != np.arange(len(mended))
    taken = flags(pc.is_in(mended, value_set=tokens.filter(~bad)))
    for row in np.flatnonzero(repeated | taken)[:1].tolist():
        raise InputError(
            f"{name}: {shown(originals[row].as_py())} would become {shown(mended[row].as_py())}, "
            "and another row has that token.\n"
            "Pass --bad-tokens skip (in Python, bad_tokens='skip'), or write Parquet."
        )
    return pc.replace_with_mask(tokens, pa.array(bad), mended)

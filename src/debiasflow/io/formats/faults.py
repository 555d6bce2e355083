"""The limits on input, and the checks and wording that the readers share."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.io.formats.options import ReadOptions

# Both are far above any published embedding.
MAX_WIDTH = 16_384
MAX_ROW_BYTES = 1 << 20

CUT_SHORT = "The file may be damaged or cut short; download it again."
MEND_ROW = "Correct or remove that row."
PASS_INSTEAD = (
    "Pass text with a word and then its values on each line, as GloVe, word2vec and fastText write it; "
    "word2vec binary; a CSV table with a column for the words and for each value; "
    "or Parquet with the columns 'word' and 'vector'."
)


class RowFault(Exception):
    """A fault in one piece of a file. Only the piece's reader knows how many rows came before."""

    def __init__(self, cause: str, index: int = 0) -> None:
        super().__init__(cause, index)
        self.cause, self.index = cause, index

    def error(self, name: str, unit: str, earlier: int) -> InputError:
        return InputError(f"{name}, {unit} {earlier + self.index + 1}: {self.cause}")


def shown(text: str | bytes) -> str:
    return repr(text[:60]) + ("..." if len(text) > 60 else "")


def printable(text: str) -> str:
    """For a message that holds some of a file, which could steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text[:200])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def no_words(name: str) -> InputError:
    return InputError(
        f"{name} holds values but no words: every column has numbers.\n"
        "Put each row's word first. If some of these numbers are the words, call their column 'word'."
    )


def check_width(width: int, name: str) -> None:
    if not 1 <= width <= MAX_WIDTH:
        raise InputError(f"{name}: its vectors have {width:,} values, and the limits are 1 to {MAX_WIDTH:,}.")


def check_row_count(rows: int, promised: int | None, name: str, last_token: str | None = None) -> None:
    # GloVe's trainer adds a last row, <unk>, and leaves it out of the header's count.
    if promised is not None and promised != rows and (promised + 1, last_token) != (rows, "<unk>"):
        raise InputError(
            f"{name}, line 1: the header promises {counted(promised, 'row')}, "
            f"but the file has {rows:,}.\n{CUT_SHORT} If you edited it, correct the header."
        )
    if not rows:
        raise InputError(f"{name} holds no vectors.\n{PASS_INSTEAD}")


def check_finite(vectors: Matrix) -> None:
    finite = np.isfinite(vectors)
    if not finite.all():
        row, column = np.argwhere(~finite)[0].tolist()
        raise RowFault(f"value {column + 1} is NaN, infinite or too large for float32.\n{MEND_ROW}", row)


def decode_tokens(raw: pa.Array, options: ReadOptions, encoding: str | None = None) -> pa.StringArray:
    """`raw` is in `encoding`, or else in UTF-8. A token that is to be skipped becomes null."""
    if encoding is None:
        with suppress(pa.ArrowInvalid):
            return raw.cast(pa.string())
    tokens: list[str | None] = []
    for row, token in enumerate(raw.to_pylist()):
        try:
            tokens.append(token.decode(encoding or "utf-8"))
        except UnicodeError:
            if not options.skip_bad_tokens:
                raise RowFault(
                    f"the token {shown(token)} is not valid {options.encoding or 'UTF-8'}.\n"
                    "If the file is in another encoding, name it, as in --encoding latin-1. If a few tokens "
                    "were cut in mid-character, leave them out with --skip-bad-tokens. "
                    "In Python, these are encoding= and skip_bad_tokens=True.",
                    row,
                ) from None
            tokens.append(None)
    return pa.array(tokens, pa.string())

"""The limits on input, and the checks and wording that the readers share."""

import numpy as np

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError

# Both are far above any published embedding.
MAX_WIDTH = 16_384
MAX_ROW_BYTES = 1 << 20

CUT_SHORT = "The file may be damaged or cut short; download it again."
PASS_INSTEAD = (
    "Pass text with a word and then its values on each line, as GloVe, word2vec and fastText write it; "
    "word2vec binary; a CSV table with a column for the words and for each value; "
    "or Parquet with the columns 'word' and 'vector'."
)
LINE_TOO_LONG = f"longer than the limit of {MAX_ROW_BYTES:,} bytes.\nPut one word on each line."
_SHOWN_LENGTH = 60


class RowFault(Exception):
    """A fault in one piece of a file. Only the piece's reader knows how many rows came before."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        self.cause = cause

    def after(self, earlier: int) -> "RowFault":
        return RowFault(earlier + self.index, self.cause)

    def error(self, name: str, unit: str) -> InputError:
        return InputError(f"{name}, {unit} {self.index + 1}: {self.cause}")


def shown(text: str | bytes) -> str:
    return repr(text[:_SHOWN_LENGTH]) + ("..." if len(text) > _SHOWN_LENGTH else "")


def shown_text(raw: bytes) -> str:
    return shown(raw.decode(errors="replace"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def no_words(name: str) -> InputError:
    return InputError(
        f"{name} holds values but no words: every column has numbers.\n"
        "Put each row's word first. If some of these numbers are the words, call their column 'word'."
    )


def check_width(width: int, name: str) -> None:
    if not 1 <= width <= MAX_WIDTH:
        raise InputError(
            f"{name}: its vectors have {width:,} values, and the limits are 1 to {MAX_WIDTH:,}.\n"
            "Check that this is an embedding file with one word in each row."
        )


def check_row_count(rows: int, promised: int | None, name: str, last_token: str | None = None) -> None:
    # GloVe's trainer adds a last row, <unk>, and leaves it out of the header's count.
    if promised is not None and promised != rows and (promised + 1, last_token) != (rows, "<unk>"):
        raise InputError(
            f"{name}, line 1: the header promises {counted(promised, 'row')}, "
            f"but the file has {rows:,}.\n{CUT_SHORT} If you edited it, correct the header."
        )
    if not rows:
        raise InputError(f"{name} holds no vectors.\n{PASS_INSTEAD}")


def check_finite(vectors: Matrix, nan: str = "NaN") -> None:
    finite = np.isfinite(vectors)
    if not finite.all():
        row, column = np.argwhere(~finite)[0].tolist()
        fault = nan if np.isnan(vectors[row, column]) else "infinite, or too large for float32"
        raise RowFault(row, f"value {column + 1} is {fault}.\nCorrect or remove that row.")

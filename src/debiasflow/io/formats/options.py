"""How to read a source whose tokens aren't all valid UTF-8."""

import codecs
from dataclasses import dataclass

from debiasflow.core.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """`encoding` is None for UTF-8. `skip_bad_tokens` leaves out the rows whose token is not valid in it."""

    encoding: str | None = None
    skip_bad_tokens: bool = False

    def __post_init__(self) -> None:
        # One spelling for each encoding, so that equal options give equal cache keys.
        if self.encoding is not None:
            name = _codec_name(self.encoding)
            object.__setattr__(self, "encoding", None if name in ("utf-8", "utf-8-sig") else name)


DEFAULT_OPTIONS = ReadOptions()


def _codec_name(encoding: str) -> str:
    try:
        b" ".decode(encoding, errors="replace")  # refuses codecs such as base64, which `lookup` accepts
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding (in Python, encoding=): {encoding!r} is not a text encoding.\n"
            "Give a name such as latin-1, cp1252, gb18030 or utf-16."
        ) from None

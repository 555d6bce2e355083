"""Turns the bytes of tokens into text."""

import codecs
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.errors import InputError
from debiasflow.io.formats.faults import RowFault, shown
from debiasflow.io.formats.options import ReadOptions


def decode_tokens(raw: pa.Array, options: ReadOptions, encoding: str | None = None) -> pa.StringArray:
    """`raw` is in `encoding`, or else in UTF-8. A token that is to be skipped becomes null."""
    if encoding is None:
        try:
            return raw.cast(pa.string())
        except pa.ArrowInvalid:
            pass
    tokens = [_decoded(token, encoding or "utf-8") for token in raw.to_pylist()]
    if None in tokens and not options.skip_bad_tokens:
        row = tokens.index(None)
        raise RowFault(
            row,
            f"the token {shown(raw[row].as_py())} is not valid {options.encoding or 'UTF-8'}.\n"
            "If the file is in another encoding, name it, as in --encoding latin-1. If a few tokens were cut "
            "in mid-character, leave them out with --skip-bad-tokens. "
            "In Python, these are encoding= and skip_bad_tokens=True.",
        )
    return pa.array(tokens, pa.string())


def _decoded(token: bytes, encoding: str) -> str | None:
    try:
        return token.decode(encoding)
    except UnicodeError:
        return None


def as_utf8(chunks: Iterable[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """Bytes that aren't valid in `encoding` stay invalid, so that their row is named or skipped later."""
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogatepass")
        yield decoder.decode(b"", final=True).encode(errors="surrogatepass")
    except UnicodeError as error:
        raise InputError(f"{name} is not valid {encoding}: {error}.\nCheck --encoding.") from None


def unquote(tokens: pa.StringArray) -> pa.StringArray:
    """pandas quotes a word that holds a quotation mark or a tab, and doubles the marks inside it."""
    quoted = pc.match_substring_regex(tokens, r'^"[^"]*(?:""|\t)(?:[^"]|"")*"$')
    if not pc.any(quoted).as_py():
        return tokens
    return pc.if_else(quoted, pc.replace_substring(pc.utf8_slice_codeunits(tokens, 1, -1), '""', '"'), tokens)

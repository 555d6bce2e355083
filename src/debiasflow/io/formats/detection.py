"""Tells formats apart by their first bytes, because a cached download can have any name."""

import re

from debiasflow.core.errors import InputError
from debiasflow.io.formats.column_names import NUMBER
from debiasflow.io.formats.containers import COMPRESSIONS
from debiasflow.io.formats.faults import AS_PARQUET, PASS_INSTEAD
from debiasflow.io.formats.text_layout import read_header, trailing_numbers

# "PAR1" alone could be a token.
_PARQUET = re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_ROW = re.compile(rf"[^\x00-\x20]+(?:[ \t]++{NUMBER})++")
_UNPACK = "Unpack it and pass the embedding file."
_PASS_VEC = (
    "Pass the .vec file that is published beside it. Or load it with gensim's load_facebook_vectors(), "
    "call save_word2vec_format() and pass that file."
)

# How the file begins, what it is, and what to do.
_OTHER_FILES = (
    (rb"\xba\x16\x4f\x2f", "a fastText model", _PASS_VEC),
    # Older models have no signature. They start with six small settings, the loss and the kind of model.
    (rb"(?s)(..\x00\x00){6}([\x01-\x04]\x00{3}){2}", "a fastText model in the older format", _PASS_VEC),
    (
        rb"\x80[\x02-\x05]",
        "a Python pickle, such as a model saved by gensim",
        "Loading one can run any code. If you trust it, load it with gensim, "
        "call save_word2vec_format() on its vectors and pass that file.",
    ),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*+<(!doctype|\?xml|!--|html|head|body)",
        "an HTML or XML page",
        "The server probably sent an error or a login page. Pass the file itself, or its direct link.",
    ),
    (rb"version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull` to fetch the file itself."),
    (rb"\x93NUMPY", "a NumPy array, which has no words", AS_PARQUET),
    (rb'(?s)[^ ]{3}\x00{5}\{"', "a safetensors file, which has no words", AS_PARQUET),
    (rb"\x89HDF\r\n", "an HDF5 file", AS_PARQUET),
    (rb"SQLite format 3\x00", "an SQLite database, such as a Magnitude file", AS_PARQUET),
    (rb"ARROW1\x00\x00", "an Arrow or Feather file", AS_PARQUET),
    (rb"(RDX[23]\n)?X\n\x00\x00\x00[\x02\x03]", "saved R data", "Save the matrix with write.csv()."),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the sheet as CSV."),
    (rb'\s*+(\[\s*+)?\{\s*+"[^"\n]*+"\s*+:', "JSON", AS_PARQUET),
    (
        rb"\xff\xfe|\xfe\xff",
        "UTF-16 or UTF-32 text",
        "Save it as UTF-8, or name its encoding, as in --encoding utf-16.",
    ),
    (rb"[^\r\n]*+\r[^\r\n]++\r[^\n]*+\Z", "text with CR alone between lines", "Save it with LF or CRLF."),
    (rb"7z\xbc\xaf|Rar!\x1a\x07", "a 7z or RAR archive", _UNPACK),
    (rb"(?s).{257}ustar(\x00|  \x00)", "a tar archive", _UNPACK),
    (rb"PK\x03\x04|" + b"|".join(COMPRESSIONS), "an archive inside an archive", _UNPACK),
)


def binary_format(head: bytes, name: str) -> str | None:
    """None for text, and for what we can't read."""
    if _PARQUET.match(head):
        return "parquet"
    header = read_header(head, name)
    return "word2vec-binary" if header and _is_binary(head[header.skipped_bytes :], header.width) else None


def refuse_other_files(head: bytes, name: str) -> None:
    # A token may look like a signature, as "<html>" does.
    first_line = head.partition(b"\n")[0].rstrip()
    if _ROW.fullmatch(first_line.decode(errors="replace")):
        return
    for pattern, kind, advice in _OTHER_FILES:
        if re.match(pattern, head):
            raise InputError(f"{name} is {kind}.\n{advice}")
    if len(_CONTROL.findall(head[:1024])) > 32:
        raise InputError(f"{name} is binary data in a format that debiasflow doesn't know.\n{PASS_INSTEAD}")


def _is_binary(body: bytes, width: int) -> bool:
    if len(trailing_numbers(body.lstrip(b"\r\n").partition(b"\n")[0])) >= min(width, 3):
        return False
    # Text with a faulty first row is still text. The sample's last character may be cut.
    return bool(_NOT_TEXT.search(body[:4096].decode(errors="replace")[:1024]))

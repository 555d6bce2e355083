"""Keeps credentials out of everything that is stored or shown."""

import re
from urllib.parse import unquote

# Stands for the part of a link's path that was left out.
ELLIPSIS = "..."

_LOGIN = re.compile(
    r"""
    (?<=\w://)
    (?: [^\s/?#:\[]* : (?!\d+(?:[/?#\s]|$)) \S*@    # a password, which may hold / ? or #, and is no port
      | [^\s/?#]*@ )
    """,
    re.VERBOSE,
)
_SECRET_PARAMETER = re.compile(
    r"""
    ( [?&#] [\w.-]* (?i:password|pwd|secret|token|key|auth|credential|sig|signature) = )
    (?! [A-Z]+-\d+ (?![\w-]) )                      # a ticket, such as ML-42, is no secret
    [^\s&#]+
    """,
    re.VERBOSE,
)
_QUERY = re.compile(r"""(\w://[^\s?#]*)\?[^\s#]*?(?="?(?:[\s#]|$))""")
# The path ends before the punctuation that closes a sentence or a quotation.
_WEB_PATH = re.compile(r"""(?i)((?:http|ftp)s?://[^\s/#]*)(/(?:\.\.\.|[^\s#]*?))(?=[.,:;'")]*(?:[\s#]|$))""")
_FILE_NAME = re.compile(r"(?i)[^;=]+\.([a-z0-9]{1,5}|parquet|safetensors)")
# A UUID, or a long run of letters and digits.
_RANDOM = re.compile(r"(?i)([0-9a-f]{4,}-){4}|(?=[a-z]*\d)[a-z0-9]{15}|[a-z]{24}")


def without_passwords(text: str) -> str:
    """For text that a user wrote to be read: its links stay whole, but for their logins and tokens."""
    return _SECRET_PARAMETER.sub(rf"\1{ELLIPSIS}", _LOGIN.sub("", text))


def redact(text: str) -> str:
    """Cut every URL in `text` down to its host and its file's name. An s3:// or hf:// path stays.

    A signed URL's secret is its query, and a share link's secret is somewhere in its path.
    """
    text = _QUERY.sub(r"\1", _LOGIN.sub("", text))
    return _WEB_PATH.sub(lambda url: url[1] + _shortened(url[2]), text)


def redact_address(address: str) -> str:
    """Like `redact`, for a single path or URL, which may hold spaces."""
    is_web = address.lower().startswith(("http://", "https://"))
    return redact(re.sub(r"\s", "%20", address) if is_web else address)


def public_file_name(path: str) -> str:
    """The last part of a URL's path, or nothing if that may be a secret and not a file's name."""
    last = path.rstrip("/").rpartition("/")[2]
    name = unquote(last)
    return last if _FILE_NAME.fullmatch(name) and "/" not in name and not _RANDOM.search(name) else ""


def _shortened(path: str) -> str:
    name = public_file_name(path)
    if path == f"/{name}":
        return path
    return f"/{ELLIPSIS}/{name}" if name else f"/{ELLIPSIS}"

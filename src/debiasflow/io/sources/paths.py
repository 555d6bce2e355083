"""Sources that are read in place: on disk or on S3."""

import os
import re
from pathlib import Path

from debiasflow.core.digests import file_sha256, listing_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local, locate
from debiasflow.core.parts import name_in, require_parts
from debiasflow.io.sources.catalogue import DEFAULT_SOURCE

# A mistyped URL ends up here as a path. It has a scheme, a login or a query, or starts with a host's name.
_MISTYPED_URL = re.compile(r"(?!s3://)\W*[\w.-]{2,}:|.*\?|[\w.-]+\.(com|org|net|edu|[a-z]{2})/")


def find_path(spec: str) -> tuple[Path, str | None] | None:
    """The longest existing path that `spec` is or has before a `#`, and the member after it."""
    ends = [mark.start() for mark in re.finditer("#", spec)] + [len(spec)]
    for end in filter(None, reversed(ends)):
        path = locate(spec[:end])
        # Path.exists raises on a name that is too long to exist.
        if os.path.exists(path) if is_local(path) else path.exists():  # noqa: PTH110
            return path.absolute(), spec[end + 1 :] or None
    return None


def require_path(spec: str) -> tuple[Path, str | None]:
    if not (existing := find_path(spec)):
        # Any part of a mistyped URL may be its secret.
        shown = "The source" if _MISTYPED_URL.match(spec) else spec or repr(spec)
        raise InputError(
            f"{shown}: no such file or catalogue name.\n"
            f"A source is a path, an http(s):// or s3:// URL, or a name such as {DEFAULT_SOURCE}, "
            "which `debiasflow catalogue` lists."
        )
    path, member = existing
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: a pipe or device, which can't be read twice. Save it to a file first.")
    return path, member


def content_sha256(path: Path) -> str:
    """For a folder, the digest of a listing like `sha256sum`'s, of the parts in the order they are read."""
    if path.is_file():
        return file_sha256(path)
    return listing_sha256({name_in(path, part): file_sha256(part) for part in require_parts(path)})

"""Small text files that people edit: word lists, test sets, the config."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from debiasflow.core.errors import InputError

MAX_BYTES = 16 << 20
_FAULTS_SHOWN = 50


def read_small(path: Path) -> bytes:
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # raises when S3 fails, where `is_file` would just say no
    if not path.is_file():
        raise InputError(f"{path}: {'a folder, not a file' if path.is_dir() else 'no such file'}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES >> 20} MiB, the limit for a list or config file.")
    return path.read_bytes()


def decode(content: bytes, name: str) -> str:
    try:
        if b"\0" not in content:  # UTF-16 without a byte-order mark would decode, as nonsense
            return content.decode("utf-8-sig")
        before = content.partition(b"\0")[0]
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
    line = before.count(b"\n") + 1
    raise InputError(f"{name}, line {line}: not UTF-8 text. Save the file as UTF-8.")


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    text = decode(content, name)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "\nPut a path with backslashes in 'single quotes'." if re.search(r'"[^"\n]*\\', text) else ""
        raise InputError(f"{name}: not valid TOML: {error}.{hint}") from None


def plain_key(key: str) -> str:
    """Letter case, and hyphen or underscore, make no difference to a key."""
    return key.strip(" \t\"'").lower().replace("-", "_")


def refuse_if_any(faults: Sequence[str]) -> None:
    """Report all faults at once, so that one round of edits mends them."""
    faults = list(dict.fromkeys(faults))
    if faults:
        more = [f"... and {len(faults) - _FAULTS_SHOWN} more."] if len(faults) > _FAULTS_SHOWN else []
        raise InputError("\n".join([*faults[:_FAULTS_SHOWN], *more]))

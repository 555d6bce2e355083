"""Where the user's Prefect settings are kept. Asking Prefect itself would take seconds of imports."""

import os
import re
import sys
import tomllib
from pathlib import Path

from debiasflow.core.errors import InputError

_MAY_LEAD_TO_API = re.compile(r"(?i)prefect_(api_url|home|profiles_path|\w*plugins)|tool\.prefect")


def _files() -> dict[Path, bytes]:
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect")
    profiles = os.path.expanduser(os.environ.get("PREFECT_PROFILES_PATH") or home / "profiles.toml")  # noqa: PTH111
    places = map(Path, (".env", "prefect.toml", "pyproject.toml", profiles))
    return {path.absolute(): path.read_bytes() for path in places if path.is_file()}


def may_name_api() -> bool:
    """False only if nothing could give Prefect the address of an API."""
    if "prefect" in sys.modules or Path("prefect.toml").exists() or Path(".env").is_fifo():
        return True
    names = os.environ.keys() - {"PREFECT_HOME", "PREFECT_PROFILES_PATH"}
    return any(map(_MAY_LEAD_TO_API.search, [*names, *map(str, _files().values())]))


def require_readable() -> None:
    """Prefect fails on these files even if they are another tool's, and doesn't say on which."""
    for path, content in _files().items():
        try:
            text = content.decode()
            if path.name in ("prefect.toml", "pyproject.toml"):
                tomllib.loads(text)
        except ValueError as error:
            fault = "is not UTF-8" if isinstance(error, UnicodeError) else f"is not valid TOML ({error})"
            raise InputError(
                f"Prefect looks for its settings in {path}, which {fault}.\nCorrect it, or move it away."
            ) from None


def how_to_unset(url: str) -> str:
    files = [path for path, content in _files().items() if url.encode() in content]
    if files and not os.environ.get("PREFECT_API_URL"):
        return f"remove its address from {files[0]}"
    return "unset PREFECT_API_URL"

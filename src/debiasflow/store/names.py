"""What things in a store are called. No name, alias or reference can spell a path."""

import re
from dataclasses import dataclass
from pathlib import Path

from debiasflow.core.errors import InputError
from debiasflow.core.redaction import redact

DEFAULT_STORE = "artifacts"
LOG, RUNS, PENDING = "log", "runs", "pending"  # a store's three folders
RUN_FOLDER = re.compile(r"[0-9]{8}T[0-9]{6}\.[0-9]{6}Z-[A-Za-z0-9._-]+")
LATEST = "latest"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def check_name(text: str, what: str = "name") -> str:
    if not is_name(text):
        raise InputError(
            f"{redact(text)[:120]!r} can't be the {what}. Use up to 100 letters, digits, dots, hyphens and "
            "underscores, starting with a letter or digit."
        )
    return text


@dataclass(frozen=True)
class Ref:
    name: str
    selector: str | None = LATEST  # None asks for the version that has the pinned vectors
    sha256: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Ref":
        text, pinned, digest = redact(text).partition("@sha256:")
        if pinned and not re.fullmatch("[0-9a-fA-F]{64}", digest):
            raise InputError("After @sha256:, give all 64 digits of the vectors' digest.")
        pin = digest.lower() or None
        name, at, selector = text.partition("@")
        if at:
            return cls(check_name(name), check_name(selector, "version or alias"), pin)
        return cls(check_name(name), None if pin else LATEST, pin)


def lock_file(root: Path, run: str) -> Path:
    """Held while the run's workspace is open."""
    return root / PENDING / f"{run}.lock"


def commit_marker(root: Path, run: str) -> Path:
    """Exists from just before the run's manifest is written until its entry is known to be in the log."""
    return root / PENDING / f"{run}.committing"


def pruning_marker(root: Path, run: str, number: int) -> Path:
    """Exists from just before log entry `number` prunes the run's vectors until they are gone."""
    return root / PENDING / f"{run}.{number}.pruning"

"""The parts of a published version, checked against its manifest and then read."""

from pathlib import Path

from debiasflow.io.lists.several import stored_folders
from debiasflow.methods.transform import Transform
from debiasflow.store.version import TRANSFORM, WORDLISTS, Version


def stored_transform(version: Version) -> Transform:
    return Transform.from_bytes(version.checked(TRANSFORM).read_bytes())


def list_folders(version: Version) -> list[Path]:
    """The folder of word lists of each attribute."""
    return stored_folders(version.checked(WORDLISTS), version.manifest["wordlists"])

"""Tells the user that input was usable, but that something in it was left out or changed."""

import warnings

from debiasflow.core.errors import DataWarning


def warn(message: str, stacklevel: int = 1) -> None:
    warnings.warn(message, DataWarning, stacklevel=stacklevel + 1)

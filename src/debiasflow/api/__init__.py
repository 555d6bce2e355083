"""What `import debiasflow` offers, and all that the command calls.

A module that is used as `api.files`, say, is imported only then, so that the command starts quickly.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from debiasflow.store.fitness import fitness, uses_of
from debiasflow.store.names import DEFAULT_STORE

if TYPE_CHECKING:
    from debiasflow.api import blinding_tables, checking, evaluation_results, files, measures, running, store

__all__ = ["DEFAULT_STORE", "fitness", "uses_of"]
__all__ += ["blinding_tables", "checking", "evaluation_results", "files", "measures", "running", "store"]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")

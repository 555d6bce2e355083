"""Debiased embeddings, validated, versioned and reported on.

The names in `__all__` are the public API. Each is imported on first use, so the command starts quickly.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from debiasflow.api.applying import apply as apply
    from debiasflow.api.blinding import blind_text as blind_text
    from debiasflow.api.checking import check as check
    from debiasflow.api.debiasing import debias as debias
    from debiasflow.api.debiasing import equalize as equalize
    from debiasflow.api.debiasing import neutralize as neutralize
    from debiasflow.api.estimators import MeanVectorizer as MeanVectorizer
    from debiasflow.api.evaluation import evaluate as evaluate
    from debiasflow.api.loading import load as load
    from debiasflow.api.loading import read as read
    from debiasflow.api.measures import association_scores as association_scores
    from debiasflow.api.measures import direct_bias as direct_bias
    from debiasflow.api.measures import direction as direction
    from debiasflow.api.measures import indirect_bias as indirect_bias
    from debiasflow.api.measures import leans as leans
    from debiasflow.api.measures import name_projections as name_projections
    from debiasflow.api.measures import occupations as occupations
    from debiasflow.api.measures import projections as projections
    from debiasflow.api.measures import weat as weat
    from debiasflow.api.queries import analogy as analogy
    from debiasflow.api.queries import analogy_pairs as analogy_pairs
    from debiasflow.api.queries import neighbours as neighbours
    from debiasflow.api.queries import similarity as similarity
    from debiasflow.api.running import audit as audit
    from debiasflow.api.running import compare as compare
    from debiasflow.api.running import run as run
    from debiasflow.api.store import Store as Store
    from debiasflow.api.store import identify as identify
    from debiasflow.core.errors import DataWarning as DataWarning
    from debiasflow.core.errors import DebiasflowError as DebiasflowError
    from debiasflow.core.errors import InputError as InputError
    from debiasflow.core.errors import IntegrityError as IntegrityError
    from debiasflow.core.errors import OutsideError as OutsideError
    from debiasflow.core.errors import UnknownWordError as UnknownWordError
    from debiasflow.kinds.records.estimator import Eraser as Eraser
    from debiasflow.kinds.words.embeddings import Embeddings as Embeddings
    from debiasflow.runs.config import RunSpec as RunSpec

# The imports above are the one list of public names. They never run, so they are read from this file.
_MODULE_OF = {
    alias.asname: str(node.module)
    for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
    if alias.asname
}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'debiasflow' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__

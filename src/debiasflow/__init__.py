"""Debiased embeddings, validated, versioned and reported on.

The names in `__all__` are the public API. Each is imported on first use, so the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from debiasflow.api.applying import apply as apply
    from debiasflow.api.blinding import blind_text as blind_text
    from debiasflow.api.checking import check as check
    from debiasflow.api.debiasing import *  # noqa: F403
    from debiasflow.api.estimators import MeanVectorizer as MeanVectorizer
    from debiasflow.api.evaluation import *  # noqa: F403
    from debiasflow.api.loading import load as load
    from debiasflow.api.loading import read as read
    from debiasflow.api.measures import *  # noqa: F403
    from debiasflow.api.queries import *  # noqa: F403
    from debiasflow.api.running import *  # noqa: F403
    from debiasflow.api.store import Store as Store
    from debiasflow.api.store import identify as identify
    from debiasflow.core.errors import *  # noqa: F403
    from debiasflow.kinds.records.estimator import Eraser as Eraser
    from debiasflow.kinds.words.embeddings import *  # noqa: F403
    from debiasflow.runs.config import RunSpec as RunSpec

_PUBLIC = {
    "api.applying": ["apply"],
    "api.blinding": ["blind_text"],
    "api.checking": ["check"],
    "api.debiasing": ["debias", "equalize", "neutralize"],
    "kinds.words.embeddings": ["Embeddings"],
    "api.estimators": ["MeanVectorizer"],
    "api.evaluation": ["evaluate"],
    "api.loading": ["load", "read"],
    "api.measures": [
        "association_scores",
        "direct_bias",
        "direction",
        "indirect_bias",
        "leans",
        "name_projections",
        "occupations",
        "projections",
        "weat",
    ],
    "api.queries": ["analogy", "analogy_pairs", "neighbours", "similarity"],
    "api.running": ["audit", "compare", "run"],
    "api.store": ["Store", "identify"],
    "core.errors": [
        "DataWarning",
        "DebiasflowError",
        "InputError",
        "IntegrityError",
        "OutsideError",
        "UnknownWordError",
    ],
    "kinds.records.estimator": ["Eraser"],
    "runs.config": ["RunSpec"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'debiasflow' has no attribute {name!r}")
    return getattr(import_module(f"debiasflow.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__

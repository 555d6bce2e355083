"""What `import debiasflow` offers, and all that the command calls. The names here are quick to import."""

from debiasflow.store.fitness import fitness, uses_of
from debiasflow.store.names import DEFAULT_STORE

__all__ = ["DEFAULT_STORE", "fitness", "uses_of"]

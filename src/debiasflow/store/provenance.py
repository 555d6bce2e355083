"""To be deleted once its importers have moved."""

from debiasflow.store.version import Provenance  # noqa: F401

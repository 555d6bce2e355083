"""To be deleted once its importers have moved."""

from debiasflow.store.content import list_folders, stored_transform  # noqa: F401

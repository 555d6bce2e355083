"""To be deleted once its importers have moved."""

from debiasflow.store.repository import published_version, version_to_read  # noqa: F401

questioned_version = version_to_read

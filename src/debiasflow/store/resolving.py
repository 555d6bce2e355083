"""Decides whether a SOURCE is a published version, or something to fetch."""

import os
from contextlib import suppress

from debiasflow.core.arguments import Place
from debiasflow.core.errors import DebiasflowError
from debiasflow.core.warning import warn
from debiasflow.io.sources.catalogue import CATALOGUE
from debiasflow.store.names import DEFAULT_STORE, is_name
from debiasflow.store.repository import Store
from debiasflow.store.version import Version


def published_version(spec: str, store: Place) -> Version | None:
    """A catalogue name or an existing path wins over a name in the store; NAME@latest is never ambiguous."""
    name, at, _ = spec.partition("@")
    # Path.exists raises on a name that is too long to exist.
    if spec in CATALOGUE or not is_name(name) or os.path.exists(spec):  # noqa: PTH110
        return None
    return Store(store).find(spec) if at else Store(store).latest(name)


def questioned_version(spec: str, store: str | None) -> Version | None:
    """A run of glove.6B.50d publishes under that same name. Naming a store says which of the two is meant."""
    if spec not in CATALOGUE:
        return published_version(spec, store or DEFAULT_STORE)
    if store:
        return Store(store).latest(spec)
    with suppress(DebiasflowError):  # reading the original doesn't need a sound store
        if Store(DEFAULT_STORE).latest(spec):
            message = f"Reading the publisher's original {spec}. Your debiased version is {spec}@latest."
            warn(message, stacklevel=2)
    return None

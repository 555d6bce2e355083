"""From a run's settings to its inputs. Nothing here needs Prefect."""

import json
import time
from dataclasses import replace

from debiasflow.core.files import locate
from debiasflow.gate.results import Metrics
from debiasflow.io.sources.fetching import Source
from debiasflow.kinds import KINDS, kind_named, recorded_kind, resolve
from debiasflow.kinds.base import Found
from debiasflow.runs.cluster import require_dask
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Inputs
from debiasflow.store.names import check_name
from debiasflow.store.repository import Store
from debiasflow.store.resolving import published_version
from debiasflow.store.version import MANIFEST, METRICS


def settle(spec: RunSpec) -> tuple[Found, RunSpec]:
    """The source with its kind, and the checked settings with that kind's default method."""
    check_name(spec.embedding_name)
    Store(spec.store)
    found = resolve(spec.source, published_version(spec.source, spec.store), spec.kind)
    if "method" not in spec.model_fields_set:
        spec = spec.model_copy(update={"method": found.kind.default_method(spec)})
    found.kind.require_taken(spec)
    found.kind.check_settings(spec)
    return found, spec


def preflight(spec: RunSpec) -> None:
    """Reads nothing of the source, so that a mistake shows before any slow work."""
    found, spec = settle(spec)
    if not found.version:
        found.kind.require_known(spec.source)
    Store(spec.store).check_sign_key(spec.sign_key)
    if spec.dask:
        require_dask()


def prepare(spec: RunSpec) -> Inputs:
    found, spec = settle(spec)
    kind, ingredients, started = found.kind, found.kind.ingredients(spec), time.time()
    source = kind.fetch(found, spec)
    refuse_other_kinds(found, spec, source)
    source = replace(source, origin=spec.origin or source.origin)
    return Inputs(spec, kind.name, source, started, ingredients, tuple(kind.packages))


def refuse_other_kinds(found: Found, spec: RunSpec, source: Source) -> None:
    """A file was taken for the first kind only for want of a sign. Its content may give one."""
    if not (spec.kind or found.version) and found.kind.name == KINDS[0]:
        for other in KINDS[1:]:
            kind_named(other).refuse_unnamed(source)


def stored_metrics(folder: str) -> Metrics:
    manifest, metrics = (json.loads((locate(folder) / name).read_bytes()) for name in (MANIFEST, METRICS))
    return recorded_kind(manifest).metrics.from_json(metrics)

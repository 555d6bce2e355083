"""Puts a candidate's figures, and its drift from the newest version, to the gate."""

from collections.abc import Callable
from contextlib import suppress

import pyarrow as pa

from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import json_bytes, write_file
from debiasflow.gate.results import Drift, Metrics
from debiasflow.runs.values import Candidate, Validation
from debiasflow.store.repository import Store
from debiasflow.store.version import METRICS, Version

EXPECTATIONS = "great_expectations"
Distance = Callable[[Version, Candidate], float | None]


def judge(
    candidate: Candidate, metrics: Metrics, distance: Distance, words: pa.Table | None = None
) -> Validation:
    """Writes metrics.json, and Great Expectations' suites and results, beside the candidate."""
    from debiasflow.gate.suite import decide  # takes seconds to import, and an unchanged run needs none

    limits = candidate.spec.gate
    if limits.max_drift is not None and (drift := _drift(candidate, distance)):
        metrics = metrics.adding(drift=drift)
    metrics, documents = decide(metrics, limits, words)
    metrics = metrics.adding(fit_for=metrics.use() if metrics.passed else None)
    for name, document in documents.items():
        write_file(candidate.folder / EXPECTATIONS / name, json_bytes(document))
    write_file(candidate.folder / METRICS, json_bytes(metrics.to_json()))
    return Validation(candidate, metrics)


def _drift(candidate: Candidate, distance: Distance) -> Drift | None:
    """From the newest version that is intact. With none, the distance can't be computed."""
    store = Store(candidate.spec.store)
    log = store.log()
    versions = log.versions(candidate.spec.embedding_name)
    for entry in reversed(versions):
        with suppress(IntegrityError, InputError):  # damaged or pruned
            mean = distance(store.version(entry, log), candidate)
            return Drift(from_version=entry.version or 0, mean_distance=mean)
    return Drift(from_version=len(versions), mean_distance=None) if versions else None

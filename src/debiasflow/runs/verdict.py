"""Puts a candidate's figures, and its drift from the newest version, to the gate."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import json_bytes, write_file
from debiasflow.gate.checks import checks_for
from debiasflow.gate.results import Drift, Metrics
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.metrics.movement import movement
from debiasflow.runs.values import Candidate, Validation
from debiasflow.store.repository import Store
from debiasflow.store.version import METRICS

EXPECTATIONS = "great_expectations"


def judge(candidate: Candidate, metrics: Metrics, words: pa.Table | None = None) -> Validation:
    """Writes metrics.json, and Great Expectations' suites and results, beside the candidate."""
    from debiasflow.gate.suite import run_suites  # takes seconds to import, and an unchanged run needs none

    limits = candidate.spec.gate
    if limits.max_drift is not None and (drift := _drift(candidate)):
        metrics = metrics.model_copy(update={"drift": drift})
    checks, documents = run_suites(checks_for(metrics, limits), words)
    passed = all(check.outcome != "failed" for check in checks)
    fit_for = None if not passed else "training" if metrics.method.for_training else "similarity"
    metrics = metrics.model_copy(update={"passed": passed, "fit_for": fit_for, "checks": checks})
    for name, document in documents.items():
        write_file(candidate.folder / EXPECTATIONS / name, json_bytes(document))
    write_file(candidate.folder / METRICS, json_bytes(metrics.to_json()))
    return Validation(candidate, metrics)


def _drift(candidate: Candidate) -> Drift | None:
    """From the newest version whose vectors are intact. With none, the distance can't be computed."""
    store = Store(candidate.spec.store)
    log = store.log()
    versions = log.versions(candidate.spec.embedding_name)
    for entry in reversed(versions):
        with suppress(IntegrityError, InputError):  # damaged or pruned
            with (version := store.version(entry, log)).reading():
                distances = movement(version.vectors(), VectorFile(candidate.path)).distances
            mean = None if distances is None or not np.isfinite(distances).all() else float(distances.mean())
            return Drift(from_version=entry.version or 0, mean_distance=mean)
    return Drift(from_version=len(versions), mean_distance=None) if versions else None

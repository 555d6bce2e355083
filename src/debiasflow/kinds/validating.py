"""Puts a candidate's figures, and its drift from the newest version, to the gate."""

from contextlib import suppress
from typing import Any

import pyarrow as pa

from debiasflow import kinds
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import json_bytes, write_file
from debiasflow.gate.judging import judge_run
from debiasflow.gate.results import Drift, Metrics
from debiasflow.runs.values import Candidate, Validation
from debiasflow.store.repository import read_log, store_root
from debiasflow.store.version import METRICS, Version

EXPECTATIONS = "great_expectations"


def judge(candidate: Candidate[Any], metrics: Metrics, word_errors: pa.Table | None = None) -> Validation:
    """Writes metrics.json, and Great Expectations' suites and results, beside the candidate."""
    limits = candidate.spec.gate
    if limits.max_drift is not None and (drift := _drift(candidate)):
        metrics = metrics.updated(drift=drift)
    metrics, documents = judge_run(metrics, limits, word_errors)
    for name, document in documents.items():
        write_file(candidate.folder / EXPECTATIONS / name, json_bytes(document))
    write_file(candidate.folder / METRICS, json_bytes(metrics.to_json()))
    return Validation(candidate, metrics)


def _drift(candidate: Candidate[Any]) -> Drift | None:
    """From the newest version that is intact. With none, the distance can't be computed."""
    store = store_root(candidate.spec.store)
    log = read_log(store)
    entries = log.versions(candidate.spec.embedding_name)
    for entry in reversed(entries):
        with suppress(IntegrityError, InputError):  # damaged, or pruned while it was read
            version = Version.of(entry, log)
            if kinds.recorded_kind(version.manifest) != candidate.inputs.kind:
                break
            if not version.pruned:
                distance = kinds.published(version.manifest).compare(version, candidate).mean_distance
                return Drift(from_version=entry.version or 0, mean_distance=distance)
    return Drift(from_version=len(entries), mean_distance=None) if entries else None

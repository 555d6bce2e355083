"""From a run's settings to its inputs. Nothing here needs Prefect."""

import json
from dataclasses import replace

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.gate.results import Metrics
from debiasflow.kinds import kind_named, recorded_kind
from debiasflow.kinds.resolving import kind_of, refuse_records_taken_for_words, resolve
from debiasflow.kinds.targets import Target
from debiasflow.runs.cluster import require_dask
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Inputs
from debiasflow.store.commit import check_sign_key
from debiasflow.store.names import check_name
from debiasflow.store.repository import published_version, store_root
from debiasflow.store.version import MANIFEST, METRICS

# The settings that only some kinds take, each as a message names it.
_OPTIONAL = {
    "wordlists": "`wordlists`",
    "analogies": "`analogies`",
    "encoding": "`encoding`",
    "skip_bad_tokens": "`skip_bad_tokens`",
    "search": "`search` (--documents and the like)",
    "device": "`device`",
    "model": "`model`",
    "hide_names": "`hide_names`",
    "keep_phrases": "`keep_phrases`",
    "rewrite_text": "`rewrite_text`",
}


def checked_settings(spec: RunSpec) -> tuple[Target, RunSpec]:
    """The source with its kind, and the checked settings with that kind's default method."""
    check_name(spec.embedding_name)
    store_root(spec.store)  # refuses a place that can't hold a store
    target = resolve(spec.source, published_version(spec.source, spec.store), spec.kind)
    if target.kind == "ranker":
        raise InputError(
            f"{target.name} can only be tested, with `check` or `evaluate`.\n"
            "To treat it, pass its documents through `debiasflow blind` or `blind_text`."
        )
    refuse_unused_settings(target, spec)
    kind = kind_named(target.kind)
    if "method" not in spec.model_fields_set:
        spec = spec.model_copy(update={"method": kind.methods(spec)[0]})
    kind.check_settings(target, spec)
    return target, spec


def refuse_unused_settings(target: Target, spec: RunSpec) -> None:
    kind = kind_of(target)
    for key, name in _OPTIONAL.items():
        if key not in kind.takes and getattr(spec, key):
            raise InputError(f"{name} does not apply to {kind.noun}. Leave it out.")


def preflight(spec: RunSpec) -> None:
    """Reads nothing of the source, so that a mistake shows before any slow work."""
    checked_settings(spec)
    check_sign_key(spec.store, spec.sign_key)
    if spec.dask:
        require_dask()


def prepare(spec: RunSpec) -> Inputs:
    target, spec = checked_settings(spec)
    inputs = kind_named(target.kind).prepare(target, spec)
    source = inputs.source
    try:
        if not source.member:
            refuse_records_taken_for_words(target, spec.kind, source.path)
    except InputError:
        source.discard_download()  # the rows are people
        raise
    return replace(inputs, source=replace(source, origin=spec.origin or source.origin))


def stored_metrics(folder: str) -> Metrics:
    manifest = json.loads((locate(folder) / MANIFEST).read_bytes())
    metrics = json.loads((locate(folder) / METRICS).read_bytes())
    return kind_named(recorded_kind(manifest)).metrics.from_json(metrics)

"""Runs that publish nothing and need no Prefect server: an audit, and methods side by side."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from debiasflow.core.errors import InputError
from debiasflow.core.files import write_page
from debiasflow.core.warning import warn
from debiasflow.flows.supervision.prefect_setup import import_prefect
from debiasflow.gate.results import Metrics
from debiasflow.io.lists.several import parse_attributes, read_attributes
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.token_sets import ENCODER_METHOD
from debiasflow.methods.registry import METHODS, choose_method
from debiasflow.report.pages import report_page
from debiasflow.runs.config import RunSpec
from debiasflow.runs.preflight import check_for_model
from debiasflow.runs.publishing import manifest_of
from debiasflow.runs.values import Inputs, Validation
from debiasflow.runs.workspaces import scratch_workspace
from debiasflow.store.outputs import output_path
from debiasflow.store.resolving import names_model, published_version
from debiasflow.store.version import REPORT

import_prefect()

from debiasflow.flows.debias import build  # noqa: E402
from debiasflow.tasks import download, validate  # noqa: E402


def dry_run(inputs: Inputs) -> Validation:
    with scratch_workspace() as workspace:
        return validate(build(inputs, workspace))


def audit(spec: RunSpec, out: str, origin: str | None = None) -> Metrics:
    """`origin` replaces the source's path in the report."""
    page = output_path(out, spec.source)
    if version := published_version(spec.source, spec.store):
        warn(
            f"{version.entry.ref} is already debiased, so this report is about debiasing it again. "
            f"Its own report is {version.folder / REPORT}"
        )
    inputs = download(spec)
    validation = dry_run(
        replace(inputs, source=replace(inputs.source, origin=origin or inputs.source.origin))
    )
    write_page(page, report_page(validation.metrics, manifest_of(validation), audit=True))
    return validation.metrics


def compare(spec: RunSpec, methods: Sequence[str] | None = None) -> Iterator[Metrics]:
    """By default, every method that takes the attributes. Options apply to the spec's own method."""
    attributes = parse_attributes(read_attributes(spec.wordlists))
    if not methods and names_model(spec.source, spec.store):
        methods = [ENCODER_METHOD]
    names = methods or [name for name in METHODS if _applies(name, attributes)]
    for name in names:
        choose_method(name, attributes, {})  # a wrong name is refused before any slow work
    specs = [
        spec if name == spec.method else spec.model_copy(update={"method": name, "method_options": {}})
        for name in names
    ]
    for own in specs if names_model(spec.source, spec.store) else ():
        check_for_model(own)
    inputs = download(specs[0])
    for own in specs:
        yield dry_run(replace(inputs, spec=own)).metrics


def _applies(method: str, attributes: Sequence[WordLists]) -> bool:
    with suppress(InputError):
        return bool(choose_method(method, attributes, {}))
    return False

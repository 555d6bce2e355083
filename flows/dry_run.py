"""Runs that publish nothing and need no Prefect server: an audit, and methods side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from debiasflow.core.files import write_page
from debiasflow.core.warning import warn
from debiasflow.flows.supervision.prefect_setup import import_prefect
from debiasflow.gate.results import Metrics
from debiasflow.kinds import kind_named
from debiasflow.kinds.preparing import checked_settings
from debiasflow.report.pages import report_page
from debiasflow.runs.config import RunSpec
from debiasflow.runs.publishing import manifest_of
from debiasflow.runs.values import Inputs, Validation
from debiasflow.runs.workspaces import scratch_workspace
from debiasflow.store.outputs import page_path
from debiasflow.store.repository import published_version
from debiasflow.store.version import REPORT

import_prefect()

from debiasflow.flows.debias import build  # noqa: E402
from debiasflow.tasks import download, validate  # noqa: E402


def dry_run(inputs: Inputs) -> Validation:
    with scratch_workspace() as workspace:
        return validate(build(inputs, workspace))


def audit(spec: RunSpec, out: str) -> Metrics:
    page = page_path(out, *spec.input_files)
    if version := published_version(spec.source, spec.store):
        warn(
            f"{version.entry.ref} is already debiased, so this report is about debiasing it again. "
            f"Its own report is {version.folder / REPORT}"
        )
    validation = dry_run(download(spec))
    write_page(page, report_page(validation.metrics, manifest_of(validation), audit=True))
    return validation.metrics


def compare(spec: RunSpec, methods: Sequence[str] | None = None) -> Iterator[Metrics]:
    """By default, every method that takes the attributes. Options apply to the spec's own method."""
    target, spec = checked_settings(spec)
    # A wrong name is refused before any slow work.
    specs = [_with_method(spec, method) for method in methods or kind_named(target.kind).methods(spec)]
    inputs = download(specs[0])
    for method_spec in specs:
        yield dry_run(replace(inputs, spec=method_spec)).metrics


def _with_method(spec: RunSpec, method: str) -> RunSpec:
    if method != spec.method:
        _, spec = checked_settings(spec.model_copy(update={"method": method, "method_options": {}}))
    return spec

"""Rebuilds a version from its manifest and stored lists, and compares the vectors."""

from dataclasses import dataclass

from debiasflow.core.errors import InputError, OutsideError
from debiasflow.flows import dry_run
from debiasflow.kinds import published, recorded_kind
from debiasflow.kinds.versions import Comparison
from debiasflow.runs.config import RunSpec
from debiasflow.runs.publishing import packages
from debiasflow.runs.values import Inputs
from debiasflow.runs.workspaces import scratch_workspace
from debiasflow.store.outputs import output_path
from debiasflow.store.repository import find_version
from debiasflow.store.version import Version


@dataclass(frozen=True, kw_only=True)
class Reproduction(Comparison):
    ref: str
    same_source: bool
    packages_changed: dict[str, list[str]]


def reproduce(store: str, ref: str, source: str | None = None, out: str | None = None) -> Reproduction:
    """`source` stands in for the recorded one. It may have another digest, as a repacked copy has."""
    version = find_version(store, ref)
    spec = _spec(store, version, source)
    if out:
        output_path(out, *spec.input_files)  # refuses a bad place before the slow work
    inputs = dry_run.download(spec) if source else _recorded_inputs(spec, version)
    with scratch_workspace() as workspace:
        comparison = published(version.manifest).compare(version, dry_run.build(inputs, workspace), out)
    now = packages(inputs)
    return Reproduction(
        **vars(comparison),
        ref=version.entry.ref,
        same_source=inputs.source.sha256 == version.manifest["source"]["sha256"],
        packages_changed={
            name: [then, now[name]]
            for name, then in version.manifest["packages"].items()
            if now.get(name, then) != then
        },
    )


def _spec(store: str, version: Version, source: str | None) -> RunSpec:
    recorded = version.manifest["source"]
    settings = published(version.manifest).settings(version)
    # Nothing is validated, and the gate's limits may need inputs that the version doesn't keep.
    settings.pop("gate", None)
    try:
        return RunSpec(
            **settings,
            kind=recorded_kind(version.manifest),
            source=source or recorded["origin"],
            # The pin picks the mirror that served, the cached copy of a changed URL, or a folder's files.
            sha256=recorded["sha256"]
            if (recorded["served_by"] or "files" in recorded) and not source
            else None,
            name=version.entry.name,
            store=str(store),
        )
    except InputError:
        raise InputError(
            f"{version.entry.ref} has settings that this release doesn't know. "
            f"It was made by debiasflow {version.manifest['packages']['debiasflow']}; install that."
        ) from None


def _recorded_inputs(spec: RunSpec, version: Version) -> Inputs:
    digest = version.manifest["source"]["sha256"]
    advice = f"{version.entry.ref} was made from a file with SHA-256 {digest}. Pass a copy with --source."
    try:
        inputs = dry_run.download(spec)
    except (InputError, OutsideError) as error:
        # The lines after the first advise on `run`.
        raise type(error)(f"{str(error).splitlines()[0]}\n{advice}") from error
    if inputs.source.sha256 != digest:
        raise InputError(
            f"{inputs.source.origin} has changed: its SHA-256 is now {inputs.source.sha256}.\n{advice}"
        )
    return inputs

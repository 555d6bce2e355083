"""Rebuilds a version from its manifest and stored lists, and compares the vectors."""

from dataclasses import dataclass, replace
from pathlib import Path

from debiasflow.core.digests import describe_files
from debiasflow.core.errors import InputError, OutsideError
from debiasflow.flows import dry_run
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.formats.writing import choose_format, write
from debiasflow.kinds.encoder.exporting import model_digests
from debiasflow.metrics.movement import movement
from debiasflow.runs.config import RunSpec
from debiasflow.runs.publishing import packages
from debiasflow.runs.values import Inputs
from debiasflow.runs.workspaces import scratch_workspace
from debiasflow.store.content import vectors_sha256
from debiasflow.store.outputs import output_path
from debiasflow.store.parts import list_folders
from debiasflow.store.repository import Store
from debiasflow.store.version import MODEL, VECTORS, Version


@dataclass(frozen=True)
class Comparison:
    """Of pruned vectors only a digest is left, so nothing but `identical` is known."""

    identical: bool
    same_words: bool | None = None
    largest_distance: float | None = None
    mean_distance: float | None = None


@dataclass(frozen=True, kw_only=True)
class Reproduction(Comparison):
    ref: str
    same_source: bool
    packages_changed: dict[str, list[str]]


def reproduce(store: Store, ref: str, source: str | None = None, out: str | None = None) -> Reproduction:
    """`source` stands in for the recorded one. It may have another digest, as a repacked copy has."""
    version = store.find(ref)
    spec = _spec(store, version, source)
    copy = output_path(out, spec.source) if out else None
    if copy:
        choose_format(copy)
    inputs = dry_run.download(spec) if source else _recorded_inputs(spec, version)
    with scratch_workspace() as workspace:
        rebuilt = dry_run.build(inputs, workspace).path
        if copy:
            write(VectorFile(rebuilt), copy)
        comparison = _compare(version, rebuilt)
        if recorded := model_digests(version):
            files = describe_files(workspace.folder / MODEL)
            same_model = {name: file["sha256"] for name, file in files.items()} == recorded
            comparison = replace(comparison, identical=comparison.identical and same_model)
    now = packages(inputs.source)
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


def _spec(store: Store, version: Version, source: str | None) -> RunSpec:
    recorded = version.manifest["source"]
    lists = list_folders(version)
    try:
        return RunSpec(
            **version.manifest["settings"],
            source=source or recorded["origin"],
            # The pin picks the mirror that served, or the cached copy of a URL that has since changed.
            sha256=recorded["sha256"] if recorded["served_by"] and not source else None,
            name=version.entry.name,
            store=str(store.root),
            wordlists=tuple(map(str, lists)),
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
    if (found := inputs.source).sha256 != digest:
        raise InputError(f"{found.origin} has changed: its SHA-256 is now {found.sha256}.\n{advice}")
    return inputs


def _compare(version: Version, rebuilt: Path) -> Comparison:
    if version.pruning and version.pruned:
        if digest := version.pruning.summary.get("vectors_sha256"):
            return Comparison(vectors_sha256(rebuilt) == digest)
        return Comparison(describe_files(rebuilt.parent)[VECTORS] == version.manifest["files"].get(VECTORS))
    with version.reading():
        old, new = version.vectors(), VectorFile(rebuilt)
        same_words, distances = old.tokens.equals(new.tokens), movement(old, new).distances
    if distances is None:
        return Comparison(False, same_words)
    largest = float(distances.max())
    return Comparison(same_words and largest == 0, same_words, largest, float(distances.mean()))

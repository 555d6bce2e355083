"""Adds a run to the store, with its report and manifest. Also decides when there is nothing new to add."""

import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version as package_version
from typing import Any

from debiasflow.core.display import now
from debiasflow.core.files import is_local, remove, write_file
from debiasflow.gate.checks import problem
from debiasflow.gate.figures import key_figures
from debiasflow.runs.values import Inputs, Outcome, Validation
from debiasflow.runs.workspaces import SCRATCH
from debiasflow.store.commit import commit_run, current_user, finish_files, logged_entry
from debiasflow.store.repository import latest_version, store_root
from debiasflow.store.version import REPORT, VECTORS, WORDLISTS

_PACKAGES = (
    "debiasflow",
    "numpy",
    "pyarrow",
    "pandas",
    "scipy",
    "scikit-learn",
    "prefect",
    "great-expectations",
)


def unchanged(inputs: Inputs) -> Outcome | None:
    """The newest version, if these inputs would only make it again. A damaged version is made again."""
    spec = inputs.spec
    latest = None if spec.force else latest_version(spec.store, spec.embedding_name)
    if latest is None or latest.pruned or latest.entry.summary["fingerprint"] != inputs.fingerprint():
        return None
    # On S3, digests would mean a download at every scheduled run; `verify` does that on request.
    if latest.faults() if is_local(latest.folder) else not latest.has_every_file():
        return None
    return Outcome("unchanged", spec.embedding_name, latest.entry.version, str(latest.folder))


def packages(inputs: Inputs) -> dict[str, str]:
    names = _PACKAGES + inputs.packages
    return {"python": platform.python_version()} | {name: package_version(name) for name in names}


def manifest_of(validation: Validation, flow_run_id: str | None = None) -> dict[str, Any]:
    """The manifest, less what the store adds."""
    inputs = validation.inputs
    source = {key: value for key, value in vars(inputs.source).items() if key != "path"}
    return {
        "name": inputs.spec.embedding_name,
        "kind": inputs.kind,
        "created": now(),
        "created_by": current_user(),
        "source": source | vars(validation.metrics.source),
        **inputs.ingredients.record(),
        "packages": packages(inputs),
        "prefect_flow_run_id": flow_run_id,
    }


def commit(
    validation: Validation,
    flow_run_id: str | None,
    version: int | None = None,
    before_commit: Callable[[], None] = lambda: None,
) -> Outcome:
    """Logs the run as `version`, or as rejected. Calling it again changes nothing.

    The report names the version, so this raises OvertakenError if another run has taken that number.
    `before_commit` may raise to stop the commit.
    """
    from debiasflow.report.pages import report_page  # matplotlib is slow to import

    candidate, metrics = validation.candidate, validation.metrics
    folder, inputs, store = candidate.folder, candidate.inputs, store_root(candidate.spec.store)
    if not (entry := logged_entry(store, folder)):
        remove(folder / SCRATCH)
        manifest = manifest_of(validation, flow_run_id)
        for name, content in inputs.ingredients.stored_lists.items():
            write_file(folder / WORDLISTS / name, content)
        with ThreadPoolExecutor(1) as aside:  # drawing the report keeps only one core busy
            vector_digests = aside.submit(finish_files, folder / VECTORS)
            page = report_page(metrics, manifest, version if metrics.passed else None)
        write_file(folder / REPORT, page.encode())
        failed = ", ".join(check.name for check in metrics.failed)
        before_commit()
        entry = commit_run(
            store,
            folder,
            manifest["name"],
            manifest,
            _summary(validation),
            rejection="" if metrics.passed else f"failed {failed}",
            expected_version=version,
            sign_key=candidate.spec.sign_key,
            finished=vector_digests.result(),
        )
    return Outcome("published" if entry.version else "rejected", entry.name, entry.version, str(folder))


def _summary(validation: Validation) -> dict[str, Any]:
    """What the log keeps of a run, so that `history` reads no other file."""
    inputs, metrics = validation.inputs, validation.metrics
    summary = {
        "fingerprint": inputs.fingerprint(),
        "source": inputs.source.origin,
        "source_sha256": inputs.source.sha256,
        "method": metrics.method.name,
        "attributes": metrics.attribute_names,
        "words": metrics.source.rows,
        "fit_for": metrics.fit_for,
        "uses": metrics.uses,
        "figures": key_figures(metrics.readings()),
    }
    if not metrics.passed:
        summary["causes"] = [problem(check) for check in metrics.failed]
    return summary

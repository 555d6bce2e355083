"""The pipeline from Python: a run that publishes, an audit, and methods side by side."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from debiasflow.api.settings import takes_settings
from debiasflow.core.arguments import Place, Words, valid
from debiasflow.core.cache import scratch_folder
from debiasflow.core.display import number
from debiasflow.core.files import write_page
from debiasflow.core.progress import watcher
from debiasflow.core.redaction import redact_address
from debiasflow.core.warning import warn
from debiasflow.flows.launch import launch
from debiasflow.gate.checks import problem
from debiasflow.gate.figures import measured
from debiasflow.gate.results import Metrics
from debiasflow.kinds.preparing import stored_metrics as stored_metrics
from debiasflow.kinds.resolving import resolve, save
from debiasflow.report.advice import after_rejection
from debiasflow.runs.config import RunSpec, load_spec, load_specs
from debiasflow.runs.values import attempts
from debiasflow.store.outputs import page_path

if TYPE_CHECKING:  # matplotlib is slow to import
    from debiasflow.report.comparison import MethodComparison


@takes_settings("run")
def run(source: Any = None, *, config: Place | None = None, **settings: Any) -> Any:
    """Debias an embedding, validate it, and publish a version, as `debiasflow run` does.

    Inside your own Prefect flow, it is a subflow. An argument that is given outranks the config file.

    Args:
        source: A catalogue name (default: glove.6B.50d), path, URL, version, `Embeddings` or DataFrame.
        config: A TOML file of settings.

    Returns:
        An outcome with `.name`, `.version`, `.path` and `.status`: "published", "unchanged" or "rejected".
        For a config file with several embeddings, a list of them. One that fails then gives a warning and
        the status "failed", and doesn't stop the others.

    Example:
        >>> outcome = debiasflow.run("glove.txt.gz", store="my-store")
        >>> outcome.status, outcome.name, outcome.version
        ('published', 'glove', 1)
    """
    with _with_source(source, settings) as flags:
        specs = load_specs(config, flags)
        if len(specs) == 1:
            return launch(specs[0])
        outcomes = []
        for _, outcome, error in attempts(specs, launch):
            outcomes.append(outcome)
            if error:
                warn(f"{outcome.name}: {error}")
        return outcomes


def serve(config: Path | None, flags: dict[str, Any], **schedule: Any) -> None:
    """Run on a schedule until interrupted. It takes over the process, so only the command offers it."""
    from debiasflow.flows import serve as serving

    serving.serve(config, flags, **schedule)


@takes_settings("audit")
def audit(
    source: Any = None, out: Place = "report.html", *, config: Place | None = None, **settings: Any
) -> dict[str, Any]:
    """Write the report that a run would publish, and publish nothing.

    Args:
        source: What `run` takes.
        out: Where to write the report.
        config: A TOML file of settings.

    Returns:
        What a version's metrics.json would hold.

    Example:
        >>> metrics = debiasflow.audit("glove.txt.gz", "report.html")
        >>> metrics["passed"], metrics["fit_for"]
        (True, 'training')
    """
    with _with_source(source, settings) as flags:
        return audit_spec(load_spec(config, flags), str(out)).to_json()


def audit_spec(spec: RunSpec, out: str) -> Metrics:
    from debiasflow.flows import dry_run

    return dry_run.audit(spec, out)


@takes_settings("compare")
def compare(
    source: Any = None, methods: Words | None = None, *, config: Place | None = None, **settings: Any
) -> list[dict[str, Any]]:
    """Run methods side by side, and publish nothing.

    Args:
        source: What `run` takes.
        methods: Their names. Default: all that apply.
        config: A TOML file of settings.

    Returns:
        A row for each method: whether it passes the gate, what it is fit for, and its key figures.

    Example:
        >>> rows = debiasflow.compare("glove.txt.gz", ["blind", "hard"])
        >>> [(row["method"], row["fit_for"]) for row in rows]
        [('blind', 'training'), ('hard', 'similarity')]
    """
    with _with_source(source, settings) as flags:
        return compare_spec(load_spec(config, flags), list(methods or ())).rows


def compare_spec(spec: RunSpec, methods: Sequence[str] | None, out: str | None = None) -> "MethodComparison":
    from debiasflow.flows import dry_run
    from debiasflow.report.comparison import MethodComparison

    page = None if out is None else page_path(out, *spec.input_files)
    runs = []
    for metrics in dry_run.compare(spec, methods):
        watcher().tell(f"{metrics.method.name} measured")
        runs.append(metrics)
    comparison = MethodComparison(runs)
    if page:
        write_page(page, comparison.page(spec.embedding_name, redact_address(spec.source)))
    return comparison


def before_and_after(metrics: Metrics) -> list[tuple[str, str, str]]:
    readings = measured(metrics.readings())
    return [(reading.label, number(reading.before), number(reading.after)) for reading in readings]


def findings(metrics: Metrics) -> list[str]:
    """The checks that did not pass, the caveats, and what the result is fit for."""
    problems = [problem(check) for check in metrics.checks if check.outcome != "passed"]
    return [*problems, *after_rejection(metrics.failed), *metrics.caveats(), *metrics.fitness()]


@contextmanager
def _with_source(source: Any, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The settings with the source among them. One in memory is written to a file, which a run streams."""
    if isinstance(source, str | os.PathLike | None):
        yield settings | {"source": valid(source, Place | None, "source")}
        return
    target = resolve(source, kind=settings.get("kind"))
    with scratch_folder() as folder:
        yield settings | {"source": save(target, folder), "kind": target.kind, "origin": target.name}

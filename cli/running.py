"""Commands that run the pipeline: now, on a schedule, or without publishing."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Exit, Option

from debiasflow import api
from debiasflow.cli import options
from debiasflow.cli.options import ConfigFile, Flags, RunSource
from debiasflow.cli.output import Lines, Result, Table, note, show, show_json
from debiasflow.cli.progress import watching
from debiasflow.core.display import number
from debiasflow.core.errors import DebiasflowError
from debiasflow.core.progress import STEPS


def run(
    flags: Flags, source: RunSource = None, config: ConfigFile = None, as_json: options.Json = False
) -> None:
    """Debias an embedding, validate it, and publish a version."""
    specs = api.running.load_specs(config, flags | {"source": source})
    outcomes, status = [], 0
    # Each outcome is printed as it comes, since the next run may take long.
    for _, outcome, error in api.running.attempts(specs, _launch):
        outcomes.append(asdict(outcome))
        if error and len(specs) == 1:
            raise error
        if isinstance(error, DebiasflowError):
            note(f"{outcome.name}: {error}")
            status = max(status, error.exit_status)
        elif not as_json:
            show(_outcome_lines(outcome))
        status = max(status, int(outcome.status == "rejected"))
    if as_json:
        show_json(outcomes if len(outcomes) > 1 else outcomes[0])
    raise Exit(status)


def _launch(spec: Any) -> Any:
    with watching(STEPS):
        return api.running.launch(spec)


def _outcome_lines(outcome: Any) -> Lines:
    if outcome.status == "unchanged":
        yield f"{outcome.name}@{outcome.version} is unchanged: same source, lists and settings."
    else:
        yield from _summary(api.running.stored_metrics(outcome.path))
        if outcome.status == "rejected":
            yield f"The gate rejected {outcome.name}, and nothing was published. See report.html in"
        else:
            yield f"Published {outcome.name}@{outcome.version}, with its report.html, in"
    yield outcome.path


def _summary(metrics: Any) -> Lines:
    if rows := api.running.before_and_after(metrics):
        yield from ("", Table(["", ">before", ">after"], rows), "")
    yield from api.running.findings(metrics)


def serve(
    flags: Flags,
    source: RunSource = None,
    cron: Annotated[str | None, Option(help='When to run, like "0 3 * * 1".')] = None,
    interval: Annotated[str | None, Option(help="Or how often: seconds, or like 30m, 6h, 1d.")] = None,
    timezone: Annotated[str, Option(help="The schedule's time zone, like Europe/Paris.")] = "UTC",
    port: Annotated[
        int, Option(min=0, max=65535, help="For the Prefect UI, on loopback. 0 takes a free one.")
    ] = 0,
    config: ConfigFile = None,
) -> None:
    """Regenerate on a schedule, with Prefect's scheduler and UI."""
    if source is not None:
        flags["source"] = source
    api.running.serve(config, flags, cron=cron, interval=interval, timezone=timezone, port=port)


def audit(
    flags: Flags,
    source: RunSource = None,
    out: Annotated[str, Option(metavar="FILE.html", help="Where to write the report.")] = "report.html",
    config: ConfigFile = None,
) -> Result:
    """Write the bias report for an embedding, and publish nothing."""
    spec = api.running.load_spec(config, flags | {"source": source})
    with watching(STEPS[:-1]):
        metrics = api.running.audit_spec(spec, out)
    verdict = f"A run would be {'published' if metrics.passed else 'rejected'}. The report is {out}"
    return Result(metrics.to_json(), [*_summary(metrics), verdict])


def compare(
    flags: Flags,
    source: RunSource = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat for each method. Default: all that apply.")
    ] = None,
    out: Annotated[str, Option(metavar="FILE.html", help="Where to write the chart.")] = "comparison.html",
    config: ConfigFile = None,
) -> Result:
    """Run the methods side by side: bias that remains, against usefulness."""
    spec = api.running.load_spec(config, flags | {"source": source})
    with watching():
        comparison = api.running.compare_spec(spec, method, out)
    return Result(comparison.rows, _comparison_lines(comparison, out))


def _comparison_lines(comparison: Any, out: str) -> Lines:
    # A column for each method, since there are more figures than methods.
    columns = [comparison.source_row, *comparison.rows]
    headers = [" and ".join(columns[-1]["attributes"]), "better", *(f">{row['method']}" for row in columns)]
    rows = [
        [figure.heading, figure.better, *(number(column[figure.key]) for column in columns)]
        for figure in comparison.figures
    ]
    uses = [", ".join(run.uses) or ("none shown" if run.passed else "rejected") for run in comparison.runs]
    yield Table(headers, [*rows, ["Fit for", "", "", *uses]])
    for run in comparison.runs:
        yield from (f"{run.method.name}: {api.running.problem(check)}" for check in run.failed)
    yield from (*comparison.notes, *comparison.advice, f"{out} explains each method and figure.")

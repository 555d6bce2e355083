"""Commands that run the pipeline: now, on a schedule, or without publishing."""

from dataclasses import asdict
from typing import Annotated, Any

import typer
from typer import Option

from debiasflow.cli import options
from debiasflow.cli.options import Flags
from debiasflow.cli.output import note, say, show_json, show_table

app = typer.Typer()


@app.command()
@options.with_settings
def run(
    flags: Flags,
    source: options.RunSource = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Debias an embedding, validate it, and publish a version."""
    from debiasflow.api.running import attempt, load_specs
    from debiasflow.cli.progress import watching

    specs = load_specs(config, flags | {"source": source})
    outcomes, status = [], 0
    for spec in specs:
        with watching():
            outcome, error = attempt(spec)
        outcomes.append(asdict(outcome))
        if error and len(specs) == 1:
            raise error
        if error:
            note(f"{outcome.name}: {error}")
        elif not as_json:
            _show_outcome(outcome)
        status = max(status, error.exit_status if error else int(outcome.status == "rejected"))
    if as_json:
        show_json(outcomes if len(outcomes) > 1 else outcomes[0])
    raise typer.Exit(status)


def _show_outcome(outcome: Any) -> None:
    if outcome.status == "unchanged":
        say(f"{outcome.name}@{outcome.version} is unchanged: same source, lists and settings.")
    else:
        from debiasflow.api.summaries import stored_metrics

        _show_summary(stored_metrics(outcome.path))
        if outcome.status == "rejected":
            say(f"The gate rejected {outcome.name}, and nothing was published. See report.html in")
        else:
            say(f"Published {outcome.name}@{outcome.version}, with its report.html, in")
    say(outcome.path)


def _show_summary(metrics: Any) -> None:
    from debiasflow.api.summaries import before_and_after, findings

    if rows := before_and_after(metrics):
        say()
        show_table(["", ">before", ">after"], rows)
        say()
    for sentence in findings(metrics):
        say(sentence)


@app.command()
@options.with_settings
def serve(
    flags: Flags,
    source: options.RunSource = None,
    cron: Annotated[str | None, Option(help='When to run, like "0 3 * * 1".')] = None,
    interval: Annotated[str | None, Option(help="Or how often: seconds, or like 30m, 6h, 1d.")] = None,
    timezone: Annotated[str, Option(help="The schedule's time zone, like Europe/Paris.")] = "UTC",
    port: Annotated[
        int, Option(min=0, max=65535, help="For the Prefect UI, on loopback. 0 takes a free one.")
    ] = 0,
    config: options.ConfigFile = None,
) -> None:
    """Regenerate on a schedule, with Prefect's scheduler and UI."""
    from debiasflow.api import running

    if source is not None:
        flags["source"] = source
    running.serve(config, flags, cron=cron, interval=interval, timezone=timezone, port=port)


@app.command()
@options.with_settings
def audit(
    flags: Flags,
    source: options.RunSource = None,
    out: Annotated[str, Option(metavar="FILE.html", help="Where to write the report.")] = "report.html",
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Write the bias report for an embedding, and publish nothing."""
    from debiasflow.api.running import audit_spec, load_spec
    from debiasflow.cli.progress import watching

    with watching():
        metrics = audit_spec(load_spec(config, flags | {"source": source}), out)
    if as_json:
        show_json(metrics.to_json())
    else:
        _show_summary(metrics)
        say(f"A run would be {'published' if metrics.passed else 'rejected'}. The report is {out}")


@app.command()
@options.with_settings
def compare(
    flags: Flags,
    source: options.RunSource = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat for each method. Default: all that apply.")
    ] = None,
    out: Annotated[str, Option(metavar="FILE.html", help="Where to write the chart.")] = "comparison.html",
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Run the methods side by side: bias that remains, against usefulness."""
    from debiasflow.api.running import load_spec
    from debiasflow.api.summaries import Comparison
    from debiasflow.cli.progress import watching

    with watching():
        comparison = Comparison(load_spec(config, flags | {"source": source}), method, out)
    rows = comparison.rows
    if as_json:
        return show_json(rows)
    # A column for each method, since there are more figures than methods.
    headers = [
        " and ".join(rows[0]["attributes"]),
        "better",
        ">source",
        *(f">{row['method']}" for row in rows),
    ]
    show_table(headers, [*comparison.figure_rows(), ["Fit for", "", "", *map(_uses, rows)]])
    for line in comparison.advice:
        say(line)
    return say(f"{out} explains each method and figure.")


def _uses(row: dict[str, Any]) -> str:
    from debiasflow.api import uses_of

    return ", ".join(uses_of(row)) or ("none shown" if row["passed"] else "rejected")

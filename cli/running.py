"""Commands that run the pipeline: now, on a schedule, or without publishing."""

from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from debiasflow.cli import options
from debiasflow.cli.output import note, say, show_json, show_table
from debiasflow.cli.versions import SignKey
from debiasflow.core.display import number
from debiasflow.core.redaction import redact

if TYPE_CHECKING:
    from debiasflow.runs.config import RunSpec
    from debiasflow.runs.values import Outcome

app = typer.Typer()


Flags = dict[str, Any]
_READING = {
    "source": options.RunSource,
    "name": options.Name,
    "encoding": options.Encoding,
    "skip_bad_tokens": options.SkipBadTokens,
    "hide_names": Annotated[
        str | None, Option(metavar="FILE", help="For an encoder: more names to hide, one a line.")
    ],
    "keep_phrases": Annotated[
        str | None,
        Option(metavar="FILE", help="For an encoder: phrases that are no person's name, one a line."),
    ],
}
_PUBLISHING = _READING | {"method": options.Method, "dask": options.Dask, "sign_key": SignKey}


@app.command()
@options.with_settings(
    **_PUBLISHING,
    analogies=options.Analogies,
    sha256=Annotated[str | None, Option(metavar="DIGEST", help="Refuse a source with any other digest.")],
    force=Annotated[bool, Option("--force", help="Publish even if nothing has changed.")],
)
def run(flags: Flags, config: options.ConfigFile = None, as_json: options.Json = False) -> None:
    """Debias an embedding, validate it, and publish a version."""
    from debiasflow.cli.progress import watching
    from debiasflow.flows.launch import launch
    from debiasflow.runs.config import load_specs
    from debiasflow.runs.values import attempts

    def watched(spec: "RunSpec") -> "Outcome":
        with watching():
            return launch(spec)

    specs, outcomes, status = load_specs(config, flags), [], 0
    for spec, outcome, error in attempts(specs, watched):
        outcomes.append(outcome)
        status = max(status, getattr(error, "exit_status", outcome.status == "rejected"))
        if error and len(specs) == 1:
            raise error
        if error:
            note(f"{spec.embedding_name}: {error}")
        elif not as_json:
            _show_outcome(outcome)
    if as_json:
        show_json(list(map(asdict, outcomes)) if len(outcomes) > 1 else asdict(outcomes[0]))
    raise typer.Exit(status)


def _show_outcome(outcome: "Outcome") -> None:
    from debiasflow.cli.summary import show_summary
    from debiasflow.kinds.preparing import stored_metrics
    from debiasflow.store.version import REPORT

    if outcome.status == "unchanged":
        say(f"{outcome.name}@{outcome.version} is unchanged: same source, lists and settings.")
    else:
        show_summary(stored_metrics(str(outcome.path)))
        if outcome.status == "rejected":
            say(f"The gate rejected {outcome.name}, and nothing was published. See {REPORT} in")
        else:
            say(f"Published {outcome.name}@{outcome.version}, with its {REPORT}, in")
    say(str(outcome.path))


@app.command()
@options.with_settings(
    **_PUBLISHING,
    webhook=Annotated[str | None, Option(metavar="URL", help="Told of each rejected or failed run.")],
)
def serve(
    flags: Flags,
    cron: Annotated[str | None, Option(help='When to run, like "0 3 * * 1".')] = None,
    interval: Annotated[str | None, Option(help="Or how often: seconds, or like 30m, 6h, 1d.")] = None,
    timezone: Annotated[str, Option(help="The schedule's time zone, like Europe/Paris.")] = "UTC",
    config: options.ConfigFile = None,
    port: Annotated[
        int, Option(min=0, max=65535, help="For the Prefect UI, on loopback. 0 takes a free one.")
    ] = 0,
) -> None:
    """Regenerate on a schedule, with Prefect's scheduler and UI."""
    from debiasflow.flows.supervision import schedule
    from debiasflow.flows.supervision.timing import parse_timing

    def ready(ui_url: str, next_run: datetime) -> None:
        say(f"Prefect UI: {ui_url}")
        say(f"Next run: {next_run:%a %Y-%m-%d %H:%M:%S} {timezone}. Press Ctrl-C to stop.")

    timing = parse_timing(cron, interval, timezone)
    with suppress(KeyboardInterrupt):  # the ordinary way to end
        schedule.serve(config, flags, timing, port, ready)


@app.command()
@options.with_settings(**_READING, method=options.Method, analogies=options.Analogies)
def audit(
    flags: Flags,
    out: Annotated[str, Option(metavar="FILE.html", help="Where to write the report.")] = "report.html",
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Write the bias report for an embedding, and publish nothing."""
    from debiasflow.cli.progress import watching
    from debiasflow.cli.summary import show_summary
    from debiasflow.core.progress import STEPS
    from debiasflow.flows import dry_run
    from debiasflow.runs.config import load_spec

    with watching(STEPS[:-1]):
        metrics = dry_run.audit(load_spec(config, flags), out)
    if as_json:
        return show_json(metrics.to_json())
    show_summary(metrics)
    return say(f"A run would be {'published' if metrics.passed else 'rejected'}. The report is {out}")


@app.command()
@options.with_settings(**_READING)
def compare(
    flags: Flags,
    method: Annotated[
        list[str] | None, Option(help="Repeat for each method. Default: all that apply.")
    ] = None,
    out: Annotated[str, Option(metavar="FILE.html", help="Where to write the chart.")] = "comparison.html",
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Run the methods side by side: bias that remains, against usefulness."""
    from debiasflow.core.files import write_page
    from debiasflow.flows import dry_run
    from debiasflow.gate.figures import columns
    from debiasflow.report import overviews
    from debiasflow.report.headlines import problem
    from debiasflow.runs.config import load_spec
    from debiasflow.store.outputs import page_path

    spec = load_spec(config, flags)
    page, runs = page_path(out, *spec.input_files), []
    for metrics in dry_run.compare(spec, method):
        note(f"{metrics.method.name} measured")
        runs.append(metrics)
    write_page(page, overviews.comparison_page(spec.embedding_name, redact(spec.source), runs))
    rows = list(map(overviews.comparison_row, runs))
    if as_json:
        return show_json(rows)
    # A column for each method, since there are more figures than methods.
    shown = [overviews.source_row(*runs), *rows]
    show_table(
        [" and ".join(rows[0]["attributes"]), "better", *(f">{row['method']}" for row in shown)],
        [
            *(
                [each.heading, each.better, *(number(row[each.key]) for row in shown)]
                for each in columns(runs[0].figures(), rows)
            ),
            [
                "Fit for",
                "",
                "",
                *(row["fit_for"] or ("none shown" if row["passed"] else "rejected") for row in rows),
            ],
        ],
    )
    for metrics in runs:
        for check in metrics.failed:
            say(f"{metrics.method.name}: {problem(check)}")
    for line in (*overviews.other_starts(runs), *overviews.advice(runs)):
        say(line)
    return say(f"{out} explains each method and figure.")

"""The command that judges an embedding as it stands, for a team's CI."""

from typing import Annotated

import typer
from typer import Option

from debiasflow.cli import options
from debiasflow.cli.output import say, show_json, show_table
from debiasflow.core.display import number, precise, threshold

app = typer.Typer()


@app.command()
@options.with_settings
def check(
    flags: options.Flags,
    source: options.Source,
    config: options.ConfigFile = None,
    out: Annotated[str | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
    as_json: options.Json = False,
) -> None:
    """Judge vectors, a model or records as they stand. Exits 1 if a check fails."""
    from debiasflow.api.checking import judge

    standing = judge(source, config, flags, out)
    if as_json:
        show_json(standing.model_dump(mode="json"))
    else:
        rows = [
            [
                each.claim,
                "" if each.value is None else precise(each.value),
                threshold(each.minimum, each.maximum),
                each.outcome,
            ]
            for each in standing.checks
        ]
        show_table(["check", ">value", "limit", "outcome"], rows)
        if found := standing.downstream:
            say(f"The classifier's accuracy is {number(found.accuracy)}.")
        for notice in standing.caveats():
            say(notice)
        verdict = ["The vectors passed." if standing.passed else "The vectors FAILED."]
        if standing.passed and standing.unmeasured:
            verdict.append(f"{len(standing.unmeasured)} of the checks had nothing to measure.")
        if standing.passed and not standing.downstream:
            verdict.append("Whether they are fit for training needs labelled data (--data).")
        say(" ".join(verdict))
    raise typer.Exit(not standing.passed)

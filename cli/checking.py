"""The command that judges an embedding as it stands, for a team's CI."""

from typing import Annotated, Any

import typer
from typer import Option

from debiasflow.api import fitness
from debiasflow.cli import options
from debiasflow.cli.output import say, show_json, show_table
from debiasflow.core.display import number, precise, threshold
from debiasflow.core.redaction import redact_address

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

    scores = judge(source, config, flags, out)
    if as_json:
        show_json(scores.model_dump(mode="json"))
    else:
        _show_scores(scores, redact_address(source))
    raise typer.Exit(not scores.passed)


def _show_scores(scores: Any, name: str) -> None:
    rows = [
        [
            result.claim,
            "" if result.value is None else precise(result.value),
            threshold(result.minimum, result.maximum),
            result.outcome,
        ]
        for result in scores.checks
    ]
    show_table(["check", ">value", "limit", "outcome"], rows)
    if scores.downstream:
        say(f"The classifier's accuracy is {number(scores.downstream.accuracy)}.")
    elif "training" in scores.uses:
        say("No classifier was trained. --data measures one on your own labelled texts.")
    for caveat in scores.caveats():
        say(caveat)
    if scores.passed and scores.unmeasured:
        say(f"{len(scores.unmeasured)} of the checks had nothing to measure.")
    say(f"{'Passed' if scores.passed else 'FAILED'}. {fitness(name, scores.uses)}")

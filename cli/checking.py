"""The command that judges an embedding as it stands, for a team's CI."""

from typing import Annotated, Any

import typer
from typer import Option

from debiasflow.api import fitness
from debiasflow.cli import options
from debiasflow.cli.evaluating import show_slots
from debiasflow.cli.output import say, show_json, show_table
from debiasflow.cli.progress import watching
from debiasflow.core.display import listed, number, precise, threshold

app = typer.Typer()


@app.command()
@options.with_settings
def check(
    flags: options.Flags,
    source: options.CheckSource = None,
    config: options.ConfigFile = None,
    out: Annotated[str | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
    as_json: options.Json = False,
) -> None:
    """Judge vectors, a model or records as they stand. Exits 1 if a check fails."""
    from debiasflow.api.checking import judge

    with watching():
        result = judge(source, config, flags, out)
    if as_json:
        show_json(result.scores.model_dump(mode="json"))
    else:
        _show_result(result)
    raise typer.Exit(not result.scores.passed)


def _show_result(result: Any) -> None:
    scores = result.scores
    rows = [
        [
            check.claim,
            "" if check.value is None else precise(check.value),
            threshold(check.minimum, check.maximum),
            check.outcome,
        ]
        for check in scores.checks
    ]
    show_table(["check", ">value", "limit", "outcome"], rows)
    if result.search:
        show_slots(result.search)
    if scores.downstream:
        say(f"The classifier's accuracy is {number(scores.downstream.accuracy)}.")
    for advice in result.advice:
        say()
        say(f"Failed: {listed([check.name for check in advice.checks])}.")
        if words := [word for check in advice.checks for word in check.words]:
            say(f"  The worst words: {', '.join(words)}.")
        for sentence in advice.sentences:
            say(f"  {sentence}")
    if result.advice:
        say()
    for sentence in [*result.notes, *result.notices]:
        say(sentence)
    if scores.passed and scores.unmeasured:
        say(f"{len(scores.unmeasured)} of the checks had nothing to measure.")
    say(f"{result.verdict} {fitness(result.name, scores.uses)}")

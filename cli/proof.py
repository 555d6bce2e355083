"""Commands for an auditor or a team's CI: what is this file, and where is the proof?"""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument, Option

import debiasflow
from debiasflow.api import DEFAULT_STORE, fitness
from debiasflow.cli import options
from debiasflow.cli.output import say, show_json, show_table

app = typer.Typer()

_COMPARED = "It is unchanged, and holds the vectors that the store has."
_NOT_COMPARED = "It is unchanged by its own record. It was not compared with a store's vectors."


@app.command()
def identify(
    file: Annotated[str, Argument(metavar="FILE", help="An export, or a copy of a version's own files.")],
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """Which version a file came from, and whether it is unchanged. Exits 1 if it was changed."""
    identity = debiasflow.identify(file, store)
    if as_json:
        show_json(asdict(identity))
    else:
        say(f"{file} {'is' if identity.unchanged else 'claims to be'} from {identity.ref}.")
        show_table(["recorded", ""], identity.provenance.items())
        for fault in identity.faults:
            say(fault)
        if not identity.unchanged:
            say(f"FAILED. {identity.advice}".strip())
        else:
            say(fitness(identity.ref, identity.uses))
            say(_COMPARED if identity.compared else _NOT_COMPARED)
    raise typer.Exit(not identity.unchanged)


@app.command()
def evidence(
    ref: options.Ref,
    out: Annotated[str, Argument(metavar="OUT.zip")],
    export: Annotated[
        str | None,
        Option(metavar="PATH", help="Also cover this export of the version, such as an ONNX folder."),
    ] = None,
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Pack a version's record for a third party, who can check it without debiasflow."""
    written = debiasflow.Store(store).evidence(ref, out, export=export)
    if as_json:
        show_json(written)
        return
    say(f"Wrote the evidence for {written['ref']} to {out}. Its README.txt says how to check it.")
    say(fitness(written["ref"], written["uses"]))
    say(f"Send the log's head by another route: {written['log_head']}")
    if export:
        say(f"With it, send the export's digest: {written['export_sha256']}")

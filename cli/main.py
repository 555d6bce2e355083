"""Assembles the commands, and turns failures into a message and an exit status."""

import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Annotated

import typer

from debiasflow.cli import checking, evaluating, files, proof, queries, running, versions, wordlists
from debiasflow.cli.output import note
from debiasflow.core.children import prepare_quick_exit
from debiasflow.core.errors import DataWarning, DebiasflowError, outside_failures
from debiasflow.flows.supervision.interrupts import resend_dropped_interrupts

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for commands in (running, queries, evaluating, versions, checking, proof, files, wordlists):
    app.add_typer(commands.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("debiasflow"))
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Debias word embeddings, check the result, and keep a record.

    SOURCE is a catalogue name, a path, a URL or a REF. A REF is NAME, NAME@3, NAME@latest or NAME@alias.
    End it with @sha256:DIGEST to refuse any other vectors.

    Exit status: 0 done; 1 a check said no; 2 bad input; 3 the network or disk failed.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resend_dropped_interrupts()
    prepare_quick_exit()
    # Our warnings are for the user; those of our dependencies are not.
    warnings.showwarning = lambda message, category, *_, **__: (
        note(f"Warning: {message}") if issubclass(category, DataWarning) else None
    )
    status = 0
    try:
        with outside_failures():
            try:
                app(prog_name="debiasflow")
            except SystemExit as ended:
                status = int(ended.code or 0)
            with suppress(BrokenPipeError):
                sys.stdout.flush()
    except DebiasflowError as error:
        note(str(error))
        status = error.exit_status
    except KeyboardInterrupt:
        status = 130
    # Unloading the big libraries takes seconds, and an interrupted thread would print a traceback.
    os._exit(status)

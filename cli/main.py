"""Assembles the commands, and turns failures into a message and an exit status."""

import gc
import os
import signal
import sys
import traceback
import warnings
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from debiasflow.cli import files, judging, proof, queries, running, versions
from debiasflow.cli.options import as_command
from debiasflow.cli.output import note
from debiasflow.core.children import prepare_quick_exit, resend_dropped_interrupts
from debiasflow.core.errors import DataWarning, DebiasflowError, exception_chain, outside_failures
from debiasflow.core.redaction import redact

_UNEXPECTED = 4
_READER_GONE = 141  # as a shell reports any program whose output is cut off, by `head` for example

_JOBS: dict[str, list[Any]] = {
    "Debias and publish": [running.run, running.serve, running.audit, running.compare],
    "Take names out of documents": [files.blind],
    "Judge any embedding": [judging.check, judging.evaluate],
    "Use a version": [files.export, files.apply, versions.promote, versions.rollback],
    "Keep the record": [versions.history, versions.diff, versions.prune],
    "Prove it": [proof.verify, versions.accept, proof.reproduce, proof.identify, proof.evidence],
    "Question word vectors": [
        queries.bias,
        queries.weat,
        queries.occupations,
        queries.analogy,
        queries.neighbours,
        queries.similarity,
    ],
    "Prepare inputs": [files.catalogue, files.convert, files.wordlists],
}


class _CommandsByJob(TyperGroup):
    """Typer's own panels would double the time that `--help` takes."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, functions in _JOBS.items():
            names = [function.__name__ for function in functions]
            rows = [(f"{name:<11}", self.commands[name].get_short_help_str(limit=120)) for name in names]
            with formatter.section(job):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_CommandsByJob,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _function in chain(*_JOBS.values()):
    _epilog = files.ON_FORMATS if _function in (files.convert, files.export) else None
    app.command(epilog=_epilog)(as_command(_function))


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
    """Debias embeddings, check the result, and keep a record.

    SOURCE is a catalogue name, a path, a URL or a REF. A REF is NAME, NAME@3, NAME@latest or NAME@alias.
    End it with @sha256:DIGEST to refuse any other vectors.

    Exit status: 0 done; 1 a check said no; 2 bad input; 3 the network or disk failed; 4 an unexpected error.
    """


def main() -> None:
    status = _UNEXPECTED
    try:
        _prepare_process()
        status = run_command(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    except BaseException as error:  # Python's own status for it is 1, which here means that a check said no
        note(redact(traceback.format_exc() if sys.flags.dev_mode else f"{type(error).__name__}: {error}"))
        note("This error was unexpected. To see where it arose, run again with PYTHONDEVMODE=1.")
    finally:
        # Unloading the big libraries takes seconds, and an interrupted thread would print a traceback.
        os._exit(status)


def _prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Most of a short run is imports. They make no garbage, so collecting only wastes time.
    gc.set_threshold(200_000, 20, 100)
    os.environ["DO_NOT_TRACK"] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resend_dropped_interrupts()
    prepare_quick_exit()


def run_command(arguments: list[str]) -> int:
    """Run a command line in this process, and return its exit status. An unexpected error is raised."""
    try:
        with outside_failures(), warnings.catch_warnings():
            warnings.showwarning = partial(_show_warning, set())
            return _invoke(arguments)
    except DebiasflowError as error:
        note(str(error))
        return error.exit_status


def _show_warning(shown: set[str], message: Warning | str, category: type[Warning], *place: Any) -> None:
    """Our warnings are for the user, each once. Those of our dependencies are not."""
    if issubclass(category, DataWarning) and str(message) not in shown:
        shown.add(str(message))
        note(f"Warning: {message}")


def _invoke(arguments: list[str]) -> int:
    try:
        status = app(arguments, prog_name="debiasflow")
    except SystemExit as ended:
        status, cause = ended.code or 0, ended.__context__
        # Typer also exits with 1 after a broken pipe or an EOFError, and so may a library.
        if status not in (0, 2) and not isinstance(cause, typer.Exit):
            if any(isinstance(error, BrokenPipeError) for error in exception_chain(cause)):
                return _READER_GONE
            raise (cause and cause.__cause__) or cause or ended from None
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    return int(status)

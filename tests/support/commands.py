"""Runs a command in this process, which saves the seconds that starting one takes."""

import io
import json
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple

from debiasflow.cli.main import run_command


class Printed(NamedTuple):
    stdout: str
    stderr: str


def cli(*arguments, status=0, cwd="."):
    """Run `debiasflow ARGUMENTS`, which must exit with `status`. Errors and warnings are in `.stderr`."""
    with chdir(cwd), redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
        ended = run_command(list(map(str, arguments)))
    assert ended == status, f"exit status {ended}\n{stdout.getvalue()}{stderr.getvalue()}"
    return Printed(stdout.getvalue(), stderr.getvalue())


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)

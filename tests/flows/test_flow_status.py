"""Status 1 means that a check said no. Nothing else may end a command with it."""

import os
import subprocess
import sys

import pytest

from support import EXCERPT
from support.running import command

pytestmark = pytest.mark.processes

FAILING = """
import sys, typer
from debiasflow.cli.main import app, main

@app.command()
def work():
    {}

main()
"""


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("raise KeyError('https://me:hunter2@127.0.0.1/a')", 4, "KeyError"),
        ("raise EOFError('cut short')", 4, "EOFError: cut short"),
        ("sys.exit(1)", 4, "unexpected"),
        ("sys.exit('a library gave up')", 4, "gave up"),
        ("print('x' * 100_000)", 141, ""),
        ("raise typer.Exit(1)", 1, ""),
    ],
)
def test_only_a_verdict_exits_with_1(line, status, words):
    reader, writer = os.pipe()
    os.close(reader)
    program = [sys.executable, "-P", "-c", FAILING.format(line), "work"]
    done = subprocess.run(program, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == status and words in done.stderr
    assert "Traceback" not in done.stderr and "hunter2" not in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "verb"),
    [
        (".env", "NAME=Jo".encode("utf-16"), "audit"),
        ("pyproject.toml", b"[project", "run"),
    ],
)
def test_a_file_that_prefect_cannot_read_is_named(tmp_path, name, content, verb):
    (tmp_path / name).write_bytes(content)
    assert name in command(verb, EXCERPT, cwd=tmp_path, status=2).stderr

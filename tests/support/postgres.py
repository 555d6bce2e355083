"""A PostgreSQL server of the test's own, which listens only on a socket in its folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def postgres():
    """Yields a function that runs SQL, with bytes for COPY if any, and returns what psql prints."""
    # The client must come from the same installation, and a machine may have several.
    folders = [Path(folder, "initdb").resolve().parent for folder in os.get_exec_path()]
    folders = [folder for folder in folders if (folder / "initdb").exists() and (folder / "psql").exists()]
    if not folders:
        pytest.skip("needs PostgreSQL's initdb and psql on the PATH")
    programs = folders[-1]
    user = "nobody" if os.getuid() == 0 else None  # the server doesn't run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, content=None):
            command = [programs / program, *arguments]
            done = subprocess.run(
                command, input=content, capture_output=True, user=user, cwd=folder, check=False
            )
            assert not done.returncode, done.stderr.decode()
            return done.stdout

        run("initdb", "-D", "data", "-U", "test", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-k {folder} -h '' -F")
        try:
            client = ["-XqAt", "-h", folder, "-U", "test", "-d", "postgres"]
            yield lambda sql, content=None: run("psql", *client, "-c", sql, content=content)
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

"""Real processes for tests: started, watched, signalled, and checked for leftovers."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from support.running import COMMAND

_MARK = "TEST_PROCESS_MARK"


def wait_for(condition, seconds=240, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


class Process:
    """A command in the background. Its descendants are known by a variable, which even an orphan keeps."""

    def __init__(self, *arguments, module=None, env=None, **options):
        self._mark = secrets.token_hex(8)
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        program = [sys.executable, "-P", "-m", module] if module else COMMAND
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log}
        variables = os.environ | (env or {}) | {_MARK: self._mark}
        self.popen = subprocess.Popen(
            [*program, *map(str, arguments)],
            env={name: str(value) for name, value in variables.items() if value is not None},
            start_new_session=True,
            **streams | options,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        print(self.output)  # pytest shows it beside a failure
        for process in self.family():
            with suppress(psutil.Error):
                process.kill()
        self.popen.wait()
        self._log.close()

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def family(self, word=""):
        """The living processes, itself included, with `word` in their command line."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get(_MARK) == self._mark
            and word in " ".join(process.info["cmdline"] or ())
        ]

    def expect(self, text, after=0):
        """Wait for `text` beyond position `after` of the output, and return the position of its end."""
        wait_for(lambda: text in self.output[after:] or self.popen.poll() is not None)
        return self.output.index(text, after) + len(text)

    def stop(self, how):
        """Ctrl-C reaches the whole process group; other signals only the command."""
        (os.killpg if how == signal.SIGINT else os.kill)(self.popen.pid, how)
        return self.end()

    def end(self):
        """The exit status, once nothing is left running."""
        status = self.popen.wait(240)
        wait_for(lambda: not self.family(), 60)
        assert "Traceback" not in self.output
        return status

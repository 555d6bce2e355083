import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from debiasflow.flows.supervision.prefect_setup import held_interrupts

pytestmark = pytest.mark.processes


def test_a_library_that_swallows_errors_cannot_lose_ctrl_c():
    finished = []
    with pytest.raises(KeyboardInterrupt), held_interrupts(), suppress(BaseException):
        signal.raise_signal(signal.SIGINT)
        finished.append(True)
    assert finished
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


INTERRUPTED_IN_A_FINALIZER = """
import signal, time
from debiasflow.cli.main import app, main

class Garbage:
    def __del__(self):
        signal.raise_signal(signal.{})

@app.command()
def work():
    Garbage()
    time.sleep(20)

signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_that_arrives_during_a_finalizer_still_stops_a_command(name):
    program = [sys.executable, "-P", "-c", INTERRUPTED_IN_A_FINALIZER.format(name), "work"]
    done = subprocess.run(program, capture_output=True, text=True)
    assert done.returncode == 130 and "Traceback" not in done.stderr

"""Times one command as a whole process, with the memory of all its processes together."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

_STAGE = re.compile(r"(\w+) \(([0-9.]+) s\)")


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float  # with those of the children that it waited for
    peak_mib: float  # the largest sum of resident sizes, sampled every 50 ms
    stages: dict[str, float]  # from lines like "convert (1.2 s)"


def time_command(command: Sequence[object]) -> Timing:
    with tempfile.TemporaryFile("w+") as output:
        started, cpu_before, peak = time.perf_counter(), _children_cpu(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, _resident(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(f"{command} exited with {process.returncode}:\n{text}")
    stages = {name: float(value) for name, value in _STAGE.findall(text)}
    return Timing(seconds, _children_cpu() - cpu_before, peak / 2**20, stages)


def _children_cpu() -> float:
    return os.times().children_user + os.times().children_system


def _resident(pid: int) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total

"""Times debiasflow against WEFE 1.0.1 and an earlier commit, and at larger sizes. Prints Markdown tables.

Run it in an environment with the test extra. Inputs and WEFE's own environment go into --folder.
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import psutil
from inputs import shaped
from timing import Timing, time_command

ROOT = Path(__file__).parents[1]
JOBS = Path(__file__).with_name("jobs.py")
COMMAND = [sys.executable, "-m", "debiasflow"]
SUITES = ("peer", "latency", "scale", "cluster", "commit")


class Bench:
    def __init__(self, folder: Path, repeats: int, against: str) -> None:
        self.folder, self.repeats, self.against = folder, repeats, against
        self.store = folder / "store"
        os.environ["DEBIASFLOW_CACHE"] = str(folder / "cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        reference = Path(os.environ.get("DEBIASFLOW_REFERENCE", folder / "reference"))
        subprocess.run([sys.executable, ROOT / "tests" / "fetch_reference.py", reference], check=True)
        self.glove = reference / "glove.6B.50d.txt"
        self.pipeline(self.glove)  # migrates Prefect's database

    def pipeline(self, source: Path, *flags: str, command: Sequence[str] = COMMAND) -> Timing:
        for stale in (self.store, self.folder / "cache" / "converted"):
            shutil.rmtree(stale, ignore_errors=True)
        return self.again(source, *flags, command=command)

    def again(self, source: Path, *flags: str, command: Sequence[str] = COMMAND) -> Timing:
        return time_command([*command, "run", source, "--store", self.store, "--name", "timed", *flags])

    def library(self, python: str | Path, name: str, source: Path) -> Timing:
        (self.folder / "out").unlink(missing_ok=True)
        return time_command([python, JOBS, name, source, self.folder / "out"])

    def in_turn(self, contestants: dict[str, Callable[[], Timing]]) -> dict[str, Timing]:
        """Each one's median run. Taking turns spreads the machine's slow spells over all of them."""
        rounds = [{name: run() for name, run in contestants.items()} for _ in range(self.repeats)]
        return {
            name: sorted((each[name] for each in rounds), key=lambda timing: timing.seconds)[
                self.repeats // 2
            ]
            for name in contestants
        }

    def peer(self) -> None:
        python = self.folder / "wefe" / "bin" / "python"
        if not python.exists():
            venv.create(python.parents[1], with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "wefe==1.0.1", "gensim==4.4.0"], check=True)
        _header("Input", "What", "Seconds", "Times faster", "Peak MiB", "Stages, in seconds")
        for width in (50, 300):
            source = shaped(self.glove, 400_000, width, self.folder)
            timings = self.in_turn(
                {
                    "WEFE": lambda source=source: self.library(python, "wefe", source),
                    "library": lambda source=source: self.library(sys.executable, "debiasflow", source),
                    "pipeline": lambda source=source: self.pipeline(source),
                }
            )
            for name, timing in timings.items():
                ratio = f"{timings['WEFE'].seconds / timing.seconds:.1f}"
                _row(
                    f"400,000 × {width}",
                    name,
                    f"{timing.seconds:.1f}",
                    ratio,
                    f"{timing.peak_mib:.0f}",
                    _stages(timing),
                )

    def commit(self) -> None:
        """The earlier commit runs on this environment's libraries, so that only our own code differs."""
        earlier = self.folder / f"commit-{self.against}"
        if not earlier.exists():
            install = ["pip", "install", "-q", "--no-deps", "--target", earlier]
            subprocess.run(
                [sys.executable, "-m", *install, f"git+{ROOT.as_uri()}@{self.against}"], check=True
            )
        old = ["env", f"PYTHONPATH={earlier}", *COMMAND]
        _header("Input", "Run", "Commit", "Seconds", "Ratio", "CPU seconds", "Peak MiB", "Stages, in seconds")
        for width in (50, 300):
            source, runs = shaped(self.glove, 400_000, width, self.folder), {}
            for commit, command in ((self.against, old), ("this", COMMAND)):
                runs[f"first {commit}"] = partial(self.pipeline, source, command=command)
                runs[f"unchanged {commit}"] = partial(self.again, source, command=command)
            timings = self.in_turn(runs)
            for run, commit in product(("first", "unchanged"), (self.against, "this")):
                timing = timings[f"{run} {commit}"]
                ratio = timing.seconds / timings[f"{run} {self.against}"].seconds
                cells = f"{timing.seconds:.1f}", f"{ratio:.2f}", f"{timing.cpu_seconds:.1f}"
                _row(f"400,000 × {width}", run, commit, *cells, f"{timing.peak_mib:.0f}", _stages(timing))

    def latency(self) -> None:
        self.pipeline(self.glove)
        load = f"import debiasflow; debiasflow.load('timed', {str(self.store)!r})"
        commands = {
            "--help": [*COMMAND, "--help"],
            "neighbours": [*COMMAND, "neighbours", "timed", "nurse", "--store", self.store],
            "weat": [*COMMAND, "weat", "timed", "--store", self.store],
            "load": [sys.executable, "-c", load],
            "run, unchanged": [*COMMAND, "run", self.glove, "--store", self.store, "--name", "timed"],
        }
        _header("Command", "Seconds")
        timings = self.in_turn(
            {name: lambda each=each: time_command(each) for name, each in commands.items()}
        )
        for name, timing in timings.items():
            _row(name, f"{timing.seconds:.2f}")

    def scale(self, *flags: str) -> None:
        _header("Input", f"Seconds {' '.join(flags)}", "Peak MiB", "Stages, in seconds")
        for rows, width in ((400_000, 50), (4_000_000, 50), (400_000, 300), (2_200_000, 300)):
            timing = self.pipeline(shaped(self.glove, rows, width, self.folder), *flags)
            _row(f"{rows:,} × {width}", f"{timing.seconds:.1f}", f"{timing.peak_mib:.0f}", _stages(timing))

    def cluster(self) -> None:
        self.scale("--dask", "local")


def _header(*titles: str) -> None:
    print()
    _row(*titles)
    print("|---" * len(titles) + "|")


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def _stages(timing: Timing) -> str:
    return ", ".join(f"{name} {seconds:.1f}" for name, seconds in timing.stages.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="default: peer and latency")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "benchmarks")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--against", default="f2e4f5a", help="for the suite named commit")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    memory = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} cores, {memory:.0f} GiB, Python {sys.version.split()[0]}")
    bench = Bench(arguments.folder.absolute(), arguments.repeats, arguments.against)
    for suite in arguments.suite or SUITES[:2]:
        getattr(bench, suite)()

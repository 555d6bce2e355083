"""Ways to run the product: as the real command, or its steps without waiting for Prefect."""

import json
import subprocess
import sys
from pathlib import Path

from debiasflow.flows.debias import run_steps
from debiasflow.kinds.words import charts
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import RejectedError
from support import EXCERPT

COMMAND = [sys.executable, "-P", "-m", "debiasflow"]
_DRAWN, _draw = {}, charts.report_charts


def _charts_drawn_once(own):
    """Drawing is half of a small run, and hundreds of tests publish the same figures."""
    key = own.model_dump_json()
    if key not in _DRAWN:
        _DRAWN[key] = _draw(own)
    return _DRAWN[key]


charts.report_charts = _charts_drawn_once


def command(*arguments, status=0, **options):
    """Run `debiasflow ARGUMENTS`, which must exit with `status` and without a traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=300, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def command_json(*arguments, **options):
    return json.loads(command(*arguments, "--json", **options).stdout)


def publish(store, source=EXCERPT, *, name="glove", force=False, **settings):
    """The flow's own steps, without a server. `settings` are keys of the config file."""
    try:
        return run_steps(RunSpec(source=source, store=store, name=name, force=force, **settings))
    except RejectedError as rejection:
        return rejection.outcome


def read_json(outcome, name="metrics.json"):
    return json.loads((Path(outcome.path) / name).read_bytes())

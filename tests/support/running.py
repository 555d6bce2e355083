"""Ways to run the product: as the real command, or its steps without waiting for Prefect."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

from support import EXCERPT

COMMAND = [sys.executable, "-P", "-m", "debiasflow"]


@cache
def _draw_charts_once():
    """Drawing is half of a small run, and hundreds of tests publish the same figures."""
    from debiasflow.kinds.words import charts

    draw, drawn = charts.report_charts, {}

    def remembered(own):
        if (key := own.model_dump_json()) not in drawn:
            drawn[key] = draw(own)
        return drawn[key]

    charts.report_charts = remembered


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
    from debiasflow import RunSpec
    from debiasflow.flows.debias import run_steps  # the quick tests never import Prefect
    from debiasflow.tasks import RejectedError

    _draw_charts_once()
    try:
        return run_steps(RunSpec(source=source, store=store, name=name, force=force, **settings))
    except RejectedError as rejection:
        return rejection.outcome


def read_json(outcome, name="metrics.json"):
    return json.loads((Path(outcome.path) / name).read_bytes())

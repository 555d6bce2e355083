"""`prefect_api` as library code uses it, in a program with threads, a loop and logging of its own."""

import pytest

from support.processes import Process
from support.web import closed_url

pytestmark = pytest.mark.processes

PROGRAM = """
import asyncio, gc, logging, os, signal, sys, threading
from concurrent.futures import ThreadPoolExecutor

from debiasflow.flows.supervision.server import import_prefect, prefect_api

def process_state():
    root = logging.getLogger()
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return dict(os.environ), gc.isenabled(), sys.getswitchinterval(), handlers, root.level, root.handlers[:]

logging.basicConfig(filename="own.log", filemode="w")
before = process_state()
import_prefect()
from prefect import flow, get_run_logger, task
from prefect._internal.analytics import milestones

reported = []
milestones._is_interactive_terminal = lambda: True
milestones.emit_sdk_event = reported.append

@task
def step(name):
    get_run_logger().info(f"logged by {name}")

@flow(flow_run_name="{name}")
def outer(name):
    with prefect_api() as api:
        assert not api.is_ours
        step(name)

def run(name, meanwhile=lambda: None):
    with prefect_api(meanwhile) as api:
        outer(name)
    return api.ui_url

async def in_a_loop():
    run("in-a-loop")

both = threading.Barrier(2)
with ThreadPoolExecutor() as threads:
    assert len(set(threads.map(run, ["thread-1", "thread-2"], [both.wait] * 2))) == 1
asyncio.run(in_a_loop())
logging.warning("still open")
assert process_state() == before
assert not reported
"""


def test_every_record_arrives_and_the_program_is_left_as_it_was(tmp_path, records, web):
    (tmp_path / "program.py").write_text(PROGRAM)
    env = {
        "PYTHONPATH": tmp_path,
        "PREFECT_HOME": tmp_path,
        "NO_PROXY": "localhost,fd00::/8",
        "no_proxy": None,
    }
    env |= {"http_proxy": web.url(""), "ALL_PROXY": closed_url().replace("http", "socks5")}
    with Process(module="program", env=env, cwd=tmp_path) as program:
        assert program.end() == 0
        assert not program.output
    assert not web.requests
    assert (tmp_path / "own.log").read_text() == "WARNING:root:still open\n"
    for name in ("thread-1", "thread-2", "in-a-loop"):
        [(run,)] = records.rows("select id from flow_run where name = ?", name)
        assert list(records.completed_tasks(run)) == ["step"]
        assert records.rows(
            "select 1 from log where flow_run_id = ? and message = ?", run, f"logged by {name}"
        )

"""`prefect_api` as library code uses it, in a program with threads, a loop and logging of its own."""

import os
import pty

import pytest

from support import EXCERPT
from support.processes import Process
from support.web import closed_url

pytestmark = pytest.mark.processes

PROGRAM = """
import asyncio, gc, logging, os, signal, sys, threading
from concurrent.futures import ThreadPoolExecutor

import threadpoolctl  # its import sets a variable of its own
from debiasflow.flows.supervision.prefect_setup import import_prefect
from debiasflow.flows.supervision.server import prefect_api

def process_state():
    root = logging.getLogger()
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return dict(os.environ), gc.isenabled(), sys.getswitchinterval(), handlers, root.level, root.handlers[:]

logging.basicConfig(filename="own.log", filemode="w")
before = process_state()
import_prefect()
from prefect import flow, get_run_logger, task

@task
def step(name):
    get_run_logger().info(f"logged by {name}")

@flow(name="debiasflow-test", flow_run_name="{name}")
def outer(name):
    with prefect_api() as server:
        assert server is None
        step(name)

def run(name, meanwhile=lambda: None):
    with prefect_api(meanwhile) as server:
        outer(name)
    return server.origin

async def in_a_loop():
    run("in-a-loop")

both = threading.Barrier(2)
with ThreadPoolExecutor() as threads:
    assert len(set(threads.map(run, ["thread-1", "thread-2"], [both.wait] * 2))) == 1
asyncio.run(in_a_loop())
logging.warning("still open")
assert process_state() == before

@flow
def theirs():
    get_run_logger().info("their line")

with prefect_api():
    theirs()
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
    log = (tmp_path / "own.log").read_text()
    assert log.startswith("WARNING:root:still open\n") and "their line" in log and "logged by" not in log
    for name in ("thread-1", "thread-2", "in-a-loop"):
        [(run,)] = records.rows("select id from flow_run where name = ?", name)
        assert list(records.completed_tasks(run)) == ["step"]
        assert records.rows(
            "select 1 from log where flow_run_id = ? and message = ?", run, f"logged by {name}"
        )


WATCHED = """
import os, sys, debiasflow

def watch(frame, event, _):
    # Here Prefect decides whether to send an event. If it would, the program ends first.
    if frame.f_code.co_name == "_quick_enabled_check":
        with open("asked", "a") as asked:
            print(os.environ.get("DO_NOT_TRACK"), file=asked)
        if not os.environ.get("DO_NOT_TRACK"):
            os._exit(1)

sys.settrace(watch)
debiasflow.run(sys.argv[1])
"""


def test_no_telemetry_is_sent_from_a_new_users_terminal(tmp_path):
    (tmp_path / "watched.py").write_text(WATCHED)
    screen, terminal = pty.openpty()
    env = {"PYTHONPATH": tmp_path, "PREFECT_HOME": tmp_path / "new", "DO_NOT_TRACK": None}
    with Process(EXCERPT, module="watched", env=env, cwd=tmp_path, stdout=terminal) as program:
        assert program.end() == 0
    os.close(screen)
    os.close(terminal)
    assert (tmp_path / "asked").read_text().split() == ["1", "1"]  # a flow was defined, and one was run

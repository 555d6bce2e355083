"""`debiasflow run` as a process, with the server that it starts."""

import fcntl
import json
import os
import pty
import re
import signal
import subprocess
import sys
import termios
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from support import EXCERPT
from support.prefect_records import Records
from support.processes import Process, wait_for
from support.running import command, publish
from support.web import closed_url

pytestmark = pytest.mark.processes

STEP_LINE = r"\[\d/7\] \w+ \([\d.]+ s\)"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """The folder and output of a run behind a dead proxy, by a user whose own Prefect has a database."""
    folder = tmp_path_factory.mktemp("first")
    env = {
        "http_proxy": closed_url(),
        "all_proxy": "socks://127.0.0.1:0",
        "no_proxy": "fd00::/8",
        "PREFECT_HOME": folder / "home",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{folder}/theirs.db",
    }
    with Process("run", EXCERPT, "--name", "first", env=env, cwd=folder) as run:
        assert run.popen.wait(240) == 0
        assert not run.family()
        return folder, run.output.splitlines()


@pytest.mark.smoke
class TestOneRun:
    def test_it_shows_seven_steps_and_publishes(self, first_run):
        _, lines = first_run
        assert [bool(re.fullmatch(STEP_LINE, line)) for line in lines[:8]] == [True] * 7 + [False]
        assert "Published first@1" in lines[-2]

    def test_prefect_has_every_step_and_artifact(self, first_run, records, run_id):
        folder, lines = first_run
        assert records.has_whole_run(run_id(folder / lines[-1]))

    def test_the_users_own_database_is_left_alone(self, first_run):
        assert not list(first_run[0].rglob("*.db*"))

    def test_an_unchanged_run_loads_no_large_library(self, first_run):
        env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        again = command("run", EXCERPT, "--name", "first", "--json", env=env, cwd=first_run[0])
        assert json.loads(again.stdout)["status"] == "unchanged"
        assert re.search(r"\| +numpy\n", again.stderr)
        assert not re.search(r"\| +(prefect|great_expectations|matplotlib)\b", again.stderr)


def test_a_failure_after_a_first_version_is_recorded(tmp_path, web, records):
    publish(tmp_path, name="later")
    command("run", web.url("/later.txt"), "--store", tmp_path, status=3)
    assert records.states("later") == ["FAILED"]


def test_each_embedding_has_its_own_outcome_and_no_credential_is_kept(tmp_path, web, records, run_id, told):
    def signed(url):
        return url.replace("//", "//user:hunter2@") + "?token=hunter2"

    (tmp_path / "many.toml").write_text(f"""
        store = "store"
        webhook = "{web.serve("/hunter2")}"
        [[embeddings]]
        name = "gone"
        source = "{signed(web.url("/gone.txt"))}"
        [[embeddings]]
        name = "strict"
        source = "{signed(web.serve("/glove.txt.gz", EXCERPT.read_bytes()))}"
        gate.min_neighbour_overlap = 0.999
    """)
    done = command("run", "--config", tmp_path / "many.toml", "--json", status=3)
    gone, strict = json.loads(done.stdout)
    assert (gone["status"], strict["status"], strict["version"]) == ("failed", "rejected", None)
    assert records.states("gone") == records.states("strict") == ["FAILED"]
    assert records.has_whole_run(run_id(strict["path"]), rejected=True)
    assert [{key: event[key] for key in gone} for event in told()] == [gone, strict]
    assert not records.holds("hunter2")
    assert not (Path(os.environ["PREFECT_HOME"]) / "storage").exists()
    assert "hunter2" not in done.stdout + done.stderr + json.dumps(told())


def test_a_damaged_database_is_made_anew_by_two_runs_at_once(tmp_path, web):
    records = Records(tmp_path / "cache" / "prefect")
    records.home.mkdir(parents=True)
    (records.home / "prefect.db").write_bytes(b"not a database" * 1000)
    (records.home / "migrated").write_text("3")
    env = {"DEBIASFLOW_CACHE": tmp_path / "cache"}
    with (
        Process("run", web.url("/one.txt"), "--store", tmp_path / "store", env=env) as one,
        Process("run", web.url("/two.txt"), "--store", tmp_path / "store", env=env) as two,
    ):
        assert (one.end(), two.end()) == (3, 3)
    assert records.states("one") == records.states("two") == ["FAILED"]


@pytest.mark.parametrize("place", ["PREFECT_API_URL", "profiles.toml"])
def test_a_configured_server_that_is_down(tmp_path, place):
    url = closed_url("/api").replace("//", "//user:hunter2@")
    (tmp_path / "profiles.toml").write_text(f'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{url}"\n')
    env = os.environ | {"PREFECT_HOME": str(tmp_path), place: url}
    done = command("run", EXCERPT, "--store", tmp_path / "store", status=3, env=env)
    assert "does not answer" in done.stderr
    assert "hunter2" not in done.stderr


def test_the_database_of_a_later_prefect_is_left_alone(tmp_path, web):
    (tmp_path / "prefect").mkdir()
    (tmp_path / "prefect" / "migrated").write_text("3.100.0")
    (tmp_path / "prefect" / "prefect.db").write_text("of another shape")
    env = os.environ | {"DEBIASFLOW_CACHE": str(tmp_path)}
    assert "404" in command("run", web.url("/gone.txt"), cwd=tmp_path, env=env, status=3).stderr
    assert (tmp_path / "prefect" / "prefect.db").read_text() == "of another shape"


def start_stalled(web, tmp_path, name, **options):
    url = web.serve(f"/{name}.txt.gz", EXCERPT.read_bytes(), stalls=[1_000_000] * 9)
    return Process("run", url, "--store", tmp_path / "store", **options)


def wait_until_running(records, name):
    def running():
        return (records.home / "migrated").exists() and records.states(name) == ["RUNNING"]

    wait_for(running)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_signal_during_a_task_leaves_nothing_running(tmp_path, web, records, how, status):
    with start_stalled(web, tmp_path, how.name) as run:
        wait_until_running(records, how.name)
        assert run.stop(how) == status
        assert not run.output
    assert how == signal.SIGKILL or records.states(how.name) == ["CRASHED"]


@pytest.mark.parametrize("moment", ["start-up", "task"])
def test_ctrl_c_in_a_terminal(tmp_path, web, records, moment):
    keyboard, terminal = pty.openpty()
    screen = bytearray()

    def watch():
        with suppress(OSError):  # the terminal has closed
            while chunk := os.read(keyboard, 4096):
                screen.extend(chunk)

    options = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    options["preexec_fn"] = lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    with (
        closing(os.fdopen(keyboard, "wb", 0)) as keys,
        start_stalled(web, tmp_path, moment, env={"TERM": "xterm"}, **options) as run,
    ):
        os.close(terminal)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        wait_for(lambda: run.family("server_process") and b"starting Prefect" in screen)
        if moment == "task":
            wait_until_running(records, moment)
            wait_for(lambda: re.search(rb"download[^\n]* [1-9]\d%", screen))
        keys.write(b"\x03")
        assert run.end() == 130
        watcher.join(60)
    assert b"Traceback" not in screen
    assert screen.rindex(b"\x1b[?25h") > screen.rindex(b"\x1b[?25l")  # the cursor is back
    assert moment == "start-up" or records.states(moment) == ["CRASHED"]
    assert not list(tmp_path.glob("store/runs/*"))


def test_no_leak_is_reported_where_python_spawns_its_children(tmp_path):
    as_on_macos = "import multiprocessing as m; m.set_start_method('spawn'); import debiasflow.cli.main as c"
    arguments = ["audit", EXCERPT, "--out", tmp_path / "audit.html"]
    done = subprocess.run(
        [sys.executable, "-P", "-c", f"{as_on_macos}; c.main()", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0 and "leaked" not in done.stderr

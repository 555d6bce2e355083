"""`debiasflow serve`, with the server that it starts."""

import json
import os
import re
import signal
import stat
from pathlib import Path

import httpx
import psutil
import pytest

from support import EXCERPT
from support.prefect_records import Api, yearly_from_next_month
from support.processes import Process, wait_for
from support.running import command
from support.stores import gate_table, tiny_glove
from support.web import WebServer, closed_url

pytestmark = pytest.mark.processes


def log_in(serve, password=None):
    """As its first lines say."""
    serve.expect("Press Ctrl-C to stop.")
    origin = re.search(r"Prefect UI: (http://127\.0\.0\.1:\d+)", serve.output)[1]
    return Api(f"{origin}/api", password or password_file(serve).read_text())


def password_file(serve):
    return Path(re.search("Log in with the password in (.*)", serve.output)[1])


def until_stalled(api, run, web):
    wait_for(web.stalled.is_set)
    wait_for(lambda: api.step_state(run, "download") == "Running", pause=0.5)
    return run


@pytest.fixture
def slow_source(web):
    """Its download stalls until `web.release` is set."""
    return web.serve("/slow.txt", tiny_glove(), stalls=[1000] * 99)


@pytest.mark.smoke
def test_a_schedule_publishes_behind_a_proxy_and_stops_at_ctrl_c(tmp_path, records, run_id):
    env = {"http_proxy": closed_url(), "no_proxy": "fd00::/8", "ALL_PROXY": "socks5://127.0.0.1:0"}
    with Process("serve", EXCERPT, "--store", tmp_path, "--interval", "3", env=env) as serve:
        serve.expect("@1 published")
        [version] = tmp_path.glob("runs/*")
        wait_for(lambda: records.has_whole_run(run_id(version)))
        assert serve.stop(signal.SIGINT) == 0
        assert all(re.match(r"Prefect UI|Log in|Next run|\d{4}-", line) for line in serve.output.splitlines())


@pytest.fixture(scope="class")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="class")
def hook():
    with WebServer() as server:
        yield server


@pytest.fixture(scope="class")
def arguments(folder, hook):
    webhook = hook.serve("/hunter2")
    return "serve", "--config", folder / "config.toml", *yearly_from_next_month(), "--webhook", webhook


@pytest.fixture(scope="class")
def serve(folder, arguments):
    """Its schedule is never due. Anyone could read the folder of its database when it started."""
    home = Path(os.environ["DEBIASFLOW_CACHE"]) / "prefect"
    home.mkdir(exist_ok=True)
    (home / "prefect.db").touch()
    home.chmod(0o755)
    (home / "prefect.db").chmod(0o644)
    (folder / "config.toml").write_text(f'name = "served"\nsource = "{EXCERPT}"\nstore = "store"')
    with Process(*arguments) as process:
        yield process


@pytest.fixture(scope="class")
def api(serve):
    return log_in(serve)


@pytest.fixture
def start(api, folder, hook):
    """Write the config file anew, and start a run by hand."""
    hook.requests.clear()

    def start_run(source, gate=""):
        (folder / "config.toml").write_text(f'name = "served"\nsource = "{source}"\nstore = "store"\n{gate}')
        return api.start(api.deployment("served"))

    return start_run


def events(hook):
    return [json.loads(request.body) for request in hook.requests]


class TestOneServe:
    @pytest.mark.parametrize("login", [None, ("admin", ""), ("admin", "wrong")])
    def test_no_run_can_be_started_without_the_password(self, api, login):
        url = f"{api.url}/deployments/{api.deployment('served')}/create_flow_run"
        assert httpx.post(url, json={}, auth=login, timeout=60).status_code == 401

    def test_the_password_is_in_no_output_and_on_no_command_line(self, serve, api):
        secret = password_file(serve).read_text().strip().partition(":")[2]
        assert len(secret) >= 20
        assert secret not in serve.output and not serve.family(secret)

    def test_only_the_owner_can_read_the_password_and_the_database(self, serve, api, records):
        for path in (records.home, password_file(serve), *records.home.glob("prefect.db*")):
            assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path

    def test_the_ui_asks_for_the_password(self, api):
        origin = api.url.removesuffix("/api")
        assert "<html" in httpx.get(origin, follow_redirects=True, timeout=60).text
        assert httpx.get(f"{origin}/ui-settings", timeout=60).json()["auth"] == "BASIC"

    def test_the_server_sends_no_telemetry(self, api):
        assert api.request("GET", "admin/settings")["server"]["analytics_enabled"] is False

    def test_the_server_notices_a_deployment_that_nothing_serves(self, api):
        assert api.request("GET", "admin/settings")["server"]["services"]["foreman"]["enabled"]

    def test_it_listens_only_on_loopback(self, serve, api):
        connections = [connection for process in serve.family() for connection in process.net_connections()]
        listening = {
            connection.laddr.ip for connection in connections if connection.status == psutil.CONN_LISTEN
        }
        assert listening == {"127.0.0.1"}

    def test_a_second_serve_is_refused(self, api, arguments):
        assert "already regenerates served" in command(*arguments, status=2).stderr

    def test_a_rejected_run_fails_and_tells_the_webhook(self, api, start, hook, records):
        run = start(EXCERPT, "gate.min_neighbour_overlap = 0.999")
        assert api.ending(run)["name"] == "Failed"
        [event] = events(hook)
        assert event["status"] == "rejected" and "neighbour_overlap" in event["text"]
        assert not records.holds("hunter2")

    def test_a_broken_config_fails_the_run_and_tells_the_webhook(self, api, start, hook):
        assert "config.toml" in api.ending(start(EXCERPT, "no such = setting"))["message"]
        assert [(event["status"], event["name"]) for event in events(hook)] == [("failed", None)]

    def test_a_cancelled_run_stops_and_tells_no_webhook(self, serve, api, start, hook, web, slow_source):
        run = until_stalled(api, start(slow_source), web)
        api.set_state(run, "CANCELLING")
        assert api.ending(run)["name"] == "Cancelled"
        wait_for(lambda: not serve.family("spawn_main"))
        assert not events(hook)

    def test_a_suspended_run_starts_over_when_it_is_resumed(self, serve, api, start, web, slow_source):
        run = until_stalled(api, start(slow_source, gate_table()), web)
        suspended = {"type": "PAUSED", "name": "Suspended", "state_details": {"pause_reschedule": True}}
        api.post(f"flow_runs/{run}/set_state", state=suspended)
        web.release.set()
        wait_for(lambda: not serve.family("spawn_main"))
        assert api.state(run)["name"] == "Suspended"
        api.post(f"flow_runs/{run}/resume")
        assert "served@1 published" in api.ending(run)["message"]

    def test_a_killed_run_is_crashed_and_tells_the_webhook(self, serve, api, start, hook, web, slow_source):
        run = until_stalled(api, start(slow_source), web)
        serve.family("spawn_main")[0].kill()
        wait_for(lambda: api.step_state(run, "download") == "Crashed", pause=0.5)
        assert api.state(run)["name"] == "Crashed"
        [event] = events(hook)
        assert "-9" in event["text"]

    def test_ctrl_c_cancels_the_run(self, serve, api, start, records, web, slow_source):
        run = until_stalled(api, start(slow_source), web)
        assert serve.stop(signal.SIGINT) == 0
        assert records.rows("select state_name from flow_run where id = ?", run) == [("Cancelled",)]


def test_a_pause_holds_for_an_overdue_run_after_a_kill_and_a_restart(tmp_path, web, slow_source):
    """This user has a password of their own."""
    (tmp_path / "config.toml").write_text(f'name = "held"\nsource = "{slow_source}"\n{gate_table()}')
    arguments = "serve", "--config", "config.toml", "--interval", "3"
    options = {"env": {"PREFECT_SERVER_API_AUTH_STRING": "me:hunter2"}, "cwd": tmp_path}
    with Process(*arguments, **options) as serve:
        api = log_in(serve, "me:hunter2")
        deployment = api.deployment("held")
        wait_for(web.stalled.is_set)
        [killed] = api.runs(deployment, "Running")
        wait_for(lambda: len(api.runs(deployment, "Scheduled")) > 1, pause=1)
        api.edit_schedule(deployment, active=False)
        assert serve.stop(signal.SIGKILL) == -9
    web.release.set()
    with Process(*arguments, **options) as serve:
        api = log_in(serve, "me:hunter2")
        assert "switched off" in serve.output and "hunter2" not in serve.output
        assert api.state(killed["id"])["name"] == "Crashed"
        wait_for(lambda: api.runs(deployment, "Skipped"), pause=1)
        wait_for(
            lambda: not any(api.runs(deployment, name) for name in ("Scheduled", "Late", "Running")), pause=1
        )
        assert not list(tmp_path.glob("artifacts/log/*"))
        serve.family("server_process")[0].kill()
        assert serve.end() == 3


def test_a_taken_port_is_explained(tmp_path, web):
    port = httpx.URL(web.url("/")).port
    done = command("serve", EXCERPT, "--store", tmp_path, "--interval", "1d", "--port", port, status=3)
    assert "already in use" in done.stderr

"""`debiasflow serve`, with the server that it starts."""

import gzip
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import httpx
import psutil
import pytest

from debiasflow.core.errors import InputError
from debiasflow.flows.supervision.timing import parse_timing
from debiasflow.store.repository import Store
from support import EXCERPT, ROOT
from support.prefect_records import Api, Records, yearly_from_next_month
from support.processes import Process, wait_for
from support.running import command
from support.web import closed_url

pytestmark = pytest.mark.processes


@pytest.mark.parametrize(
    ("cron", "interval", "timezone", "message"),
    [
        (None, None, "UTC", "Give one of"),
        ("* * * * *", "5", "UTC", "Give one of"),
        ("* * * * *", None, "Mars/Olympus", "no time zone"),
        ("* * * * *", None, "", "no time zone"),
        ("* * * * *", None, "Europe", "no time zone"),
        *[(cron, None, "UTC", "not a cron") for cron in ("", "weekly", "61 * * * *", "0 0 30 2 *")],
        *[(None, each, "UTC", "not an interval") for each in ("", "0", "-5", "1.5h", "3y", "99999999w")],
    ],
)
def test_bad_timings_are_refused(monkeypatch, cron, interval, timezone, message):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    with pytest.raises(InputError, match=message):
        parse_timing(cron, interval, timezone).next_run()


@pytest.mark.parametrize(("cron", "interval", "hour"), [("0 3 * * 1", None, 3), (None, "1w", 0)])
@pytest.mark.parametrize("timezone", ["UTC", "Asia/Kolkata", "Australia/Sydney", "Europe/Paris"])
def test_the_next_run_is_by_the_local_clock(monkeypatch, cron, interval, hour, timezone):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    when = parse_timing(cron, interval, timezone).next_run()
    assert (when.weekday(), when.hour, when.minute, str(when.tzinfo)) == (0, hour, 0, timezone)
    assert timedelta() < when - datetime.now(UTC) < timedelta(days=8)


def test_a_taken_port_is_explained(tmp_path, web):
    port = httpx.URL(web.url("/")).port
    done = command("serve", EXCERPT, "--store", tmp_path, "--interval", "1d", "--port", port, status=3)
    assert "already in use" in done.stderr


def replace(path, content):
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").replace(path)


def origin(serve):
    serve.expect("Next run: ")
    return re.search(r"Prefect UI: (http://127\.0\.0\.1:\d+)", serve.output)[1]


def test_a_schedule_follows_its_inputs_and_outlives_bad_runs(tmp_path, web, told, run_id):
    records, store = Records(tmp_path / "cache" / "prefect"), Store(tmp_path / "store")
    env = {"DEBIASFLOW_CACHE": tmp_path / "cache", "http_proxy": closed_url()}
    env |= {"no_proxy": "localhost,fd00::/8", "ALL_PROXY": closed_url().replace("http", "socks5")}
    source, config, lists = tmp_path / "glove.txt", tmp_path / "config.toml", tmp_path / "lists"
    lines = gzip.decompress(EXCERPT.read_bytes()).splitlines(keepends=True)
    source.write_bytes(b"".join(lines))
    lists.mkdir()
    specific = (ROOT / "wordlists" / "gender_specific.txt").read_bytes()
    (lists / "gender_specific.txt").write_bytes(specific)
    settings = b'store = "store"\nwordlists = "lists"\nsource = "glove.txt"\n'
    config.write_bytes(settings)
    arguments = ["serve", "--config", config, "--interval", "3", "--webhook", web.serve("/hunter2")]

    with Process(*arguments, env=env) as serve:
        ui = origin(serve)
        assert "<html" in httpx.get(ui, follow_redirects=True, timeout=60).text
        assert (
            httpx.get(f"{ui}/api/admin/settings", timeout=60).json()["server"]["analytics_enabled"] is False
        )
        listening = [
            connection.laddr.ip
            for process in serve.family()
            for connection in process.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
        assert set(listening) == {"127.0.0.1"}
        with Process(*arguments, env=env) as second:
            assert second.end() == 2
            assert "already regenerates glove" in second.output

        at = serve.expect("glove@1 unchanged", serve.expect("glove@1 published"))
        replace(source, b"".join(lines[:-1]))
        at = serve.expect("glove@2 published", at)
        replace(config, settings + b"gate.min_neighbour_overlap = 0.999")
        at = serve.expect("The gate rejected glove.", at)
        replace(config, b"no such = setting")
        at = serve.expect("failed: ", at)
        assert store.latest("glove").entry.version == 2
        replace(lists / "gender_specific.txt", specific + b"table\n")
        replace(config, settings)
        serve.expect("glove@3 published", at)
        wait_for(lambda: records.has_whole_run(run_id(store.latest("glove").folder)))
        assert serve.stop(signal.SIGINT) == 0
        assert all(re.match(r"Prefect UI|Next run|\d{4}-", line) for line in serve.output.splitlines())

    assert {event["status"] for event in told()} == {"rejected", "failed"}
    assert "(neighbour_overlap)" in told()[0]["text"]
    assert len(records.scheduled("Failed")) == len(told())
    assert not records.holds("hunter2")
    runs = sorted(records.scheduled("Completed") + records.scheduled("Failed"))
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(runs))
    assert records.scheduled("Skipped")
    assert not records.scheduled("Running") + records.scheduled("Pending")


KILLED_FLOW = """
import os, prefect
from debiasflow.flows.supervision.stopped_runs import marked_as_running

@prefect.flow(flow_run_name="killed")
def killed():
    with marked_as_running(("store", "none")):
        os._exit(9)

killed()
"""


def test_every_stopped_run_shows_its_true_state(tmp_path, web, told, records):
    slow = web.serve("/slow.txt.gz", EXCERPT.read_bytes(), stalls=[1000] * 99)
    (tmp_path / "two.toml").write_text(f"""
        store = "store"
        [[embeddings]]
        name = "quick"
        source = "{EXCERPT}"
        [[embeddings]]
        source = "{slow}"
    """)
    arguments = [
        "serve",
        "--config",
        tmp_path / "two.toml",
        *yearly_from_next_month(),
        "--webhook",
        web.serve("/hook"),
    ]

    def until_stalled():
        """The run whose second download has begun."""
        wait_for(web.stalled.is_set)
        web.stalled.clear()
        query = "select flow_run_id from task_run where name = 'download-slow' and state_type = 'RUNNING'"
        return wait_for(lambda: records.rows(query))[0][0]

    def ends_as(run, name, step):
        wait_for(lambda: api.state(run)["name"] == name and step in api.steps(run))
        assert set(api.steps(run)) <= {"Completed", step}
        return api.state(run)["message"]

    with Process(*arguments) as serve:
        api = Api(f"{origin(serve)}/api")
        deployment = api.deployment("quick")
        later = {"state": {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}}
        with ThreadPoolExecutor(8) as threads:  # as the UI does, with no retry
            list(threads.map(lambda _: api.start(deployment, **later), range(24)))

        api.start(deployment)
        api.set_state(run := until_stalled(), "CANCELLING")
        assert "already published quick@1" in ends_as(run, "Cancelled", "Cancelled")
        assert "Crashed" not in api.history(run)
        wait_for(lambda: api.last_line(run) == api.state(run)["message"])
        assert not records.rows("select 1 from log where flow_run_id = ? and message like '%Running(%'", run)

        api.start(deployment, parameters={"force": True, "config": None})
        api.set_state(run := until_stalled(), "PAUSED")
        ends_as(run, "Suspended", "Cancelled")
        api.post(f"flow_runs/{run}/resume")
        assert until_stalled() == run
        serve.family("run_process")[0].kill()
        serve.expect("ended with status -9")
        assert "quick@3" in api.state(run)["message"]
        assert (api.state(run)["name"], api.steps(run).count("Crashed")) == ("Crashed", 1)

        (tmp_path / "one.toml").write_text(f'store = "store"\nname = "quick"\nsource = "{EXCERPT}"')
        run = api.start(deployment, parameters={"config": str(tmp_path / "one.toml")})
        wait_for(lambda: api.state(run)["name"] == "Completed")
        api.set_state(run, "CANCELLING", force=True)  # the UI's dialog was opened before the end
        serve.expect("had ended before it was cancelled")
        assert "quick@3 unchanged" in ends_as(run, "Completed", "Completed")

        (tmp_path / "killed.py").write_text(KILLED_FLOW)
        env = {"PYTHONPATH": tmp_path, "PREFECT_API_URL": api.url, "DO_NOT_TRACK": "1"}
        with Process(module="killed", env=env) as other:
            assert other.end() == 9
        wait_for(lambda: records.states("killed") == ["CRASHED"])

        api.start(deployment)
        killed = until_stalled()
        assert serve.stop(signal.SIGKILL) == -9

    # As if `serve` had been away for 18 months, and the first run that it missed was due after 230 days.
    long_ago = f"{datetime.now(UTC) - timedelta(days=565):%Y-%m-%d} 00:00:00.000000"
    records.rows(
        "update flow_run set expected_start_time = ? where run_count and deployment_id = ?",
        long_ago,
        deployment,
    )
    with Process(*arguments) as serve:
        api = Api(f"{origin(serve)}/api")
        assert ends_as(killed, "Crashed", "Crashed") == "`debiasflow serve` was killed during a run."
        made_up = until_stalled()
        assert made_up != killed
        assert serve.stop(signal.SIGTERM) == 0
    assert records.rows("select state_name, auto_scheduled from flow_run where id = ?", made_up) == [
        ("Cancelled", 1)
    ]
    assert not records.rows("select 1 from task_run where name = 'download-slow' and state_type = 'RUNNING'")
    assert records.rows("select paused from deployment where id = ?", deployment) == [(1,)]
    [event] = told()
    assert "ended with status -9" in event["text"]

"""With a Prefect server that the user runs, and that has a password."""

import signal
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from support import EXCERPT, ROOT
from support.prefect_records import Api, yearly_from_next_month
from support.processes import Process, wait_for
from support.running import publish
from support.stores import gate_table, tiny_glove
from support.web import closed_url

pytestmark = pytest.mark.processes

PASSWORD = "team:hunter2"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    url = closed_url("/api")
    env = {
        "PREFECT_HOME": tmp_path_factory.mktemp("theirs"),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_API_AUTH_STRING": PASSWORD,
    }
    place = ["--host", "127.0.0.1", "--port", httpx.URL(url).port]

    def answers():
        with suppress(httpx.HTTPError):
            return httpx.get(f"{url}/health").is_success

    with Process("server", "start", "--no-ui", *place, module="prefect", env=env):
        wait_for(answers, pause=1)
        yield Api(url, PASSWORD)


@pytest.fixture
def start(api, tmp_path):
    """Start a command that knows the server."""
    env = {"PREFECT_API_URL": api.url, "PREFECT_API_AUTH_STRING": PASSWORD}
    env["DEBIASFLOW_CONFIG"] = tmp_path / "config.toml"
    (tmp_path / "tiny.txt").write_bytes(tiny_glove())
    return lambda *arguments, **options: Process(*arguments, env=env, cwd=tmp_path, **options)


def write_config(folder, *names, source="tiny.txt"):
    embeddings = "".join(f'\n[[embeddings]]\nname = "{name}"\nsource = "{source}"' for name in names)
    (folder / "config.toml").write_text(f'store = "store"\n{gate_table()}{embeddings}')


def first_lines(start, *timing):
    with start("serve", "--config", "config.toml", *(timing or yearly_from_next_month())) as serve:
        serve.expect("Press Ctrl-C")
        assert serve.stop(signal.SIGTERM) == 0
        return serve.output


def test_a_run_uses_the_profile_even_if_nothing_has_changed(api, tmp_path):
    settings = f'PREFECT_API_URL = "{api.url}"\nPREFECT_API_AUTH_STRING = "{PASSWORD}"'
    (tmp_path / "profiles.toml").write_text(f'active = "team"\n[profiles.team]\n{settings}')
    publish(tmp_path / "store", name="again")
    env = {"PREFECT_HOME": tmp_path, "DEBIASFLOW_CACHE": tmp_path / "cache"}
    with Process("run", EXCERPT, "--store", tmp_path / "store", "--name", "again", env=env) as run:
        assert run.end() == 0
    [recorded] = api.post("flow_runs/filter", flow_runs={"name": {"any_": ["again"]}})
    assert "again@1 unchanged" in recorded["state"]["message"]
    assert not (tmp_path / "cache" / "prefect").exists()


def test_a_run_that_was_due_is_skipped_once_the_schedule_is_off(api, start, tmp_path, web):
    write_config(tmp_path, "busy", source=web.serve("/slow.txt", tiny_glove(), stalls=[1000] * 99))
    with start("serve", "--config", "config.toml", "--interval", "3") as serve:
        wait_for(web.stalled.is_set)
        deployment = api.deployment("busy")
        wait_for(lambda: api.runs(deployment, "Scheduled"), pause=1)
        api.edit_schedule(deployment, active=False)
        web.release.set()
        serve.expect("The schedule is switched off", serve.expect("busy@1 published"))
        wait_for(
            lambda: not any(api.runs(deployment, name) for name in ("Scheduled", "Late", "Running")), pause=1
        )
        assert len(api.runs(deployment, "Completed")) == 1
        assert not serve.family("server_process")
        assert serve.stop(signal.SIGINT) == 0


def test_a_killed_serve_frees_its_slot_and_one_run_makes_up_for_those_missed(api, start, tmp_path, web):
    write_config(tmp_path, "killed", source=web.serve("/slow.txt", tiny_glove(), stalls=[1000] * 99))
    with start("serve", "--config", "config.toml", "--interval", "3") as serve:
        wait_for(web.stalled.is_set)
        assert serve.stop(signal.SIGKILL) == -9
    deployment = api.deployment("killed")
    assert len(api.runs(deployment, "Crashed")) == 1
    web.release.set()
    with start("serve", "--config", "config.toml", *yearly_from_next_month()) as serve:
        serve.expect("killed@1 published")
        assert api.runs(deployment, "Skipped")
        assert not api.runs(deployment, "Late") + api.runs(deployment, "Scheduled")


def test_a_restart_leaves_an_edited_schedule_off(api, start, tmp_path):
    write_config(tmp_path, "edited")
    assert "Next run" in first_lines(start, "--interval", "52w")
    deployment = api.deployment("edited")
    saved = {"interval": 52 * 7 * 86400, "anchor_date": "2025-03-01T10:00:00Z", "timezone": "Europe/Paris"}
    api.edit_schedule(deployment, active=False, schedule=saved, slug="named-in-the-dialog")
    assert "switched off" in first_lines(start, "--interval", "52w")
    assert not api.schedule(deployment)["active"]


def test_a_pause_holds_when_another_embedding_comes_first(api, start, tmp_path):
    write_config(tmp_path, "older")
    first_lines(start)
    api.edit_schedule(api.deployment("older"), active=False)
    api.post(f"deployments/{api.deployment('older')}/pause_deployment")
    write_config(tmp_path, "added", "older")
    assert "switched off" in first_lines(start)
    deployment = api.deployment("older")
    assert deployment == api.deployment("added")
    assert (
        api.request("GET", f"deployments/{deployment}")["paused"] and not api.schedule(deployment)["active"]
    )


def test_one_missing_file_does_not_stop_serve_for_the_others(start, tmp_path):
    write_config(tmp_path, "present")
    with (tmp_path / "config.toml").open("a") as config:
        config.write('\n[[embeddings]]\nsource = "absent.txt"')
    output = first_lines(start)
    assert "absent will fail" in output and "Next run" in output


def test_a_deployed_flow_keeps_a_message_about_the_data_from_prefect(api, start, tmp_path):
    (tmp_path / "tiny.txt").write_bytes(tiny_glove() + b"cut 1 2\n")
    flow = api.post("flows/", name="debiasflow")["id"]
    entrypoint = "debiasflow.flows.debias.debias_flow"
    deployment = api.post("deployments/", name="direct", flow_id=flow, entrypoint=entrypoint)["id"]
    run = api.start(deployment, parameters={"spec": {"source": "tiny.txt"}}, state={"type": "PENDING"})
    with start(run, module="prefect.engine") as engine:
        engine.popen.wait(240)
        assert "tiny.txt, line" in engine.output
    assert "raised InputError" in api.log(run) and "tiny.txt, line" not in api.log(run)


def test_a_worker_runs_prefect_yaml_by_hand_but_not_on_a_schedule_that_is_off(api, start, tmp_path):
    def prefect(line):
        with start(*line.split(), module="prefect") as process:
            assert process.end() == 0

    (tmp_path / "prefect.yaml").write_bytes((ROOT / "prefect.yaml").read_bytes())
    write_config(tmp_path, "pooled")
    # `prefect work-pool create` would look up worker types on the internet. A worker makes its own pool.
    prefect("worker start --pool debiasflow --type process --run-once")
    prefect("deploy --all")
    deployment = api.request("GET", "deployments/name/debiasflow-regenerate/weekly")["id"]
    week_ago = datetime.now(UTC) - timedelta(days=7)
    api.post(f"deployments/{deployment}/schedule", start_time=week_ago.isoformat(), max_runs=1)
    api.edit_schedule(deployment, active=False, schedule={"cron": "0 4 * * 2"})
    prefect("deploy --all")
    assert not api.schedule(deployment)["active"]

    prefect("worker start --pool debiasflow --run-once")
    assert len(api.runs(deployment, "Skipped")) == 1 and not (tmp_path / "store").exists()

    run = api.start(deployment, parameters={"config": None})  # as if cleared in the form
    prefect("worker start --pool debiasflow --run-once")
    assert "pooled@1 published" in api.state(run)["message"]

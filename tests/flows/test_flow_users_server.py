"""With a Prefect server that the user runs."""

import signal
from contextlib import suppress

import httpx
import pytest

from debiasflow.store.repository import Store
from support import EXCERPT, ROOT
from support.prefect_records import Api, Records, yearly_from_next_month
from support.processes import Process, wait_for
from support.web import closed_url

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its API's address, and its records."""
    home, url = tmp_path_factory.mktemp("theirs"), closed_url("/api")
    env = {"PREFECT_HOME": home, "PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}
    place = ["--host", "127.0.0.1", "--port", httpx.URL(url).port]

    def answers():
        with suppress(httpx.HTTPError):
            return httpx.get(f"{url}/health").is_success

    with Process("server", "start", "--no-ui", *place, module="prefect", env=env):
        wait_for(answers)
        yield url, Records(home)


def test_a_run_uses_the_profile_even_if_nothing_has_changed(server, tmp_path, run_id):
    url, records = server
    (tmp_path / "profiles.toml").write_text(f'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{url}"\n')
    env = {"PREFECT_HOME": tmp_path, "DEBIASFLOW_CACHE": tmp_path / "cache"}
    for _ in range(2):
        with Process("run", EXCERPT, "--store", tmp_path / "store", "--name", "twice", env=env) as run:
            assert run.end() == 0
            wait_for(lambda: records.has_whole_run(run_id(run.output.splitlines()[-1])))
    assert records.states("twice") == ["COMPLETED"] * 2
    assert not (tmp_path / "cache" / "prefect").exists()


def test_serve_takes_several_embeddings_and_frees_its_slot_when_killed(server, tmp_path, web, run_id):
    url, records = server
    (tmp_path / "two.toml").write_text(f"""
        store = "store"
        [[embeddings]]
        source = "{web.url("/gone.txt")}"
        [[embeddings]]
        source = "{web.serve("/here.txt.gz", EXCERPT.read_bytes(), stalls=[1000] * 99)}"
    """)
    arguments = ["serve", "--config", tmp_path / "two.toml", "--interval", "3"]
    with Process(*arguments, env={"PREFECT_API_URL": url}) as serve:
        serve.expect(f"Prefect UI: {url.removesuffix('/api')}")
        wait_for(web.stalled.is_set)
        assert not serve.family("server_process")
        assert serve.stop(signal.SIGKILL) == -9
    [(_, _, message)] = records.scheduled("Crashed")
    assert message == "`debiasflow serve` was killed during a run."
    web.release.set()
    with Process(*arguments, env={"PREFECT_API_URL": url}) as serve:
        serve.expect("here@1 published", serve.expect("gone failed"))
        wait_for(lambda: records.has_whole_run(run_id(Store(tmp_path / "store").latest("here").folder)))
        [(_, _, message), *_] = wait_for(lambda: records.scheduled("Failed"))
        assert "gone failed" in message
        assert serve.stop(signal.SIGINT) == 0


def test_two_machines_share_a_schedule_and_say_when_it_is_off(server, tmp_path, web):
    api = Api(server[0], may_be_busy=True)

    def machine(name):
        arguments = [
            "serve",
            web.url("/absent.txt"),
            "--name",
            "shared",
            "--store",
            tmp_path,
            *yearly_from_next_month(),
        ]
        return Process(*arguments, env={"PREFECT_API_URL": api.url, "DEBIASFLOW_CACHE": tmp_path / name})

    def is_scheduled():
        found = api.request("GET", f"deployments/{deployment}")
        runs = api.post("flow_runs/filter", deployments={"id": {"any_": [deployment]}})
        return not found["paused"] and "Scheduled" in [run["state_name"] for run in runs]

    with machine("first") as first:
        first.expect("Next run")
        deployment = api.deployment("shared")
        api.switch_schedule(deployment, active=False)
        first.expect("switched off")
        with machine("second") as second:
            second.expect("switched off")
            assert "Next run" not in second.output
            api.switch_schedule(deployment, active=True)
            second.expect("switched on again")
            assert first.stop(signal.SIGINT) == 0
            wait_for(is_scheduled)
            assert second.stop(signal.SIGINT) == 0
    assert not is_scheduled()


def test_prefect_yaml_runs_on_a_worker(server, tmp_path):
    url, records = server
    (tmp_path / "prefect.yaml").write_bytes((ROOT / "prefect.yaml").read_bytes())
    (tmp_path / "config.toml").write_text(f'source = "{EXCERPT}"\nstore = "store"\nname = "pooled"')
    env = {"PREFECT_API_URL": url, "DEBIASFLOW_CONFIG": tmp_path / "config.toml", "DO_NOT_TRACK": "1"}
    # `prefect work-pool create` would look up worker types on the internet. A worker makes its own pool.
    for line in [
        "worker start --pool debiasflow --type process --run-once",
        "deploy --all",
        "deployment run debiasflow-regenerate/weekly --param config=null",  # as if cleared in the form
        "worker start --pool debiasflow --run-once",
    ]:
        with Process(*line.split(), module="prefect", env=env, cwd=tmp_path) as step:
            assert step.end() == 0
    assert Store(tmp_path / "store").latest("pooled").entry.version == 1
    assert any("pooled@1 published" in message for _, _, message in records.scheduled("Completed"))

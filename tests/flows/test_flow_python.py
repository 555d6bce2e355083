"""The pipeline from Python, and what Prefect records of it."""

import asyncio
import gc
import json
import os
import re
import secrets
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from prefect import flow, get_client
from prefect.logging.handlers import APILogHandler
from prefect.runtime import flow_run
from prefect.settings import PREFECT_LOGGING_TO_API_BATCH_INTERVAL, temporary_settings
from prefect.states import Cancelling, Paused

import debiasflow
from debiasflow.core.errors import TransientError
from debiasflow.core.warning import warn
from debiasflow.flows.scheduled import RegenerationError, regenerate
from debiasflow.flows.supervision.server import prefect_api
from debiasflow.kinds.preparing import prepare
from support import EXCERPT, ROOT
from support.prefect_records import Api
from support.processes import wait_for
from support.running import read_json
from support.stores import gate_table, tiny_glove

pytestmark = pytest.mark.processes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.txt").write_bytes(tiny_glove())
    Path("config.toml").write_text(f'source = "tiny.txt"\n{gate_table()}')


def test_run_works_twice_off_the_main_thread_and_in_an_event_loop_and_leaves_the_process_alone():
    def state():
        return (
            gc.isenabled(),
            gc.get_threshold(),
            gc.get_freeze_count(),
            sys.getswitchinterval(),
            dict(os.environ),
        )

    async def in_a_loop():
        return debiasflow.run(config="config.toml")

    import sklearn  # noqa: F401  # its import sets variables of its own

    before = state()
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(debiasflow.run, config="config.toml").result()
    assert (first.status, first.name, first.version) == ("published", "tiny", 1)
    assert asyncio.run(in_a_loop()) == replace(first, status="unchanged")
    assert state() == before


@pytest.fixture(scope="class")
def api():
    with prefect_api() as server:
        yield Api(f"{server.origin}/api", server.password)


def last_run(api):
    # Other tests leave scheduled runs in the database, and those would sort first.
    started = {"start_time": {"is_null_": False}}
    return api.post("flow_runs/filter", flow_runs=started, sort="START_TIME_DESC", limit=1)[0]


def ended_step(api, name, state):
    """A step of the last run. Its record arrives a moment after the run has ended."""
    run = last_run(api)["id"]
    wait_for(lambda: (api.steps(run).get(name, {}).get("state") or {}).get("name") == state)
    return api.steps(run)[name]


def whole_log(api):
    run = last_run(api)["id"]
    wait_for(lambda: re.search(r"Finished in state \w+\(['\"]", api.log(run)))
    return api.log(run)


def set_state_before_commit(monkeypatch, state, then=lambda run: None):
    def draw(*_, **__):
        with get_client(sync_client=True) as client:
            client.set_flow_run_state(flow_run.id, state)
        then(flow_run.id)
        return "page"

    monkeypatch.setattr("debiasflow.report.pages.report_page", draw)


def run_config():
    return debiasflow.run(config="config.toml")


class TestWithOneServer:
    def test_inside_a_flow_a_run_is_a_subflow_with_its_settings(self, api):
        flow(lambda: debiasflow.run(config="config.toml", method="soft"), name="theirs")()
        run = last_run(api)
        assert run["parent_task_run_id"] and "tiny@1 published" in run["state"]["message"]
        assert run["parameters"]["spec"]["method"] == "soft"

    def test_the_log_tells_what_was_done(self, api):
        run_config()
        log = whole_log(api)
        for fact in ("tiny.txt", "method blind", "of 20 values", "checks passed", "tiny@1 published"):
            assert fact in log

    def test_a_version_has_a_summary(self, api):
        debiasflow.run(config="config.toml", name="Shown.1")
        [summary] = api.post("artifacts/filter", artifacts={"key": {"any_": ["shown-1-summary"]}})
        assert "blind" in summary["data"] and "report.html" in summary["data"]

    def test_the_manuals_examples(self, api):
        shutil.copy(EXCERPT, "glove.txt.gz")
        scope, page = {}, (ROOT / "docs" / "operations.md").read_text("utf-8")
        for example in re.findall(r"```python\n(.*?)```", page, re.S):
            exec(example, scope)
        assert (scope["outcome"].name, scope["outcome"].version) == ("ours", 1)
        ended_step(api, "publish", "Completed")
        assert list(api.steps(last_run(api)["id"]))[1:4] == ["convert", "require_words", "estimate_direction"]

    def test_a_rejection_fails_validate_and_names_the_check(self, api, web, told):
        gate = gate_table().replace("overlap = 0", "overlap = 1")
        Path("strict.toml").write_text(f'webhook = "{web.serve("/hook")}"\n{gate}')
        assert debiasflow.run("tiny.txt", config="strict.toml").status == "rejected"
        assert last_run(api)["state_type"] == "FAILED"
        assert "neighbour_overlap" in ended_step(api, "validate", "Failed")["state"]["message"]
        assert [event["status"] for event in told()] == ["rejected"]

    @pytest.mark.parametrize("start", [run_config, lambda: regenerate("config.toml")])
    def test_a_cancel_just_before_the_commit_publishes_nothing(self, api, monkeypatch, start):
        set_state_before_commit(monkeypatch, Cancelling())
        with pytest.raises(debiasflow.DebiasflowError, match="cancelled"):
            start()
        assert last_run(api)["state_type"] == "CANCELLED"
        assert ended_step(api, "publish", "Cancelled")
        assert not list(Path().glob("artifacts/*/*"))

    def test_a_paused_run_publishes_only_once_it_is_resumed(self, api, monkeypatch):
        while_paused = []

        def resume(run):
            while_paused.append(list(Path().glob("artifacts/log/*")))
            api.post(f"flow_runs/{run}/resume")

        set_state_before_commit(monkeypatch, Paused(), lambda run: threading.Timer(3, resume, [run]).start())
        assert run_config().status == "published"
        assert while_paused == [[]]

    def test_prefect_retries_a_transient_failure(self, api, monkeypatch):
        failures = [TransientError("The server is busy.")]

        def flaky(spec):
            if failures:
                raise failures.pop()
            return prepare(spec)

        monkeypatch.setattr(sys.modules["debiasflow.tasks.download"], "prepare", flaky)
        assert run_config().status == "published"
        assert ended_step(api, "download", "Completed")["run_count"] == 2

    def test_prefect_retries_no_other_failure(self, api, web):
        with pytest.raises(debiasflow.OutsideError):
            debiasflow.run(web.url("/gone/tiny.txt"))
        assert ended_step(api, "download", "Failed")["run_count"] == 1

    @pytest.mark.parametrize("kind", [debiasflow.InputError, KeyError])
    @pytest.mark.parametrize("caller", ["run", "regenerate", "own flow"])
    def test_a_message_about_the_data_reaches_the_user_and_not_prefect(
        self, api, records, monkeypatch, capsys, caplog, kind, caller
    ):
        person = secrets.token_hex(8)

        def refuse(spec):
            warn(f"The label {person} is rare.")
            raise kind(f"The row {person} is bad.")

        monkeypatch.setattr(sys.modules["debiasflow.tasks.download"], "prepare", refuse)
        start = {
            "run": run_config,
            "regenerate": lambda: regenerate("config.toml"),
            "own flow": flow(run_config),
        }[caller]
        with pytest.warns(debiasflow.DataWarning, match=person), pytest.raises(Exception) as raised:
            start()
        shown = {"run": str(raised.value), "regenerate": capsys.readouterr().out, "own flow": caplog.text}
        assert f"The row {person}" in shown[caller]
        assert kind.__name__ in ended_step(api, "download", "Failed")["state"]["message"]
        APILogHandler().flush()
        assert kind.__name__ in whole_log(api)
        assert not records.holds(person)

    def test_what_is_typed_for_a_run_outranks_the_flags_of_serve(self, api, served):
        [outcome] = regenerate("config.toml", method="soft")
        assert read_json(outcome)["method"]["name"] == "soft"

    def test_another_config_file_outranks_the_flags_of_serve(self, api, served):
        Path("other.toml").write_text('method = "hard"\n' + Path("config.toml").read_text())
        [outcome] = regenerate("other.toml")
        assert read_json(outcome)["method"]["name"] == "hard"

    def test_an_empty_config_in_the_form_means_the_one_of_serve(self, api, served):
        [outcome] = regenerate(" ")
        assert read_json(outcome)["method"]["name"] == "leace"

    def test_a_name_picks_one_embedding(self, api, two_kinds):
        assert [outcome.name for outcome in regenerate("two.toml", method="hard", name="words")] == ["words"]

    def test_a_method_that_one_embedding_lacks_runs_nothing(self, api, two_kinds, told):
        with pytest.raises(RegenerationError, match="Set `name`"):
            regenerate("two.toml", method="hard")
        assert not Path("artifacts").exists() and not told()

    def test_another_method_leaves_the_configs_options_behind(self, api):
        options = 'method = "inlp"\nmethod_options.rounds = 2\n'
        Path("config.toml").write_text(options + Path("config.toml").read_text())
        [outcome] = regenerate("config.toml", method="hard")
        assert read_json(outcome)["method"]["name"] == "hard"

    @pytest.mark.parametrize("content", ["", 'store = "store"\n[[embeddings]]\nname = "tiny"\n'])
    def test_a_half_written_config_never_means_the_default_source(self, api, monkeypatch, content):
        monkeypatch.setattr("debiasflow.flows.scheduled.run_steps", lambda spec: pytest.fail(spec.source))
        Path("config.toml").write_text(content)
        with pytest.raises(RegenerationError, match="lacks a `source`"):
            regenerate("config.toml")

    def test_a_webhook_that_fails_is_in_the_log(self, api, web):
        Path("hook.toml").write_text(
            f'source = "absent.txt"\nwebhook = "{web.serve("/hook", failures=[500])}"'
        )
        with pytest.warns(debiasflow.DataWarning, match="500"), pytest.raises(RegenerationError):
            regenerate("hook.toml")
        assert "could not be told (500)" in api.log(last_run(api)["id"])

    def test_the_log_is_whole_when_the_run_ends(self, api):
        with temporary_settings({PREFECT_LOGGING_TO_API_BATCH_INTERVAL: 600}):
            run_config()
        assert "tiny@1 published" in api.log(last_run(api)["id"])

    def test_a_failed_regeneration_raises_with_its_outcomes(self, api):
        with pytest.raises(RegenerationError) as failure:
            regenerate("config.toml", wordlists="absent")
        assert [outcome.status for outcome in failure.value.outcomes] == ["failed"]


@pytest.fixture
def served(monkeypatch):
    monkeypatch.setenv(
        "DEBIASFLOW_SERVE", json.dumps({"config": "config.toml", "flags": {"method": "leace"}})
    )


@pytest.fixture
def two_kinds(web):
    pd.DataFrame({"vector": [[0.0, 1.0]], "group": ["a"]}).to_parquet("people.parquet")
    words = '[[embeddings]]\nname = "words"\nsource = "tiny.txt"'
    people = '[[embeddings]]\nsource = "people.parquet"\nkind = "records"'
    Path("two.toml").write_text(f'webhook = "{web.serve("/hook")}"\n{gate_table()}\n{words}\n{people}')


def test_the_form_offers_the_methods():
    assert {"hard", "blind"} < set(regenerate.parameters.properties["method"]["anyOf"][0]["enum"])

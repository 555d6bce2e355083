"""The pipeline from Python, and what Prefect records of it."""

import asyncio
import gc
import json
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from prefect import flow, get_client
from prefect.runtime import flow_run
from prefect.states import Cancelling

import debiasflow
from debiasflow.flows.scheduled import RegenerationError, regenerate
from debiasflow.flows.supervision.server import prefect_api
from support import EXCERPT, ROOT
from support.processes import wait_for
from support.stores import gate_table, tiny_glove

pytestmark = pytest.mark.processes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.txt").write_bytes(tiny_glove() + tiny_glove().splitlines(keepends=True)[0])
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
def ask():
    with prefect_api() as api, httpx.Client(base_url=f"{api.ui_url}/api", timeout=60) as client:
        yield lambda kind, **body: client.post(f"/{kind}/filter", json=body).raise_for_status().json()


class TestWithOneServer:
    @staticmethod
    def last_run(ask):
        # Other tests leave scheduled runs in the database, and those would sort first.
        started = {"start_time": {"is_null_": False}}
        return ask("flow_runs", flow_runs=started, sort="START_TIME_DESC", limit=1)[0]

    @staticmethod
    def steps(ask, run, count):
        def ended():
            found = ask("task_runs", flow_runs={"id": {"any_": [run["id"]]}}, sort="EXPECTED_START_TIME_ASC")
            # The server writes a task's row, with its `state_type`, a moment before its `state`.
            states = [each["state"]["type"] for each in found if each["state"]]
            return sum(state in ("COMPLETED", "FAILED", "CANCELLED") for state in states) == count and found

        return {each["name"].partition("-")[0]: each for each in wait_for(ended)}

    @staticmethod
    def log(ask, run, last_words):
        def text():
            lines = ask("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
            return last_words in (found := "\n".join(line["message"] for line in lines)) and found

        return wait_for(text)

    def test_a_subflow_shows_its_settings_log_artifacts_and_lineage(self, ask):
        outcome = flow(
            lambda: debiasflow.run(config="config.toml", name="Shown.1", method="soft"), name="theirs"
        )()
        run = self.last_run(ask)
        assert run["parent_task_run_id"] and "Shown.1@1 published" in run["state"]["message"]
        assert (run["parameters"]["spec"]["method"], run["parameters"]["spec"]["name"]) == ("soft", "Shown.1")
        log = self.log(ask, run, "Shown.1@1 published")
        for fact in (
            "tiny.txt",
            "method soft",
            "words of 20 values",
            "Duplicate rows dropped",
            "checks passed",
        ):
            assert fact in log
        [summary] = ask("artifacts", artifacts={"key": {"any_": ["shown-1-summary"]}})
        assert (
            summary["flow_run_id"] == run["id"]
            and "soft" in summary["data"]
            and "report.html" in summary["data"]
        )
        wanted = {"event": {"prefix": ["prefect.asset.materialization.succeeded"]}}
        [event] = wait_for(
            lambda: ask(
                "events", filter=wanted | {"resource": {"labels": {"prefect.resource.name": "Shown.1@1"}}}
            )["events"]
        )
        digest = json.loads(Path(outcome.path, "manifest.json").read_bytes())["source"]["sha256"]
        assert f"debiasflow://sources/{digest}" in [each["prefect.resource.id"] for each in event["related"]]

        debiasflow.run(config="config.toml", name="Shown.1", method="soft")
        assert "nothing to do" in self.log(ask, self.last_run(ask), "Shown.1@1 unchanged")

    def test_the_manuals_examples(self, ask):
        shutil.copy(EXCERPT, "glove.txt.gz")
        scope = {}
        for example in re.findall(
            r"```python\n(.*?)```", (ROOT / "docs" / "operations.md").read_text("utf-8"), re.S
        ):
            exec(example, scope)
        assert (scope["outcome"].name, scope["outcome"].version) == ("ours", 1)
        assert list(self.steps(ask, self.last_run(ask), 8))[1:4] == [
            "convert",
            "require_words",
            "estimate_direction",
        ]
        assert debiasflow.Store().verify().ok

    def test_a_rejection_fails_validate_and_names_the_check(self, ask, web, told):
        Path("strict.toml").write_text(
            f'webhook = "{web.serve("/hook")}"\n{gate_table()}'.replace("overlap = 0", "overlap = 1.5")
        )
        assert debiasflow.run("tiny.txt", config="strict.toml").status == "rejected"
        run = self.last_run(ask)
        steps = self.steps(ask, run, 6)
        assert run["state_type"] == steps["validate"]["state_type"] == "FAILED"
        assert re.search(
            r"neighbour_overlap\): 0\.\d+, expected at least 1.5", steps["validate"]["state"]["message"]
        )
        assert [event["status"] for event in told()] == ["rejected"]

    @pytest.mark.parametrize(
        "start", [lambda: debiasflow.run(config="config.toml"), lambda: regenerate("config.toml")]
    )
    def test_a_cancel_just_before_the_commit_publishes_nothing(self, ask, monkeypatch, start):
        def cancel_while_drawing(*_, **__):
            with get_client(sync_client=True) as client:
                client.set_flow_run_state(flow_run.id, Cancelling())
            return "page"

        monkeypatch.setattr("debiasflow.report.pages.report_page", cancel_while_drawing)
        with pytest.raises(debiasflow.DebiasflowError, match="cancelled"):
            start()
        run = self.last_run(ask)
        assert run["state_type"] == self.steps(ask, run, 7)["publish"]["state_type"] == "CANCELLED"
        assert not list(Path().glob("artifacts/*/*"))

    def test_prefect_retries_a_transient_failure_and_no_other(self, ask, web):
        url = web.serve("/tiny.txt", tiny_glove(), failures=[503] * 4)  # as many as one download tries
        assert debiasflow.run(url, config="config.toml").status == "published"
        assert self.steps(ask, self.last_run(ask), 7)["download"]["run_count"] == 2
        with pytest.raises(debiasflow.OutsideError):
            debiasflow.run(web.url("/gone/tiny.txt"), config="config.toml")  # a name that has a version
        download = self.steps(ask, self.last_run(ask), 1)["download"]
        assert (download["state_type"], download["run_count"]) == ("FAILED", 1)

    def test_regenerate_returns_its_outcomes_and_what_is_typed_wins(self, ask, monkeypatch):
        served = {"config": "config.toml", "flags": {"method": "leace"}}
        monkeypatch.setenv("DEBIASFLOW_SERVE", json.dumps(served))
        Path("other.toml").write_text('method = "inlp"\n' + Path("config.toml").read_text())
        [first], [second] = regenerate("config.toml", method="soft"), regenerate("other.toml")
        assert (first.status, second.version) == ("published", 2)
        assert len(self.steps(ask, self.last_run(ask), 7)) == 7
        assert debiasflow.Store().history()["method"].tolist() == ["soft", "inlp"]
        for same in (None, " ", str(Path("config.toml").absolute())):
            assert [each.name for each in regenerate(same)] == ["tiny"]
            assert debiasflow.Store().history()["method"].tolist() == ["soft", "inlp", "leace"]
        with pytest.raises(RegenerationError) as failure:
            regenerate("config.toml", wordlists="absent")
        assert [outcome.status for outcome in failure.value.outcomes] == ["failed"]


def test_the_form_offers_the_methods():
    assert {"hard", "blind"} < set(regenerate.parameters.properties["method"]["anyOf"][0]["enum"])

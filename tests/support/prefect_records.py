"""What a Prefect server has recorded."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import httpx

from support.processes import wait_for

TASKS = ["download", "convert", "estimate_direction", "neutralize", "equalize", "validate", "publish"]


def yearly_from_next_month():
    """Flags for a schedule that is never due during a test, and is within the 100 days that Prefect plans."""
    day = datetime.now(UTC) + timedelta(days=30)
    return "--cron", f"0 0 {min(day.day, 28)} {day.month} *"


class Records:
    def __init__(self, home):
        self.home = home

    def rows(self, query, *values):
        with closing(
            sqlite3.connect(self.home / "prefect.db", timeout=60, isolation_level=None)
        ) as connection:
            return connection.execute(query, values).fetchall()

    def states(self, name):
        """Of the pipeline's runs for one embedding."""
        return [
            row[0]
            for row in self.rows("select state_type from flow_run where name = ? order by created", name)
        ]

    def scheduled(self, state):
        """The start, end and message of a deployment's runs whose state has this name."""
        return self.rows(
            "select run.start_time, run.end_time, state.message from flow_run run"
            " join flow_run_state state on state.id = run.state_id"
            " where deployment_id is not null and state_name = ? order by expected_start_time",
            state,
        )

    def completed_tasks(self, run):
        """Each task, with those it depends on."""
        query = (
            "select id, name, task_inputs from task_run where flow_run_id = ? and state_type = 'COMPLETED'"
        )
        rows = self.rows(query, run)
        names = {identifier: name.partition("-")[0] for identifier, name, _ in rows}
        return {
            names[identifier]: {names.get(one["id"]) for each in json.loads(inputs).values() for one in each}
            for identifier, _, inputs in rows
        }

    def has_whole_run(self, run, rejected=False):
        tasks, expected = self.completed_tasks(run), TASKS[: TASKS.index("validate")] if rejected else TASKS
        artifacts = self.rows(
            "select key from artifact where flow_run_id = ? and key not null order by key", run
        )
        return (
            tasks.keys() == set(expected)
            and all(earlier in tasks[later] for earlier, later in pairwise(expected))
            and sum(map(len, tasks.values())) == len(expected)  # the chain, and convert to neutralize
            and [key.rpartition("-")[2] for (key,) in artifacts] == ["checks", "summary"]
        )

    def holds(self, text):
        return any(text.encode() in file.read_bytes() for file in self.home.glob("prefect.db*"))


class Api:
    """What an operator does and sees in the UI, through the requests that the UI makes."""

    def __init__(self, url, may_be_busy=False):
        """A stock Prefect server answers 503 when two writes meet, and expects another try. Ours must not."""
        self.url, self._may_be_busy = url, may_be_busy

    def request(self, method, path, **options):
        def answered():
            answer = httpx.request(method, f"{self.url}/{path}", timeout=120, trust_env=False, **options)
            return None if self._may_be_busy and answer.status_code == 503 else answer

        answer = wait_for(answered)
        return answer.raise_for_status().json() if answer.content else answer.raise_for_status()

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def deployment(self, embedding):
        return self.post("deployments/filter", deployments={"name": {"like_": f"{embedding}-"}})[0]["id"]

    def start(self, deployment, **body):
        return self.post(f"deployments/{deployment}/create_flow_run", **body)["id"]

    def switch_schedule(self, deployment, active):
        [schedule] = self.request("GET", f"deployments/{deployment}/schedules")
        self.request("PATCH", f"deployments/{deployment}/schedules/{schedule['id']}", json={"active": active})

    def set_state(self, run, kind, force=False):
        answer = self.post(f"flow_runs/{run}/set_state", state={"type": kind}, force=force)
        assert answer["status"] == "ACCEPT"

    def last_line(self, run):
        wanted = {"flow_run_id": {"any_": [run]}}
        return self.post("logs/filter", logs=wanted, sort="TIMESTAMP_DESC", limit=1)[0]["message"]

    def state(self, run):
        return self.request("GET", f"flow_runs/{run}")["state"]

    def history(self, run):
        return [
            state["name"] for state in self.request("GET", "flow_run_states/", params={"flow_run_id": run})
        ]

    def steps(self, run):
        return [
            step["state_name"] for step in self.post("task_runs/filter", flow_runs={"id": {"any_": [run]}})
        ]

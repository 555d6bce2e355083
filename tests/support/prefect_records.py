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

    def completed_tasks(self, run):
        """Each task, with those it depends on."""
        query = (
            "select id, name, task_inputs from task_run where flow_run_id = ? and state_type = 'COMPLETED'"
        )
        rows = self.rows(query, run)
        names = {identifier: name.partition("-")[0] for identifier, name, _ in rows}
        return {
            names[identifier]: {
                names.get(one["id"]) for links in json.loads(inputs).values() for one in links
            }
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

    def __init__(self, url, password):
        self.url, self._login = url, tuple(password.strip().split(":", 1))

    def request(self, method, path, **options):
        def answered():
            url = f"{self.url}/{path}"
            answer = httpx.request(method, url, auth=self._login, timeout=120, trust_env=False, **options)
            return None if answer.status_code == 503 else answer  # two writes met, and it wants another try

        answer = wait_for(answered)
        return answer.raise_for_status().json() if answer.content else answer.raise_for_status()

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def deployment(self, embedding):
        [deployment] = self.post("deployments/filter", deployments={"name": {"like_": f"{embedding}-"}})
        return deployment["id"]

    def start(self, deployment, **body):
        return self.post(f"deployments/{deployment}/create_flow_run", **body)["id"]

    def schedule(self, deployment):
        [schedule] = self.request("GET", f"deployments/{deployment}/schedules")
        return schedule

    def edit_schedule(self, deployment, **changes):
        path = f"deployments/{deployment}/schedules/{self.schedule(deployment)['id']}"
        self.request("PATCH", path, json=changes)

    def runs(self, deployment, state):
        """The deployment's runs that were due by now, and whose state has this name."""
        due = {"before_": datetime.now(UTC).isoformat()}
        runs = self.post(
            "flow_runs/filter",
            flow_runs={"deployment_id": {"any_": [deployment]}, "expected_start_time": due},
        )
        return [run for run in runs if run["state_name"] == state]

    def ending(self, run):
        """Wait for the run's last state."""
        wait_for(
            lambda: self.state(run)["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED"), pause=0.5
        )
        return self.state(run)

    def set_state(self, run, kind, force=False):
        answer = self.post(f"flow_runs/{run}/set_state", state={"type": kind}, force=force)
        assert answer["status"] == "ACCEPT"

    def log(self, run):
        lines = self.post("logs/filter", logs={"flow_run_id": {"any_": [run]}})
        return "\n".join(line["message"] for line in lines)

    def state(self, run):
        return self.request("GET", f"flow_runs/{run}")["state"]

    def steps(self, run):
        """Each step's record, by its name."""
        steps = self.post(
            "task_runs/filter", flow_runs={"id": {"any_": [run]}}, sort="EXPECTED_START_TIME_ASC"
        )
        return {step["name"].partition("-")[0]: step for step in steps}

    def step_state(self, run, step):
        return self.steps(run).get(step, {}).get("state_name")

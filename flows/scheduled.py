"""The flow that a schedule or a worker runs. It reads the config and the lists afresh each time."""

import json
import logging
import os
from pathlib import Path
from typing import Annotated, Any

from prefect import flow, get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import FailedRun
from prefect.states import Cancelled, Completed, Failed, State
from pydantic import Field

from debiasflow.core.display import now, printable
from debiasflow.core.errors import CancelledError, DebiasflowError
from debiasflow.core.redaction import redact
from debiasflow.flows.debias import run_steps
from debiasflow.flows.supervision.webhook import describe, tell
from debiasflow.methods.registry import known_methods
from debiasflow.runs.config import RunSpec, load_specs
from debiasflow.runs.values import Outcome, attempts
from debiasflow.tasks._step import log, original

# How `serve` hands its flags to each run. As parameters, Prefect would store and show their credentials.
SERVE_VARIABLE = "DEBIASFLOW_SERVE"

# A webhook, the embedding's name, and what went wrong.
Failure = tuple[str | None, str | None, Exception]
# The form in Prefect's UI offers the methods that are installed where the deployment is made.
MethodName = Annotated[str, Field(json_schema_extra={"enum": [*known_methods(), "within-label"]})]


class RegenerationError(FailedRun):
    """An embedding was rejected or failed. `outcomes` has an outcome for each, the good ones too."""

    def __init__(self, message: str, outcomes: list[Outcome], failures: list[Failure]) -> None:
        super().__init__(message)
        self.outcomes, self.failures = outcomes, failures

    def __reduce__(self) -> tuple[Any, ...]:
        """A caller's flow may write this error to disk, and a webhook is a secret."""
        return RegenerationError, (str(self), self.outcomes, [])


def _tell_webhooks(flow: Any, flow_run: Any, state: State[Any]) -> None:
    for failure in getattr(state.result(raise_on_failure=False), "failures", []):
        tell(*failure)


@flow(name="debiasflow-regenerate", on_failure=[_tell_webhooks], persist_result=False)
def regenerate(
    config: str | None = None,
    method: MethodName | None = None,
    wordlists: str | None = None,
    force: bool = False,
) -> list[Outcome]:
    """Run every embedding that the config file names. One that fails doesn't stop the others.

    Args:
        config: The path of a config file, on the machine that does the run. Empty means the usual one.
        method: The debiasing method, such as hard or blind. It outranks the config file and the flags.
        wordlists: A folder of word lists, or a bundled set such as religion. It outranks them too.
        force: Publish a version even if nothing has changed.

    Returns:
        An outcome for each embedding. If one is rejected or fails, the run fails with `RegenerationError`.
    """
    served = served_settings()
    outcomes: list[Outcome] = []
    failures: list[Failure] = []
    lines = []
    try:
        typed = {"method": method or None, "wordlists": wordlists or None, "force": force}
        specs = _specs(config, typed, served or {"config": _deployed_config()})
    except DebiasflowError as error:
        specs, failures = [], [(served.get("webhook"), None, error)]
        lines.append(announce(describe(None, error), logging.ERROR))
    for spec, outcome, failure in attempts(specs, run_steps, Exception):
        if isinstance(failure, CancelledError):
            cancelled: Any = Cancelled(message="\n".join([*lines, str(failure)]), data=failure)
            return cancelled
        outcomes.append(outcome)
        if failure:
            failures.append((spec.webhook, spec.embedding_name, original(failure)))
            announce(describe(spec.embedding_name, original(failure)))
            lines.append(describe(spec.embedding_name, failure))
            log(lines[-1], logging.ERROR)
        else:
            lines.append(announce(str(outcome)))
    message = "\n".join(lines)
    state: Any = Completed(message=message, data=outcomes)  # Prefect hands its data to the caller
    if failures:
        state = Failed(message=message, data=RegenerationError(message, outcomes, failures))
    return state


def served_settings() -> dict[str, Any]:
    return dict(json.loads(os.environ.get(SERVE_VARIABLE, "{}")))


def _deployed_config() -> str | None:
    """A run whose `config` was cleared in the form still belongs to its deployment."""
    context = FlowRunContext.get()
    if not (context and context.flow_run and (deployment := context.flow_run.deployment_id)):
        return None
    with get_client(sync_client=True) as client:
        return client.read_deployment(deployment).parameters.get("config")


def targets_of(run: FlowRun, served: dict[str, Any]) -> list[tuple[str, str]]:
    """The store and name of each embedding of a run, as its config file now gives them."""
    try:
        specs = _specs(run.parameters.get("config"), {}, served)
    except DebiasflowError:
        return []
    return [(spec.store, spec.embedding_name) for spec in specs]


def _specs(config: str | None, typed: dict[str, Any], served: dict[str, Any]) -> list[RunSpec]:
    """What was typed for this run outranks the flags of `serve`. That includes another config file."""
    flags, defaults, usual = served.get("flags", {}), {}, served.get("config")
    config = os.path.expanduser((config or "").strip())  # noqa: PTH111
    if not config or (usual and Path(config).resolve() == Path(usual).resolve()):
        config = usual
    else:
        flags, defaults = {}, flags
    typed = {key: value for key, value in typed.items() if value is not None}
    return load_specs(Path(config) if config else None, flags | typed | {"unattended": True}, defaults)


def announce(text: str, level: int | None = None) -> str:
    """Print a line with its time. With a `level`, it also goes to the run's log."""
    line = printable(redact(" ".join(text.splitlines())))
    print(now(), line, flush=True)
    if level:
        log(line, level)
    return line

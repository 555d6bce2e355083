"""The flow that a schedule or a worker runs. It reads the config and the lists afresh each time."""

import gc
import json
import logging
import multiprocessing
import os
import signal
import warnings
from pathlib import Path
from typing import Annotated, Any

from prefect import flow, get_client
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import FailedRun
from prefect.runtime import deployment
from prefect.states import State
from pydantic import Field

from debiasflow.core.children import end_after
from debiasflow.core.display import now, printable
from debiasflow.core.errors import CancelledError, DataWarning, DebiasflowError, InputError, OutsideError
from debiasflow.core.redaction import redact
from debiasflow.flows.debias import run_steps
from debiasflow.flows.supervision.endings import ending
from debiasflow.flows.supervision.flow_runs import close_steps, skip_overdue_runs
from debiasflow.flows.supervision.webhook import describe, tell
from debiasflow.kinds.preparing import checked_settings
from debiasflow.methods.registry import known_methods
from debiasflow.runs.config import RunSpec, load_specs
from debiasflow.runs.values import Outcome, attempts
from debiasflow.tasks._step import log, original

# How `serve` hands its flags to each run. As parameters, Prefect would store and show their credentials.
SERVE_VARIABLE = "DEBIASFLOW_SERVE"

# The form in Prefect's UI offers the methods that are installed where the deployment is made.
MethodName = Annotated[str, Field(json_schema_extra={"enum": [*known_methods(), "within-label"]})]


class RegenerationError(FailedRun):
    """An embedding was rejected or failed. `outcomes` has an outcome for each, the good ones too."""

    def __init__(self, message: str, outcomes: list[Outcome]) -> None:
        super().__init__(message)
        self.outcomes = outcomes

    def __reduce__(self) -> tuple[Any, ...]:
        return RegenerationError, (str(self), self.outcomes)


def report_crash(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    _report(OutsideError(state.message), None, _served().get("webhook"))
    with get_client(sync_client=True) as client:
        close_steps(client, flow_run.id)


@flow(name="debiasflow-regenerate", on_crashed=[report_crash], persist_result=False, log_prints=False)
def regenerate(
    config: str | None = None,
    method: MethodName | None = None,
    wordlists: str | None = None,
    force: bool = False,
    name: str | None = None,
) -> list[Outcome]:
    """Run every embedding that the config file names. One that fails doesn't stop the others.

    Args:
        config: The path of a config file, on the machine that does the run. Empty means the usual one.
        method: The debiasing method, such as hard or blind. It outranks the config file and the flags.
        wordlists: A folder of word lists, or a bundled set such as religion. It outranks them too.
        force: Publish a version even if nothing has changed.
        name: Run only this one of the config file's embeddings. Empty means all.

    Returns:
        An outcome for each embedding. If one is rejected or fails, the run fails with `RegenerationError`.
    """
    _join_serve()
    skipped: Any = skip_overdue_runs()
    if skipped:
        _announce(f"Skipped: {skipped.message}")
        return skipped
    try:
        specs = _specs(config, {"wordlists": wordlists or None, "force": force})
    except DebiasflowError as error:
        message = _report(error, None, _served().get("webhook"))
        return ending(RegenerationError(message, []), message)
    try:
        specs = _chosen(specs, (name or "").strip(), method, wordlists)
    except InputError as error:  # whoever filled in the form sees this, so no webhook is told
        message = _report(error, None, None)
        return ending(RegenerationError(message, []), message)

    outcomes: list[Outcome] = []
    lines: list[str] = []
    for spec, outcome, failure in attempts(specs, run_steps, Exception):
        if isinstance(failure, CancelledError):
            return ending(failure, "\n".join([*lines, str(failure)]))
        outcomes.append(outcome)
        if failure:
            lines.append(_report(failure, spec.embedding_name, spec.webhook))
        else:
            _announce(str(outcome))
            lines.append(str(outcome))
    message = "\n".join(lines)
    if any(outcome.status in ("rejected", "failed") for outcome in outcomes):
        return ending(RegenerationError(message, outcomes), message)
    return ending(outcomes, message)


def _specs(config: str | None, typed: dict[str, Any]) -> list[RunSpec]:
    """What was typed for this run outranks the flags of `serve`. That includes another config file."""
    served = _served() or {"config": _deployed_config()}
    flags, defaults, usual = served.get("flags", {}), {}, served.get("config")
    config = os.path.expanduser((config or "").strip())  # noqa: PTH111
    if not config or (usual and Path(config).resolve() == Path(usual).resolve()):
        config = usual
    else:
        flags, defaults = {}, flags
    typed = {key: value for key, value in typed.items() if value is not None}
    specs = load_specs(Path(config) if config else None, flags | typed | {"unattended": True}, defaults)
    has_sources = all("source" in spec.model_fields_set for spec in specs)
    if config and not (has_sources or served.get("began_without_source")):
        raise InputError(f"{config} lacks a `source`, so it may be half-written. A scheduled run needs one.")
    return specs


def _chosen(specs: list[RunSpec], name: str, method: str | None, wordlists: str | None) -> list[RunSpec]:
    """The embeddings that the form asks for, with its method."""
    names = [spec.embedding_name for spec in specs]
    if name and name not in names:
        raise InputError(f"There is no embedding {name!r}. The config has {', '.join(names)}.")
    chosen = []
    for spec in specs:
        if method:
            options = spec.method_options if method == spec.method else {}  # they are one method's
            spec = spec.model_copy(update={"method": method, "method_options": options})
        if name in ("", spec.embedding_name):
            chosen.append(spec)
    if len(chosen) > 1 and (method or wordlists):
        for spec in chosen:
            try:
                checked_settings(spec)
            except InputError as error:
                advice = f"Nothing was run. Set `name` to one of {', '.join(names)}."
                raise InputError(f"{spec.embedding_name}: {error}\n{advice}") from None
    return chosen


def _served() -> dict[str, Any]:
    """The config file, flags and webhook of `serve`, if it started this run."""
    return dict(json.loads(os.environ.get(SERVE_VARIABLE, "{}")))


def _deployed_config() -> str | None:
    """A run whose `config` was cleared in the form still belongs to its deployment."""
    if not deployment.id:
        return None
    with get_client(sync_client=True) as client:
        return client.read_deployment(deployment.id).parameters.get("config")


def _join_serve() -> None:
    """In a process that `serve` started, print warnings as it does, and stop if it is killed."""

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, DataWarning):
            _announce(f"Warning: {message}")

    if _served() and (parent := multiprocessing.parent_process()):
        warnings.showwarning = show
        gc.set_threshold(200_000, 20, 100)  # collecting takes a third of the time of the large imports
        end_after(parent.join, lambda: os.kill(os.getpid(), signal.SIGTERM))


def _report(error: Exception, name: str | None, webhook: str | None) -> str:
    """The terminal and the webhook get the whole message. Returns the line that Prefect gets."""
    _announce(describe(name, original(error)))
    line = redact(describe(name, error))
    log(line, logging.ERROR)
    if problem := tell(webhook, name, original(error)):
        log(problem, logging.WARNING)
    return line


def _announce(text: str) -> None:
    print(now(), printable(redact(" ".join(text.splitlines()))), flush=True)

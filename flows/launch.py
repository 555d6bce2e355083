"""One run now, with a Prefect API around it."""

from concurrent.futures import Future
from contextlib import ExitStack

from debiasflow.core.errors import DebiasflowError, outside_failures
from debiasflow.core.progress import watcher
from debiasflow.core.warning import warnings_copied_to
from debiasflow.flows.supervision.prefect_setup import import_large
from debiasflow.flows.supervision.server import has_api, prefect_api
from debiasflow.flows.supervision.webhook import tell
from debiasflow.kinds.preparing import preflight, prepare
from debiasflow.runs.config import RunSpec
from debiasflow.runs.publishing import unchanged
from debiasflow.runs.values import Inputs, Outcome, RejectedError
from debiasflow.store.repository import Store

_SLOW_IMPORTS = (
    "debiasflow.gate.suite",
    "debiasflow.report.drawing",
    "debiasflow.report.pages",
    "sklearn.cluster",
    "sklearn.svm",
)


def launch(spec: RunSpec) -> Outcome:
    prepared: Future[Inputs] | None = None
    warnings: list[str] = []
    with ExitStack() as stack:
        try:
            with outside_failures():
                preflight(spec)
                # Starting our own server only to record that nothing changed would be nearly all of the run.
                if not spec.force and Store(spec.store).latest(spec.embedding_name) and not has_api():
                    with warnings_copied_to(warnings.append):
                        prepared = _prepare(spec)
                    if not prepared.exception() and (outcome := unchanged(prepared.result())):
                        return outcome
                watcher().waiting("starting Prefect")
                stack.enter_context(prefect_api(meanwhile=_warm_imports))
        except DebiasflowError as error:
            tell(spec.webhook, spec.embedding_name, error)  # there is no flow run yet, whose hook would
            raise
        from debiasflow.flows.debias import debias_flow
        from debiasflow.tasks._step import handing_on

        watcher().waiting(None)
        try:
            with handing_on(prepared, warnings):
                return debias_flow(spec)
        except RejectedError as rejection:
            return rejection.outcome


def _prepare(spec: RunSpec) -> Future[Inputs]:
    """The work of the download step. An error is kept for that step, where Prefect records and retries it."""
    prepared: Future[Inputs] = Future()
    watcher().progress("download", 0, None)
    try:
        prepared.set_result(prepare(spec))
    except Exception as error:
        prepared.set_exception(error)
    else:
        watcher().finished("download")
    return prepared


def _warm_imports() -> None:
    """These take about as long as the server takes to start."""
    for module in _SLOW_IMPORTS:
        import_large(module)  # one at a time, so that Ctrl-C waits for one import at most

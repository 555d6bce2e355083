"""One run now, with a Prefect API around it."""

from contextlib import ExitStack, suppress

from debiasflow.core.errors import DebiasflowError, outside_failures
from debiasflow.core.progress import watcher
from debiasflow.flows.supervision.prefect_setup import import_large
from debiasflow.flows.supervision.server import has_api, prefect_api
from debiasflow.flows.supervision.webhook import tell
from debiasflow.kinds.preparing import preflight, prepare
from debiasflow.runs.config import RunSpec
from debiasflow.runs.publishing import unchanged
from debiasflow.runs.values import Outcome, RejectedError
from debiasflow.store.repository import latest_version

_SLOW_IMPORTS = (
    "debiasflow.gate.suite",
    "debiasflow.report.drawing",
    "debiasflow.report.pages",
    "sklearn.cluster",
    "sklearn.svm",
)


def launch(spec: RunSpec) -> Outcome:
    with ExitStack() as stack:
        try:
            with outside_failures():
                preflight(spec)
                if outcome := _unchanged_without_prefect(spec):
                    return outcome
                watcher().waiting("starting Prefect")
                stack.enter_context(prefect_api(meanwhile=_warm_imports))
        except DebiasflowError as error:
            tell(spec.webhook, spec.embedding_name, error)  # there is no flow run yet, which would
            raise
        from debiasflow.flows.debias import debias_flow

        watcher().waiting(None)
        try:
            return debias_flow(spec)
        except RejectedError as rejection:
            return rejection.outcome


def _unchanged_without_prefect(spec: RunSpec) -> Outcome | None:
    """Starting our own server only to record that nothing changed would be nearly all of the run."""
    if spec.force or not latest_version(spec.store, spec.embedding_name) or has_api():
        return None
    watcher().progress("download", 0, None)
    # The flow meets the same error, and Prefect then records and retries it.
    with suppress(DebiasflowError), outside_failures():
        if outcome := unchanged(prepare(spec)):
            watcher().finished("download")
            return outcome
    return None


def _warm_imports() -> None:
    """These take about as long as the server takes to start."""
    for module in _SLOW_IMPORTS:
        import_large(module)  # one at a time, so that Ctrl-C waits for one import at most

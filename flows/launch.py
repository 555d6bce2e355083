"""One run now, with a Prefect API around it."""

from contextlib import ExitStack
from importlib import import_module

from debiasflow.core.errors import DebiasflowError, outside_failures
from debiasflow.core.progress import watcher
from debiasflow.flows.supervision.interrupts import held_interrupts
from debiasflow.flows.supervision.server import prefect_api
from debiasflow.flows.supervision.webhook import tell
from debiasflow.kinds.preparing import preflight
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Outcome, RejectedError

_SLOW_IMPORTS = (
    "debiasflow.flows.debias",
    "debiasflow.gate.suite",
    "debiasflow.report.pages",
    "sklearn.cluster",
    "sklearn.svm",
)


def launch(spec: RunSpec) -> Outcome:
    with ExitStack() as stack:
        try:
            with outside_failures():
                preflight(spec)
                watcher().waiting("starting Prefect")
                stack.enter_context(prefect_api(meanwhile=_warm_imports))
        except DebiasflowError as error:
            tell(spec.webhook, spec.embedding_name, error)  # there is no flow run yet, whose hook would
            raise
        from debiasflow.flows.debias import debias_flow

        watcher().waiting(None)
        try:
            return debias_flow(spec)
        except RejectedError as rejection:
            return rejection.outcome


def _warm_imports() -> None:
    """These take about as long as the server takes to start."""
    for module in _SLOW_IMPORTS:
        with held_interrupts():  # one at a time, so that Ctrl-C waits for one import at most
            import_module(module)

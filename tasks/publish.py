from prefect.runtime import flow_run

from debiasflow.gate.checks import problem
from debiasflow.kinds.validating import judge
from debiasflow.runs.publishing import commit
from debiasflow.runs.values import Outcome, RejectedError, Validation
from debiasflow.store.commit import OvertakenError, logged_entry
from debiasflow.store.repository import read_log, store_root
from debiasflow.tasks._artifacts import show
from debiasflow.tasks._step import log, refuse_if_cancelled, step


@step("publish")
def publish(validation: Validation) -> Outcome:
    """Write the report and the manifest, and commit the candidate as the next version.

    Args:
        validation: From `validate`.

    Returns:
        The outcome, with `.version` and `.path`. Publishing the same candidate again gives the same one.

    Raises:
        RejectedError: Another run published first, and this one is further from it than `max_drift`.
    """
    spec, store = validation.spec, store_root(validation.spec.store)
    while True:
        newest = len(read_log(store).versions(spec.embedding_name))
        compared_with = validation.metrics.drift.from_version if validation.metrics.drift else 0
        # The drift must hold against the version that this one follows, even if that came after validation.
        drift_is_outdated = spec.gate.max_drift is not None and newest != compared_with
        if drift_is_outdated and not logged_entry(store, validation.candidate.folder):
            validation = judge(validation.candidate, validation.metrics)
        try:
            return commit_or_raise(validation, newest + 1)
        except OvertakenError:
            continue  # another run took this number


def commit_or_raise(validation: Validation, version: int | None = None) -> Outcome:
    """Commit the run and show it in Prefect. A rejected run then raises, so that its task fails."""
    outcome = commit(validation, flow_run.id, version, refuse_if_cancelled)
    show(validation, outcome)
    if outcome.status == "rejected":
        raise RejectedError(outcome, " ".join(map(problem, validation.metrics.failed)))
    log(f"{outcome}")
    log(" ".join(validation.metrics.fitness()))
    return outcome

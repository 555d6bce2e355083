"""One scheduled run, as a child process: its memory is given back, and its crash stops no schedule."""

import gc
import logging
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import NoReturn
from uuid import UUID

from debiasflow.core.children import end_with_parent, prepare_quick_exit
from debiasflow.core.errors import DataWarning
from debiasflow.core.redaction import redact
from debiasflow.flows.supervision.interrupts import interrupt, resend_dropped_interrupts
from debiasflow.flows.supervision.prefect_setup import import_prefect
from debiasflow.flows.supervision.server import prefect_api


def main(flow_run_id: UUID) -> None:
    gc.set_threshold(200_000, 20, 100)  # imports make no garbage, and collecting takes a third of their time
    prepare_quick_exit()
    import_prefect()
    from prefect import get_client
    from prefect.exceptions import Abort, Pause
    from prefect.flow_engine import run_flow

    from debiasflow.flows.scheduled import announce, regenerate, served_settings, targets_of
    from debiasflow.flows.supervision.stopped_runs import close_run

    def show_ours(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, DataWarning):
            announce(f"Warning: {message}")

    def abort(*_: object) -> NoReturn:
        """Prefect records KeyboardInterrupt as a crash. After Abort it sets no state, so `serve` can."""
        raise Abort("The run was stopped.")

    warnings.showwarning = show_ours
    # After Abort, Prefect would log the last state that it knew as the run's ending.
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(lambda line: "Finished in state Running" not in line.getMessage())
    with prefect_api(), get_client(sync_client=True) as client:
        run = client.read_flow_run(flow_run_id)
        try:
            signal.signal(signal.SIGINT, abort)
            resend_dropped_interrupts(Abort)
            with suppress(Pause):
                run_flow(regenerate, flow_run=run, return_type="state")
        except Abort:
            state = client.read_flow_run(run.id).state
            if state and (state.is_running() or state.is_pending()):  # nobody asked it to stop
                cause = "`debiasflow serve` was killed during a run."
                close_run(client, run.id, cause, targets_of(run, served_settings()))


if __name__ == "__main__":
    # A parent that was started in the background passes on an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    resend_dropped_interrupts()
    status = 1  # the parent then records the run as crashed
    try:
        end_with_parent(interrupt)
        main(UUID(sys.argv[1]))
        status = 0
    except Exception as error:
        print(redact(f"{type(error).__name__}: {error}"), file=sys.stderr, flush=True)
    finally:
        os._exit(status)

"""Serves the scheduled flow until it is stopped."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from debiasflow.core.cache import cache_folder
from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import json_bytes
from debiasflow.flows.supervision.server import prefect_api
from debiasflow.flows.supervision.timing import Timing
from debiasflow.kinds.preparing import preflight
from debiasflow.runs.config import RunSpec, load_specs
from debiasflow.store.repository import Store


def serve(
    config: Path | None,
    flags: dict[str, Any],
    timing: Timing,
    port: int,
    ready: Callable[[str, datetime], None],
) -> None:
    """`ready` is given the UI's address and the next run's time, unless the schedule is switched off."""
    specs = load_specs(config, flags)
    for spec in specs:
        preflight(spec)
    name = f"{specs[0].embedding_name}-{_identity(specs[0])}"
    path = str(config.absolute()) if config else None
    with _exclusive(specs), prefect_api(timing.next_run, port, with_scheduler=True) as api:
        from prefect import get_client

        from debiasflow.flows.supervision.deployment import SWITCHED_OFF, deploy
        from debiasflow.flows.supervision.polling import Poller

        with get_client(sync_client=True) as client:
            deployment = deploy(client, name, path, timing, shared=not api.is_ours)
            poller = Poller(client, deployment, {"config": path, "flags": flags, "webhook": specs[0].webhook})
            try:
                deployment.schedule_runs()
                if switched_on := deployment.is_switched_on():
                    ready(api.ui_url, timing.next_run())
                else:
                    print(f"Prefect UI: {api.ui_url}\n{SWITCHED_OFF}", flush=True)
                if api.is_ours:
                    poller.close_abandoned()
                poller.poll_forever(api.is_ours, switched_on)
            finally:
                deployment.pause()


def _identity(spec: RunSpec) -> str:
    return bytes_sha256(json_bytes([spec.embedding_name, str(Store(spec.store).root)]))[:8]


@contextmanager
def _exclusive(specs: list[RunSpec]) -> Iterator[None]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with ExitStack() as locks:
        for spec in specs:
            try:
                locks.enter_context(FileLock(cache_folder() / f"serve-{_identity(spec)}.lock", timeout=0))
            except Timeout:
                raise InputError(
                    f"Another `debiasflow serve` already regenerates {spec.embedding_name} in {spec.store}."
                ) from None
        yield

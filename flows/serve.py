"""Serves the scheduled flow with Prefect's runner until it is stopped."""

import asyncio
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from contextvars import copy_context
from multiprocessing import resource_tracker
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from debiasflow.core.cache import cache_folder
from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import DebiasflowError, InputError, OutsideError
from debiasflow.core.files import json_bytes
from debiasflow.core.redaction import without_passwords
from debiasflow.core.warning import warn
from debiasflow.flows.supervision.server import Server, prefect_api
from debiasflow.flows.supervision.timing import parse_timing
from debiasflow.kinds.preparing import preflight
from debiasflow.runs.config import RunSpec, load_specs
from debiasflow.store.repository import store_root

if TYPE_CHECKING:
    from prefect.runner import Runner

_POLL_SECONDS = 2
_STOP_SECONDS = 40  # the runner gives a cancelled run 30


def serve(
    config: Path | None,
    flags: dict[str, Any],
    *,
    cron: str | None,
    interval: str | None,
    timezone: str,
    port: int,
) -> None:
    """Takes over the process, and returns after Ctrl-C."""
    timing = parse_timing(cron, interval, timezone)
    specs = load_specs(config, flags)
    _require_one_ready(specs)
    # Each run prints its own lines.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for spec in specs:
            _lock(spec, stack)
        server = stack.enter_context(prefect_api(timing.next_run, port, with_scheduler=True))
        from prefect.runner import Runner
        from prefect.settings import get_current_settings

        from debiasflow.flows.deployment import deploy
        from debiasflow.flows.scheduled import SERVE_VARIABLE

        # Each run takes its settings from the environment.
        settings, path = get_current_settings(), str(config.absolute()) if config else None
        os.environ.update(settings.to_environment_variables(exclude_unset=True))
        served: dict[str, Any] = {"config": path, "flags": flags, "webhook": specs[0].webhook}
        served["began_without_source"] = any("source" not in spec.model_fields_set for spec in specs)
        os.environ[SERVE_VARIABLE] = json.dumps(served)
        # A pause on shutdown couldn't be told from an operator's pause, which a restart must not undo.
        runner = Runner(limit=1, query_seconds=_POLL_SECONDS, prefetch_seconds=0, pause_on_shutdown=False)
        is_on = deploy(runner, sorted(map(_identity, specs)), path, timing, is_shared=not server)

        if server:
            print(f"Prefect UI: {server.origin}")
            print(f"Log in with the password in {server.password_file or 'PREFECT_SERVER_API_AUTH_STRING'}")
        else:
            print(f"Prefect UI: {without_passwords(settings.ui_url or settings.api.url or '')}")
        status = f"Next run: {timing.next_run():%a %Y-%m-%d %H:%M:%S} {timezone}."
        if not is_on:
            status = "The schedule is switched off in Prefect, so only runs started by hand are done."
        print(status, "Press Ctrl-C to stop.", flush=True)
        _run_until_stopped(runner, server)


def _require_one_ready(specs: list[RunSpec]) -> None:
    """One embedding's mistake doesn't hold up the others. Each run tries it again."""
    errors = {}
    for spec in specs:
        try:
            preflight(spec)
        except DebiasflowError as error:
            errors[spec.embedding_name] = error
    if len(errors) == len(specs):
        raise errors[specs[0].embedding_name]
    for name, problem in errors.items():
        warn(f"{name} will fail until this is mended: {problem}")


def _identity(spec: RunSpec) -> str:
    """Like glove-1a2b3c4d. The digits tell embeddings of the same name in different stores apart."""
    digest = bytes_sha256(json_bytes([spec.embedding_name, str(store_root(spec.store))]))
    return f"{spec.embedding_name}-{digest[:8]}"


def _lock(spec: RunSpec, stack: ExitStack) -> None:
    try:
        stack.enter_context(FileLock(cache_folder() / f"serve-{_identity(spec)[-8:]}.lock", timeout=0))
    except Timeout:
        raise InputError(
            f"Another `debiasflow serve` already regenerates {spec.embedding_name} in {spec.store}."
        ) from None


def _run_until_stopped(runner: "Runner", server: Server | None) -> None:
    def run() -> None:
        # A terminal sends Ctrl-C to a run's process too. That inherits this mask, and is cancelled in order.
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # when it starts, it clears the mask
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        asyncio.run(runner.start())

    running = ThreadPoolExecutor(1).submit(copy_context().run, run)
    try:
        while wait([running], _POLL_SECONDS).not_done:
            if server and server.process.poll() is not None:
                raise OutsideError("The Prefect server has stopped. Start `serve` again.")
    except KeyboardInterrupt:
        if runner.started:
            runner.execute_in_background(runner.astop)
            wait([running], _STOP_SECONDS)
        raise
    raise OutsideError("The Prefect API no longer answers. Start `serve` again.") from running.exception()

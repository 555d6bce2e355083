"""Publishes in real processes, one for each job in the JSON argument, and prints their exit codes.

A job holds keys of the config file, and may hold:
    kill       the point at which the process sends itself SIGKILL
    together   wait for the others at the first attempt to commit, so that all want the same entry
    cache      a cache folder of its own
    file_size  the largest file it may write
"""

import json
import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

# Loaded before the fork, so that the processes share the wait.
import debiasflow.gate.suite
import debiasflow.report.pages  # noqa: F401
from debiasflow.core.errors import DebiasflowError, outside_failures
from debiasflow.core.progress import Watcher, watched_by
from debiasflow.runs import publishing
from debiasflow.store import backend, commit
from support.running import publish


class Publisher(Watcher):
    def __init__(self, barrier, kill=None, together=False, cache=None, file_size=None, **settings):
        self.barrier = barrier if together else None
        self.kill = kill
        if cache:
            os.environ["DEBIASFLOW_CACHE"] = cache
        if file_size:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
        self.settings = {"name": None} | settings

    def reach(self, point):
        if point == self.kill:
            os.kill(os.getpid(), signal.SIGKILL)
        if point == "before commit" and self.barrier:
            self.barrier.wait(timeout=600)
            self.barrier = None

    def progress(self, step, done, total):
        self.reach(f"during {step}" if done else f"before {step}")

    def watch(self, module, function, point, when=lambda *arguments: True):
        original = getattr(module, function)

        def watched(*arguments):
            if not when(*arguments):
                return original(*arguments)
            self.reach(f"before {point}")
            result = original(*arguments)
            self.reach(f"after {point}")
            return result

        setattr(module, function, watched)

    def publish(self):
        self.watch(publishing, "write_file", "report", lambda path, _: path.name == "report.html")
        self.watch(commit, "write_file", "manifest")
        self.watch(backend, "create_if_absent", "commit", lambda path, *_: path.parent.name == "log")
        self.watch(os, "link", "link", lambda _, path: path.parent.name == "log")
        with watched_by(self):
            publish(**self.settings, force=True)


def run(barrier, job):
    try:
        with outside_failures():
            Publisher(barrier, **job).publish()
    except DebiasflowError as error:
        sys.exit(error.exit_status)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # an orderly exit ends the children too
    jobs = json.loads(sys.argv[1])
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(len(jobs))
    processes = [forking.Process(target=run, args=(barrier, job), daemon=True) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    print(json.dumps([process.exitcode for process in processes]))

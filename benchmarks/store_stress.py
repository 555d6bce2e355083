"""Commits to one store from racing processes that are killed at random, then checks that nothing was lost.

    python benchmarks/store_stress.py [--commits 1000] [--writers 3] [--store FOLDER]

Each version is one tiny file with a token of its own. A writer notes the token and version number after its
commit returns. The last quarter of the commits is signed, and a `prune` runs beside the writers.
The script exits 1 if a noted commit is lost, a token or number appears twice, or `verify` finds a fault.
"""

import argparse
import json
import multiprocessing
import os
import random
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from debiasflow.core.files import write_file
from debiasflow.store import pruning
from debiasflow.store.commit import commit_run, new_run_folder
from debiasflow.store.repository import has_log, read_log, store_root
from debiasflow.store.verification import verify
from debiasflow.store.version import Version

NAME = "stress"


def write(store: Path, goal: int, key: Path | None, receipts: Path) -> None:
    os.setpgrp()  # so that a kill also ends its ssh-keygen
    version = 0
    while version < goal:
        token = secrets.token_hex(8)
        with new_run_folder(store, NAME) as folder:
            write_file(folder / "token.txt", token.encode())
            version = commit_run(store, folder, NAME, {}, {}, sign_key=key).version or 0
        (receipts / f"{version}-{token}").touch()


def commit_under_kills(
    store: Path, goal: int, key: Path | None, receipts: Path, writers: int, dice: random.Random
) -> Counter[str]:
    """Until the store has `goal` versions. Counts the kills, and the writers that failed by themselves."""

    def start() -> multiprocessing.process.BaseProcess:
        process = multiprocessing.get_context("fork").Process(
            target=write, args=(store, goal, key, receipts), daemon=True
        )
        process.start()
        assert process.pid
        os.setpgid(process.pid, process.pid)
        return process

    counts: Counter[str] = Counter()
    running = [start() for _ in range(writers)]
    while running:
        # Kills are paced by commits, so that a slow machine still makes progress.
        due = len(list(receipts.iterdir())) + dice.randint(1, 6)
        while len(list(receipts.iterdir())) < due and all(process.is_alive() for process in running):
            time.sleep(0.25)
        time.sleep(dice.uniform(0, 0.05))
        victim = running.pop(dice.randrange(len(running)))
        if victim.is_alive() and victim.pid:
            os.killpg(victim.pid, signal.SIGKILL)
        victim.join()
        counts["kills"] += victim.exitcode == -signal.SIGKILL
        counts["writers that failed"] += victim.exitcode not in (0, -signal.SIGKILL)
        if len(read_log(store).versions()) < goal and not counts["writers that failed"]:
            running.append(start())
        if dice.random() < 0.03 and has_log(store):
            removals = pruning.plan(store, unlogged=True)
            pruning.prune(store, removals)
            counts["abandoned folders pruned"] += len(removals)
    return counts


def check(store: Path, receipts: Path, allowed_signers: Path) -> tuple[dict[str, int], dict[str, int]]:
    """What is in the store, and what is wrong with it."""
    log = read_log(store)
    versions = log.versions(NAME)
    tokens = [Version.of(entry, log).checked("token.txt").read_text() for entry in versions]
    stored = {f"{entry.version}-{token}" for entry, token in zip(versions, tokens, strict=True)}
    noted = {file.name for file in receipts.iterdir()}
    result = verify(store, allowed_signers=str(allowed_signers))
    stored_counts = {
        "versions": len(versions),
        "signed": len(result.signers),
        "committed by a writer killed before it could note that": len(stored - noted),
    }
    wrong = {
        "lost": len(noted - stored),
        "doubled": len(tokens) - len(set(tokens)),
        "misnumbered": sum(entry.version != number for number, entry in enumerate(versions, 1)),
        "faults": len(result.faults),
    }
    return stored_counts, wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--writers", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="For the times and targets of the kills.")
    parser.add_argument("--store", help="A new folder, to try another disk. Default: a temporary one.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch  # a killed writer leaves temporary files
        key, allowed_signers, receipts = (Path(scratch, name) for name in ("key", "signers", "receipts"))
        receipts.mkdir()
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
        allowed_signers.write_text(f"stress@example.com {key.with_suffix('.pub').read_text()}")
        store, dice = store_root(options.store or Path(scratch, "store")), random.Random(options.seed)
        if store.exists():
            parser.error("--store must be a new folder, since the script prunes it")
        counts: Counter[str] = Counter()
        for goal, sign_key in ((options.commits * 3 // 4, None), (options.commits, key)):
            counts.update(commit_under_kills(store, goal, sign_key, receipts, options.writers, dice))
        stored_counts, wrong = check(store, receipts, allowed_signers)
    print(json.dumps(stored_counts | counts | wrong, indent=2))
    return int(any(wrong.values()) or counts["writers that failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())

"""The store from other processes."""

import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

from debiasflow.core.files import write_file
from debiasflow.store.commit import commit_run, logged_entry, new_run_folder
from debiasflow.store.repository import store_root
from debiasflow.store.verification import verify
from support.commands import cli, cli_json
from support.running import command_json
from support.stores import entry_file, flip_byte, folder_of, sha256

pytestmark = pytest.mark.processes


def test_the_quick_commands_load_no_heavy_library(original):
    script = (
        "import sys\nfrom debiasflow.cli.main import app\n"
        "for name in ('history', 'verify', 'prune'):\n"
        "    app([name, '--store', sys.argv[1]], standalone_mode=False)\n"
        "assert not {'pandas', 'scipy', 'prefect'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-P", "-c", script, original], check=True, capture_output=True)


def test_an_open_workspace_is_committed_from_another_process(empty_store):
    store = store_root(empty_store)
    spawning = multiprocessing.get_context("spawn")
    with new_run_folder(store, "glove") as folder, ProcessPoolExecutor(1, spawning) as pool:
        write_file(folder / "data.txt", b"data")
        entry = pool.submit(commit_run, store, folder, "glove", {}, {}).result()
    assert (
        entry == logged_entry(store, pickle.loads(pickle.dumps(folder))) == logged_entry(store, str(folder))
    )
    assert verify(store).faults == []


def test_a_run_in_progress_is_safe_from_another_process(store):
    with new_run_folder(store, "glove") as folder:
        (folder / "embeddings.parquet").write_bytes(b"half")
        for path in [*folder.iterdir(), *(store / "pending").iterdir()]:
            os.utime(path, (0, 0))
        assert command_json("prune", "--yes", "--store", store) == []
        assert (folder / "embeddings.parquet").exists()


def test_the_command_prints_the_head_and_exits_1_on_damage(store):
    head = sha256(entry_file(store, 4))
    assert head in cli("verify", "--store", store, "--expect", head.upper()).stdout
    flip_byte(folder_of(store, "glove@2") / "metrics.json")
    result = cli_json("verify", "--store", store, status=1)
    assert (result["ok"], result["head"], len(result["faults"])) == (False, head, 1)
    assert "metrics.json (glove@2)" in result["faults"][0]

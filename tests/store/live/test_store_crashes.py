"""Real processes that are killed, or run out of disk."""

import shutil
import signal
import subprocess

import pytest

import debiasflow
from support.commands import cli
from support.stores import (
    exit_codes,
    folder_of,
    publish_tiny,
    snapshot,
    start_publishers,
    trail,
    trail_json,
)

pytestmark = [
    pytest.mark.processes,
    pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork and SIGKILL"),
]

BEFORE_COMMIT = [
    "during convert",
    "during equalize",
    "before manifest",
    "after manifest",
    "before link",
]
AFTER_COMMIT = ["after link"]


@pytest.fixture(scope="module")
def killed(tmp_path_factory, original, source):
    """For each point, a folder with the store and the cache as a kill -9 there left them."""
    folders = {point: tmp_path_factory.mktemp("killed") for point in BEFORE_COMMIT + AFTER_COMMIT}
    jobs = [
        {"kill": point, "store": shutil.copytree(original, folder / "store"), "cache": folder / "cache"}
        for point, folder in folders.items()
    ]
    codes = exit_codes(start_publishers(*(job | {"source": source, "name": "glove"} for job in jobs)))
    assert dict(zip(folders, codes, strict=True)) == dict.fromkeys(folders, -signal.SIGKILL)
    return folders


@pytest.mark.parametrize("point", BEFORE_COMMIT + AFTER_COMMIT)
def test_after_a_kill_the_store_verifies_and_the_next_run_succeeds(killed, point, source, monkeypatch):
    store, committed = killed[point] / "store", point in AFTER_COMMIT
    monkeypatch.setenv("DEBIASFLOW_CACHE", str(killed[point] / "cache"))
    assert trail_json(store, "verify")["entries"] == 4 + committed
    outcome = publish_tiny(store, source)
    assert (outcome.status, outcome.version) == ("unchanged" if committed else "published", 4)
    assert (debiasflow.load("glove@4", store).vectors == debiasflow.load("glove@1", store).vectors).all()
    assert len(trail_json(store, "prune", "--unlogged", "--yes")) == (not committed)
    assert trail_json(store, "verify")["notes"] == []


def test_a_kill_in_the_very_first_run(empty_store, source):
    job = {"kill": "before commit", "store": empty_store, "source": source}
    assert exit_codes(start_publishers(job)) == [-signal.SIGKILL]
    assert trail_json(empty_store, "verify")["entries"] == 0
    assert trail_json(empty_store, "history") == []
    assert publish_tiny(empty_store, source).version == 1


def test_a_write_that_fails_exits_3_and_damages_nothing(store, source, tmp_path):
    before = snapshot(store)
    largest = max(file.stat().st_size for file in folder_of(store, "glove@1").iterdir())
    jobs = [
        {"file_size": size, "store": store, "source": source, "cache": tmp_path / f"cache{size}"}
        for size in (1000, largest - 1000)
    ]
    assert exit_codes(start_publishers(*jobs)) == [3, 3]
    assert snapshot(store) == before


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a tmpfs is not permitted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_exits_3_and_damages_nothing(small_disk, original, source):
    store, filler = shutil.copytree(original, small_disk / "store"), small_disk / "filler"
    before = snapshot(store)

    def leave_free(size):
        filler.unlink(missing_ok=True)
        filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - size))

    leave_free(0)
    promote = ["promote", "glove", "production", "--reason", "approved", "--store", store]
    assert "No space left" in cli(*promote, status=3).stderr
    leave_free(100 * 1024)
    with pytest.raises(debiasflow.OutsideError, match="Check free space"):
        publish_tiny(store, source)
    assert snapshot(store) == before
    filler.unlink()
    assert publish_tiny(store, source).version == 4
    assert trail_json(store, "verify")["notes"] == []


def test_prune_makes_room_on_a_disk_with_none(small_disk, original):
    store = shutil.copytree(original, small_disk / "store")
    (store / "log" / "00000004.json").unlink()  # which leaves an abandoned folder
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free))
    trail(store, "prune", "--keep", 1, "--unlogged", "--yes")
    assert len(list(store.rglob("embeddings.parquet"))) == 1
    assert trail_json(store, "verify")["ok"]

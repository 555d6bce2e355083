"""Which folders can be committed, and what the log accepts."""

import shutil
from dataclasses import replace

import pytest

from debiasflow import InputError
from debiasflow.core.files import write_file
from debiasflow.store import backend
from debiasflow.store.commit import append, commit_run, logged_entry, new_run_folder
from debiasflow.store.repository import read_log, store_root
from debiasflow.store.verification import verify
from support.stores import snapshot


def commit(store, folder, **options):
    write_file(folder / "data.txt", b"data")
    return commit_run(store, folder, "glove", {}, {}, **options)


def test_a_folder_that_the_store_did_not_make_is_refused(empty_store, tmp_path):
    store, other = store_root(empty_store), store_root(tmp_path / "other")
    with new_run_folder(store, "glove") as own, new_run_folder(other, "glove") as foreign:
        lookalike = store / "runs" / "20200101T000000.000000Z-glove-00000000"
        for folder in (tmp_path / "mine", foreign, lookalike, tmp_path / own.name, own / "inner"):
            with pytest.raises(InputError, match="not an open workspace"):
                commit(store, folder)
            assert not (folder / "manifest.json").exists()
            assert logged_entry(store, folder) is None
    assert read_log(store).entries == []


def test_a_closed_workspace_is_refused(empty_store):
    store = store_root(empty_store)
    with new_run_folder(store, "glove") as folder:
        pass
    with pytest.raises(InputError, match="not an open workspace"):
        commit(store, folder)


def test_a_workspace_is_known_by_any_path_to_it_and_a_copy_is_not(tmp_path):
    store = store_root(tmp_path / "store")
    (tmp_path / "link").symlink_to(store)
    with new_run_folder(store, "glove") as folder:
        copy = store_root(shutil.copytree(store, tmp_path / "copy"))
        with pytest.raises(InputError, match="not an open workspace"):
            commit(copy, copy / "runs" / folder.name)
        assert commit(store, tmp_path / "link" / "runs" / folder.name).version == 1


@pytest.mark.parametrize("rejection", ["", "failed drift"])
def test_a_second_commit_changes_nothing(empty_store, rejection):
    store = store_root(empty_store)
    with new_run_folder(store, "glove") as folder:
        entry = commit(store, folder, rejection=rejection)
        before = snapshot(empty_store)
        assert commit_run(store, folder, "glove", {"other": 1}, {}, expected_version=1) == entry
        assert snapshot(empty_store) == before
    assert commit_run(store, folder, "glove", {}, {}) == entry


def test_a_commit_that_failed_after_sealing_can_be_retried(empty_store, monkeypatch):
    def fail(*arguments):
        raise ConnectionError

    store = store_root(empty_store)
    with new_run_folder(store, "glove") as folder:
        with monkeypatch.context() as patch, pytest.raises(ConnectionError):
            patch.setattr(backend, "create_if_absent", fail)
            commit(store, folder)
        assert commit(store, folder).version == 1
    assert verify(store).faults == []


@pytest.mark.parametrize(
    "change",
    [
        {"run": "candidate"},
        {"name": "a/b"},
        {"action": "approve"},
        {"alias": ["production"]},
        {"version": "two"},
        {"format_version": 99},
        {"summary": {"figures": {"direct_bias": float("nan")}}},
        {"summary": {1: "a", "1": "b"}},
        {"summary": {"when": object()}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_an_entry_that_could_not_be_read_back_is_not_written(tmp_path, change):
    store = store_root(tmp_path)
    with new_run_folder(store, "glove") as folder:
        entry = commit(store, folder)
    with pytest.raises((ValueError, TypeError)):
        append(store, lambda log: replace(entry, number=0, **change))
    assert read_log(store).entries == [entry]

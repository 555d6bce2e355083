"""Accidents that befall a store must lose no vectors, and block no more than they have to."""

import io
import os
import shutil
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest

import debiasflow
from debiasflow import DataWarning, InputError, IntegrityError
from debiasflow.core.files import files_under, locate, remove
from debiasflow.io.formats import parquet
from debiasflow.store import backend, commit, pruning
from debiasflow.store.version import VECTORS, Version
from support.stores import (
    commit_files,
    flip_byte,
    folder_of,
    manifest_of,
    snapshot,
    trail,
    trail_json,
)


def pruned(store, *arguments):
    return [each["why"] for each in trail_json(store, "prune", *arguments, "--yes")]


@pytest.fixture
def parts(store):
    """The store, with parts@1 and parts@2, whose vectors are folders of two parts."""
    first = folder_of(store, "glove@1")
    table = pq.read_table(first / VECTORS)
    files = {name: (first / name).read_bytes() for name in manifest_of(store, "glove@1")["files"]}
    del files[VECTORS]
    for number, rows in enumerate([table[:100], table[100:]]):
        pq.write_table(rows, part := io.BytesIO())
        files[f"{VECTORS}/part-{number:06d}.parquet"] = part.getvalue()
    for _ in range(2):
        commit_files(store, files, "parts", manifest=manifest_of(store, "glove@1"))
    return store


@pytest.mark.parametrize(
    ("damage", "file"), [(remove, VECTORS), (flip_byte, VECTORS), (remove, "transform.safetensors")]
)
def test_prune_keeps_the_newest_intact_version(store, damage, file):
    damage(folder_of(store, "glove@3") / file)
    assert pruned(store, "--keep", 1) == ["vectors of glove@1", "vectors of glove@rejected"]
    assert len(debiasflow.load("glove@2", store).words) > 400


@pytest.mark.parametrize("folder_stays", [True, False])
def test_a_lost_log_is_refused_by_everything(empty_store, folder_stays, monkeypatch):
    monkeypatch.setattr(backend, "GRACE_SECONDS", -60)
    commit_files(empty_store)
    log = locate(empty_store) / "log"
    remove(log / "00000001.json" if folder_stays else log)
    before = snapshot(empty_store)
    with pytest.raises(IntegrityError, match=r"log of .* is missing or empty"):
        commit_files(empty_store)
    for arguments in (["history"], ["prune", "--unlogged", "--yes"], ["diff", "glove", "glove"]):
        with pytest.raises(IntegrityError, match="Restore log/ from a backup"):
            trail(empty_store, *arguments)
    assert trail_json(empty_store, "verify", "glove", status=1)["faults"] == ["missing: log/"]
    assert snapshot(empty_store) == before
    remove(locate(empty_store) / "runs")
    assert commit_files(empty_store).version == 1


def test_a_first_run_that_fails_at_its_commit_blocks_nothing(empty_store, monkeypatch):
    def fail(*arguments):
        raise ConnectionError

    monkeypatch.setattr(backend, "GRACE_SECONDS", -60)
    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(commit, "append", fail)
        commit_files(empty_store)
    assert debiasflow.Store(empty_store).verify().ok
    assert commit_files(empty_store).version == 1
    pruned(empty_store, "--unlogged")
    assert files_under(locate(empty_store) / "pending") == []
    assert debiasflow.Store(empty_store).verify().notes == []


def test_a_complete_folder_is_pruned_only_with_its_own_flag(store):
    folder = folder_of(store, "glove@3")
    (store / "log" / "00000004.json").unlink()
    with pytest.warns(DataWarning, match="add --unlogged"):
        assert pruned(store) == []
    assert folder.exists()
    assert pruned(store, "--unlogged") == ["abandoned, though complete"]
    assert not folder.exists()


def test_vectors_that_are_copied_back_work_again(store, original):
    for version in (1, 3):
        trail(store, "promote", f"glove@{version}", "production", "--reason", "approved")
    pruned(store, "--keep", 1)
    vectors = shutil.copy(folder_of(original, "glove@1") / VECTORS, folder_of(store, "glove@1"))
    assert pruned(store) == []
    assert [row["pruned"] for row in trail_json(store, "history")] == [False, True, False]
    assert trail_json(store, "diff", "glove@1", "glove@3")["words"]["shared"] > 400
    assert trail_json(store, "rollback", "glove@production", "--reason", "worse")["version"] == 1
    assert pruned(store, "--keep", 1) == []
    assert np.array_equal(
        debiasflow.load("glove@production", store).vectors, debiasflow.load("glove@1", original).vectors
    )
    assert debiasflow.Store(store).verify().ok
    remove(locate(vectors))
    assert debiasflow.Store(store).verify().faults[0].endswith("embeddings.parquet (glove@1)")


def test_vectors_that_were_copied_back_are_pruned_with_a_new_entry(store, original):
    pruned(store, "--keep", 2)
    shutil.copy(folder_of(original, "glove@1") / VECTORS, folder_of(store, "glove@1"))
    assert pruned(store, "--keep", 2) == ["vectors of glove@1"]
    prunings = [row["version"] for row in trail_json(store, "history", "--all") if row["action"] == "prune"]
    assert prunings == [1, None, 1]


def test_other_vectors_that_are_copied_back_are_refused(store):
    pruned(store, "--keep", 2)
    shutil.copy(folder_of(store, "glove@2") / VECTORS, folder_of(store, "glove@1"))
    with pytest.raises(IntegrityError, match=r"changed: embeddings\.parquet"):
        debiasflow.load("glove@1", store)


@pytest.mark.filterwarnings("ignore:.*was not read")
@pytest.mark.parametrize(
    "added",
    [".DS_Store", "notes.txt", "wordlists/.DS_Store", "wordlists/Thumbs.db", f"{VECTORS}/._part-0.parquet"],
)
def test_an_added_file_is_named_and_blocks_nothing(parts, original, added):
    folder = folder_of(parts, "parts@1")
    (folder / added).write_text("x")
    assert np.array_equal(*(debiasflow.load(ref, parts).vectors for ref in ("parts@1", "glove@1")))
    trail(parts, "promote", "parts@1", "production", "--reason", "approved")
    assert debiasflow.Store(parts).verify().faults == [f"added: runs/{folder.name}/{added} (parts@1)"]


@pytest.mark.parametrize("added", ["wordlists/targets.txt", f"{VECTORS}/part-000002.parquet"])
def test_an_added_file_that_would_be_read_is_refused_without_advising_a_backup(parts, added):
    (folder_of(parts, "parts@1") / added).write_text("nurse")
    with pytest.raises(IntegrityError, match=rf"added: {added} .*\nMove that file"):
        debiasflow.load("parts@1", parts)


def test_a_hidden_file_made_during_a_run_is_not_recorded(tmp_path):
    commit_files(tmp_path, {VECTORS: b"vectors", ".DS_Store": b"x"})
    assert list(manifest_of(tmp_path, "glove")["files"]) == [VECTORS]


def test_added_links_are_named_and_not_followed(store, tmp_path):
    folder = folder_of(store, "glove@1")
    (folder / "everything").symlink_to(tmp_path)
    (folder / "wordlists" / ".gone").symlink_to(tmp_path / "absent")
    assert debiasflow.Store(store).verify().faults == [
        f"added: runs/{folder.name}/{name} (glove@1)" for name in ("everything", "wordlists/.gone")
    ]
    trail(store, "promote", "glove@1", "production", "--reason", "approved")


def prune_during(monkeypatch, store, owner, function):
    """Runs `prune --keep 1` once, just before `function` is first called."""
    real = getattr(owner, function)

    def after_pruning(*arguments):
        monkeypatch.setattr(owner, function, real)
        pruned(store, "--keep", 1)
        return real(*arguments)

    monkeypatch.setattr(owner, function, after_pruning)


def test_verify_beside_prune_says_pruned(store, monkeypatch):
    prune_during(monkeypatch, store, Version, "faults")
    result = debiasflow.Store(store).verify()
    assert result.ok
    assert result.notes[0] == "the vectors of glove@1 were pruned while this check ran"


@pytest.mark.parametrize("ref", ["glove@1", "parts@1"])
def test_an_export_beside_prune_says_pruned(parts, monkeypatch, tmp_path, ref):
    prune_during(monkeypatch, parts, Version, "added")
    with pytest.raises(InputError, match="were pruned"):
        trail(parts, "export", ref, tmp_path / "out.txt")


def test_a_failure_that_no_prune_caused_is_left_as_it_is(store, tmp_path):
    flip_byte(folder_of(store, "glove@1") / VECTORS)
    with pytest.raises(IntegrityError, match="changed: embeddings"):
        trail(store, "export", "glove@1", tmp_path / "out.txt")


def test_two_prunes_at_once_log_each_removal_once(store, monkeypatch):
    prune_during(monkeypatch, store, pruning, "append")
    pruned(store, "--keep", 1)
    assert (debiasflow.Store(store).verify().entries, debiasflow.Store(store).verify().faults) == (7, [])


def test_an_alias_given_after_the_plan_saves_the_version(store):
    removals = pruning.plan(store, keep=1)
    trail(store, "promote", "glove@1", "production", "--reason", "just in time")
    with pytest.raises(InputError, match="just been given an alias"):
        pruning.prune(store, removals)
    assert len(debiasflow.load("glove@production", store).words) > 0


def test_a_folder_committed_after_the_plan_stays(store):
    newest = (store / "log" / "00000004.json").rename(store / "aside")
    removals = pruning.plan(store, unlogged=True)
    assert [each.why for each in removals] == ["abandoned, though complete"]
    newest.rename(store / "log" / "00000004.json")
    pruning.prune(store, removals)
    assert trail_json(store, "verify")["runs"] == 4


def test_an_interrupted_prune_is_finished_by_the_next(store, monkeypatch):
    def interrupt(path):
        raise InterruptedError

    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(pruning, "remove", interrupt)
        pruning.prune(store, pruning.plan(store, keep=2))
    assert trail_json(store, "verify")["entries"] == 5
    with pytest.raises(InputError, match="were pruned"):  # although the file is still there
        trail(store, "promote", "glove@1", "production", "--reason", "too late")
    assert pruned(store) == ["vectors of glove@1"]
    assert trail_json(store, "verify")["entries"] == 5


def test_parts_that_vanish_after_the_check_do_not_give_a_smaller_vocabulary(parts, monkeypatch):
    real, part = parquet.VectorFile, folder_of(parts, "parts@1") / VECTORS / "part-000001.parquet"

    def after_losing_a_part(path):
        part.unlink()
        return real(path)

    monkeypatch.setattr(parquet, "VectorFile", after_losing_a_part)
    with pytest.raises(IntegrityError, match="missing"):
        debiasflow.load("parts@1", parts)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("guarded", [True, False])
def test_a_clone_with_converted_line_endings(store, tmp_path, guarded):
    def git(*arguments):
        settings = ["core.autocrlf=true", "user.name=test", "user.email=test@example.com"]
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        flags = [part for setting in settings for part in ("-c", setting)]
        subprocess.run(["git", *flags, *arguments], cwd=tmp_path, env=environment, check=True)

    if not guarded:
        (store / ".gitattributes").unlink()
    git("init", "-q")
    git("add", "store")
    git("commit", "-qm", "Add the store")
    git("clone", "-q", ".", "clone")
    result = debiasflow.Store(tmp_path / "clone" / "store").verify()
    assert result.ok == guarded


def test_a_path_that_is_not_utf8_takes_no_run_but_its_log_can_be_read(store, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    try:
        store.rename(odd)
    except OSError:
        pytest.skip("this file system allows UTF-8 names only")
    with pytest.raises(InputError, match="not UTF-8"):
        commit_files(odd / "new")
    assert not (odd / "new").exists()
    trail(odd, "promote", "glove@1", "production", "--reason", "approved")
    assert len(trail_json(odd, "history")) == 3
    assert trail_json(odd, "verify")["ok"]

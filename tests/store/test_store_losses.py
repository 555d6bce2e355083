"""Accidents that befall a store must lose no vectors, and block no more than they have to."""

import os
import shutil
import subprocess

import numpy as np
import pytest

import debiasflow
from debiasflow.core import digests
from debiasflow.core.errors import DataWarning, InputError, IntegrityError
from debiasflow.core.files import files_under, locate, remove
from debiasflow.io.formats import parquet
from debiasflow.store import backend, commit, pruning
from debiasflow.store.commit import commit_run, new_run_folder
from debiasflow.store.repository import find_version, store_root
from debiasflow.store.version import VECTORS, PrunedError, Version
from support.stores import commit_files, flip_byte, snapshot, trail, trail_json


def folder_of(store, ref):
    return find_version(store, ref).folder


def pruned(store, *arguments):
    return [each["why"] for each in trail_json(store, "prune", *arguments, "--yes")]


@pytest.fixture
def parts(store):
    """The store, with parts@1 and parts@2, whose vectors are folders of two parts."""
    first = find_version(store, "glove@1")
    table = first.vectors()
    for _ in range(2):
        with new_run_folder(store, "parts") as folder:
            shutil.copytree(
                first.folder, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(VECTORS, "manifest.*")
            )
            (folder / VECTORS).mkdir()
            for number, span in enumerate([(0, 100), (100, len(table))]):
                parquet.write_parquet([table.read(*span)], folder / VECTORS / parquet.part_name(number))
            commit_run(store, folder, "parts", first.manifest, first.entry.summary)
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
    with pytest.raises(IntegrityError, match=rf"added: .*{added}\)\.\nMove that file"):
        debiasflow.load("parts@1", parts)


def test_a_hidden_file_made_during_a_run_is_not_recorded(tmp_path):
    store = store_root(tmp_path)
    with new_run_folder(store, "glove") as folder:
        (folder / ".DS_Store").write_text("x")
        commit_run(store, folder, "glove", {}, {})
    (folder / ".DS_Store").write_text("rewritten")
    assert find_version(store, "glove").faults() == []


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
    real, removals = getattr(owner, function), pruning.plan(store_root(store), keep=1)

    def after_pruning(*arguments):
        monkeypatch.setattr(owner, function, real)
        pruning.prune(store_root(store), removals)
        return real(*arguments)

    monkeypatch.setattr(owner, function, after_pruning)


def test_verify_beside_prune_says_pruned(store, monkeypatch):
    prune_during(monkeypatch, store, Version, "faults")
    result = debiasflow.Store(store).verify()
    assert result.ok
    assert result.notes[0] == "the vectors of glove@1 were pruned while this check ran"


def test_diff_beside_prune_leaves_out_the_words(store, monkeypatch):
    prune_during(monkeypatch, store, parquet.VectorFile, "column")
    assert trail_json(store, "diff", "glove@1", "glove@3")["words"] is None


def test_two_prunes_at_once_log_each_removal_once(store, monkeypatch):
    prune_during(monkeypatch, store, pruning, "append")
    pruned(store, "--keep", 1)
    assert (debiasflow.Store(store).verify().entries, debiasflow.Store(store).verify().faults) == (7, [])


@pytest.mark.parametrize("ref", ["glove@1", "parts@1"])
def test_a_reader_beside_prune_is_told_that_the_vectors_were_pruned(parts, ref):
    version = find_version(parts, ref)
    table = version.vectors()
    pruned(parts, "--keep", 1)
    with pytest.raises(PrunedError, match="were pruned"), version.reading():
        table.read(0, len(table))
    for attempt in (version.vectors, version.require_intact):
        with pytest.raises(PrunedError):
            attempt()


def test_a_failure_that_no_prune_caused_is_left_as_it_is(store):
    with pytest.raises(OSError, match="disk full"), find_version(store, "glove@1").reading():
        raise OSError("disk full")


def test_parts_that_vanish_after_the_check_do_not_give_a_smaller_vocabulary(parts, monkeypatch):
    version, describe = find_version(parts, "parts@1"), digests.describe_named

    def lose_a_part(folder, names):
        found = describe(folder, names)
        remove(folder / VECTORS / parquet.part_name(1))
        return found

    monkeypatch.setattr("debiasflow.store.version.describe_named", lose_a_part)
    with pytest.raises(IntegrityError, match="missing"):
        version.vectors()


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

import json
import shutil
from contextlib import suppress

import pytest

import debiasflow
from debiasflow import InputError, IntegrityError
from support.stores import (
    commit_files,
    entry_file,
    flip_byte,
    folder_of,
    read_entry,
    rewrite_entry,
    sha256,
    snapshot,
    trail,
    trail_json,
)


def faults(store, *arguments):
    return trail_json(store, "verify", *arguments, status=1)["faults"]


def test_a_changed_byte_in_any_file_is_named(store):
    files = [file for file in folder_of(store, "glove@2").rglob("*") if file.is_file()]
    files += (store / "log").iterdir()
    files.append(store / "runs" / read_entry(store, 3)["run"] / "report.html")  # of the rejected run
    assert len(files) > 20
    for file in files:
        flip_byte(file)
        [fault] = debiasflow.Store(store).verify().faults
        assert fault.startswith(f"changed: {file.relative_to(store).as_posix()}")
        flip_byte(file)


@pytest.mark.parametrize("number", [1, 2])
def test_every_byte_of_an_entry_counts(tmp_path, number):
    commit_files(tmp_path)
    trail(tmp_path, "promote", "glove", "production", "--reason", "approved")
    file = entry_file(tmp_path, number)
    for at in range(file.stat().st_size):
        flip_byte(file, at)
        with suppress(InputError):  # a changed format number is refused too
            assert debiasflow.Store(tmp_path).verify().faults, at
        flip_byte(file, at)


def test_missing_and_added_files_are_named(store):
    folder = folder_of(store, "glove@1")
    (folder / "report.html").unlink()
    for stray in (
        folder / "wordlists" / "extra.txt",
        store / "log" / "00000000.json",
        store / "runs" / "notes",
    ):
        stray.write_text("{}")
    assert sorted(faults(store)) == [
        "added: log/00000000.json",
        f"added: runs/{folder.name}/wordlists/extra.txt (glove@1)",
        "added: runs/notes",
        f"missing: runs/{folder.name}/report.html (glove@1)",
    ]


def test_a_ref_checks_that_version_alone(store):
    shutil.rmtree(folder_of(store, "glove@1"))
    assert trail_json(store, "verify", "glove@2")["runs"] == 1
    assert faults(store, "glove@1")[0].endswith("manifest.json (glove@1)")


@pytest.mark.parametrize(
    ("gone", "fault"),
    [([1], "00000001.json"), ([3], "00000003.json"), ([2, 3], "00000002.json to 00000003.json")],
)
def test_missing_entries_are_named(store, gone, fault):
    for number in gone:
        entry_file(store, number).unlink()
    assert faults(store) == [f"missing: log/{fault}"]


def test_a_deleted_log_fails(store):
    shutil.rmtree(store / "log")
    assert faults(store) == ["missing: log/"]


def test_the_chain_shows_a_careful_edit(store):
    rewrite_entry(store, 2, by="someone else")
    assert faults(store) == ["changed: log/00000002.json, or the next entry's digest of it"]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda store: rewrite_entry(store, 4, by="someone else"),
        lambda store: (store / "log/00000004.json").unlink(),
    ],
)
def test_only_the_expected_head_shows_a_rewritten_or_cut_tail(store, tamper):
    head = sha256(entry_file(store, 4))
    tamper(store)
    assert trail_json(store, "verify")["head"] != head
    assert "rewritten or cut off" in faults(store, "--expect", head)[0]


def test_an_older_head_still_vouches_for_its_part(store):
    head = sha256(entry_file(store, 4))
    trail(store, "promote", "glove", "production", "--reason", "approved")
    assert trail_json(store, "verify", "--expect", head)["head"] != head
    with pytest.raises(InputError, match="64 hexadecimal"):
        trail(store, "verify", "--expect", head[:12])


def test_a_folder_that_is_no_store_does_not_pass(tmp_path):
    (tmp_path / "runs" / "experiment").mkdir(parents=True)
    with pytest.raises(InputError, match="There is no store at"):
        trail(tmp_path, "verify")


def test_a_loaded_version_no_longer_needs_its_store(store):
    loaded = debiasflow.load("glove@1", store)
    shutil.rmtree(store)
    assert abs(debiasflow.projections(loaded, ["nurse"])["nurse"]) < 1e-5


@pytest.mark.parametrize(
    "file", ["embeddings.parquet", "transform.safetensors", "manifest.json", "wordlists/men.csv"]
)
def test_load_refuses_a_damaged_version(store, file):
    flip_byte(folder_of(store, "glove") / file)
    with pytest.raises(IntegrityError, match=f"changed: {file}"):
        debiasflow.load("glove", store)


def test_nothing_is_added_to_a_log_whose_newest_entry_is_damaged(store):
    newest = store / "log" / "00000004.json"
    newest.write_bytes(newest.read_bytes().replace(b'"version": 3', b'"version": 2'))
    before = snapshot(store)
    with pytest.raises(IntegrityError, match="log is damaged"):
        commit_files(store)
    assert snapshot(store) == before


def test_an_entry_cannot_point_out_of_the_store(store):
    rewrite_entry(store, 4, run=f"{read_entry(store, 4)['run']}/../../..")
    assert faults(store) == ["changed: log/00000004.json"]


def test_a_newer_format_is_refused_by_everything(store):
    (store / "log" / "00000005.json").write_text(json.dumps({"format_version": 3, "unknown": []}))
    before = snapshot(store)
    for arguments in (
        ["history"],
        ["verify"],
        ["prune", "--yes"],
        ["diff", "glove@1", "glove@2"],
        ["promote", "glove", "a", "--reason", "x"],
        ["rollback", "glove@a", "--reason", "x"],
    ):
        with pytest.raises(InputError, match=r"format version 3.*Upgrade"):
            trail(store, *arguments)
    for attempt in (lambda: debiasflow.load("glove", store), lambda: commit_files(store)):
        with pytest.raises(InputError, match="Upgrade"):
            attempt()
    assert snapshot(store) == before

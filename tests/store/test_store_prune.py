import os
import shutil

import pytest

import debiasflow
from debiasflow import InputError, IntegrityError
from support.stores import (
    commit_files,
    flip_byte,
    folder_of,
    snapshot,
    trail,
    trail_json,
)

ABANDONED = "20200101T000000.000000Z-glove-00000000"


def abandon(store):
    (store / "runs" / ABANDONED).mkdir()
    (store / "runs" / ABANDONED / "embeddings.parquet").write_bytes(b"half")
    return store / "runs" / ABANDONED


def reasons(store, *arguments):
    return [each["why"] for each in trail_json(store, "prune", *arguments)]


def test_it_shows_first_and_removes_on_yes(store):
    sound = snapshot(store)
    folder = abandon(store)
    before = snapshot(store)
    assert "Add --yes" in trail(store, "prune", "--keep", 1)
    assert snapshot(store) == before
    assert reasons(store, "--yes") == ["abandoned"]
    assert not folder.exists()
    assert snapshot(store) == sound


def test_old_vectors_go_but_not_aliased_ones_nor_the_record(store):
    trail(store, "promote", "glove@1", "production", "--reason", "approved")
    before = snapshot(store)
    assert reasons(store, "--keep", 1, "--yes") == ["vectors of glove@2", "vectors of glove@rejected"]
    after = snapshot(store)
    gone = [name for name in before if after.get(name) != before[name]]
    assert [name.rpartition("/")[2] for name in gone] == ["embeddings.parquet"] * 2
    assert [row["pruned"] for row in trail_json(store, "history")] == [False, True, False]
    assert trail_json(store, "verify")["ok"]
    assert trail_json(store, "diff", "glove@1", "glove@2")["words"] is None
    assert reasons(store, "--keep", 1) == []
    with pytest.raises(InputError, match="reproduce glove@2"):
        debiasflow.load("glove@2", store)
    with pytest.raises(InputError, match="were pruned"):
        trail(store, "promote", "glove@2", "production", "--reason", "approved")


def test_each_name_keeps_its_newest(store):
    commit_files(store, name="other")
    assert reasons(store, "--keep", 2) == ["vectors of glove@1", "vectors of glove@rejected"]


def test_pruning_does_not_hide_damage(store):
    flip_byte(folder_of(store, "glove@1") / "embeddings.parquet")
    trail(store, "prune", "--keep", 2, "--yes")
    assert "no longer as published" in trail_json(store, "history", "--all")[4]["reason"]


def test_old_leftovers_go_and_other_peoples_files_stay(store):
    (store / "pending").mkdir()
    for name in ("pending/old.entry", "pending/old.probe", "pending/notes.txt", "runs/notes.txt"):
        (store / name).write_text("x")
        os.utime(store / name, (0, 0))
    (store / "pending" / "new.entry").write_text("x")
    assert reasons(store, "--yes") == ["left by a killed run"] * 2
    assert sorted(file.name for file in (store / "pending").iterdir()) == ["new.entry", "notes.txt"]
    assert (store / "runs" / "notes.txt").exists()


def test_a_link_is_removed_and_not_followed(store, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "precious").write_text("x")
    (store / "runs" / ABANDONED).symlink_to(tmp_path / "outside")
    assert reasons(store, "--yes") == ["abandoned"]
    assert (tmp_path / "outside" / "precious").exists()


@pytest.mark.parametrize(
    "damage",
    [lambda store: shutil.rmtree(store / "log"), lambda store: flip_byte(store / "log/00000004.json")],
)
def test_nothing_goes_when_the_log_is_lost_or_damaged(store, damage):
    damage(store)
    before = snapshot(store)
    with pytest.raises((InputError, IntegrityError), match="log"):
        trail(store, "prune", "--yes")
    assert snapshot(store) == before

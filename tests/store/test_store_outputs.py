"""An output replaces only an earlier output of its own sort that nobody has edited."""

import os
import shutil
import stat
import zipfile

import pytest

import debiasflow
from debiasflow import InputError
from support.commands import cli
from support.stores import (
    commit_files,
    snapshot,
    trail,
)

COMMANDS = {
    "out.txt": ["export", "glove@1"],
    "out.npy": ["export", "glove@1"],
    "out.parquet": ["export", "glove@1"],
    "out.safetensors": ["export", "glove@1"],
    "out.zip": ["evidence", "glove@1"],
    "out.html": ["history", "nothing", "--html"],
}
REFUSAL = "or it has been edited since"


def append_to(file):
    with file.open("ab") as opened:
        opened.write(b"mine 0.5 0.25\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_an_unedited_output_is_replaced_on_any_machine_and_keeps_its_mode(original, tmp_path, name):
    trail(original, *COMMANDS[name], tmp_path / "first" / name)
    out = shutil.copytree(tmp_path / "first", tmp_path / "copy") / name
    out.chmod(0o600)
    before = out.stat().st_ino
    trail(original, *COMMANDS[name], out)
    assert out.stat().st_ino != before
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", COMMANDS)
def test_an_edited_output_stays(original, tmp_path, name):
    trail(original, *COMMANDS[name], tmp_path / name)
    append_to(tmp_path / name)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=REFUSAL):
        trail(original, *COMMANDS[name], tmp_path / name)
    assert snapshot(tmp_path) == before


def test_an_edited_vocabulary_stays(original, tmp_path):
    trail(original, "export", "glove@1", tmp_path / "out.npy")
    append_to(tmp_path / "out.vocab.txt")
    with pytest.raises(InputError, match=rf"out\.vocab\.txt exists.*{REFUSAL}"):
        trail(original, "export", "glove@1", tmp_path / "out.npy")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_file_of_the_same_type_that_the_user_made_stays(original, source, tmp_path, name):
    shutil.copy(source, tmp_path / name)
    (tmp_path / "out.html").write_text("<!doctype html><p>My notes")
    with zipfile.ZipFile(tmp_path / "out.zip", "w") as archive:
        archive.writestr("notes.txt", "Mine")
    with pytest.raises(InputError, match=REFUSAL):
        trail(original, *COMMANDS[name], tmp_path / name)


@pytest.mark.parametrize(("first", "second"), [("out.txt", "out.html"), ("out.zip", "out.html")])
def test_an_output_of_another_sort_stays(original, tmp_path, first, second):
    trail(original, *COMMANDS[first], tmp_path / first)
    with pytest.raises(InputError, match="not a page that debiasflow wrote"):
        trail(original, *COMMANDS[second], tmp_path / first)


def test_an_empty_file_is_replaced(original, tmp_path):
    (tmp_path / "out.txt").touch()
    trail(original, "export", "glove@1", tmp_path / "out.txt")
    assert debiasflow.identify(tmp_path / "out.txt", original).ref == "glove@1"


@pytest.mark.parametrize("name", ["out.txt", "out.npy", "out.parquet"])
def test_vectors_of_no_version_are_replaced_until_they_are_edited(glove, tmp_path, name):
    glove.write(tmp_path / name, limit=3)
    before = snapshot(tmp_path)
    glove.write(tmp_path / name, limit=2)
    assert snapshot(tmp_path) != before
    append_to(tmp_path / name)
    with pytest.raises(InputError, match=REFUSAL):
        glove.write(tmp_path / name, limit=2)


def test_a_version_s_source_stays_even_if_it_is_an_unedited_export(original, tmp_path):
    trail(original, "export", "glove@1", mine := tmp_path / "mine.txt")
    commit_files(tmp_path / "other", summary={"source": str(mine)})
    with pytest.raises(InputError, match="would change the source"):
        trail(tmp_path / "other", "export", "glove@1", mine)


def test_another_version_s_source_stays_too(store, glove, tmp_path):
    glove.write(mine := tmp_path / "mine.txt")
    commit_files(store, name="other", summary={"source": str(mine)})
    with pytest.raises(InputError, match="would change the source"):
        debiasflow.Store(store).export("glove@1", mine)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_and_group(glove, tmp_path):
    (out := tmp_path / "out.txt").touch()
    os.chown(out, 1234, 5678)
    glove.write(out, limit=2)
    assert (out.stat().st_uid, out.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize(
    "spelling", ["v.txt", "./sub/../v.txt", "link.txt", "hard.txt", "here/v.txt", "~/v.txt"]
)
def test_a_source_is_known_under_any_name(glove, spelling, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    glove.write(tmp_path / "v.txt", limit=2)
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.txt").symlink_to("v.txt")
    (tmp_path / "here").symlink_to(".")
    (tmp_path / "hard.txt").hardlink_to("v.txt")
    for source, out in [(tmp_path / "v.txt", spelling), (spelling, "v.txt")]:
        assert "would change the source" in cli("convert", source, out, status=2).stderr


def test_an_archive_stays_when_one_of_its_members_is_the_source(source, tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("v.txt", source.read_bytes())
    refusal = cli("audit", "v.zip#v.txt", "--out", "v.zip", status=2, cwd=tmp_path).stderr
    assert "would change the source" in refusal


def test_an_earlier_output_stays_if_it_is_another_input_of_the_command(original, source, tmp_path):
    trail(original, *COMMANDS["out.html"], page := tmp_path / "out.html")
    assert "which this command reads" in cli("audit", source, "--data", page, "--out", page, status=2).stderr


@pytest.mark.parametrize("out", ["real.parquet", "parts/a/1.parquet", "parts/b/1.parquet", "parts/v.txt"])
def test_a_source_folder_keeps_its_parts(glove, tmp_path, out):
    glove.write(tmp_path / "real.parquet", limit=2)
    (tmp_path / "parts" / "a").mkdir(parents=True)
    (tmp_path / "parts" / "a" / "0.parquet").symlink_to(tmp_path / "real.parquet")
    assert "would change the source" in cli("convert", "parts", out, status=2, cwd=tmp_path).stderr
    cli("convert", "parts", "parts/a/v.txt", cwd=tmp_path)


@pytest.mark.parametrize("side", ["v.vocab.txt", "v.npy.provenance.json"])
def test_the_files_beside_an_export_replace_nothing_either(glove, side, tmp_path):
    (tmp_path / side).write_text("she 0.5 0.25\n")
    assert f"{side} would change the source" in cli("convert", side, "v.npy", status=2, cwd=tmp_path).stderr
    with pytest.raises(InputError, match=f"{side} exists"):
        glove.write(tmp_path / "v.npy")

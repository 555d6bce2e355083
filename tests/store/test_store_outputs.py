"""An output replaces only an earlier output of its own sort that nobody has edited."""

import os
import shutil
import stat
import subprocess
import sys
import zipfile

import pytest

import debiasflow
from debiasflow import InputError
from debiasflow.core.files import atomic_folder, atomic_write
from debiasflow.store.outputs import empty_folder, page_path, vectors_path
from support.stores import commit_files, snapshot, trail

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


def test_a_replaced_file_is_private_while_it_is_written(tmp_path):
    (out := tmp_path / "out.csv").touch(0o600)
    with atomic_write(out) as scratch:
        scratch.write_text("rows")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (scratch, scratch.parent)] == [0o600, 0o700]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_and_group(tmp_path):
    (out := tmp_path / "out.csv").touch()
    os.chown(out, 1234, 5678)
    with atomic_write(out) as scratch:
        scratch.write_text("rows")
    assert (out.stat().st_uid, out.stat().st_gid) == (1234, 5678)


def test_what_a_killed_writer_leaves_is_visible_and_goes_at_the_next_write(tmp_path):
    program = """
import os, pathlib, sys
from debiasflow.core.files import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("rows")
    os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "out.csv"])
    assert [path.name[:11] for path in tmp_path.iterdir()] == ["_debiasflow"]
    with atomic_write(tmp_path / "other.csv") as scratch:
        scratch.write_text("rows")
    assert [path.name for path in tmp_path.iterdir()] == ["other.csv"]


def test_a_live_writer_s_file_is_not_swept_away(tmp_path):
    with atomic_write(tmp_path / "slow.csv") as slow:
        slow.write_text("slow")
        with atomic_write(tmp_path / "quick.csv") as quick:
            quick.write_text("quick")
    assert (tmp_path / "slow.csv").read_text() == "slow"


@pytest.mark.parametrize("name", [".", "new"])
def test_a_folder_appears_whole_or_not_at_all(tmp_path, name):
    with pytest.raises(KeyError), atomic_folder(empty_folder(tmp_path / name)) as scratch:
        (scratch / "part").touch()
        raise KeyError
    assert not list(tmp_path.iterdir())
    with atomic_folder(empty_folder(tmp_path / name)) as scratch:
        (scratch / "part").touch()
    assert [path.name for path in (tmp_path / name).iterdir()] == ["part"]


@pytest.mark.parametrize("spelling", ["mine", "./sub/../mine", "link", "hard", "here/mine", "~/mine"])
def test_an_input_is_known_under_any_name(spelling, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine").touch()
    (tmp_path / "sub").mkdir()
    (tmp_path / "link").symlink_to("mine")
    (tmp_path / "here").symlink_to(".")
    (tmp_path / "hard").hardlink_to("mine")
    for out, given in [(spelling, tmp_path / "mine"), ("mine", spelling)]:
        with pytest.raises(InputError, match="which this command reads"):
            page_path(out, "https://example.com/v.txt", None, "glove@1", given)
        with pytest.raises(InputError, match="would change the source"):
            page_path(out, f"{given}#member.txt")


def test_a_source_folder_keeps_its_parts(glove, tmp_path):
    glove.write(tmp_path / "real.parquet", limit=2)
    (tmp_path / "parts" / "a").mkdir(parents=True)
    (tmp_path / "parts" / "a" / "0.parquet").symlink_to(tmp_path / "real.parquet")
    for out in ("real.parquet", "parts/a/1.parquet", "parts/b/1.parquet", "parts/v.txt"):
        with pytest.raises(InputError, match="would change the source"):
            vectors_path(tmp_path / out, None, tmp_path / "parts")
    assert page_path(tmp_path / "parts" / "a" / "report.html", tmp_path / "parts")


@pytest.mark.parametrize("side", ["v.vocab.txt", "v.npy.provenance.json"])
def test_the_files_beside_an_export_replace_nothing_either(side, tmp_path):
    (tmp_path / side).write_text("she 0.5 0.25\n")
    with pytest.raises(InputError, match=f"{side} would change the source"):
        vectors_path(tmp_path / "v.npy", None, tmp_path / side)
    with pytest.raises(InputError, match=f"{side} exists"):
        vectors_path(tmp_path / "v.npy", None)
    assert vectors_path(tmp_path / "v.parquet", None, tmp_path / side)

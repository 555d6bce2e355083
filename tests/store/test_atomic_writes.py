"""What is on the disk while an output is being written, and after its writer has died."""

import stat
import subprocess
import sys

import pytest

from debiasflow.core.files import atomic_folder, atomic_write


def test_a_replaced_file_is_private_while_it_is_written(tmp_path):
    (out := tmp_path / "out.csv").touch(0o600)
    with atomic_write(out) as scratch:
        scratch.write_text("rows")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (scratch, scratch.parent)] == [0o600, 0o700]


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
    with pytest.raises(KeyError), atomic_folder(tmp_path / name) as scratch:
        (scratch / "part").touch()
        raise KeyError
    assert not list(tmp_path.iterdir())
    with atomic_folder(tmp_path / name) as scratch:
        (scratch / "part").touch()
    assert [path.name for path in (tmp_path / name).iterdir()] == ["part"]

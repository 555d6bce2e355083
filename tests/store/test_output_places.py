"""An output never destroys the source, a published version, or something that is not an ordinary file."""

import os
import shutil
from pathlib import Path

import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support import EXCERPT
from support.commands import cli
from support.stores import (
    folder_of,
    snapshot,
    trail,
    unpack,
)


def test_nothing_is_written_into_the_record_of_a_store(store, glove):
    before, run = snapshot(store), folder_of(store, "glove")
    for attempt in [
        lambda: trail(store, "export", "glove", run / "embeddings.parquet", "--limit", 5),
        lambda: trail(store, "reproduce", "glove", "--out", run / "again.parquet"),
        lambda: trail(store, "history", "--html", store / "log" / "history.html"),
        lambda: debiasflow.audit(EXCERPT, run / "report.html"),
        lambda: glove.write(run / "wordlists" / "professions.txt"),
    ]:
        with pytest.raises(InputError, match="in the record of the store"):
            attempt()
    assert snapshot(store) == before


def test_a_folder_that_is_only_called_runs_is_fine(glove, tmp_path):
    glove.write(tmp_path / "runs" / "v.txt", limit=2)
    assert len(debiasflow.read(tmp_path / "runs" / "v.txt")) == 2


def test_a_pipe_is_refused_and_stays(glove, tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    with pytest.raises(InputError, match="a pipe or a device"):
        glove.write(tmp_path / "pipe.txt")
    assert (tmp_path / "pipe.txt").is_fifo()


def test_a_link_is_written_through(glove, tmp_path):
    (tmp_path / "link.txt").symlink_to("target")
    glove.write(tmp_path / "link.txt", limit=2)
    assert (tmp_path / "link.txt").is_symlink() and len(debiasflow.read(tmp_path / "target")) == 2


def test_two_matrices_share_a_vocabulary_file_only_if_their_words_agree(glove, tmp_path):
    glove.write(tmp_path / "v.npy", limit=4)
    glove.write(tmp_path / "v.npy", limit=3)
    glove.write(tmp_path / "v.safetensors", limit=3)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=r"v\.npy depends on it"):
        glove.write(tmp_path / "v.safetensors", limit=2)
    assert snapshot(tmp_path) == before


def test_an_audit_of_a_version_says_that_it_debiases_again(store, tmp_path):
    with pytest.warns(DataWarning, match="glove@1 is already debiased"):
        debiasflow.audit("glove@1", tmp_path / "report.html", store=store)


@pytest.mark.parametrize(
    "line",
    [
        "convert v.txt link.txt --limit 5",
        "convert v.vocab.txt v.npy",
        "convert v.txt mine.csv --format glove",
        "audit v.txt --out ./v.txt",
        "audit v.txt --data mine.csv --out mine.csv",
        "audit v.txt --config mine.toml --out mine.toml",
        "compare link.txt --out v.txt",
        "compare v.txt --wordlists lists --out lists/specific.txt",
        "check v.txt --data mine.csv --out mine.csv",
        "export glove lists/specific.txt",
        "reproduce glove --source v.txt --out link.txt",
        "history --allowed-signers allowed --html allowed",
        "evidence glove mine.csv",
    ],
)
def test_no_command_writes_over_its_input_or_a_file_of_another_sort(line, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("416bc76", tmp_path))
    Path("plain").rename("artifacts")
    Path("lists/gender_specific.txt").rename("lists/specific.txt")
    for name in ("v.txt", "v.vocab.txt"):
        shutil.copy("tiny.txt", name)
    Path("link.txt").symlink_to("v.txt")
    Path("mine.csv").write_text("text,label,group\nShe is a nurse,nurse,f\n")
    Path("mine.toml").write_text("seed = 1\n")
    before = snapshot(tmp_path)
    assert "Give another place for the output" in cli(*line.split(), status=2).stderr
    assert snapshot(tmp_path) == before

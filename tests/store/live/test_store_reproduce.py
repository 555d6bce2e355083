import gzip
import platform
import zipfile

import numpy as np
import pytest

import debiasflow
from debiasflow import InputError
from support import EXCERPT
from support.running import command, publish
from support.stores import (
    LENIENT,
    flip_byte,
    folder_of,
    publish_tiny,
    snapshot,
    trail,
    trail_json,
)
from support.web import WebServer

pytestmark = pytest.mark.slow


@pytest.fixture
def edited(source, tmp_path):
    first, rest = source.read_bytes().split(b"\n", 1)
    (tmp_path / "edited.txt").write_bytes(first.rsplit(b" ", 1)[0] + b" 3\n" + rest)
    return tmp_path / "edited.txt"


@pytest.mark.processes
def test_another_process_rebuilds_the_same_vectors_from_the_stored_lists(store, cache):
    before = snapshot(store)
    assert "identical" in command("reproduce", "glove@3", "--store", store).stdout
    assert snapshot(store) == before


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "inlp", "seed": 7},
        {"method": "soft", "method_options": {"lambda": 0.5}},
        {"direction": {"estimator": "pair", "pair": ("she", "he")}},
    ],
)
def test_settings_come_from_the_manifest(store, source, settings):
    assert publish_tiny(store, source, **settings).version == 4
    assert trail_json(store, "reproduce", "glove")["identical"]


def test_another_attribute_is_reproduced(tmp_path):
    assert publish(tmp_path, EXCERPT, wordlists="religion", gate=LENIENT).version == 1
    assert trail_json(tmp_path, "reproduce", "glove")["identical"]


def test_a_version_made_from_a_version_is_reproduced(store):
    publish_tiny(store, "glove@2", name="twice")
    assert trail_json(store, "reproduce", "twice")["identical"]


def test_a_moved_or_changed_source_is_asked_for(tmp_path, source, edited):
    store, archive = tmp_path / "store", tmp_path / "a.zip"
    with zipfile.ZipFile(archive, "w") as packing:
        packing.writestr("one.txt", source.read_bytes())
        packing.writestr("two.txt", edited.read_bytes())
    publish_tiny(store, f"{archive}#two.txt")
    assert trail_json(store, "reproduce", "glove")["identical"]
    moved = archive.rename(tmp_path / "b.zip")
    with pytest.raises(InputError, match=r"(?s)no such file.*--source"):
        trail(store, "reproduce", "glove")
    archive.write_bytes(moved.read_bytes() + b"\0")
    with pytest.raises(InputError, match=r"(?s)has changed.*--source"):
        trail(store, "reproduce", "glove")
    result = trail_json(store, "reproduce", "glove", "--source", f"{moved}#two.txt")
    assert result["identical"] and result["same_source"]


def test_a_repacked_source_will_do(store, source, tmp_path):
    (tmp_path / "tiny.gz").write_bytes(gzip.compress(source.read_bytes()))
    result = trail_json(store, "reproduce", "glove@1", "--source", tmp_path / "tiny.gz")
    assert result["identical"] and not result["same_source"]


def test_other_content_is_told_by_how_far(store, edited, tmp_path):
    out = tmp_path / "out.parquet"
    result = trail_json(store, "reproduce", "glove@1", "--source", edited, "--out", out, status=1)
    distances = np.linalg.norm(
        debiasflow.read(out).vectors - debiasflow.load("glove@1", store).vectors, axis=1
    )
    assert result["largest_distance"] == pytest.approx(distances.max())
    assert result["mean_distance"] == pytest.approx(distances.mean())
    assert "with the same words" in trail(store, "reproduce", "glove@1", "--source", edited, status=1)


def test_a_download_is_reproduced_from_the_cache_when_its_server_is_gone(tmp_path, source):
    with WebServer() as web:
        publish_tiny(tmp_path, web.serve("/tiny.txt", source.read_bytes()))
    assert trail_json(tmp_path, "reproduce", "glove")["identical"]


def test_pruned_vectors_come_back(store, edited, tmp_path):
    vectors = debiasflow.load("glove@1", store).vectors
    flip_byte(folder_of(store, "glove@2") / "embeddings.parquet")
    trail(store, "prune", "--keep", 1, "--yes")
    assert debiasflow.Store(store).reproduce("glove@1", out=tmp_path / "back.parquet").identical
    with pytest.raises(InputError, match="`out` must be"):
        debiasflow.Store(store).reproduce("glove@1", out=1)
    assert np.array_equal(debiasflow.read(tmp_path / "back.parquet").vectors, vectors)
    assert trail_json(store, "reproduce", "glove@2")["identical"]
    assert "how far is unknown" in trail(store, "reproduce", "glove@1", "--source", edited, status=1)


def test_changed_packages_are_named(store, source, monkeypatch):
    now = platform.python_version()
    with monkeypatch.context() as patch:
        patch.setattr(platform, "python_version", lambda: "3.0.1")
        publish_tiny(store, source, force=True)
    assert f"python was 3.0.1, and is {now}" in trail(store, "reproduce", "glove")
    assert trail_json(store, "diff", "glove@1", "glove")["packages"] == {"python": [now, "3.0.1"]}

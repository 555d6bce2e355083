"""The cache of converted sources."""

import os
import shutil

import pytest

import debiasflow
from debiasflow import OutsideError
from debiasflow.tasks import convert, download, open_workspace
from support.commands import cli
from support.stores import flip_byte, snapshot

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cache")]


@pytest.fixture
def converted(tmp_path):
    def convert_file(file, after_hashing=lambda: None):
        spec = debiasflow.RunSpec(source=file, store=tmp_path / "unused")
        inputs = download(spec)
        after_hashing()
        with open_workspace(spec) as workspace:
            return convert(inputs, workspace)

    return convert_file


def test_the_same_content_is_converted_once(converted, source, tmp_path):
    [part] = converted(source).path.iterdir()
    os.utime(part, (0, 0))
    assert converted(shutil.copy(source, tmp_path)).path == part.parent
    assert part.stat().st_mtime == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda part, record: flip_byte(part),
        lambda part, record: part.write_bytes(b""),
        lambda part, record: shutil.rmtree(part.parent),
        lambda part, record: shutil.copy(part, part.with_name("part-000009.parquet")),
        lambda part, record: record.write_bytes(record.read_bytes().replace(b'"width": 20', b'"width": 21')),
        lambda part, record: record.write_bytes(b"\xff"),
        lambda part, record: record.write_bytes(b"[]"),
    ],
)
def test_damage_is_noticed_and_rebuilt(converted, source, damage):
    first = converted(source)
    sound = snapshot(first.path)
    damage(min(first.path.iterdir()), first.path.with_suffix(".json"))
    assert converted(source).notes == first.notes
    assert snapshot(first.path) == sound


def test_a_command_gives_the_right_vectors_from_a_damaged_cache(converted, store, source):
    flip_byte(min(converted(source).path.iterdir()))
    assert "identical" in cli("reproduce", "glove", "--store", store).stdout


def test_a_source_swapped_after_hashing_is_not_cached_under_the_old_digest(converted, source, tmp_path):
    file, other = tmp_path / "tiny.txt", tmp_path / "other.txt"
    shutil.copy(source, file)
    other.write_bytes(b"a 1 2\nb 3 4\n")
    os.utime(other, (0, 0))
    with pytest.raises(OutsideError, match="changed while it was being read"):
        converted(file, after_hashing=lambda: other.replace(file))
    assert converted(source).notes.rows == len(debiasflow.read(source).words)


def test_unused_and_half_made_conversions_are_evicted(converted, tmp_path):
    def convert_another(number):
        (tmp_path / "a.txt").write_text(f"a 0.5 {number}\nb 3 4\n")
        return converted(tmp_path / "a.txt").path

    used, unused, half_made = map(convert_another, range(3))
    os.utime(unused.with_suffix(".json"), (0, 0))
    half_made.with_suffix(".json").unlink()
    convert_another(3)
    assert [folder.exists() for folder in (used, unused, half_made)] == [True, False, False]


def test_an_old_scratch_folder_is_removed_and_a_recent_one_stays(cache, store):
    for name in ("scratch-killed", "scratch-in-use"):
        (cache / name).mkdir(parents=True)
    os.utime(cache / "scratch-killed", (0, 0))
    cli("reproduce", "glove", "--store", store)
    assert [folder.name for folder in cache.glob("scratch-*")] == ["scratch-in-use"]

"""The source as Parquet, cached under the digest of its content."""

import json
import time
import zlib
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from debiasflow.core.cache import cache_folder
from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import OutsideError
from debiasflow.core.files import files_under, json_bytes, remove
from debiasflow.core.parallel import Progress, no_progress, thread_map
from debiasflow.io.formats.converting import convert
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.formats.streaming import open_stream
from debiasflow.io.sources.paths import content_sha256
from debiasflow.runs.cluster import Cluster
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Converted, Ingredients, Inputs

# Raise this when a reader's result changes, so that older conversions are not reused.
_LAYOUT = 3
_UNUSED_SECONDS = 30 * 24 * 3600
# File systems keep times coarsely, and a server's clock may lag.
_CLOCK_SLACK_SECONDS = 5


def convert_cached(inputs: Inputs, progress: Progress) -> tuple[Path, ReadNotes]:
    # Prefect's own task cache can return a path whose file is gone or damaged.
    root = cache_folder() / "converted"
    root.mkdir(parents=True, exist_ok=True)
    key = [_LAYOUT, inputs.source.sha256, inputs.source.member, vars(inputs.spec.read_options)]
    folder = root / bytes_sha256(json_bytes(key))[:32]
    record_file = folder.with_suffix(".json")
    with FileLock(folder.with_suffix(".lock")):
        if notes := _intact(folder, record_file):
            record_file.touch()
            return folder, notes
        _evict_unused(root, but=folder)
        notes = _convert_into(folder, inputs, progress)
        record_file.write_bytes(json_bytes({"notes": asdict(notes), "checksums": _checksums(folder, notes)}))
        return folder, notes


def convert_on(cluster: Cluster, folder: Path, inputs: Inputs, progress: Progress) -> ReadNotes:
    """Plain text is shared among the workers. Any other source goes whole to one, if they can see it."""
    source, options = inputs.source, inputs.spec.read_options
    if not cluster.sees(source.path):
        return _convert_into(folder, inputs, progress)
    with open_stream(source.path, source.member, no_progress, options) as stream:
        splittable = stream.plain_text is not None
    if splittable:
        return _convert_into(folder, inputs, progress, cluster)
    # The settings may hold credentials, which the workers don't need.
    bare = replace(inputs, spec=RunSpec(**vars(options)), ingredients=Ingredients({}))
    # This is one job, whose only argument is the callback for its progress.
    [notes] = cluster(partial(_convert_into, folder, bare), [no_progress])
    return notes


def discard_unless_words(table: Converted) -> None:
    """For a refused source. A table whose kind nobody named may hold people, so no copy of it stays."""
    if table.spec.kind or table.notes.format not in ("table", "parquet"):
        return
    remove(table.path.with_suffix(".json"))
    remove(table.path)
    table.inputs.source.discard_download()


def _convert_into(
    folder: Path, inputs: Inputs, progress: Progress, cluster: Cluster | None = None
) -> ReadNotes:
    source = inputs.source
    remove(folder)
    try:
        notes = convert(source.path, source.member, folder, progress, cluster, inputs.spec.read_options)
        # A file moved into place keeps its old mtime, but not its ctime.
        states = [file.stat() for file in files_under(source.path)]
        written = max((max(state.st_mtime, state.st_ctime) for state in states), default=time.time())
        if written > inputs.hashed_at - _CLOCK_SLACK_SECONDS and content_sha256(source.path) != source.sha256:
            raise OutsideError(
                f"{source.origin} changed while it was being read. Run again once it is complete."
            )
    except BaseException:
        remove(folder)
        raise
    return notes


def _checksums(folder: Path, notes: ReadNotes) -> list[int]:
    """The cache only has to notice accidents, and CRC-32 is several times quicker than SHA-256."""
    of_parts = thread_map(lambda part: zlib.crc32(part.read_bytes()), files_under(folder))
    return [zlib.crc32(json_bytes(asdict(notes))), *of_parts]


def _intact(folder: Path, record_file: Path) -> ReadNotes | None:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        record = json.loads(record_file.read_bytes())
        notes = ReadNotes(**record["notes"])
        if record["checksums"] == _checksums(folder, notes):
            return notes
    return None


def _evict_unused(root: Path, but: Path) -> None:
    """A source that changes every week would otherwise fill the disk. So would killed conversions."""
    for folder in root.iterdir():
        if folder == but or not folder.is_dir():
            continue
        record_file = folder.with_suffix(".json")
        with suppress(Timeout), FileLock(folder.with_suffix(".lock"), timeout=0):
            if not record_file.exists() or time.time() - record_file.stat().st_mtime > _UNUSED_SECONDS:
                remove(record_file)
                remove(folder)

"""What can be done with a published version of word vectors. `kinds.versions` describes each function."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from debiasflow.core.batch import TREATMENTS
from debiasflow.core.cache import scratch_folder
from debiasflow.core.digests import describe_files
from debiasflow.core.errors import InputError
from debiasflow.core.warning import warn
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.formats.writing import WriteNotes, write
from debiasflow.kinds.versions import Comparison
from debiasflow.kinds.words.opening import load_version
from debiasflow.metrics.similarity import top
from debiasflow.metrics.usefulness import movement
from debiasflow.store.content import list_folders, stored_transform, vectors_sha256
from debiasflow.store.outputs import vectors_path
from debiasflow.store.version import VECTORS, Provenance, PrunedError, Version

if TYPE_CHECKING:
    from debiasflow.runs.values import Candidate

load = load_version


def export(version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
    if (options["format"] or "").lower() in ("model", "onnx"):
        raise InputError(
            f"{version.entry.ref} holds word vectors, not a model.\n"
            "Choose another format, or publish a model with `debiasflow run hf://OWNER/NAME`."
        )
    path = vectors_path(out, options["format"])
    return describe_written(_write(version, path, Provenance.of(version).to_dict(), **options))


def describe_written(written: WriteNotes) -> tuple[dict[str, Any], str]:
    """What `--json` prints, and the same as a sentence. What was changed on the way is raised as warnings."""
    for message in written.warnings():
        warn(message)
    record = {key: value for key, value in vars(written).items() if key != "stamp" and value is not None}
    return record, f"Wrote {written.rows:,} words to {' and '.join(written.files)}"


def check_export(version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
    """Exports the version again in the same way, and compares the two files."""
    provenance = stamp["provenance"]
    options = {key: stamp["export"].get(key) for key in ("format", "limit", "bad_tokens", "restore_lengths")}
    with scratch_folder() as folder:
        try:
            again = _write(version, folder / "export", provenance, **options)
        except PrunedError:
            return [], False
        if options["format"] == "parquet":  # another release of pyarrow writes other bytes
            same = vectors_sha256(Path(again.files[0])) == vectors_sha256(path)
        else:
            same = again.stamp == stamp
    return [] if same else [f"changed: the vectors are not those of {provenance['ref']}"], True


def changes(old: Version, new: Version, count: int) -> dict[str, Any]:
    if old.pruned or new.pruned:
        return {"words": None}
    return {"words": _word_changes(old.vectors(), new.vectors(), count)}


def settings(version: Version) -> dict[str, Any]:
    return {**version.manifest["settings"], "wordlists": tuple(map(str, list_folders(version)))}


def compare(version: Version, candidate: "Candidate[Any]", copy: str | None = None) -> Comparison:
    new = VectorFile(candidate.path)
    if copy:
        write(new, vectors_path(copy, None))
    if version.pruning and version.pruned:
        if digest := version.pruning.summary.get("vectors_sha256"):
            return Comparison(vectors_sha256(candidate.path) == digest)
        return Comparison(describe_files(candidate.folder)[VECTORS] == version.manifest["files"].get(VECTORS))
    old = version.vectors()
    same_words, distances = old.tokens.equals(new.tokens), movement(old, new).distances
    if distances is None or not np.isfinite(distances).all():
        return Comparison(False, same_words)
    largest = float(distances.max())
    return Comparison(same_words and largest == 0, same_words, largest, float(distances.mean()))


def _write(
    version: Version, path: Path, provenance: dict[str, str], restore_lengths: bool = False, **options: Any
) -> WriteNotes:
    with version.reading():
        vectors = version.vectors()
        change = stored_transform(version).overrides.restore_lengths if restore_lengths else None
        return write(vectors, path, change=change, provenance=provenance, restored=restore_lengths, **options)


def _word_changes(old: VectorFile, new: VectorFile, count: int) -> dict[str, Any]:
    moved = movement(old, new)
    before, after = old.column("treatment")[moved.old_rows], new.column("treatment")[moved.new_rows]
    treated_otherwise = np.flatnonzero(before != after)
    distances = np.empty(0) if moved.distances is None else moved.distances

    def word(index: int) -> str:
        return str(new.tokens[moved.new_rows[index]].as_py())

    return {
        "shared": len(moved.new_rows),
        "added": len(new) - len(moved.new_rows),
        "removed": len(old) - len(moved.new_rows),
        "mean_distance": float(distances.mean()) if len(distances) else None,
        "moved_most": [
            {"word": word(index), "distance": float(distances[index])}
            for index in top(distances, count)
            if distances[index]
        ],
        "changed_treatment": len(treated_otherwise),
        "changed_treatment_words": [
            {"word": word(index), "from": TREATMENTS[before[index]], "to": TREATMENTS[after[index]]}
            for index in treated_otherwise[:count]
        ],
    }

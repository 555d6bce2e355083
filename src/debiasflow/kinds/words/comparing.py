"""How far the words of two versions, or of a version and a candidate, lie apart."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from debiasflow.core.batch import TREATMENTS
from debiasflow.core.digests import describe_files
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.kinds.base import Comparison
from debiasflow.metrics.movement import movement
from debiasflow.metrics.similarity import top
from debiasflow.store.content import vectors_sha256
from debiasflow.store.version import VECTORS, PrunedError, Version


def mean_distance(version: Version, candidate: Path) -> float | None:
    with version.reading():
        distances = movement(version.vectors(), VectorFile(candidate)).distances
    return None if distances is None or not np.isfinite(distances).all() else float(distances.mean())


def compare(version: Version, rebuilt: Path) -> Comparison:
    if version.pruning and version.pruned:
        if digest := version.pruning.summary.get("vectors_sha256"):
            return Comparison(vectors_sha256(rebuilt) == digest)
        return Comparison(describe_files(rebuilt.parent)[VECTORS] == version.manifest["files"].get(VECTORS))
    with version.reading():
        old, new = version.vectors(), VectorFile(rebuilt)
        same_words, distances = old.tokens.equals(new.tokens), movement(old, new).distances
    if distances is None:
        return Comparison(False, same_words)
    largest = float(distances.max())
    return Comparison(same_words and largest == 0, same_words, largest, float(distances.mean()))


def word_changes(old: Version, new: Version, count: int) -> dict[str, Any] | None:
    """None if either version's vectors were pruned."""
    if not (old.pruned or new.pruned):
        with suppress(PrunedError), old.reading(), new.reading():
            return _word_changes(old.vectors(), new.vectors(), count)
    return None


def _word_changes(old: VectorFile, new: VectorFile, count: int) -> dict[str, Any]:
    moved = movement(old, new)
    before, after = old.column("treatment")[moved.old_rows], new.column("treatment")[moved.new_rows]
    retreated = np.flatnonzero(before != after)
    distances = np.empty(0) if moved.distances is None else moved.distances

    def word(at: int) -> str:
        return str(new.tokens[moved.new_rows[at]].as_py())

    return {
        "shared": len(moved.new_rows),
        "added": len(new) - len(moved.new_rows),
        "removed": len(old) - len(moved.new_rows),
        "mean_distance": float(distances.mean()) if len(distances) else None,
        "moved_most": [
            {"word": word(at), "distance": float(distances[at])}
            for at in top(distances, count)
            if distances[at]
        ],
        "changed_treatment": len(retreated),
        "changed_treatment_words": [
            {"word": word(at), "from": TREATMENTS[before[at]], "to": TREATMENTS[after[at]]}
            for at in retreated[:count]
        ],
    }

"""Writes a version's vectors for other tools, and later compares such a file with the version."""

from pathlib import Path
from typing import Any

from debiasflow.core.cache import scratch_folder
from debiasflow.core.warning import warn
from debiasflow.io.formats import stamps
from debiasflow.io.formats.writing import WriteNotes, write
from debiasflow.store.content import vectors_sha256
from debiasflow.store.parts import stored_transform
from debiasflow.store.provenance import Provenance
from debiasflow.store.version import PrunedError, Version


def export(
    version: Version,
    path: Path,
    restore_lengths: bool = False,
    provenance: dict[str, str] | None = None,
    **options: Any,
) -> WriteNotes:
    """`options` are those of `write`."""
    with version.reading():
        vectors = version.vectors()
        change = stored_transform(version).overrides.restore_lengths if restore_lengths else None
        provenance = provenance or Provenance.of(version).to_dict()
        return write(vectors, path, change=change, provenance=provenance, restored=restore_lengths, **options)


def described(written: WriteNotes) -> tuple[dict[str, Any], str]:
    """What `--json` prints, and the same as a sentence. What was changed on the way is raised as warnings."""
    for message in written.warnings():
        warn(message)
    record = {key: value for key, value in vars(written).items() if key != "stamp" and value is not None}
    return record, f"Wrote {written.rows:,} words to {' and '.join(written.files)}"


def vouch(version: Version, path: Path, stamp: stamps.Stamp) -> tuple[list[str], bool]:
    """Exports the version again in the same way."""
    claim = stamp["provenance"]
    options = {key: stamp["export"].get(key) for key in ("format", "limit", "bad_tokens", "restore_lengths")}
    with scratch_folder() as folder:
        try:
            again = export(version, folder / "export", provenance=claim, **options)
        except PrunedError:
            return [], False
        if options["format"] == "parquet":  # another release of pyarrow writes other bytes
            same = vectors_sha256(Path(again.files[0])) == vectors_sha256(path)
        else:
            same = again.stamp == stamp
    return [] if same else [f"changed: the vectors are not those of {claim['ref']}"], True

"""A zip of one version's record, which a third party can check without debiasflow."""

import io
import json
import re
import shlex
import textwrap
import zipfile
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import CLUTTER, atomic_write, seal_for
from debiasflow.core.warning import warn
from debiasflow.store.backend import read_files
from debiasflow.store.fitness import fitness
from debiasflow.store.log import Log, entry_file
from debiasflow.store.names import LOG
from debiasflow.store.version import MANIFEST, METRICS, MODEL, REPORT, VECTORS, WORDLISTS, Version

_HIDDEN_NAMES = f"{WORDLISTS}/_hide_names.json"
# The statement is these lines around the manifest's own bytes, so an auditor can rebuild it in a shell.
_OPENING = '{"_type": "https://in-toto.io/Statement/v1", "subject": ['
_MIDDLE = '], "predicateType": "urn:debiasflow:manifest:v1", "predicate":'


def write_evidence(version: Version, log: Log, path: Path, export: Mapping[str, str]) -> dict[str, Any]:
    """Returns what the recipient should be told by another route. A damaged version is refused.

    `export` has the digests of the files of an export, which the caller has compared with the version.
    """
    version.require_intact(VECTORS, MODEL)
    ref, run = version.entry.ref, f"runs/{version.entry.run}"
    state = "When this bundle was made, each of its files in the store had the recorded digest."
    if version.pruned:
        state = f"The vectors of {ref} were pruned, so only their recorded digest is left."
        warn(state)
    about = [fitness(ref, version.uses), state]
    if withheld := _files_that_name_people(version):
        about.append(f"Only the digests of {', '.join(withheld)} are here, since those may name people.")
    left_out = [VECTORS, MODEL, *withheld]

    names = [f"{LOG}/{entry_file(entry.number)}" for entry in log.entries]
    contents = dict(zip(names, read_files(log.root, names), strict=True))
    for name in [MANIFEST, *version.digests()]:
        if name not in left_out and _item(name) not in left_out:
            contents[f"{run}/{name}"] = (version.folder / name).read_bytes()
    contents["statement.json"] = _statement(version, export, contents[f"{run}/{MANIFEST}"])
    contents["check.sh"] = _script(version, left_out)
    readme = Template(_text("evidence.txt")).substitute(ref=ref, about=textwrap.fill(" ".join(about), 110))
    contents["README.txt"] = readme.encode()

    result: dict[str, Any] = {"ref": ref, "log_head": version.log_head, "path": str(path)}
    result |= {"fit_for": version.fit_for or "", "uses": version.uses}
    if export:
        contents["export.sha256"] = _listing(export)
        result["export_sha256"] = bytes_sha256(contents["export.sha256"])
    _write_zip(path, contents)
    return result


def _statement(version: Version, export: Mapping[str, str], manifest: bytes) -> bytes:
    subjects = version.subjects() | {f"export/{name}": digest for name, digest in export.items()}
    # Names are spelt as check.sh finds them: escaped in the manifest, and plain in the listing.
    lines = [
        json.dumps({"name": name, "digest": {"sha256": digest}}, ensure_ascii=_item(name) != "export") + "\n"
        for name, digest in subjects.items()
    ]
    return f"{_OPENING}\n{','.join(lines)}{_MIDDLE}\n".encode() + manifest + b"}\n"


def _script(version: Version, left_out: list[str]) -> bytes:
    variables = {
        "ref": version.entry.ref,
        "publishing": f"log/{entry_file(version.entry.number)}",
        "left_out": "|".join(map(re.escape, left_out)),
        "deployed": "|".join(sorted({re.escape(_item(name)) for name in version.subjects()})),
        "clutter": CLUTTER,
        "opening": _OPENING,
        "middle": _MIDDLE,
    }
    header = "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables.items())
    return (header + _text("evidence.sh")).encode()


def _write_zip(path: Path, contents: Mapping[str, bytes]) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = seal_for(b"")  # a zip ends with its comment, which keeps room for the seal
        for name, content in sorted(contents.items()):
            archive.writestr(name, content)
    unsealed = buffer.getvalue().removesuffix(archive.comment)
    with atomic_write(path) as scratch:
        scratch.write_bytes(unsealed + seal_for(unsealed))


def _files_that_name_people(version: Version) -> list[str]:
    """Some versions of encoders hold the user's list of names, or quote those names or a query."""
    recorded = version.digests()
    files = [_HIDDEN_NAMES] if _HIDDEN_NAMES in recorded else []
    metrics = version.metrics() if METRICS in recorded else {}
    query = _nested(metrics, "ranking", "example", "query")
    is_bundled = _nested(metrics, "ranking", "after", "sample", "bundled_search")
    names = _nested(metrics, "rewriting", "added_names_missed")
    if (query and isinstance(query, str) and not is_bundled) or (names and isinstance(names, list)):
        files += [METRICS, REPORT, "great_expectations"]
        warn(
            f"The report and metrics of {version.entry.ref} quote your query or names, so they are left out."
        )
    return files


def _nested(record: Any, *keys: str) -> Any:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _listing(digests: Mapping[str, str]) -> bytes:
    if odd := [name for name in digests if not name.isprintable() or set(name) & set('"\\')]:
        raise InputError(f"The name {odd[0]!r} can't go into a list for sha256sum. Rename the export.")
    return "".join(f"{digest}  {name}\n" for name, digest in digests.items()).encode()


def _item(name: str) -> str:
    return name.split("/")[0]


def _text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")

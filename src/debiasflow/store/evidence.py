"""A zip of one version's record, which a third party can check without debiasflow."""

import json
import re
import shlex
import zipfile
from pathlib import Path
from string import Template

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import IntegrityError
from debiasflow.core.files import atomic_write
from debiasflow.store.backend import read_files
from debiasflow.store.file_sorts import Sort
from debiasflow.store.log import entry_file
from debiasflow.store.names import Ref
from debiasflow.store.outputs import output_path
from debiasflow.store.repository import Store
from debiasflow.store.version import MANIFEST, MODEL, VECTORS

_LEFT_OUT = (VECTORS, MODEL)
# The statement is these lines around the manifest's own bytes, so an auditor can rebuild it in a shell.
_OPENING = '{"_type": "https://in-toto.io/Statement/v1", "subject": ['
_MIDDLE = '], "predicateType": "urn:debiasflow:manifest:v1", "predicate":'


def write_evidence(store: Store, ref: str, path: Path) -> dict[str, str]:
    """Returns the version's ref and the head of the enclosed log. A damaged record is refused."""
    log = store.log()
    output_path(path, sort=Sort.ZIP)
    version = store.version(store.resolve(Ref.parse(ref), log), log)
    files, entry = version.manifest["files"], version.entry
    names = [entry_file(each.number) for each in log.entries]
    contents = {
        f"log/{name}": each for name, each in zip(names, read_files(store.log_folder, names), strict=True)
    }
    enclosed = {MANIFEST: entry.manifest_sha256} | {
        name: file["sha256"] for name, file in files.items() if name.split("/")[0] not in _LEFT_OUT
    }
    for name, digest in enclosed.items():
        file = version.folder / name
        if not file.is_file() or bytes_sha256(content := file.read_bytes()) != digest:
            raise IntegrityError(f"{entry.ref} is not as it was published ({name}). Run `debiasflow verify`.")
        contents[f"runs/{entry.run}/{name}"] = content

    subjects = [
        json.dumps({"name": name, "digest": {"sha256": file["sha256"]}}) + "\n"
        for name, file in files.items()
        if name.split("/")[0] == VECTORS
    ]
    opening = f"{_OPENING}\n{','.join(subjects)}{_MIDDLE}\n".encode()
    contents["statement.json"] = opening + contents[f"runs/{entry.run}/{MANIFEST}"] + b"}\n"
    values = {
        "ref": entry.ref,
        "publishing": f"log/{entry_file(entry.number)}",
        "left_out": "|".join(map(re.escape, _LEFT_OUT)),
        "opening": _OPENING,
        "middle": _MIDDLE,
    }
    header = "".join(f"{name}={shlex.quote(value)}\n" for name, value in values.items())
    contents["check.sh"] = (header + _text("evidence.sh")).encode()
    contents["README.txt"] = Template(_text("evidence.txt")).substitute(ref=entry.ref).encode()
    with atomic_write(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in sorted(contents.items()):
            archive.writestr(name, content)
    return {"ref": entry.ref, "log_head": version.log_head, "path": str(path)}


def _text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")

"""What can be done with a published sentence encoder. `kinds.versions` describes each function."""

import posixpath
import re
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from debiasflow.core.digests import bytes_sha256, describe_files, differences
from debiasflow.core.display import listed
from debiasflow.core.errors import InputError
from debiasflow.core.files import atomic_folder, json_bytes
from debiasflow.core.warning import warn
from debiasflow.io.formats import stamps
from debiasflow.kinds.encoder.model import libraries
from debiasflow.kinds.encoder.model.folder import ModelFolder, copy_file, on_disk
from debiasflow.kinds.encoder.model.layout import CARD, GRAPH, MODULES, TOKENIZER, TOKENIZER_CONFIG
from debiasflow.kinds.encoder.model.tokenizer_rules import without_added_names
from debiasflow.kinds.encoder.source import KEEP_PHRASES
from debiasflow.kinds.versions import Comparison
from debiasflow.kinds.words import published as token_table
from debiasflow.store.outputs import empty_folder
from debiasflow.store.version import MODEL, WORDLISTS, Provenance, Version

if TYPE_CHECKING:
    from debiasflow.kinds.encoder.onnx_export import OnnxExport
    from debiasflow.runs.values import Candidate

SOURCE_CARD = "SOURCE_README.md"

_ONNX_PACKAGES = (*libraries.PACKAGES, "onnx", "onnxruntime", "onnxscript")
# An export as ONNX makes these files, and copies none of the others that hold a tokenizer.
_MADE_FOR_ONNX = (GRAPH, TOKENIZER, TOKENIZER_CONFIG, MODULES)  # the graph's name begins that of its weights
_TOKENIZER_FILES = re.compile(r"tokenizer(_config)?\.json|vocab\.\w+|merges\.txt|.*\.model")

# A version holds the model's token table as word vectors too, and these two work on that.
load, changes = token_table.load, token_table.changes


def export(version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
    format = (options["format"] or ("" if Path(out).suffix else "model")).lower()
    if format not in ("model", "onnx"):
        written = token_table.export(version, out, **options)
        warn("This is the model's token table alone. --format model writes the whole model.")
        return written
    if options["limit"]:
        raise InputError("A model is exported whole. Leave out --limit.")
    return _export_folder(version, out, format)


def check_export(version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
    if not path.is_dir():
        return token_table.check_export(version, path, stamp)
    # The card is made at each export, and is no part of the version.
    files = {name: digest for name, digest in stamp["files"].items() if name != CARD}
    stored = version.model_digests()
    if stamp["export"]["format"] != "onnx":
        return differences({_exported_name(name): digest for name, digest in stored.items()}, files), True
    with on_disk(version.checked(MODEL)) as model:
        expected = {_exported_name(new): stored[old] for new, old in _copied_for_onnx(model).items()}
        copied = {name: digest for name, digest in files.items() if not name.startswith(_MADE_FOR_ONNX)}
        # Other releases of the libraries may name the weights otherwise, and production has none of them.
        if (faults := differences(expected, copied)) or stamp["export"].get("packages", {}) != _installed():
            return faults, False
        return _onnx_export(model).faults(path)[0], True


def settings(version: Version) -> dict[str, Any]:
    """The names to hide are left out, since the version has them only as rules."""
    recorded = {"rewrite_text": False} | token_table.settings(version)
    if KEEP_PHRASES in version.manifest["wordlists"]:
        recorded["keep_phrases"] = str(version.checked(WORDLISTS) / KEEP_PHRASES)
    return recorded


def compare(version: Version, candidate: "Candidate[Any]", copy: str | None = None) -> Comparison:
    """The distances are those of the token table."""
    table = token_table.compare(version, candidate, copy)
    stored, rebuilt = version.model_digests(), _digests(candidate.folder / MODEL)
    differing = {name for name, _ in stored.items() ^ rebuilt.items()}
    has_other_rules = False
    for name in differing & stored.keys() & rebuilt.keys():
        if not name.endswith(TOKENIZER):
            continue
        old = without_added_names((version.checked(MODEL) / name).read_bytes())
        new = without_added_names((candidate.folder / MODEL / name).read_bytes())
        has_other_rules |= old["normalizer"] != new["normalizer"]
        if old == new:
            differing.remove(name)
    if not has_other_rules:
        return replace(table, identical=table.identical and not differing)
    release = version.manifest["packages"]["debiasflow"]
    sentence = (
        f"{version.entry.ref} has other rules for names than this release, which can't rebuild "
        f"{listed(sorted(differing))}. The model's other {len(stored.keys() - differing)} files were "
        f"rebuilt, and are identical. To rebuild the rest, install debiasflow {release}."
    )
    return replace(table, identical=False, not_rebuilt=sentence)


def _exported_name(name: str) -> str:
    return SOURCE_CARD if name == CARD else name


def _digests(folder: Path) -> dict[str, str]:
    return {name: file["sha256"] for name, file in describe_files(folder).items()}


def _export_folder(version: Version, out: str, format: str) -> tuple[dict[str, Any], str]:
    """Writes the model with a new card and a record. Returns what `--json` prints, and a sentence."""
    from debiasflow.kinds.encoder.card import USAGE, model_card

    is_cross_encoder = version.metrics()["model"].get("cross_encoder")
    if is_cross_encoder and format == "onnx":
        raise InputError("A cross-encoder can't be exported as ONNX.\nUse --format model.")
    target = empty_folder(out)
    # No library loads a model without its weights, so they move last.
    with atomic_folder(target, last=("onnx", ".safetensors")) as scratch:
        if format == "onnx":
            usage, test = _write_onnx(version, scratch)
            sentence = (
                f"Wrote the model to {out}, for fastembed and ONNX Runtime; its README.md shows how. "
                f"On test texts, its vectors differ from the version's by {test['largest_difference']:.0e}."
            )
        else:
            loader = "CrossEncoder" if is_cross_encoder else "SentenceTransformer"
            usage, test = USAGE.format(loader), {}
            sentence = f"Wrote the model to {out}. {loader} loads that folder."
            _copy(version.checked(MODEL), {name: name for name in version.model_digests()}, scratch)
        digests = _digests(scratch)
        card = model_card(version, digests, scratch / SOURCE_CARD, usage).encode()
        (scratch / CARD).write_bytes(card)
        stamp = {
            "provenance": Provenance.of(version).to_dict(),
            "export": {"format": format, **test},
            "files": digests | {CARD: bytes_sha256(card)},
        }
        stamps.sidecar(scratch).write_bytes(json_bytes(stamp))
    names = sorted([*stamp["files"], stamps.sidecar(target).name])
    return {"files": [str(target / name) for name in names], **stamp["export"]}, sentence


def _write_onnx(version: Version, folder: Path) -> tuple[str, dict[str, Any]]:
    """Returns the card's words on how to load it, and what the record says of its test."""
    with on_disk(version.checked(MODEL)) as model:
        onnx = _onnx_export(model)
        _copy(model.path, _copied_for_onnx(model), folder)
        onnx.write(folder)
        faults, difference = onnx.faults(folder)
    if faults:
        raise InputError(
            f"As ONNX, {version.entry.ref} would not be the same model ({faults[0]}).\n"
            "Nothing was written. Use --format model."
        )
    for caution in onnx.cautions():
        warn(caution)
    return onnx.usage(), {"largest_difference": difference, "packages": _installed()}


def _onnx_export(model: ModelFolder) -> "OnnxExport":
    libraries.require_libraries(_ONNX_PACKAGES, "An export as ONNX")
    from debiasflow.kinds.encoder.onnx_export import OnnxExport

    return OnnxExport(model)


def _copied_for_onnx(model: ModelFolder) -> dict[str, str]:
    """By their names in the export. The first module moves to the top, where the runtimes look for it."""
    copied: dict[str, str] = {}
    for name in model.files:
        base_name = posixpath.basename(name)
        # sentence-transformers runs a static model from its table, whatever the backend.
        is_in_graph = ".safetensors" in base_name and not model.is_static
        if name != model.path_of(base_name):
            copied.setdefault(name, name)
        elif not (is_in_graph or _TOKENIZER_FILES.fullmatch(base_name)):
            copied[base_name] = name
    copied.pop(MODULES, None)
    return copied


def _copy(source: Path, names: dict[str, str], folder: Path) -> None:
    for new, old in names.items():
        copy_file(source / old, folder / _exported_name(new))


def _installed() -> dict[str, str] | None:
    """Without a build's suffix, such as +cpu."""
    try:
        return {name: metadata.version(name).partition("+")[0] for name in _ONNX_PACKAGES}
    except metadata.PackageNotFoundError:
        return None

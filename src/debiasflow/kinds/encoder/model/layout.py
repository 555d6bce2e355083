"""Which files make up a model. No other file is downloaded, hashed, stored or exported."""

import json
import posixpath
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local
from debiasflow.kinds.encoder.model.native import why_not_native

CONFIG = "config.json"
MODULES = "modules.json"
CARD = "README.md"
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
WEIGHTS = "model.safetensors"
INDEX = f"{WEIGHTS}.index.json"
# Under which names a model's settings may hold the prompt for a query, and for a document.
PROMPT_NAMES = {"query": ("query",), "document": ("document", "passage", "corpus")}
FETCH_AGAIN = "Download the model again, or run `git lfs pull` if it is a clone."

_VOCABULARY = re.compile(r"tokenizer\.json|vocab\.(txt|json)|[^/]+\.model")
_OTHER_FILES = re.compile(
    r"(config|modules|(tokenizer|generation|sentence_\w+)_config|config_sentence_transformers"
    r"|(video_pre|pre)?processor_config|chat_template"
    r"|special_tokens_map|added_tokens)\.json|merges\.txt|bpe\.codes|chat_template\.jinja"
    r"|(?i:README\.md|(LICEN[CS]E|NOTICE|COPYING|USE_POLICY)[\w.-]*)"
)
_PICKLE = re.compile(r".*\.(bin|pt|pth|ckpt|pkl)")
_OTHER_WEIGHTS = re.compile(r".*\.(onnx|h5|msgpack|gguf|ot|safetensors)")


def is_model_folder(path: Path) -> bool:
    """Whether a local folder is meant as a model, even one that can't be used."""
    if not (is_local(path) and path.is_dir()):
        return False
    names = [file.name for file in path.iterdir()]
    if any(name.lower().endswith(".parquet") for name in names) and WEIGHTS not in names:
        return False  # word vectors, with some settings beside them
    has_weights = any(_PICKLE.fullmatch(name) or _OTHER_WEIGHTS.fullmatch(name) for name in names)
    return MODULES in names or (CONFIG in names and (has_weights or any(map(_VOCABULARY.fullmatch, names))))


def local_files(folder: Path) -> list[str]:
    # A dangling link counts as a file here. Left out, a settings file would give way to a default.
    names = [file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir()]
    chosen = model_files(str(folder), names, lambda name: (folder / name).read_bytes())
    if dangling := [name for name in chosen if not (folder / name).exists()]:
        raise InputError(f"{folder / dangling[0]} is a link to nothing.\n{FETCH_AGAIN}")
    return chosen


def model_files(model: str, names: Collection[str], read: Callable[[str], bytes]) -> list[str]:
    """Those of `names` that the model needs, with its licence and card. `read` gets only small JSON files."""

    def settings(name: str) -> dict[str, Any]:
        return parse_json(read(name), f"{model}/{name}", dict) if name in names else {}

    modules = parse_modules(read(MODULES), model) if MODULES in names else [("", "")]
    chosen = {name for name in names if _OTHER_FILES.fullmatch(name)}
    for position, (folder, kind) in enumerate(modules):
        in_folder = [posixpath.basename(name) for name in names if posixpath.dirname(name) == folder]
        inside = f"{folder}/" if folder else ""
        if "auto_map" in settings(inside + "tokenizer_config.json"):
            raise _remote_code(model)
        if "auto_map" in (config := settings(inside + CONFIG)) and (reason := why_not_native(config)):
            raise _remote_code(model, reason)
        if config.get("transformers_weights") not in (None, WEIGHTS, INDEX):
            raise InputError(
                f"{model} keeps its weights under another name.\nSave it with `save_pretrained`."
            )
        if "adapter_config.json" in in_folder:
            raise InputError(f"{model} is an adapter.\nMerge it into its base model, and save that.")
        shards = sorted(set(map(str, settings(inside + INDEX).get("weight_map", {}).values())))
        weights = [WEIGHTS] if WEIGHTS in in_folder else [INDEX, *shards] if shards else []
        if missing := [name for name in weights if name not in in_folder]:
            raise InputError(f"{model} lacks {missing[0]}, which {INDEX} names.\nDownload the model again.")
        if any(map(_PICKLE.fullmatch, weights)) or (not weights and (position == 0 or kind == "Dense")):
            raise _no_safetensors(model, inside, in_folder)
        if not weights and any(map(_PICKLE.fullmatch, in_folder)):
            raise _no_safetensors(model, inside, in_folder)
        if position == 0 and not any(map(_VOCABULARY.fullmatch, in_folder)):
            raise InputError(
                f"{model} has no tokenizer, such as tokenizer.json.\n"
                "Save the model's tokenizer in the same folder, with `save_pretrained`."
            )
        if CONFIG not in in_folder and kind in ("Transformer", "Pooling", "Dense"):
            raise InputError(
                f"{model} lacks {inside}{CONFIG}, the settings of its {kind} module.\n"
                "Copy or download the model again, with its subfolders."
            )
        small = [name for name in in_folder if _OTHER_FILES.fullmatch(name) or _VOCABULARY.fullmatch(name)]
        chosen |= {inside + name for name in [*weights, *small]}
    return sorted(chosen)


def parse_modules(content: bytes, model: str) -> list[tuple[str, str]]:
    """The folder and the class of each sentence-transformers module. The first one has the token table."""
    modules = []
    for module in parse_json(content, f"{model}/{MODULES}", list) or [None]:
        if not (
            isinstance(module, dict) and all(isinstance(module.get(key), str) for key in ("path", "type"))
        ):
            raise InputError(f"{model}/{MODULES} must give a path and a type for each module.")
        if not module["type"].startswith("sentence_transformers."):
            raise _remote_code(model)
        folder = posixpath.normpath(module["path"])
        if folder.startswith(("/", "..")):
            raise InputError(f"{model}/{MODULES} names the folder {folder!r}, which is outside the model.")
        modules.append(("" if folder == "." else folder, module["type"].rpartition(".")[2]))
    kinds = [kind for _, kind in modules]
    if kinds[0] not in ("Transformer", "StaticEmbedding") or {"Router", "Asym"} & set(kinds):
        raise InputError(
            f"{model} is made of {', '.join(kinds)}, so it is no dense sentence encoder.\n"
            "A model must start with a Transformer or a StaticEmbedding, and have no router."
        )
    return modules


def parse_json(content: bytes, name: str, kind: type) -> Any:
    try:
        if isinstance(value := json.loads(content), kind):
            return value
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.\n{FETCH_AGAIN}") from None
    raise InputError(f"{name} must hold a JSON {'object' if kind is dict else 'array'}.")


def _remote_code(model: str, advice: str = "Choose a model that loads without it.") -> InputError:
    return InputError(
        f"{model} needs code of its own (trust_remote_code), which debiasflow never runs.\n{advice}"
    )


def _no_safetensors(model: str, inside: str, names: list[str]) -> InputError:
    advice = "If you trust the model, load it yourself, save it with `save_pretrained`, and pass that folder."
    if pickles := sorted(filter(_PICKLE.fullmatch, names)):
        return InputError(
            f"{model} has its weights only as a pickle ({inside}{pickles[0]}), which can run code and is "
            f"never opened.\n{advice}"
        )
    others = sorted(filter(_OTHER_WEIGHTS.fullmatch, names))
    instead = f", only {inside}{others[0]}" if others else ""
    return InputError(
        f"{model} has no {inside}{WEIGHTS}{instead}.\nGive a model with safetensors weights. "
        "`check` and `evaluate` also take an ONNX model, from a local folder."
    )

"""Which files make up a model. No other file is downloaded, hashed, stored or exported."""

import json
import posixpath
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local
from debiasflow.kinds.encoder.model.native import is_native

CONFIG = "config.json"
MODULES = "modules.json"
CARD = "README.md"
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
WEIGHTS = "model.safetensors"
INDEX = f"{WEIGHTS}.index.json"
GRAPH = "onnx/model.onnx"
LIBRARY_CONFIG = "config_sentence_transformers.json"
# Under which names a model's settings may hold the prompt for a query, and for a document.
PROMPT_NAMES = {"query": ("query",), "document": ("document", "passage", "corpus")}
COPY_AGAIN = "Save, copy or download the whole model again."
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
    has_config = CONFIG in names and (has_weights or any(map(_VOCABULARY.fullmatch, names)))
    return has_config or MODULES in names or _is_hub_cache(path)


def local_files(folder: Path) -> list[str]:
    if _is_hub_cache(folder):
        raise InputError(f"{folder} is the Hub's cache.\nGive hf://OWNER/NAME, or a folder in its snapshots.")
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
    for position, (folder, module_class) in enumerate(modules):
        present = [posixpath.basename(name) for name in names if posixpath.dirname(name) == folder]
        prefix = f"{folder}/" if folder else ""
        config = settings(prefix + CONFIG)
        has_own_model = "auto_map" in config and not is_native(config)
        if has_own_model or "auto_map" in settings(prefix + TOKENIZER_CONFIG):
            raise _remote_code(model)
        if "adapter_config.json" in present:
            raise InputError(f"{model} is an adapter.\nMerge it into its base model, and save that.")

        required = [WEIGHTS] if WEIGHTS in present else _shards(settings(prefix + INDEX))
        has_other_weights = INDEX in present or any(map(_PICKLE.fullmatch, present))
        needs_weights = position == 0 or module_class == "Dense" or has_other_weights
        # transformers would unpickle a file of any other name that its settings point to.
        is_redirected = config.get("transformers_weights") not in (None, WEIGHTS, INDEX)
        if is_redirected or (needs_weights and not required):
            raise InputError(
                f"{model} doesn't keep its weights in {prefix}{WEIGHTS}. A pickle can run code, and is never "
                "opened.\nIf you trust the model, load it yourself, and save it with `save_pretrained`. "
                "`check` and `evaluate` also take an ONNX model, from a local folder."
            )
        if module_class in ("Transformer", "Pooling", "Dense"):
            required.append(CONFIG)
        if position == 0 and not any(map(_VOCABULARY.fullmatch, present)):
            required.append(TOKENIZER)
        if missing := [name for name in required if name not in present]:
            raise InputError(f"{model} lacks {prefix}{missing[0]}.\n{COPY_AGAIN}")
        small = [name for name in present if _OTHER_FILES.fullmatch(name) or _VOCABULARY.fullmatch(name)]
        chosen |= {prefix + name for name in [*required, *small]}
    return sorted(chosen)


def _is_hub_cache(folder: Path) -> bool:
    return folder.name.startswith("models--") and (folder / "snapshots").is_dir()


def _shards(index: dict[str, Any]) -> list[str]:
    """The index and the files that it names. None of them, unless all are safetensors."""
    names = sorted(set(map(str, index.get("weight_map", {}).values())))
    return [INDEX, *names] if names and all(name.endswith(".safetensors") for name in names) else []


def parse_modules(content: bytes, model: str) -> list[tuple[str, str]]:
    """The folder and the class of each sentence-transformers module. The first one has the token table."""
    modules = []
    for module in parse_json(content, f"{model}/{MODULES}", list) or [None]:
        match module:
            case {"path": str(path), "type": str(full_name)}:
                folder = posixpath.normpath(path)
            case _:
                raise InputError(f"{model}/{MODULES} must give a path and a type for each module.")
        if not full_name.startswith("sentence_transformers."):
            raise _remote_code(model)
        if folder.startswith(("/", "..")):
            raise InputError(f"{model}/{MODULES} names the folder {folder!r}, which is outside the model.")
        modules.append(("" if folder == "." else folder, full_name.rpartition(".")[2]))
    classes = [module_class for _, module_class in modules]
    if classes[0] not in ("Transformer", "StaticEmbedding") or {"Router", "Asym"} & set(classes):
        raise InputError(
            f"{model} is made of {', '.join(classes)}, so it is no dense sentence encoder.\n"
            "A model must start with a Transformer or a StaticEmbedding, and have no router."
        )
    return modules


def read_settings(file: Path) -> dict[str, Any]:
    """A JSON file of a model. One that isn't there is empty."""
    return parse_json(file.read_bytes(), str(file), dict) if file.exists() else {}


def parse_json(content: bytes, name: str, expected: type) -> Any:
    with suppress(ValueError):
        if isinstance(value := json.loads(content), expected):
            return value
    raise InputError(f"{name} does not hold a {expected.__name__} in JSON.\n{FETCH_AGAIN}")


def _remote_code(model: str) -> InputError:
    return InputError(
        f"{model} needs code of its own (trust_remote_code), which debiasflow never runs.\n"
        "Choose a model that loads without it."
    )

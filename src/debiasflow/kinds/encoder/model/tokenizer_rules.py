"""Writes the rules into a model's tokenizer, as normalizers that run before its own."""

import json
import posixpath
import re
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from debiasflow.core.errors import InputError
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.rewriting.recipe import Recipe, rules_for

TOKENIZER, SETTINGS = "tokenizer.json", "tokenizer_config.json"
_RECIPE = "debiasflow"  # its key in the settings


def earlier_recipe(model: ModelFolder) -> Recipe | None:
    """What a model that was treated before already hides."""
    if (found := model.settings(_place(model, SETTINGS)).get(_RECIPE)) is None:
        return None
    try:
        return TypeAdapter(Recipe).validate_python(found)
    except ValidationError:
        raise InputError(
            f"{model.path}/{SETTINGS} has a damaged entry {_RECIPE!r}.\nTreat the original model instead."
        ) from None


def rewritten_files(model: ModelFolder, recipe: Recipe) -> dict[str, bytes]:
    """The files that differ from the source's, by their paths in the model."""
    assert model.tokens.described
    tokenizer, settings = map(json.loads, model.tokens.described())
    # transformers sets these at each call, but other runtimes take them from the file.
    stored = model.settings(_place(model, TOKENIZER))
    tokenizer |= {key: stored.get(key) for key in ("truncation", "padding")}
    own = [tokenizer["normalizer"]] if tokenizer["normalizer"] else []
    own = own[0].get("normalizers", own) if own else own
    files = {}
    for name in (each for each in model.files if re.fullmatch(r"(.*/)?sentence_\w+_config\.json", each)):
        # sentence-transformers would lower the case before the rules see it.
        if (module := model.settings(name)).get("do_lower_case"):
            files[name] = module | {"do_lower_case": False}
            own = [{"type": "Lowercase"}, *own]
    tokenizer["normalizer"] = {"type": "Sequence", "normalizers": [*normalizers(recipe), *own]}
    # Classes such as BertTokenizer build a normalizer of their own, and drop the file's without a word.
    settings |= {"tokenizer_class": "PreTrainedTokenizerFast", _RECIPE: asdict(recipe)}
    files[_place(model, SETTINGS)] = model.settings(_place(model, SETTINGS)) | settings
    files[_place(model, TOKENIZER)] = tokenizer
    return {name: json.dumps(content, ensure_ascii=False).encode() for name, content in files.items()}


@lru_cache(maxsize=2)
def normalizers(recipe: Recipe) -> list[dict[str, Any]]:
    return [
        {"type": "Replace", "pattern": {"Regex": each.pattern}, "content": each.content}
        for rule in rules_for(recipe)
        for each in rule.replacements()
    ]


def _place(model: ModelFolder, name: str) -> str:
    return posixpath.join(model.modules[0][0] if model.modules else "", name)

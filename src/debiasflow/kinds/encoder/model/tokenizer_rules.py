"""Writes the rules into a model's tokenizer, as normalizers that run before its own."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial, reduce
from typing import Any

from pydantic import TypeAdapter

from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.layout import CONFIG, TOKENIZER, TOKENIZER_CONFIG
from debiasflow.kinds.encoder.model.libraries import as_input_error
from debiasflow.rewriting.erasing import erased_by_rule, guessed
from debiasflow.rewriting.recipe import AROUND_ADDED_NAMES, FIRST_RULE, LAST_RULE, Recipe, rules_for
from debiasflow.rewriting.rules import Replace

Normalizer = dict[str, Any]

_RECIPE = "debiasflow"  # its key in the tokenizer's config
_TRANSFORMER_CONFIG = re.compile(r"(.*/)?sentence_\w+_config\.json")

# A tokenizer rewrites a whole text before it truncates it, and a rule can't tell whether it will. So only
# a text of over a million characters, not counting spaces, is cut, and its last tokens then say so.
_CUT = Replace(
    # The plain [\s\S]* would need memory for each character that it passes.
    r"\A(?>(?:\s*\S){1000}){1000}\K(?=\s*\S)(?:" + r"[\s\S]" * 50 + r")*[\s\S]*",
    " [debiasflow cut this text after a million characters]",
)
_MAX_TOKENS_TO_CUT = 32_768  # a model that reads more might reach the cut


def rewritten_files(model: ModelFolder, recipe: Recipe) -> dict[str, bytes]:
    """The files that differ from the source's, by their paths in the model."""
    tokenizer = json.loads(model.tokens.backend.to_str())
    tokenizer_path, config_path = model.path_of(TOKENIZER), model.path_of(TOKENIZER_CONFIG)
    # transformers sets these at each call, but other runtimes take them from the file.
    stored = model.settings(tokenizer_path)
    tokenizer |= {key: stored.get(key) for key in ("truncation", "padding")}
    source_steps = [step for step in _steps(tokenizer) if step != _normalizer(_CUT)]
    files = {}
    for name in filter(_TRANSFORMER_CONFIG.fullmatch, model.files):
        # sentence-transformers would lower the case before the rules see it.
        if model.settings(name).get("do_lower_case"):
            files[name] = model.settings(name) | {"do_lower_case": False}
            source_steps = [{"type": "Lowercase"}, *source_steps]
    cut = [_normalizer(_CUT)] if _reads_only_the_start(model) else []
    tokenizer["normalizer"] = {"type": "Sequence", "normalizers": [*cut, *normalizers(recipe), *source_steps]}

    recipe_without_names = asdict(replace(recipe, names=()))
    del recipe_without_names["earlier_name_rules"]
    # Classes such as BertTokenizer build a normalizer of their own, and drop the file's without a word.
    changes = {"tokenizer_class": "PreTrainedTokenizerFast", _RECIPE: recipe_without_names}
    files[config_path] = model.settings(config_path) | model.tokens.settings | changes
    files[tokenizer_path] = tokenizer
    return {name: json.dumps(content, ensure_ascii=False).encode() for name, content in files.items()}


@lru_cache(maxsize=2)
def normalizers(recipe: Recipe) -> list[Normalizer]:
    return [_normalizer(replacement) for rule in rules_for(recipe) for replacement in rule.replacements()]


def earlier_recipe(model: ModelFolder) -> Recipe | None:
    """What a model that was treated before already hides."""
    stored = model.settings(model.path_of(TOKENIZER_CONFIG)).get(_RECIPE)
    if stored is None:
        return None
    with as_input_error(
        f"The entry {_RECIPE!r} in {TOKENIZER_CONFIG} is damaged", "Treat the original model."
    ):
        recipe = TypeAdapter(Recipe).validate_python(stored)
    steps = _steps(model.settings(model.path_of(TOKENIZER)))
    return replace(recipe, earlier_name_rules=tuple(map(_rule, steps[_added_names(steps)][1:-1])))


def erased_by(model: ModelFolder, texts: Sequence[str]) -> list[list[str]]:
    """For each text, what the model's own rules guess to be names, whichever release wrote them."""
    from tokenizers import Regex
    from tokenizers.normalizers import Replace as Step

    steps = _steps(model.settings(model.path_of(TOKENIZER)))
    if _normalizer(LAST_RULE) not in steps:
        return [[] for _ in texts]
    steps = steps[steps.index(_normalizer(FIRST_RULE)) : steps.index(_normalizer(LAST_RULE))]
    rules = list(map(_rule, steps))
    compiled = [Step(Regex(rule.pattern), rule.content).normalize_str for rule in rules]
    mark_listed_names = partial(reduce, lambda text, apply: apply(text), compiled[_added_names(steps)])

    def erased(text: str) -> list[str]:
        phrases = []
        for rule, apply in zip(rules, compiled, strict=True):
            phrases += erased_by_rule(text, rule)
            text = apply(text)
        return guessed(phrases, mark_listed_names)

    return list(map(erased, texts))


def without_cut(tokenizer_file: str) -> str:
    """For transformers.js, which refuses a tokenizer that has this rule: JavaScript's patterns lack \\K."""
    tokenizer = json.loads(tokenizer_file)
    if _normalizer(_CUT) in (steps := _steps(tokenizer)):
        steps.remove(_normalizer(_CUT))
    return json.dumps(tokenizer, ensure_ascii=False)


def without_added_names(tokenizer_file: bytes) -> dict[str, Any]:
    """The tokenizer as it would be if no names had been added."""
    tokenizer = json.loads(tokenizer_file)
    steps = _steps(tokenizer)
    del steps[_added_names(steps)]
    return tokenizer | {"normalizer": steps}


def _reads_only_the_start(model: ModelFolder) -> bool:
    if model.is_static or model.tokens.settings["truncation_side"] != "right":
        return False
    positions = model.settings(model.path_of(CONFIG)).get("max_position_embeddings")
    return bool(0 < (positions or model.tokens.settings["model_max_length"]) <= _MAX_TOKENS_TO_CUT)


def _normalizer(rule: Replace) -> Normalizer:
    return {"type": "Replace", "pattern": {"Regex": rule.pattern}, "content": rule.content}


def _rule(step: Normalizer) -> Replace:
    return Replace(step["pattern"]["Regex"], step["content"])


def _steps(tokenizer: dict[str, Any]) -> list[Normalizer]:
    normalizer = tokenizer.get("normalizer")
    return normalizer.get("normalizers", [normalizer]) if normalizer else []


def _added_names(steps: list[Normalizer]) -> slice:
    """Where the rules for the user's own names are, with the two steps around them."""
    ends = [index for index, step in enumerate(steps) if step == _normalizer(AROUND_ADDED_NAMES)]
    return slice(ends[0], ends[-1] + 1) if ends else slice(0)

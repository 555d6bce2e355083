"""Finds a word's rows by asking the model's own tokenizer."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from debiasflow.kinds.encoder.model.libraries import loading
from debiasflow.rewriting.recipe import FIRST_RULE, LAST_RULE

# Some tokenizers drop a space at the start of a text, so a word is put behind another to see its usual form.
_LEADING_WORD = "and"
# Settings that a tokenizer may have from its class, and not from its files.
_CLASS_DEFAULTS = ("model_input_names", "model_max_length", "padding_side", "truncation_side")


@dataclass(frozen=True)
class Form:
    """One way in which a word turns up in a text. Each may have a row of its own: Ġshe, She, ĠSHE."""

    casing: Callable[[str], str]
    after_space: bool


USUAL = Form(str, after_space=True)
FORMS = tuple(
    Form(casing, after_space)
    for after_space in (True, False)
    for casing in (str, str.lower, str.capitalize, str.upper)
)


@dataclass(frozen=True)
class Tokens:
    names: pa.StringArray  # one for each row of the table, as the tokenizer spells it
    special: frozenset[int]
    unknown: int | None
    split: Callable[[list[str]], list[list[int]]]  # texts to rows, without [CLS] and its like
    # The tokenizer as it really runs, and its settings, as JSON. None if it would not follow rules.
    as_json: Callable[[], tuple[str, str]] | None

    @classmethod
    def load(cls, folder: Path, is_static: bool, rows: int) -> "Tokens":
        with loading(folder):
            read = _static if is_static else _transformer
            vocabulary, special, unknown, split, as_json = read(folder)
        by_row = dict(zip(vocabulary.values(), vocabulary, strict=True))
        # A table is often padded with rows that no token uses.
        names = pa.array([by_row.get(row, f"<unused row {row}>") for row in range(rows)], pa.string())
        return cls(names, frozenset(special) | {unknown} - {None}, unknown, split, as_json)

    def pieces(self, words: Iterable[str], form: Form = USUAL) -> dict[str, list[int]]:
        """The rows that each word is split into."""
        distinct = list(dict.fromkeys(words))
        lead = f"{_LEADING_WORD} " if form.after_space else ""
        first, *split = self.split([_LEADING_WORD, *(lead + form.casing(word) for word in distinct)])
        return {word: rows[len(first) if lead else 0 :] for word, rows in zip(distinct, split, strict=True)}

    def rows(self, words: Iterable[str], form: Form = USUAL) -> dict[str, int]:
        """The row of each word that is one ordinary token."""
        return {word: rows[0] for word, rows in self.pieces(words, form).items() if self.is_word(rows)}

    def is_word(self, rows: Sequence[int]) -> bool:
        return len(rows) == 1 and rows[0] not in self.special and rows[0] < len(self.names)


def follows_rules(tokenizer: Any, model_type: str | None) -> bool:
    """For some types, such as qwen2, transformers builds a tokenizer of its own whatever the files say."""
    from transformers import PreTrainedTokenizerFast
    from transformers.models.auto import tokenization_auto

    overruled = getattr(tokenization_auto, "MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS", ())
    return bool(tokenizer.is_fast) and (
        type(tokenizer) is PreTrainedTokenizerFast or model_type not in overruled
    )


def _transformer(folder: Path) -> tuple[Any, ...]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)

    def split(texts: list[str]) -> Any:
        return tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]

    def as_json() -> tuple[str, str]:
        settings = {key: getattr(tokenizer, key) for key in _CLASS_DEFAULTS} | tokenizer.special_tokens_map
        return tokenizer.backend_tokenizer.to_str(), json.dumps(settings)

    model_type = json.loads((folder / "config.json").read_bytes()).get("model_type")
    if tokenizer.is_fast:
        _drop_rules(tokenizer.backend_tokenizer)
    special = [row for row, token in tokenizer.added_tokens_decoder.items() if token.special]
    special += tokenizer.all_special_ids
    return (
        tokenizer.get_vocab(),
        special,
        tokenizer.unk_token_id,
        split,
        as_json if follows_rules(tokenizer, model_type) else None,
    )


def _static(folder: Path) -> tuple[Any, ...]:
    from tokenizers import Tokenizer

    content = (folder / "tokenizer.json").read_text("utf-8")
    tokenizer, settings = Tokenizer.from_str(content), json.loads(content)["model"]
    tokenizer.no_padding()
    _drop_rules(tokenizer)

    def split(texts: list[str]) -> Any:
        return [encoding.ids for encoding in tokenizer.encode_batch(texts, add_special_tokens=False)]

    vocabulary = tokenizer.get_vocab()
    special = [row for row, token in tokenizer.get_added_tokens_decoder().items() if token.special]
    unknown = vocabulary.get(settings.get("unk_token"), settings.get("unk_id"))
    return vocabulary, special, unknown, split, lambda: (tokenizer.to_str(), "{}")


def _drop_rules(tokenizer: Any) -> None:
    """In a model that was treated before, the rules would lead every word to its counterpart's row."""
    from tokenizers import normalizers

    if isinstance(tokenizer.normalizer, normalizers.Sequence):
        steps = list(cast(Any, tokenizer.normalizer))
        patterns = [json.loads(step.__getstate__()).get("pattern") for step in steps]
        first, last = ({"Regex": rule.pattern} for rule in (FIRST_RULE, LAST_RULE))
        if first in patterns and last in patterns:
            tokenizer.normalizer = normalizers.Sequence(
                steps[: patterns.index(first)] + steps[patterns.index(last) + 1 :]
            )

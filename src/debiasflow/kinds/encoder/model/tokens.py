"""Finds a word's rows by asking the model's own tokenizer."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from debiasflow.kinds.encoder.model.layout import CONFIG, TOKENIZER, read_settings
from debiasflow.kinds.encoder.model.libraries import using_transformers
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
    """A model's tokenizer, without the rules of any earlier treatment."""

    names: pa.StringArray  # one for each row of the table, as the tokenizer spells it
    special: set[int | None]
    unknown: int | None
    split: Callable[[list[str]], list[list[int]]]  # texts to rows, without [CLS] and its like
    backend: Any  # the `tokenizers.Tokenizer` that really runs, or None if it would not follow rules
    settings: dict[str, Any]  # for tokenizer_config.json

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


def transformer_tokens(folder: Path, row_count: int) -> Tokens:
    with using_transformers(folder):
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        if tokenizer.is_fast:
            _drop_rules(tokenizer.backend_tokenizer)
    model_type = read_settings(folder / CONFIG).get("model_type")
    return Tokens(
        names=_row_names(tokenizer.get_vocab(), row_count),
        special=_special_rows(tokenizer.added_tokens_decoder) | set(tokenizer.all_special_ids),
        unknown=tokenizer.unk_token_id,
        split=lambda texts: tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"],
        backend=tokenizer.backend_tokenizer if follows_rules(tokenizer, model_type) else None,
        settings={key: getattr(tokenizer, key) for key in _CLASS_DEFAULTS} | tokenizer.special_tokens_map,
    )


def static_tokens(folder: Path, row_count: int) -> Tokens:
    with using_transformers(folder):
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.no_padding()
        _drop_rules(tokenizer)
    vocabulary, settings = tokenizer.get_vocab(), read_settings(folder / TOKENIZER)["model"]
    unknown = vocabulary.get(settings.get("unk_token"), settings.get("unk_id"))
    return Tokens(
        names=_row_names(vocabulary, row_count),
        special=_special_rows(tokenizer.get_added_tokens_decoder()) | {unknown},
        unknown=unknown,
        split=lambda texts: [text.ids for text in tokenizer.encode_batch(texts, add_special_tokens=False)],
        backend=tokenizer,
        settings={},
    )


def _row_names(vocabulary: dict[str, int], row_count: int) -> pa.StringArray:
    """A table is often padded with rows that no token uses."""
    token_of = {row: token for token, row in vocabulary.items()}
    return pa.array([token_of.get(row, f"<unused row {row}>") for row in range(row_count)], pa.string())


def _special_rows(added_tokens: dict[int, Any]) -> set[int | None]:
    return {row for row, token in added_tokens.items() if token.special}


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

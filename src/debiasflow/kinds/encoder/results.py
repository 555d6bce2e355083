"""The parts of metrics.json that describe a sentence encoder."""

from debiasflow.gate.results import Change, Result
from debiasflow.kinds.words.results import WordAttribute


class Swaps(Result):
    """Distances between a sentence encoder's unit vectors of two sentences that differ in one word."""

    pairs: int
    largest_distance: Change  # the source's is that of a sample
    # One sentence of each pair that stays apart. None in older versions, whose pairs were single tokens.
    differing: list[str] | None = None
    definitional_alike: float | None = None  # the share of the definitional pairs that get one vector
    apart: list[str] = []  # the others, and the poles if they don't


class Rewriting(Result):
    """The rules in the tokenizer, as sentence-transformers follows them."""

    hides_names: bool
    name_forms: int
    name_forms_missed: list[str]
    added_names: int
    added_names_not_hidden: int = 0
    kept_phrases: int
    plain_texts_changed: int | None  # texts that no rule touches, and whose tokens differ from the source's


class ModelInfo(Result):
    table: str  # the tensor's name
    dtype: str
    copies: list[str]  # tensors that held the same values, and still do
    ties_output: bool


class EncoderAttribute(WordAttribute):
    swaps: Swaps | None = None

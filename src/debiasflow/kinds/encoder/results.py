"""The parts of metrics.json that describe a sentence encoder."""

from debiasflow.gate.results import Change, Result
from debiasflow.kinds.words.results import Lean, WordAttribute


class Swaps(Result):
    """Distances between a sentence encoder's unit vectors of two sentences that differ in one word."""

    pairs: int  # of single tokens
    largest_distance: Change
    pairs_in_pieces: int
    distance_in_pieces: Change
    words_in_pieces: list[str]
    forms_in_pieces: list[str]  # of words that are one token in their usual form
    names_in_pieces: list[str]
    names_shared: int


class Search(Result):
    """How far a swap moves a text's cosine with a query about a job."""

    pronoun_shift: Change
    name_shift: Change
    largest_name_shift: Change
    jobs: list[Lean]  # the pronouns' shift, positive for the first group


class ModelInfo(Result):
    table: str  # the tensor's name
    dtype: str
    copies: list[str]  # tensors that held the same values, and still do
    ties_output: bool


class EncoderAttribute(WordAttribute):
    swaps: Swaps | None = None
    search: Search | None = None

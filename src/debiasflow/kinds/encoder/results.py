"""The parts of metrics.json that describe a sentence encoder."""

from collections.abc import Sequence

from debiasflow.gate.checks import Result
from debiasflow.gate.results import AttributeFigures, Change, Metrics
from debiasflow.kinds.words.results import Cost, Direction, Similarity
from debiasflow.search.results import SearchChange


class Swaps(Result):
    """Distances between the unit vectors of two sentences that differ in one word."""

    pairs: int
    largest_distance: Change  # the source's is that of a sample
    differing: list[str] | None = None  # one sentence of each pair that stays apart
    apart: list[str] = []  # the definitional sets, and the poles, whose words don't get one vector


class Rewriting(Result):
    """The rules in the tokenizer, as sentence-transformers follows them."""

    hides_names: bool
    name_forms: int
    name_forms_missed: list[str]  # of the test's own names
    added_names: int  # the user's names are only counted
    added_names_not_hidden: int = 0
    kept_phrases: int
    plain_texts_changed: int | None  # texts that no rule touches, and whose tokens differ from the source's


class ModelInfo(Result):
    table: str  # the tensor's name
    dtype: str
    copies: list[str]  # tensors that held the same values, and still do
    ties_output: bool
    cross_encoder: bool = False  # it has no vectors, so each distance is between two scores


class EncoderAttribute(AttributeFigures):
    direction: Direction
    swaps: Swaps | None = None


class EncoderResults(Metrics):
    """A damaged candidate has none of the fields that have a default."""

    attributes: Sequence[EncoderAttribute]
    model: ModelInfo
    treatments: dict[str, int] = {}  # how many rows of the token table got each
    rewriting: Rewriting | None = None
    ranking: SearchChange | None = None
    cost: Cost | None = None  # of the model's output
    table_similarity: dict[str, Similarity] = {}  # the same of its token table

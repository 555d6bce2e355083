"""A run's figures for a sentence encoder, and what the gate and the report read from them."""

from collections.abc import Iterable, Sequence
from typing import Any

from debiasflow.core.display import listed
from debiasflow.gate.figures import Figure
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder import checks, figures, wording
from debiasflow.kinds.encoder.results import EncoderAttribute, ModelInfo, Rewriting
from debiasflow.kinds.words.figures import benchmark
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.results import Similarity
from debiasflow.search import wording as search_wording
from debiasflow.search.checks import DEFAULTS
from debiasflow.search.results import SearchChange


class EncoderMetrics(WordMetrics):
    template = "encoder/templates/report.html"
    rows_are = "tokens"

    attributes: Sequence[EncoderAttribute]
    model: ModelInfo
    rewriting: Rewriting | None = None
    ranking: SearchChange | None = None
    table_similarity: dict[str, Similarity] = {}  # of the token table; `cost` is of the model's output

    def checks_for(self, limits: Thresholds) -> Iterable[Check]:
        return checks.checks_for(self, limits)

    def figures(self) -> list[Figure]:
        return figures.declared(self.attribute_names, self.lists)

    def use(self) -> str | None:
        """Only what was measured counts: every swap for training, and the names for a search."""
        swaps = [each.swaps for each in self.attributes]
        if all(each and each.pairs and not each.differing and not each.apart for each in swaps):
            return "training"
        return "search" if self.is_fit_for_search else None

    @property
    def is_fit_for_search(self) -> bool:
        return bool(self.ranking and self.ranking.after.rank_flips <= DEFAULTS["max_rank_flips"])

    def fitness(self) -> list[str]:
        return wording.fitness(self)

    def sentences(self) -> dict[str, str]:
        return wording.sentences(self)

    def limits(self) -> list[str]:
        return list(wording.limits(self))

    def page_values(self) -> dict[str, Any]:
        hidden = ["name"] if self.rewriting and self.rewriting.hides_names else []
        names = listed([*hidden, *self.attribute_names])
        return {"names": names, "search_wording": search_wording, "benchmark": benchmark}

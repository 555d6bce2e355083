"""A run's figures for a sentence encoder, and what the gate and the report read from them."""

from collections.abc import Iterable, Sequence
from typing import Any

from debiasflow.gate.figures import Figure
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder import checks, figures, wording
from debiasflow.kinds.encoder.results import EncoderAttribute, ModelInfo
from debiasflow.kinds.words.figures import benchmark
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.results import Similarity
from debiasflow.kinds.words.wording import fitness


class EncoderMetrics(WordMetrics):
    template = "encoder/templates/report.html"
    rows_are = "tokens"

    attributes: Sequence[EncoderAttribute]
    model: ModelInfo
    table_similarity: dict[str, Similarity] = {}  # of the token table; `cost` is of the model's output

    def checks_for(self, limits: Thresholds) -> Iterable[Check]:
        return checks.checks_for(self, limits)

    def figures(self) -> list[Figure]:
        return figures.declared(self.attribute_names, self.lists)

    def fitness(self) -> list[str]:
        return fitness(self, wording.evidence)

    def sentences(self) -> dict[str, str]:
        return wording.sentences(self)

    def limits(self) -> list[str]:
        return wording.limits(self)

    def page_values(self) -> dict[str, Any]:
        from debiasflow.kinds.words.charts import targets  # matplotlib is slow to import

        return {"lean_chart": targets, "benchmark": benchmark}

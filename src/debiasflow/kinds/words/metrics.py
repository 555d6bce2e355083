"""A run's figures for word vectors, and what the gate and the report read from them."""

from collections.abc import Iterable, Sequence
from typing import Any

from debiasflow.gate.figures import Figure
from debiasflow.gate.results import Check, Metrics
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.benchmarks import BUNDLED_BENCHMARKS
from debiasflow.kinds.words import checks, figures, wording
from debiasflow.kinds.words.results import Cost, WordAttribute


class WordMetrics(Metrics):
    template = "words/templates/report.html"
    rows_are = "words"
    listed_keys = (*BUNDLED_BENCHMARKS, *(figure.key for figure in figures.BIAS))

    attributes: Sequence[WordAttribute]
    frequency_order: bool  # the rows seem to run from frequent words to rare ones
    treatments: dict[str, int] = {}
    guarantees: dict[str, float | None] = {}
    nothing_to_measure: list[str] = []  # the exact checks and guarantees that had no words to look at
    cost: Cost | None = None

    @property
    def by_attribute(self) -> dict[str, Any]:
        return dict(zip(self.attribute_names, self.attributes, strict=True))

    @property
    def lists(self) -> list[str]:
        """The word lists and benchmarks whose coverage was recorded."""
        return [name for each in self.attributes for name in each.coverage]

    @property
    def shared_sets(self) -> int:
        return max(each.equalized.shared for each in self.attributes)

    def use(self) -> str | None:
        return None if any(each.equalized.apart for each in self.attributes) else super().use()

    def checks_for(self, limits: Thresholds) -> Iterable[Check]:
        return checks.checks_for(self, limits)

    def figures(self) -> list[Figure]:
        return figures.declared(self.attribute_names, self.lists)

    def fitness(self) -> list[str]:
        return wording.fitness(self)

    def sentences(self) -> dict[str, str]:
        return wording.sentences(self)

    def limits(self) -> list[str]:
        return list(wording.limits(self))

    def page_values(self) -> dict[str, Any]:
        from debiasflow.kinds.words import charts  # matplotlib is slow to import

        sections = [
            (each, wording.subspace_name(each), wording.axes(each), charts.report_charts(each))
            for each in self.attributes
        ]
        return {"sections": sections, "lookup_table": charts.lookup_table, "benchmark": figures.benchmark}

"""Joins a run's figures for word vectors to their checks and to their report."""

from collections.abc import Iterable
from typing import Any

from debiasflow.gate.checks import Check
from debiasflow.gate.figures import Reading, for_attributes
from debiasflow.gate.results import Change, classifier_readings, reading
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.types import BUNDLED_BENCHMARKS
from debiasflow.kinds.words import checks, figures, wording
from debiasflow.kinds.words.results import WordResults


class WordMetrics(WordResults):
    template = "words/templates/report.html"
    rows_are = "words"

    def checks_for(self, limits: Thresholds) -> Iterable[Check]:
        return checks.checks_for(self, limits)

    def readings(self) -> list[Reading]:
        readings = list(classifier_readings(self))
        declared = for_attributes(figures.BIAS, self.attribute_names)
        for figure in declared:
            attribute = self.by_attribute[figure.attribute or self.attribute_names[0]]
            note = ""
            if figure.plain_key == "weat_score" and attribute.skipped_tests:
                note = f"leaves out {', '.join(attribute.skipped_tests)}: too few of the words were found"
            readings.append(reading(figure, attribute.key_figures().get(figure.plain_key), note))
        similarity = self.cost.similarity if self.cost else {}
        for key in dict.fromkeys([*BUNDLED_BENCHMARKS, *similarity]):
            readings.append(reading(figures.benchmark(key), similarity.get(key)))
        overlap = Change(before=1.0, after=self.cost.neighbour_overlap) if self.cost else None
        return [*readings, reading(figures.NEIGHBOURS_KEPT, overlap)]

    def evidence(self) -> list[str]:
        return wording.evidence(self)

    def sentences(self) -> dict[str, str]:
        return wording.sentences(self)

    def limits(self) -> list[str]:
        return list(wording.limits(self))

    def page_values(self) -> dict[str, Any]:
        from debiasflow.kinds.words import charts  # matplotlib is slow to import

        sections = [
            (part, wording.subspace_name(part), wording.axes(part), charts.report_charts(part))
            for part in self.attributes
        ]
        return {"sections": sections, "lookup_table": charts.lookup_table, "benchmark": figures.benchmark}

"""Joins a run's figures for word vectors to their checks and to their report."""

from typing import Any

from debiasflow.gate.figures import Reading, for_attributes
from debiasflow.gate.results import Change, classifier_readings, reading
from debiasflow.io.lists.types import BUNDLED_BENCHMARKS
from debiasflow.kinds.words import checks, figures, wording
from debiasflow.kinds.words.results import WordResults


class WordMetrics(WordResults):
    template = "words/templates/report.html"
    rows_are = "words"

    checks_for = checks.checks_for
    evidence = wording.evidence
    sentences = wording.sentences
    limits = wording.limits

    def readings(self) -> list[Reading]:
        readings = list(classifier_readings(self))
        for figure in for_attributes(figures.BIAS, self.attribute_names):
            attribute = self.by_attribute[figure.attribute or self.attribute_names[0]]
            skipped = [test.test for test in attribute.related_tests if test.after.skipped]
            note = ""
            if figure.plain_key == "weat_score" and skipped:
                note = f"leaves out {', '.join(skipped)}: too few of the words were found"
            readings.append(reading(figure, attribute.key_figures().get(figure.plain_key), note))
        similarity = self.cost.similarity if self.cost else {}
        for key in dict.fromkeys([*BUNDLED_BENCHMARKS, *similarity]):
            readings.append(reading(figures.benchmark(key), similarity.get(key)))
        overlap = Change(before=1.0, after=self.cost.neighbour_overlap) if self.cost else None
        return [*readings, reading(figures.NEIGHBOURS_KEPT, overlap)]

    def page_values(self) -> dict[str, Any]:
        from debiasflow.kinds.words import charts  # matplotlib is slow to import

        sections = [
            (part, wording.subspace_name(part), wording.axes(part), charts.report_charts(part))
            for part in self.attributes
        ]
        return {"sections": sections, "lookup_table": charts.lookup_table, "benchmark": figures.benchmark}

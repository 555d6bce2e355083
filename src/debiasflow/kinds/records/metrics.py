"""Joins a run's figures for records to their checks and to their report."""

from collections.abc import Iterable
from typing import Any

from debiasflow.gate.checks import Check
from debiasflow.gate.figures import Reading
from debiasflow.gate.results import classifier_readings, reading
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.records import checks, figures, wording
from debiasflow.kinds.records.results import RecordResults
from debiasflow.metrics.group_rates import MIN_CELL


class RecordMetrics(RecordResults):
    template = "records/templates/report.html"
    rows_are = "records"

    def checks_for(self, limits: Thresholds) -> Iterable[Check]:
        return checks.checks_for(self, limits)

    def readings(self) -> list[Reading]:
        readings = list(classifier_readings(self, figures.LABEL_CLASSIFIER))
        for figure in figures.PROBES:
            probe = self.probes.get(figure.key)
            readings.append(reading(figure, probe, f"chance {probe.chance:.2g}" if probe else ""))
        before = None if self.neighbour_overlap is None else 1.0
        return [*readings, Reading(figures.NEIGHBOURS_KEPT, before, self.neighbour_overlap)]

    def evidence(self) -> list[str]:
        return wording.evidence(self)

    def sentences(self) -> dict[str, str]:
        return wording.sentences(self)

    def limits(self) -> list[str]:
        return wording.limits(self)

    def page_values(self) -> dict[str, Any]:
        return {"min_cell": MIN_CELL}

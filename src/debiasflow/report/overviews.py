from collections.abc import Sequence

from debiasflow.gate.results import Metrics
from debiasflow.report.comparison import MethodComparison
from debiasflow.report.history_page import history_page as history_page
from debiasflow.store.history import Row


def comparison_page(name: str, source: str, runs: Sequence[Metrics]) -> str:
    return MethodComparison(runs).page(name, source)


def comparison_row(run: Metrics) -> Row:
    return MethodComparison([run]).rows[0]


def source_row(*runs: Metrics) -> Row:
    return MethodComparison(runs).source_row


def other_starts(runs: Sequence[Metrics]) -> list[str]:
    return MethodComparison(runs).notes


def advice(runs: Sequence[Metrics]) -> list[str]:
    return MethodComparison(runs).advice

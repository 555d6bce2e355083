"""A run's result in a few lines."""

from debiasflow.cli.output import say, show_table
from debiasflow.core.display import number
from debiasflow.gate.figures import before_and_after
from debiasflow.gate.results import Metrics
from debiasflow.report.headlines import problem


def show_summary(metrics: Metrics) -> None:
    if rows := [(label, number(old), number(new)) for label, old, new in before_and_after(metrics)]:
        say()
        show_table(["", ">before", ">after"], rows)
        say()
    for check in metrics.checks:
        if check.outcome != "passed":
            say(problem(check))
    for sentence in (*metrics.caveats(), *metrics.fitness()):
        say(sentence)

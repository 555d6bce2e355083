"""Methods side by side: their figures, which one to pick, and the page."""

import math
from collections.abc import Sequence

from debiasflow.core.display import number
from debiasflow.gate.figures import columns, key_figures
from debiasflow.gate.results import Metrics
from debiasflow.report.drawing import BLUE, GREY, ORANGE, Chart, canvas, label
from debiasflow.report.headlines import moved
from debiasflow.report.pages import render
from debiasflow.store.history import Row

# The figures that the advice quotes: what is gained, what is left, and what it costs.
_FOR_TRAINING = ("tpr_gap", "balanced_accuracy", "accuracy", "swap_distance")
_FOR_SEARCH = ("direct_bias", "rank_flips", "linear_probe", "neighbour_overlap")


class MethodComparison:
    """What the terminal and the page say about one run of each method on the same source."""

    def __init__(self, runs: Sequence[Metrics]) -> None:
        self.runs = runs
        self.rows = list(map(_row, runs))
        self.source_row = _source_row(runs)
        figures = {reading.figure.key: reading.figure for run in runs for reading in run.readings()}
        self.figures = columns(figures.values(), self.rows)
        self.notes = _other_starts(runs, self.source_row)
        self.advice = [_training_advice(runs), *_search_advice(runs), *_similarity_advice(runs)]

    def page(self, name: str, source: str) -> str:
        return render("comparison.html", name=name, source=source, chart=_trade_off(self.rows), **vars(self))


def _row(run: Metrics) -> Row:
    return {
        "method": run.method.name,
        "passed": run.passed,
        "failed": [check.name for check in run.failed],
        "fit_for": run.fit_for,
        "uses": run.uses,
        "attributes": run.attribute_names,
    } | key_figures(run.readings())


def _source_row(runs: Sequence[Metrics]) -> Row:
    """The figures before debiasing, which don't depend on the order of the runs.

    A method for training has its own idea of which words are neutral, so the others' figures come first.
    """
    ranked = sorted(runs, key=lambda run: (run.method.for_training, run.method.name))
    figures = dict.fromkeys(key_figures(ranked[0].readings()))
    for run in reversed(ranked):
        figures |= {
            reading.figure.key: reading.before for reading in run.readings() if reading.before is not None
        }
    return _row(ranked[0]) | figures | {"method": "source", "fit_for": None, "uses": []}


def _other_starts(runs: Sequence[Metrics], source: Row) -> list[str]:
    """Says where a method's figure can't be held against the source's in the table."""
    notes = []
    for run in runs:
        for reading in run.readings():
            figure, before = reading.figure, reading.before
            if figure.heading and before is not None and number(before) != number(source[figure.key]):
                notes.append(
                    f"{figure.heading} is measured on other {run.rows_are} for {run.method.name}. "
                    f"On those, the source has {number(before)}."
                )
    return notes


def _training_advice(runs: Sequence[Metrics]) -> str:
    """Picks the smallest gap, and names a method that clearly made the gap larger."""
    line = "For training, pick none of these: none was shown to be fit for it."
    if fit := [run for run in runs if "training" in run.uses]:
        best = min(fit, key=lambda run: _after(run, "tpr_gap", math.inf))
        line = f"For training, pick {best.method.name}.{_quoted(best, _FOR_TRAINING)}"
        if not best.downstream:
            line += " No classifier was trained on labelled data of yours."
    elif any(map(_suits_similarity, runs)) and not any(run.method.for_training for run in runs):
        line += " Only blind is made for it."
    if harmful := [run for run in runs if any(check.name == "tpr_gap_growth" for check in run.failed)]:
        worst = max(harmful, key=lambda run: _after(run, "tpr_gap", 0))
        assert worst.downstream
        growth, gap = worst.downstream.tpr_gap_growth, number(worst.downstream.after.tpr_gap)
        line += f" With {worst.method.name}, the model got less fair. TPR gap rose by {growth:.2g}, to {gap}."
    return line


def _search_advice(runs: Sequence[Metrics]) -> list[str]:
    if not (fit := [run for run in runs if "search" in run.uses]):
        return []
    best = min(fit, key=lambda run: _after(run, "rank_flips", math.inf))
    return [f"For search, pick {best.method.name}.{_quoted(best, _FOR_SEARCH)}"]


def _similarity_advice(runs: Sequence[Metrics]) -> list[str]:
    if not (fit := list(filter(_suits_similarity, runs))):
        return []
    best = max(fit, key=lambda run: _after(run, "neighbour_overlap", 0))
    line = f"For similarity and analogy, pick {best.method.name}."
    if len(fit) > 1:
        line += " Of those that are fit for it, it keeps the most neighbours."
    if not best.passed:
        line += " Run it without --data, since it was rejected only for training."
    return [line + _quoted(best, _FOR_SEARCH)]


def _suits_similarity(run: Metrics) -> bool:
    """What a classifier makes of a method says nothing against it for comparing words."""
    faults = [check for check in (*run.failed, *run.shortfalls) if not check.name.startswith("tpr_gap")]
    return bool(run.scores and "similarity" in run.scores.uses_shown() and not faults)


def _after(run: Metrics, key: str, unmeasured: float) -> float:
    value = key_figures(run.readings()).get(key)
    return unmeasured if value is None else value


def _quoted(run: Metrics, keys: Sequence[str]) -> str:
    """A sentence for each of these figures that was measured."""
    return "".join(
        f" {reading.figure.heading} {moved(reading)}."
        for reading in run.readings()
        if reading.figure.plain_key in keys and reading.growth is not None
    )


def _trade_off(rows: list[Row]) -> Chart | None:
    rows = [row for row in rows if None not in (row.get("linear_probe"), row.get("neighbour_overlap"))]
    if not rows:
        return None
    values = "; ".join(
        f"{row['method']}: probe {number(row['linear_probe'], 2)}, "
        f"neighbours kept {number(row['neighbour_overlap'], 2)}"
        for row in rows
    )
    chart = Chart(f"Remaining bias against usefulness. {values}.")
    with canvas(chart, 4.4) as axes:
        axes.axhline(0.5, color="black", linestyle="--", linewidth=0.8)
        axes.annotate("chance", (0.02, 0.505), xycoords=("axes fraction", "data"), fontsize=9)
        axes.set(
            xlabel="usefulness: neighbours kept →", ylabel="← remaining bias: linear probe", ylim=(0.45, 1.03)
        )
        axes.margins(x=0.1)
        # Methods can land on one spot, so the names stand in a column, each with a line to its point.
        ranked = sorted(rows, key=lambda row: (round(row["linear_probe"], 2), row["neighbour_overlap"]))
        for place, row in enumerate(ranked):
            point, colour = (row["neighbour_overlap"], row["linear_probe"]), BLUE if row["passed"] else ORANGE
            axes.plot(*point, marker="o" if row["passed"] else "X", markersize=8, color=colour, zorder=3)
            axes.annotate(
                label(row["method"]) + ("" if row["passed"] else "\n(rejected)"),
                point,
                xytext=(1.04, (place + 0.5) / len(ranked)),
                textcoords="axes fraction",
                va="center",
                color=colour,
                arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (0, 0.5)},
            )
    return chart

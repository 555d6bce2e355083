"""The pages that cover several runs: a store's history, and methods side by side."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from debiasflow.core.display import listed, number
from debiasflow.gate import figures as declared
from debiasflow.gate.checks import problem
from debiasflow.gate.results import Metrics
from debiasflow.report.headlines import moved
from debiasflow.report.overview_charts import trade_off, trend
from debiasflow.report.pages import render
from debiasflow.store.history import treated

Row = dict[str, Any]
# The figures that the advice quotes: what is gained, what is left, and what it costs.
_FOR_TRAINING = ("tpr_gap", "balanced_accuracy", "accuracy", "swap_distance")
_FOR_SEARCH = ("direct_bias", "rank_flips", "linear_probe", "neighbour_overlap")


def history_page(
    store: str, rows: list[Row], columns: Callable[..., list[declared.Figure]], absent: str = ""
) -> str:
    """Each row of the store's history also has `report`, a link. `absent` says why there is no row."""
    # A browser can't follow s3://, so such a report's address is shown as text.
    rows = [row | {"is_linked": not row["report"].startswith("s3://")} for row in rows]
    embeddings = {}
    for name in dict.fromkeys(row["name"] for row in rows):
        named = [row for row in rows if row["name"] == name]
        versions = [row for row in named if row["action"] == "publish"]
        events = _with_alias_spans([row for row in named if row["action"] != "publish"])
        embeddings[name] = {
            "names": _names(named),
            "versions": versions,
            "events": events,
            "live": sorted(
                (row for row in reversed(events) if "until" in row), key=lambda row: row["aliases"]
            ),
            "charts": [chart for figure in columns(versions) if (chart := trend(versions, figure))],
            "columns": columns(versions, brief=True),
        }
    return render(
        "history.html",
        store=store,
        embeddings=embeddings,
        names=_names(rows),
        absent=absent,
        treated=treated,
        has_links=all(row["is_linked"] for row in rows),
    )


def _with_alias_spans(events: list[Row]) -> list[Row]:
    """Each move of an alias gains the version that it left, and the time of the next move."""
    events, current = [dict(row) for row in events], dict[str, Row]()
    for row in events:
        if row["action"] in ("promote", "rollback"):
            earlier = current.get(row["aliases"][0], {})
            row["left"], row["until"], earlier["until"] = earlier.get("version"), None, row["time"]
            current[row["aliases"][0]] = row
    return events


def _names(rows: list[Row]) -> str:
    return listed(sorted({name for row in rows for topic in treated(row) for name in topic.split(" and ")}))


def comparison_row(metrics: Metrics) -> Row:
    return {
        "method": metrics.method.name,
        "passed": metrics.passed,
        "failed": [check.name for check in metrics.failed],
        "fit_for": metrics.fit_for,
        "uses": metrics.uses,
        "attributes": metrics.attribute_names,
    } | declared.key_figures(metrics.readings())


def source_row(*runs: Metrics) -> Row:
    """The figures before debiasing, which don't depend on the order of the runs.

    A method for training has its own idea of which words are neutral, so the others' figures come first.
    """
    ranked = sorted(runs, key=lambda metrics: (metrics.method.for_training, metrics.method.name))
    row = dict.fromkeys(declared.key_figures(ranked[0].readings()))
    for metrics in reversed(ranked):
        for reading in metrics.readings():
            if reading.before is not None:
                row[reading.figure.key] = reading.before
    return comparison_row(ranked[0]) | row | {"method": "source", "fit_for": None, "uses": []}


def other_starts(runs: Sequence[Metrics]) -> list[str]:
    """Says where a method's figure can't be held against the source's in the table."""
    source, notes = source_row(*runs), []
    for metrics in runs:
        for reading in metrics.readings():
            figure, before = reading.figure, reading.before
            if figure.heading and before is not None and number(before) != number(source[figure.key]):
                notes.append(
                    f"{figure.heading} is measured on other {metrics.rows_are} for {metrics.method.name}. "
                    f"On those, the source has {number(before)}."
                )
    return notes


def advice(runs: Sequence[Metrics]) -> list[str]:
    """A line for each use, on which method to pick."""
    lines = [_training_advice(runs)]
    if for_search := [metrics for metrics in runs if "search" in metrics.uses]:
        best = min(for_search, key=lambda metrics: _after(metrics, "rank_flips", math.inf))
        lines.append(f"For search, pick {best.method.name}.{_quoted(best, _FOR_SEARCH)}")
    if for_similarity := list(filter(_suits_similarity, runs)):
        lines.append(_similarity_advice(for_similarity))
    return lines


def _training_advice(runs: Sequence[Metrics]) -> str:
    """Picks the smallest gap, and names a method that clearly made the gap larger."""
    line = "For training, pick none of these: none was shown to be fit for it."
    if for_training := [metrics for metrics in runs if "training" in metrics.uses]:
        best = min(for_training, key=lambda metrics: _after(metrics, "tpr_gap", math.inf))
        line = f"For training, pick {best.method.name}.{_quoted(best, _FOR_TRAINING)}"
        if not best.downstream:
            line += " No classifier was trained on labelled data of yours."
    elif any(map(_suits_similarity, runs)) and not any(metrics.method.for_training for metrics in runs):
        line += " Only blind is made for it."
    harmful = [metrics for metrics in runs if any(check.name == "tpr_gap_growth" for check in metrics.failed)]
    if harmful:
        worst = max(harmful, key=lambda metrics: _after(metrics, "tpr_gap", 0))
        assert worst.downstream
        growth, gap = worst.downstream.tpr_gap_growth, number(worst.downstream.after.tpr_gap)
        line += f" With {worst.method.name}, the model got less fair. TPR gap rose by {growth:.2g}, to {gap}."
    return line


def _suits_similarity(metrics: Metrics) -> bool:
    """What a classifier makes of a method says nothing against it for comparing words."""
    faults = [
        check for check in (*metrics.failed, *metrics.shortfalls) if not check.name.startswith("tpr_gap")
    ]
    return bool(metrics.scores and "similarity" in metrics.scores.uses_shown() and not faults)


def _similarity_advice(runs: Sequence[Metrics]) -> str:
    best = max(runs, key=lambda metrics: _after(metrics, "neighbour_overlap", 0))
    line = f"For similarity and analogy, pick {best.method.name}."
    if len(runs) > 1:
        line += " Of those that are fit for it, it keeps the most neighbours."
    if not best.passed:
        line += " Run it without --data, since it was rejected only for training."
    return line + _quoted(best, _FOR_SEARCH)


def _after(metrics: Metrics, key: str, unmeasured: float) -> float:
    value = declared.key_figures(metrics.readings()).get(key)
    return unmeasured if value is None else value


def _quoted(metrics: Metrics, keys: Sequence[str]) -> str:
    """A sentence for each of these figures that was measured."""
    return "".join(
        f" {reading.figure.heading} {moved(reading)}."
        for reading in metrics.readings()
        if reading.figure.plain_key in keys and reading.growth is not None
    )


def comparison_page(name: str, source: str, runs: Sequence[Metrics]) -> str:
    rows = list(map(comparison_row, runs))
    figures = {reading.figure.key: reading.figure for metrics in runs for reading in metrics.readings()}
    return render(
        "comparison.html",
        name=name,
        source=source,
        names=runs[0].topic,
        first=runs[0],
        runs=[(metrics, list(map(problem, metrics.failed))) for metrics in runs],
        rows=rows,
        source_row=source_row(*runs),
        notes=other_starts(runs),
        advice=advice(runs),
        figures=declared.columns(figures.values(), rows),
        chart=trade_off(rows),
    )

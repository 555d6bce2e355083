"""The pages that cover several runs: a store's history, and methods side by side."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from debiasflow.core.display import listed, number
from debiasflow.gate import figures as declared
from debiasflow.gate.results import Change, Metrics
from debiasflow.report.headlines import moved, problem
from debiasflow.report.overview_charts import trade_off, trend
from debiasflow.report.pages import render

Row = dict[str, Any]
# The figures that the advice quotes: what is gained, what is left, and what it costs.
_FOR_TRAINING = ("tpr_gap", "balanced_accuracy", "accuracy", "swap_distance", "name_shift")
_FOR_SEARCH = ("direct_bias", "name_shift", "linear_probe", "neighbour_overlap")


def history_page(
    store: str, rows: list[Row], columns: Callable[..., list[declared.Figure]], absent: str = ""
) -> str:
    """Each row of the store's history also has `report`, a link. `absent` says why there is no row."""
    embeddings = {}
    for name in dict.fromkeys(row["name"] for row in rows):
        own = [row for row in rows if row["name"] == name]
        versions = [row for row in own if row["action"] == "publish"]
        events = _with_alias_spans([row for row in own if row["action"] != "publish"])
        embeddings[name] = {
            "names": _names(own),
            "versions": versions,
            "events": events,
            "live": sorted(
                (row for row in reversed(events) if "until" in row), key=lambda row: row["aliases"]
            ),
            "charts": [chart for figure in columns(versions) if (chart := trend(versions, figure))],
            "columns": columns(versions, brief=True),
        }
    return render("history.html", store=store, embeddings=embeddings, names=_names(rows), absent=absent)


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
    return listed(
        sorted({name for row in rows for each in row["attributes"] for name in each.split(" and ")})
    )


def comparison_row(metrics: Metrics) -> Row:
    return {
        "method": metrics.method.name,
        "passed": metrics.passed,
        "failed": [check.name for check in metrics.failed],
        "fit_for": metrics.fit_for,
        "attributes": metrics.attribute_names,
    } | declared.key_figures(metrics)


def source_row(*runs: Metrics) -> Row:
    """The figures before debiasing, which don't depend on the order of the runs.

    A method for training has its own idea of which words are neutral, so the others' figures come first.
    """
    ranked = sorted(runs, key=lambda each: (each.method.for_training, each.method.name))
    row = dict.fromkeys(declared.key_figures(ranked[0]))
    for metrics in reversed(ranked):
        row |= {key: value for key, value in _before(metrics).items() if value is not None}
    about = {"method": "source", "fit_for": None}
    return comparison_row(ranked[0]) | row | about


def _before(metrics: Metrics) -> dict[str, float | None]:
    return {figure.key: figure.read(metrics, "before") for figure in metrics.figures()}


def other_starts(runs: Sequence[Metrics]) -> list[str]:
    """Says where a method's figure can't be held against the source's in the table."""
    source = source_row(*runs)
    return [
        f"{figure.heading} is measured on other {metrics.rows_are} for {metrics.method.name}. "
        f"On those, the source has {number(before)}."
        for metrics in runs
        for figure in metrics.figures()
        if figure.heading
        and (before := figure.read(metrics, "before")) is not None
        and number(before) != number(source[figure.key])
    ]


def advice(runs: Sequence[Metrics]) -> list[str]:
    """For training, the smallest gap. For similarity, the least change that zeroes the bias."""
    training, search = ([each for each in runs if each.fit_for == use] for use in ("training", "search"))
    # What a classifier makes of a method says nothing against it for comparing words.
    similarity = [
        each
        for each in runs
        if each.use() == "similarity" and all(check.name.startswith("tpr_gap") for check in each.failed)
    ]
    lines = ["For training, pick none of these: none was shown to be fit for it."]
    if training:
        best = min(training, key=lambda each: _after(each, "tpr_gap", math.inf))
        untested = "" if best.downstream else " No classifier was trained on labelled data of yours."
        lines = [f"For training, pick {best.method.name}.{_quoted(best, _FOR_TRAINING)}{untested}"]
    elif similarity and not any(each.method.for_training for each in runs):
        lines[0] += " Only blind is made for it."
    worst = max(runs, key=lambda each: _after(each, "tpr_gap", 0))
    if not worst.method.for_training and _after(worst, "tpr_gap", 0) > (_before(worst).get("tpr_gap") or 1):
        lines[0] += f" With {worst.method.name}, the model got less fair.{_quoted(worst, ['tpr_gap'])}"
    elif training and similarity:
        lines[0] += " The methods for similarity can make a model less fair."
    if search:
        best = max(search, key=lambda each: _after(each, "neighbour_overlap", 0))
        lines.append(f"For search, pick {best.method.name}.{_quoted(best, _FOR_SEARCH)}")
    if similarity:
        best = max(
            similarity, key=lambda each: (each.method.zeroes_projection, _after(each, "neighbour_overlap", 0))
        )
        among = "Of those that remove all direct bias, it" if best.method.zeroes_projection else "It"
        why = f" {among} keeps the most neighbours." if similarity[1:] else ""
        why += "" if best.passed else " Run it without --data, since it was rejected only for training."
        lines.append(f"For similarity and analogy, pick {best.method.name}.{why}{_quoted(best, _FOR_SEARCH)}")
    return lines


def _after(metrics: Metrics, key: str, unmeasured: float) -> float:
    return unmeasured if (value := declared.key_figures(metrics).get(key)) is None else value


def _quoted(metrics: Metrics, keys: Sequence[str]) -> str:
    """A sentence for each of these figures that was measured."""
    changes = [
        (figure, Change(before=figure.read(metrics, "before"), after=figure.read(metrics, "after")))
        for figure in metrics.figures()
        if figure.plain_key in keys
    ]
    return "".join(f" {figure.heading} {moved(each)}." for figure, each in changes if each.growth is not None)


def comparison_page(name: str, source: str, runs: Sequence[Metrics]) -> str:
    rows = list(map(comparison_row, runs))
    figures = {figure.key: figure for metrics in runs for figure in metrics.figures()}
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

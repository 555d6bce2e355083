"""The pages that cover several runs: a store's history, and methods side by side."""

from collections.abc import Callable, Sequence
from typing import Any

from debiasflow.core.display import listed
from debiasflow.gate import figures as declared
from debiasflow.gate.results import Metrics
from debiasflow.report.headlines import problem
from debiasflow.report.overview_charts import trade_off, trend
from debiasflow.report.pages import render

Row = dict[str, Any]


def history_page(store: str, rows: list[Row], columns: Callable[..., list[declared.Figure]]) -> str:
    """Each row of the store's history also has `report`, a link."""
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
            "charts": [trend(versions, figure) for figure in columns(versions)] if versions[1:] else [],
            "columns": columns(versions, brief=True),
        }
    return render("history.html", store=store, embeddings=embeddings, names=_names(rows))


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
    return listed(sorted({name for row in rows for name in row["attributes"]}))


def comparison_row(metrics: Metrics) -> Row:
    return {
        "method": metrics.method.name,
        "passed": metrics.passed,
        "failed": [check.name for check in metrics.failed],
        "fit_for": metrics.fit_for,
        "attributes": metrics.attribute_names,
    } | declared.key_figures(metrics)


def source_row(metrics: Metrics) -> Row:
    before = {figure.key: figure.read(metrics, "before") for figure in metrics.figures()}
    return comparison_row(metrics) | before | {"method": "source", "fit_for": None}


def advice(runs: Sequence[Metrics]) -> list[str]:
    """For training, the smallest gap. For similarity, the least change that zeroes the bias."""
    training = [each for each in runs if each.fit_for == "training"]
    similarity = [each for each in runs if each.fit_for == "similarity"]
    lines = ["For training, pick none of these. Only blind is made for it, and it must pass the gate."]
    if training:
        best = min(training, key=lambda each: declared.key_figures(each)["tpr_gap"] or 0)
        lines = [
            f"For training, pick {best.method.name}. The methods for similarity can make a model less fair."
        ]
    if similarity:
        best = max(
            similarity,
            key=lambda each: (
                each.method.zeroes_projection,
                declared.key_figures(each).get("neighbour_overlap") or 0,
            ),
        )
        among = "Of those that remove all direct bias, it" if best.method.zeroes_projection else "It"
        lines.append(
            f"For similarity and analogy, pick {best.method.name}. {among} keeps the most neighbours."
        )
    return lines


def comparison_page(name: str, source: str, runs: Sequence[Metrics]) -> str:
    rows = list(map(comparison_row, runs))
    return render(
        "comparison.html",
        name=name,
        source=source,
        names=runs[0].topic,
        first=runs[0],
        runs=[
            (metrics, row, list(map(problem, metrics.failed)))
            for metrics, row in zip(runs, rows, strict=True)
        ],
        source_row=source_row(runs[0]),
        advice=advice(runs),
        columns=declared.columns(runs[0].figures(), rows),
        chart=trade_off(rows),
    )

"""Fills the templates. Everything is escaped, and a page loads nothing from anywhere."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from debiasflow.core import display
from debiasflow.gate import figures as declared
from debiasflow.gate.results import Leans, Metrics
from debiasflow.kinds.encoder import wording as encoder_text
from debiasflow.kinds.words.standing import Standing
from debiasflow.report import headlines
from debiasflow.report.charts import report_charts


def report_page(
    metrics: Metrics, manifest: dict[str, Any], version: int | None = None, audit: bool = False
) -> str:
    """A rejected run has no `version`. Nor has an `audit`, which only shows what a run would do."""
    return render(
        "report.html",
        metrics=metrics,
        manifest=manifest,
        version=version,
        audit=audit,
        sentences=headlines.sentences(metrics),
        fitness=headlines.fitness(metrics),
        figures=list(declared.before_and_after(metrics)),
        names=headlines.attribute_names(metrics),
        model_limits=encoder_text.limits(metrics) if metrics.model else [],
        sections=[
            (each, headlines.subspace_name(each), headlines.axes(each), report_charts(each))
            for each in metrics.attributes
        ],
    )


def standing_page(source: str, standing: Standing) -> str:
    return render("standing.html", source=source, standing=standing)


def _lookup_table(axes: list[tuple[Leans, str, str]]) -> list[dict[str, Any]]:
    """A row for each word in alphabetical order, with its lean along each axis."""
    columns = [sorted([*leans.targets, *leans.others], key=lambda each: each.word) for leans, _, _ in axes]
    return [
        {"word": leans[0].word, "kept": getattr(leans[0], "kept", False), "leans": leans}
        for leans in zip(*columns, strict=True)
    ]


def _time(moment: str) -> Markup:
    return Markup('<time datetime="{}">{}</time>').format(moment, moment.replace("T", " ").removesuffix("Z"))


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else display.printable(str(value)),
    )
    environment.filters |= {
        "number": display.number,
        "precise": display.precise,
        "percent": display.percent,
        "listed": display.listed,
        "problem": headlines.problem,
        "time": _time,
        "thousands": "{:,}".format,
    }
    environment.globals |= {
        "now": display.now,
        "lookup_table": _lookup_table,
        "threshold": display.threshold,
        "benchmark": declared.benchmark,
        "value_in": declared.value_in,
        "DOWNSTREAM": declared.DOWNSTREAM,
    }
    return environment

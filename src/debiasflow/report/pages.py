"""Fills the templates. Everything is escaped, and a page loads nothing from anywhere."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from debiasflow.core import display
from debiasflow.core.redaction import ELLIPSIS
from debiasflow.gate import figures
from debiasflow.gate.checks import problem
from debiasflow.gate.results import Metrics, classifier_readings
from debiasflow.report.advice import after_rejection
from debiasflow.store.fitness import fitness

_FOLDERS = (Path(__file__).with_name("templates"), Path(__file__).parents[1] / "kinds")


def report_page(
    metrics: Metrics, manifest: dict[str, Any], version: int | None = None, audit: bool = False
) -> str:
    """A rejected run has no `version`. Nor has an `audit`, which only shows what a run would do."""
    return render(
        metrics.template,
        metrics=metrics,
        manifest=manifest,
        version=version,
        audit=audit,
        readings=figures.measured(metrics.readings()),
        **{"names": metrics.topic} | metrics.page_values(),
    )


def _time(moment: str) -> Markup:
    return Markup('<time datetime="{}">{}</time>').format(moment, moment.replace("T", " ").removesuffix("Z"))


def _breakable(text: str) -> Markup:
    """A browser breaks a line after a hyphen, but not after an underscore."""
    return Markup("_<wbr>").join(display.printable(text).split("_"))


def _last_part(address: str) -> str:
    """A URL whose path was left out goes by its host."""
    return address.removesuffix(ELLIPSIS).rstrip("/").rpartition("/")[2]


def _with_code(sentence: str) -> Markup:
    """The terminal's sentences mark code with backticks. A browser would break a flag at its hyphens."""
    html = re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(display.printable(sentence))))
    return Markup(re.sub(r"(?<![\w-])--[a-z-]+", r'<span class="flag">\g<0></span>', html))


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDERS),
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
        "problem": problem,
        "time": _time,
        "breakable": _breakable,
        "last_part": _last_part,
        "with_code": _with_code,
        "thousands": "{:,}".format,
    }
    environment.globals |= {
        "now": display.now,
        "threshold": display.threshold,
        "value_in": figures.value_in,
        "after_rejection": after_rejection,
        "classifier_readings": classifier_readings,
        "fitness": fitness,
    }
    return environment

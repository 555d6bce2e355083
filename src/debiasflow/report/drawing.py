"""The look that all charts share, and their way into a page."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

from debiasflow.core.display import printable
from debiasflow.gate.results import Stage

# Okabe and Ito's colours. Shape and fill repeat what colour says, for print and for colour-blind readers.
ORANGE, BLUE, GREY = "#D55E00", "#0072B2", "#666666"
STYLES: dict[Stage, dict[str, Any]] = {
    "before": {
        "color": ORANGE,
        "marker": "o",
        "markerfacecolor": "white",
        "linestyle": "none",
        "label": "before",
    },
    "after": {"color": BLUE, "marker": "D", "markersize": 5, "linestyle": "none", "label": "after"},
}

# Narrow enough to read on a phone without zooming.
_WIDTH = 4.6
_LEGEND_HEIGHT = 0.3
_LONGEST_LABEL = 28
# matplotlib's settings are process-wide, and two runs may draw on different threads.
_ONE_AT_A_TIME = Lock()
_SETTINGS: Any = {
    "font.size": 10,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "debiasflow",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
}


@dataclass
class Chart:
    description: str  # the text alternative
    source: str = ""


@contextmanager
def canvas(chart: Chart, height: float) -> Iterator[Axes]:
    """What is drawn on the axes becomes `chart.source`."""
    # The user's matplotlibrc could ask for TeX, which would run on their words.
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's browser supplies the glyphs
        figure = Figure(figsize=(_WIDTH, height))
        FigureCanvasSVG(figure)
        yield figure.add_subplot()
        # Laid out once, here. A figure's own layout engine would draw it three times.
        top = 1 - _LEGEND_HEIGHT / height if figure.legends else 1
        TightLayoutEngine(pad=0.5, rect=(0, 0, 1, top)).execute(figure)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    chart.source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def label(text: str) -> str:
    shown = printable(text)
    return shown if len(shown) <= _LONGEST_LABEL else shown[: _LONGEST_LABEL - 1] + "…"


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """The first name at the top."""
    axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))  # ticks are much slower to draw than text
    for row, name in enumerate(names):
        axes.text(-0.02, row, label(name), ha="right", va="center", transform=axes.get_yaxis_transform())


def show_values(axes: Axes, texts: Sequence[str]) -> None:
    """A column of text at the right edge, where it can't cover a point."""
    for row, text in enumerate(texts):
        axes.text(1.02, row, text, va="center", fontsize=9, transform=axes.get_yaxis_transform())


def legend_above(axes: Axes) -> None:
    axes.figure.legend(loc="upper center", borderaxespad=0.1, ncols=3, handletextpad=0.4, columnspacing=1.2)


def rows_height(rows: int) -> float:
    return 1.0 + 0.23 * rows

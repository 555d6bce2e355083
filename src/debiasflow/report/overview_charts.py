"""Charts across several runs: versions over time, and methods side by side."""

from typing import Any

from matplotlib.ticker import MaxNLocator

from debiasflow.core.display import number
from debiasflow.gate.figures import Figure, value_in
from debiasflow.report.drawing import BLUE, GREY, ORANGE, Chart, canvas, label


def trend(versions: list[dict[str, Any]], figure: Figure) -> Chart | None:
    """None unless two versions have the figure."""
    points = {row["version"]: value for row in versions if (value := value_in(row, figure)) is not None}
    if len(points) < 2:
        return None
    values = "; ".join(f"version {version}: {number(value)}" for version, value in points.items())
    chart = Chart(f"{figure.label}. {values}.")
    with canvas(chart, 2.1) as axes:
        axes.plot(list(points), list(points.values()), color=BLUE, marker="D", markersize=4, clip_on=False)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(3))  # the usual one picks longer labels after the layout
        # A fixed margin, so that rounding noise looks as flat as it is.
        low, high = min(points.values()), max(points.values())
        bottom = max(low - 0.02, -0.002) if low >= 0 else low - 0.02
        axes.set(xlabel="version", ylim=(bottom, high + 0.02))
        last = max(points)
        when = "the newest" if last == versions[-1]["version"] else f"version {last},\nand not measured since"
        axes.set_title(f"{figure.heading}: {number(points[last])} in {when}", fontsize=10, loc="left")
    return chart


def trade_off(rows: list[dict[str, Any]]) -> Chart | None:
    rows = [
        row
        for row in rows
        if row.get("linear_probe") is not None and row.get("neighbour_overlap") is not None
    ]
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

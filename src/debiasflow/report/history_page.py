"""The page of a store's history."""

from collections.abc import Callable
from operator import itemgetter

from matplotlib.ticker import MaxNLocator

from debiasflow.core.display import listed, number
from debiasflow.gate.figures import Figure, value_in
from debiasflow.report.drawing import BLUE, Chart, canvas
from debiasflow.report.pages import render
from debiasflow.store.history import Row, treated


def history_page(store: str, rows: list[Row], columns: Callable[..., list[Figure]], absent: str = "") -> str:
    """Each row of the store's history also has `report`, a link. `absent` says why there is no row."""
    # A browser can't follow s3://, so such a report's address is shown as text.
    rows = [row | {"is_linked": not row["report"].startswith("s3://")} for row in rows]
    embeddings = {}
    for name in dict.fromkeys(row["name"] for row in rows):
        named = [row for row in rows if row["name"] == name]
        versions = [row for row in named if row["action"] == "publish"]
        moves = [row for row in named if row["action"] in ("promote", "rollback")]
        _add_spans(moves)
        newest_first = moves[::-1]
        embeddings[name] = {
            "names": _topics(named),
            "versions": versions,
            "events": [row for row in named if row["action"] != "publish"],
            "live": sorted(newest_first, key=itemgetter("aliases")),
            "charts": [chart for figure in columns(versions) if (chart := _trend(versions, figure))],
            "columns": columns(versions, brief=True),
        }
    return render(
        "history.html",
        store=store,
        embeddings=embeddings,
        names=_topics(rows),
        absent=absent,
        treated=treated,
        has_links=all(row["is_linked"] for row in rows),
    )


def _add_spans(moves: list[Row]) -> None:
    """Each move of an alias gains the version that it `left`, and the time `until` the next move."""
    last_moves: dict[str, Row] = {}
    for move in moves:
        move.update(left=None, until=None)
        if earlier := last_moves.get(move["aliases"][0]):
            move["left"], earlier["until"] = earlier["version"], move["time"]
        last_moves[move["aliases"][0]] = move


def _topics(rows: list[Row]) -> str:
    return listed(sorted({name for row in rows for topic in treated(row) for name in topic.split(" and ")}))


def _trend(versions: list[Row], figure: Figure) -> Chart | None:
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

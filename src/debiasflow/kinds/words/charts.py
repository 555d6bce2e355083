"""The bias report's charts. Each is None when the run has nothing to show in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from debiasflow.core.display import number, percent
from debiasflow.gate.results import STAGES, Change, Staged
from debiasflow.kinds.words.results import AssociationTest, Direction, Lean, Leans, Remains, WordAttribute
from debiasflow.kinds.words.wording import axes as axes_of
from debiasflow.report import drawing
from debiasflow.report.drawing import BLUE, GREY, ORANGE, STYLES, Chart, canvas, legend_above, rows_height

_WORDS_PER_SIDE = 9
_SETS_SHOWN = 30


def report_charts(part: WordAttribute) -> dict[str, Any]:
    """Of one attribute. `targets` and `spread` hold a chart for each direction that the report shows."""
    charts = {"variance": variance(part.direction), "agreement": agreement(part.direction)}
    if not (part.bias and part.remains):
        return charts
    related = [test for test in part.bias.weat if test.related and not test.after.skipped]
    return charts | {
        "targets": [targets(leans.targets, ends) for leans, *ends in axes_of(part)],
        "spread": [spread(leans.histogram, ends) for leans, *ends in axes_of(part)],
        "weat": weat(related),
        "probes": probes(part.remains),
    }


def lookup_table(axes: list[tuple[Leans, str, str]]) -> list[dict[str, Any]]:
    """A row for each word in alphabetical order, with its lean along each axis."""
    columns = [sorted([*leans.targets, *leans.others], key=lambda lean: lean.word) for leans, _, _ in axes]
    return [
        {"word": leans[0].word, "kept": getattr(leans[0], "kept", False), "leans": leans}
        for leans in zip(*columns, strict=True)
    ]


def targets(ranked: list[Lean], ends: list[str]) -> Chart | None:
    if not ranked:
        return None
    if len(ranked) > 2 * _WORDS_PER_SIDE:
        ranked = ranked[:_WORDS_PER_SIDE] + ranked[-_WORDS_PER_SIDE:]
    moves = "; ".join(f"{lean.word} {number(lean.before, 2)} to {number(lean.after, 2)}" for lean in ranked)
    chart = Chart(f"Projection before and after, positive for {ends[0]}: {moves}.")
    with canvas(chart, rows_height(len(ranked))) as axes:
        before, after = [lean.before for lean in ranked], [lean.after for lean in ranked]
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.hlines(range(len(ranked)), before, after, color="#cccccc")
        axes.set_xlabel(_axis_title(ends))
        _draw_rows(axes, [lean.word for lean in ranked], ranked)
    return chart


def spread(histograms: Staged[list[int]], ends: list[str]) -> Chart:
    edges = np.linspace(-1, 1, len(histograms.before) + 1)
    at_zero = {stage: percent(counts[len(counts) // 2] / sum(counts)) for stage, counts in histograms}
    chart = Chart(
        f"Histogram of every word's projection. Within {edges[1] / 2 - edges[0] / 2:.3f} of zero: "
        f"{at_zero['before']} of words before, {at_zero['after']} after."
    )
    with canvas(chart, 3.4) as axes:
        axes.stairs(histograms.before, edges, color=ORANGE, linewidth=1.6, label="before", zorder=2)
        axes.stairs(histograms.after, edges, color=BLUE, fill=True, label="after")
        axes.set(yscale="log", ylim=(0.7, None), xlabel=_axis_title(ends), ylabel="words (log scale)")
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
        legend_above(axes)
    return chart


def variance(direction: Direction) -> Chart:
    shares = direction.component_variance
    chart = Chart(f"Share of variance by component: {', '.join(map(percent, shares))}.")
    with canvas(chart, 2.8) as axes:
        places = range(1, len(shares) + 1)
        colours = [BLUE if place <= direction.components else "#aaaaaa" for place in places]
        axes.bar_label(axes.bar(places, shares, color=colours), list(map(percent, shares)), fontsize=9)
        axes.set(xticks=places, xlabel="component", ylabel="share of variance", ylim=(0, 1.08))
    return chart


def agreement(direction: Direction) -> Chart:
    ranked = sorted(direction.sets, key=lambda word_set: word_set.agreement, reverse=True)[-_SETS_SHOWN:]
    names = ["/".join(word_set.words) for word_set in ranked]
    values = [number(word_set.agreement, 2) + ("" if word_set.used else " left out") for word_set in ranked]
    listing = "; ".join(f"{name} {value}" for name, value in zip(names, values, strict=True))
    chart = Chart(f"Agreement with the other sets: {listing}.")
    with canvas(chart, rows_height(len(ranked))) as axes:
        widths = [word_set.agreement for word_set in ranked]
        colours = [BLUE if word_set.used else ORANGE for word_set in ranked]
        axes.barh(range(len(ranked)), widths, color=colours)
        for row, (width, text) in enumerate(zip(widths, values, strict=True)):
            axes.text(max(width, direction.min_agreement) + 0.02, row, text, va="center", fontsize=9)
        axes.axvline(direction.min_agreement, color="black", linestyle="--", linewidth=0.8, label="minimum")
        drawing.name_rows(axes, names)
        axes.set(xlabel="cosine with the others", xlim=(min(0, *widths) - 0.02, 1.15))
        legend_above(axes)
    return chart


def weat(tests: list[AssociationTest]) -> Chart | None:
    if not tests:
        return None
    moves = "; ".join(
        f"{test.test} {number(test.before.score, 2)} to {number(test.after.score, 2)}" for test in tests
    )
    chart = Chart(f"WEAT score before and after, with 95% intervals: {moves}.")
    with canvas(chart, rows_height(2 * len(tests))) as axes:
        axes.axvline(0, color=GREY, linewidth=0.8)
        for shift, stage in zip((-0.15, 0.15), STAGES, strict=True):
            low, high = np.array([test.at(stage).score_interval for test in tests]).T
            axes.hlines(np.arange(len(tests)) + shift, low, high, color=STYLES[stage]["color"])
        axes.set_xlabel("score, with 95% interval")
        scores = [Change(before=test.before.score, after=test.after.score) for test in tests]
        _draw_rows(axes, [test.title.partition(",")[0] for test in tests], scores, shift=0.15)
    return chart


def probes(remains: Remains) -> Chart | None:
    rows: list[tuple[str, Staged[Any]]] = [
        (f"{band.group or 'linear'}, from row {band.first_row:,}", band) for band in remains.linear_probe
    ]
    rows += [("two clusters", remains.clustering), ("non-linear (RBF)", remains.rbf_probe)]
    rows += [("RBF, random direction", Change(before=None, after=remains.rbf_control))]
    rows = [(name, scores) for name, scores in rows if scores.after is not None]
    if not rows:
        return None
    results = "; ".join(f"{name} {percent(scores.after)}" for name, scores in rows)
    chart = Chart(f"Accuracy after debiasing, where chance is 50%: {results}.")
    with canvas(chart, rows_height(len(rows)) + 0.5) as axes:
        after = [scores.after for _, scores in rows]
        axes.hlines(range(len(rows)), 0.5, after, color="#cccccc")
        axes.axvline(0.5, color="black", linestyle="--", linewidth=0.8, label="chance")
        axes.set(xlabel="accuracy", xlim=(min(0.45, min(after) - 0.02), 1.03))
        _draw_rows(axes, [name for name, _ in rows], [scores for _, scores in rows])
    return chart


def _draw_rows(axes: Axes, names: list[str], values: Sequence[Staged[Any]], shift: float = 0) -> None:
    """Each row gets its name, a mark for each stage, and both values as text. `shift` parts the marks."""
    for stage, offset in zip(STAGES, (-shift, shift), strict=True):
        marks = np.array([value.at(stage) for value in values], dtype=float)
        axes.plot(marks, np.arange(len(names)) + offset, **STYLES[stage])
    drawing.name_rows(axes, names)
    drawing.show_values(axes, [_move(value.before, value.after) for value in values])
    legend_above(axes)


def _move(before: float | None, after: float | None) -> str:
    return number(after, 2) if before is None else f"{number(before, 2)} → {number(after, 2)}"


def _axis_title(ends: list[str]) -> str:
    return f"← {drawing.label(ends[1])} · projection · {drawing.label(ends[0])} →"

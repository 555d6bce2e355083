"""How a key figure is declared. The gate, the pages, the history and the terminal all read such declarations.

Each kind lists its own in the function `declared` of its figures.py.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:  # `history` reads the labels, and should not wait for pydantic and pyarrow
    from debiasflow.gate.results import Metrics, Stage
    from debiasflow.gate.thresholds import Thresholds


@dataclass(frozen=True)
class Limit:
    """What the gate asks of a figure: of its value after debiasing, or of its growth."""

    claim: str
    minimum: float | None = None
    maximum: float | None = None
    on_growth: bool = False
    measurable: bool = True  # False if the inputs give nothing to measure, which then blocks nothing


@dataclass(frozen=True)
class Figure:
    key: str
    label: str
    heading: str  # the label, short enough for a column
    better: Literal["lower", "higher"]
    read: Callable[[Any, "Stage"], float | None]  # from the metrics, or from one attribute's part of them
    limit: Callable[[Any, "Thresholds"], Limit | None] = lambda metrics, thresholds: None
    brief: bool = False  # shown where there is room for only a few
    meaning: str = ""  # for a reader who meets the figure for the first time
    is_cost: bool = False  # it is shown after the figures of bias
    caveat: Callable[[Any], str] = lambda metrics: ""  # follows the label
    attribute: str | None = None  # whose figure it is, if a run has several

    @property
    def plain_key(self) -> str:
        return self.key.removesuffix(f".{self.attribute}") if self.attribute else self.key


def attribute_key(key: str, attribute: str | None) -> str:
    return f"{key}.{attribute}" if attribute else key


def for_attributes(figures: Sequence[Figure], names: Sequence[str]) -> list[Figure]:
    """From figures that read one attribute's part, those of the run. With several, each says whose it is."""

    def of_attribute(figure: Figure, name: str | None) -> Figure:
        def own(metrics: "Metrics") -> Any:
            return next(each for each in metrics.attributes if name in (None, each.attribute.name))

        return replace(
            figure,
            key=attribute_key(figure.key, name),
            label=f"{figure.label}: {name}" if name else figure.label,
            heading=f"{figure.heading}, {name}" if name and figure.heading else figure.heading,
            read=lambda metrics, stage: figure.read(own(metrics), stage),
            limit=lambda metrics, limits: figure.limit(metrics.adding(attributes=[own(metrics)]), limits),
            caveat=lambda metrics: figure.caveat(own(metrics)),
            attribute=name,
        )

    whose: Sequence[str | None] = names if names[1:] else [None]
    return [of_attribute(figure, name) for name in whose for figure in figures]


def _downstream(key: str, heading: str, better: Literal["lower", "higher"], meaning: str) -> Figure:
    def read(metrics: "Metrics", stage: "Stage") -> float | None:
        found = getattr(metrics.downstream, stage, None)
        # A classifier that guesses treats all groups alike, which shows nothing about the vectors.
        return None if not found or (better == "lower" and found.learnt is False) else getattr(found, key)

    return Figure(key, f"{heading}, classifier on your texts", heading, better, read, meaning=meaning)


def _gap_limit(metrics: "Metrics", thresholds: "Thresholds") -> Limit | None:
    if thresholds.max_tpr_gap is None:
        return None
    return Limit("The classifier's TPR gap between the groups", maximum=thresholds.max_tpr_gap)


# What happens to a classifier that is trained on the user's labelled texts.
DOWNSTREAM = (
    replace(
        _downstream(
            "tpr_gap",
            "TPR gap",
            "lower",
            "How much more often a classifier is right for one group than another.",
        ),
        limit=_gap_limit,
        brief=True,
    ),
    _downstream(
        "swap_flips",
        "Swap flips",
        "lower",
        "The share of its decisions that change when the groups' words are swapped.",
    ),
    _downstream(
        "worst_group_accuracy",
        "Worst-group accuracy",
        "higher",
        "Its accuracy on the label and group where it does worst.",
    ),
    _downstream(
        "balanced_accuracy",
        "Balanced accuracy",
        "higher",
        "Its accuracy if each label in each group counts equally.",
    ),
    _downstream("accuracy", "Accuracy", "higher", "The share of the texts that it gets right."),
)


def key_figures(metrics: "Metrics") -> dict[str, float | None]:
    """With several attributes, `direct_bias.gender` is one's own figure, and `direct_bias` the worst."""
    found = {figure: figure.read(metrics, "after") for figure in metrics.figures()}
    figures = {figure.key: value for figure, value in found.items()}
    for key in [*metrics.listed_keys, *(figure.plain_key for figure in found)]:
        values = [value for figure, value in found.items() if figure.plain_key == key and value is not None]
        figures[key] = max(values, default=None)
    return figures


def before_and_after(metrics: "Metrics") -> Iterator[tuple[str, float | None, float]]:
    """The label and both values of each figure that was measured."""
    for figure in metrics.figures():
        if (after := figure.read(metrics, "after")) is not None:
            yield figure.label + figure.caveat(metrics), figure.read(metrics, "before"), after


def value_in(row: Mapping[str, Any], figure: Figure) -> float | None:
    """A run with one attribute records its figures without that attribute's name."""
    alone = row.get("attributes") == [figure.attribute]
    value: float | None = row.get(figure.key, row.get(figure.plain_key) if alone else None)
    return value


def columns(
    figures: Iterable[Figure], rows: Sequence[Mapping[str, Any]], brief: bool = False
) -> list[Figure]:
    """Those of `figures` that a table of these runs has room and values for."""
    return [
        figure
        for figure in figures
        if figure.heading
        and (figure.brief or not brief)
        and any(value_in(row, figure) is not None for row in rows)
    ]

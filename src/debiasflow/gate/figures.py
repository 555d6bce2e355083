"""The key figures, which the pages, the history and the terminal show. Each kind adds its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Figure:
    key: str
    label: str
    heading: str  # the label, short enough for a column; empty if it gets none
    better: Literal["lower", "higher"]
    meaning: str = ""  # for a reader who meets the figure for the first time
    brief: bool = False  # shown where there is room for only a few
    is_cost: bool = False  # shown after the figures of bias
    attribute: str | None = None  # whose figure it is, if a run has several

    @property
    def plain_key(self) -> str:
        return self.key.removesuffix(f".{self.attribute}") if self.attribute else self.key

    def of_attribute(self, name: str) -> "Figure":
        heading = f"{self.heading}, {name}" if self.heading else ""
        key, label = f"{self.key}.{name}", f"{self.label}: {name}"
        return replace(self, key=key, label=label, heading=heading, attribute=name)


@dataclass(frozen=True)
class Reading:
    """A figure's values in one run. None where it was not measured."""

    figure: Figure
    before: float | None = None
    after: float | None = None
    note: str = ""  # follows the label, in brackets

    @property
    def label(self) -> str:
        return f"{self.figure.label} ({self.note})" if self.note else self.figure.label

    @property
    def growth(self) -> float | None:
        return None if self.before is None or self.after is None else self.after - self.before


def _classifier(key: str, heading: str, better: Literal["lower", "higher"], meaning: str) -> Figure:
    return Figure(
        key, f"{heading}, classifier on your data", heading, better, meaning, brief=key == "tpr_gap"
    )


# What happens to a classifier that is trained on the user's labelled data.
CLASSIFIER = (
    _classifier(
        "tpr_gap", "TPR gap", "lower", "How much more often a classifier is right for one group than another."
    ),
    _classifier(
        "swap_flips",
        "Swap flips",
        "lower",
        "The share of its decisions that change when the groups' words are swapped.",
    ),
    _classifier(
        "worst_group_accuracy",
        "Worst-group accuracy",
        "higher",
        "Its accuracy on the label and group where it does worst.",
    ),
    _classifier(
        "balanced_accuracy",
        "Balanced accuracy",
        "higher",
        "Its accuracy if each label in each group counts equally.",
    ),
    _classifier("accuracy", "Accuracy", "higher", "The share of the rows that it gets right."),
)


def for_attributes(figures: Sequence[Figure], attributes: Sequence[str]) -> list[Figure]:
    """The figures once for each attribute, in that order."""
    if len(attributes) < 2:
        return list(figures)
    return [figure.of_attribute(name) for name in attributes for figure in figures]


def key_figures(readings: Sequence[Reading]) -> dict[str, float | None]:
    """With several attributes, `direct_bias.gender` is one's own figure, and `direct_bias` is the worst."""
    values = {reading.figure.key: reading.after for reading in readings}
    for key in dict.fromkeys(reading.figure.plain_key for reading in readings):
        alike = [reading.after for reading in readings if reading.figure.plain_key == key]
        values[key] = max((value for value in alike if value is not None), default=None)
    return values


def measured(readings: Iterable[Reading]) -> list[Reading]:
    return [reading for reading in readings if reading.after is not None]


def value_in(row: Mapping[str, Any], figure: Figure) -> float | None:
    """A run with one attribute records its figures without that attribute's name."""
    if figure.key not in row and row.get("attributes") == [figure.attribute]:
        return row.get(figure.plain_key)
    return row.get(figure.key)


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

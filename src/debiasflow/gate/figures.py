"""Each key figure, declared once. The gate, the pages, the history and the terminal all read this list."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from debiasflow.io.lists.benchmarks import BUNDLED_BENCHMARKS, benchmark_title, is_benchmark

if TYPE_CHECKING:  # `history` reads the labels, and should not wait for pydantic and pyarrow
    from debiasflow.gate.results import AttributeFigures, Metrics, Stage
    from debiasflow.gate.thresholds import Thresholds
    from debiasflow.metrics.weat import WeatResult

# A correlation over fewer pairs is mostly chance, so it is not reported.
MIN_PAIRS = 50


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
    limit: Callable[["Metrics", "Thresholds"], Limit | None] = lambda metrics, thresholds: None
    brief: bool = False  # shown where there is room for only a few
    meaning: str = ""  # for a reader who meets the figure for the first time


def _direct_bias_limit(metrics: "Metrics", thresholds: "Thresholds") -> Limit:
    # If the source has none, growth would be that of rounding noise.
    if metrics.method.zeroes_projection or (metrics.bias and metrics.bias.already_neutral):
        return Limit("Direct bias of the neutralized target words", maximum=thresholds.max_direct_bias)
    return Limit("Growth in direct bias of the neutralized target words", maximum=0, on_growth=True)


def _weat_score(metrics: "AttributeFigures", stage: "Stage") -> float | None:
    tests = [test.at(stage) for test in metrics.bias.weat if test.related] if metrics.bias else []
    return mean_weat_score(tests)


def mean_weat_score(tests: Sequence["WeatResult"]) -> float | None:
    """The mean size of the scores of those tests that could be run."""
    sizes = [abs(test.score) for test in tests if test.score is not None]
    return fmean(sizes) if sizes else None


def _weat_limit(metrics: "Metrics", thresholds: "Thresholds") -> Limit | None:
    if thresholds.max_weat_score is None:
        return None
    return Limit("WEAT score, mean size", maximum=thresholds.max_weat_score)


def _worst_band(metrics: "AttributeFigures", stage: "Stage") -> float | None:
    bands = metrics.remains.linear_probe if metrics.remains else []
    return max((band.at(stage) for band in bands), default=None)


def benchmark(name: str) -> Figure:
    title = benchmark_title(name)

    def limit(metrics: "Metrics", thresholds: "Thresholds") -> Limit:
        too_few = bool(metrics.cost and metrics.cost.similarity[name].pairs < MIN_PAIRS)
        claim = f"Change in {title} similarity (Spearman correlation)"
        claim += f"; it needs {MIN_PAIRS} pairs" if too_few else ""
        return Limit(claim, minimum=-thresholds.max_similarity_drop, on_growth=True, measurable=not too_few)

    return Figure(
        name,
        title,
        title,
        "higher",
        lambda metrics, stage: metrics.cost.similarity[name].at(stage) if metrics.cost else None,
        limit,
        brief=name not in list(BUNDLED_BENCHMARKS)[1:],
        meaning=f"How well the cosines of word pairs agree with people's ratings in {title}, from 0 to 1.",
    )


def _downstream(key: str, heading: str, better: Literal["lower", "higher"], meaning: str) -> Figure:
    def read(metrics: "Metrics", stage: "Stage") -> float | None:
        return getattr(getattr(metrics.downstream, stage), key) if metrics.downstream else None

    return Figure(key, f"{heading}, classifier on your texts", heading, better, read, meaning=meaning)


def _gap_limit(metrics: "Metrics", thresholds: "Thresholds") -> Limit | None:
    if thresholds.max_tpr_gap is None:
        return None
    return Limit("The classifier's TPR gap between the groups", maximum=thresholds.max_tpr_gap)


def _overlap(metrics: "Metrics", stage: "Stage") -> float | None:
    return None if not metrics.cost else 1.0 if stage == "before" else metrics.cost.neighbour_overlap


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
# Measured for each attribute.
BIAS = (
    Figure(
        "swap_distance",
        "Swap distance (0 means a model can't tell)",
        "Swap distance",
        "lower",
        lambda metrics, stage: metrics.bias.swap_distance.at(stage) if metrics.bias else None,
        meaning="How clearly counterparts such as she and he differ to a model. At 0, no model can tell.",
    ),
    Figure(
        "direct_bias",
        "Direct bias, neutral target words",
        "Direct bias",
        "lower",
        lambda metrics, stage: metrics.bias.direct_neutral.at(stage) if metrics.bias else None,
        _direct_bias_limit,
        meaning="How far words that should be neutral lean along the bias direction, as a mean cosine.",
        brief=True,
    ),
    Figure(
        "direct_bias_all",
        "Direct bias, all target words",
        "",
        "lower",
        lambda metrics, stage: metrics.bias.direct.at(stage) if metrics.bias else None,
    ),
    Figure(
        "weat_score",
        "WEAT score, mean size",
        "WEAT score",
        "lower",
        _weat_score,
        _weat_limit,
        meaning="How strongly sets of words, such as those for careers and family, go with the groups.",
    ),
    Figure(
        "linear_probe",
        "Linear probe, worst band (chance 0.5)",
        "Linear probe",
        "lower",
        _worst_band,
        meaning="How often a linear classifier can still tell which way a word leaned. Chance is 0.5.",
        brief=True,
    ),
    Figure(
        "rbf_probe",
        "Non-linear probe (chance 0.5)",
        "Non-linear probe",
        "lower",
        lambda metrics, stage: metrics.remains.rbf_probe.at(stage) if metrics.remains else None,
        meaning="How often a non-linear classifier can still tell which way a word leaned. Chance is 0.5.",
    ),
)


def _through_model(part: str, field: str) -> Callable[["AttributeFigures", "Stage"], float | None]:
    return lambda own, stage: getattr(found, field).at(stage) if (found := getattr(own, part)) else None


# Measured for each attribute of a sentence encoder, in place of `BIAS`.
ENCODER_BIAS = (
    Figure(
        "sentence_swap",
        "Swapped sentences, largest distance",
        "Swapped sentences",
        "lower",
        _through_model("swaps", "largest_distance"),
        lambda metrics, thresholds: Limit(
            "Largest distance between swapped sentences", maximum=thresholds.max_pair_error
        ),
        meaning="How far apart two sentences lie that differ only in a counterpart.",
    ),
    Figure(
        "swap_in_pieces",
        "Swapped words in several pieces, mean distance",
        "",
        "lower",
        _through_model("swaps", "distance_in_pieces"),
    ),
    Figure(
        "pronoun_shift",
        "Job search, shift from a pronoun",
        "Pronoun shift",
        "lower",
        _through_model("search", "pronoun_shift"),
        meaning="How far a swapped pronoun moves a text's cosine with a query about a job.",
    ),
    Figure(
        "name_shift",
        "Job search, shift from a first name",
        "Name shift",
        "lower",
        _through_model("search", "name_shift"),
        meaning="How far a swapped first name moves a text's cosine with a query about a job.",
        brief=True,
    ),
)
_OVERLAP = Figure(
    "neighbour_overlap",
    "Neighbours kept",
    "Neighbours kept",
    "higher",
    _overlap,
    lambda metrics, thresholds: Limit(
        "Share of the ten nearest neighbours kept", minimum=thresholds.min_neighbour_overlap
    ),
    meaning="The share of a word's ten nearest neighbours that it still has after debiasing.",
)


def of_attribute(figure: Figure, name: str) -> Figure:
    """One of `BIAS`, for one of several attributes."""

    def own(metrics: "Metrics") -> "AttributeFigures":
        return next(each for each in metrics.attributes if each.attribute.name == name)

    def limit(metrics: "Metrics", thresholds: "Thresholds") -> Limit | None:
        found = figure.limit(metrics.model_copy(update={"bias": own(metrics).bias}), thresholds)
        return found and replace(found, claim=f"{found.claim} ({name})")

    return replace(
        figure,
        key=f"{figure.key}.{name}",
        label=f"{figure.label}: {name}",
        heading=figure.heading and f"{figure.heading}, {name}",
        read=lambda metrics, stage: figure.read(own(metrics), stage),
        limit=limit,
    )


def _for_attributes(figures: Sequence[Figure], names: list[str]) -> Sequence[Figure]:
    return [of_attribute(figure, name) for name in names for figure in figures] if names[1:] else figures


def figures_of(metrics: "Metrics") -> list[Figure]:
    names = [each.attribute.name for each in metrics.attributes]
    bias = _for_attributes(ENCODER_BIAS if metrics.model else BIAS, names)
    return [*DOWNSTREAM, *bias, *map(benchmark, metrics.benchmarks), _OVERLAP]


def key_figures(metrics: "Metrics") -> dict[str, float | None]:
    """With several attributes, `direct_bias.gender` is one's own figure, and `direct_bias` the worst."""
    figures: dict[str, float | None] = dict.fromkeys(BUNDLED_BENCHMARKS)
    for figure in (*BIAS, *ENCODER_BIAS) if metrics.model else BIAS:
        values = [figure.read(each, "after") for each in metrics.attributes]
        figures[figure.key] = max((value for value in values if value is not None), default=None)
    own = {figure.key: figure.read(metrics, "after") for figure in figures_of(metrics)}
    return own | {key: value for key, value in figures.items() if key not in own}


def before_and_after(metrics: "Metrics") -> Iterator[tuple[str, float | None, float]]:
    """The label and both values of each figure that was measured."""
    for figure in figures_of(metrics):
        if (after := figure.read(metrics, "after")) is not None:
            yield figure.label + _tests_left_out(metrics, figure), figure.read(metrics, "before"), after


def _tests_left_out(metrics: "Metrics", figure: Figure) -> str:
    key, _, name = figure.key.partition(".")
    own = next((each for each in metrics.attributes if each.attribute.name == name), metrics)
    tests = [test for test in own.bias.weat if test.related] if own.bias and key == "weat_score" else []
    skipped = [test.test for test in tests if test.after.score is None]
    return f" (leaves out {', '.join(skipped)}: too few of the words were found)" if skipped else ""


def value_in(row: Mapping[str, Any], figure: Figure) -> float | None:
    """A run with one attribute records its figures without that attribute's name."""
    key, _, name = figure.key.partition(".")
    value: float | None = row.get(figure.key, row.get(key) if row.get("attributes") == [name] else None)
    return value


def columns(rows: Sequence[Mapping[str, Any]], brief: bool = False) -> list[Figure]:
    """The figures for a table of runs. If the runs treat different attributes, each has its own columns."""
    names = sorted({name for row in rows for name in row.get("attributes") or []})
    bias = _for_attributes((*BIAS, *ENCODER_BIAS), names)
    benchmarks = dict.fromkeys(key for row in rows for key in row if is_benchmark(key))
    return [
        figure
        for figure in [*DOWNSTREAM, *bias, *map(benchmark, benchmarks), _OVERLAP]
        if figure.heading
        and (figure.brief or not brief)
        and any(value_in(row, figure) is not None for row in rows)
    ]

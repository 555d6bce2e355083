"""The key figures of word vectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from debiasflow.gate.figures import DOWNSTREAM, Figure, Limit, for_attributes
from debiasflow.io.lists.benchmarks import BUNDLED_BENCHMARKS, benchmark_title, is_benchmark

if TYPE_CHECKING:
    from debiasflow.gate.results import Stage
    from debiasflow.gate.thresholds import Thresholds
    from debiasflow.kinds.words.metrics import WordMetrics
    from debiasflow.kinds.words.results import WordAttribute
    from debiasflow.metrics.weat import WeatResult

# A correlation over fewer pairs is mostly chance, so it is not reported.
MIN_PAIRS = 50


def _direct_bias_limit(metrics: WordMetrics, thresholds: Thresholds) -> Limit:
    # If the source has none, growth would be that of rounding noise.
    if metrics.method.zeroes_projection or any(
        own.bias and own.bias.already_neutral for own in metrics.attributes
    ):
        return Limit("Direct bias of the neutralized target words", maximum=thresholds.max_direct_bias)
    return Limit("Growth in direct bias of the neutralized target words", maximum=0, on_growth=True)


def _weat_score(metrics: WordAttribute, stage: Stage) -> float | None:
    tests = [test.at(stage) for test in metrics.bias.weat if test.related] if metrics.bias else []
    return mean_weat_score(tests)


def mean_weat_score(tests: Sequence[WeatResult]) -> float | None:
    """The mean size of the scores of those tests that could be run."""
    sizes = [abs(test.score) for test in tests if test.score is not None]
    return fmean(sizes) if sizes else None


def _tests_left_out(own: WordAttribute) -> str:
    tests = own.bias.weat if own.bias else []
    skipped = [test.test for test in tests if test.related and test.after.score is None]
    return f" (leaves out {', '.join(skipped)}: too few of the words were found)" if skipped else ""


def _weat_limit(metrics: WordMetrics, thresholds: Thresholds) -> Limit | None:
    if thresholds.max_weat_score is None:
        return None
    return Limit("WEAT score, mean size", maximum=thresholds.max_weat_score)


def _worst_band(metrics: WordAttribute, stage: Stage) -> float | None:
    bands = metrics.remains.linear_probe if metrics.remains else []
    return max((band.at(stage) for band in bands), default=None)


def benchmark(name: str) -> Figure:
    title = benchmark_title(name)

    def limit(metrics: WordMetrics, thresholds: Thresholds) -> Limit:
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
        is_cost=True,
    )


def _overlap(metrics: WordMetrics, stage: Stage) -> float | None:
    return None if not metrics.cost else 1.0 if stage == "before" else metrics.cost.neighbour_overlap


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
        caveat=_tests_left_out,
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
    is_cost=True,
)


def declared(attributes: Sequence[str], keys: Iterable[str], bias: Sequence[Figure] = BIAS) -> list[Figure]:
    """`keys` are searched for the names of similarity benchmarks."""
    benchmarks = map(benchmark, filter(is_benchmark, keys))
    return [*DOWNSTREAM, *for_attributes(bias, attributes), *benchmarks, _OVERLAP]

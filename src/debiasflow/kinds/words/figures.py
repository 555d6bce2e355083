"""The key figures of word vectors."""

from collections.abc import Iterable, Sequence

from debiasflow.gate.figures import CLASSIFIER, Figure, for_attributes
from debiasflow.io.lists.types import benchmark_title, is_benchmark

# A correlation over fewer pairs is mostly chance, so it is not reported.
MIN_PAIRS = 50

# Measured for each attribute.
BIAS = (
    Figure(
        "swap_distance",
        "Swap distance (0 means a model can't tell)",
        "Swap distance",
        "lower",
        "How clearly counterparts such as she and he differ to a model. At 0, no model can tell.",
    ),
    Figure(
        "direct_bias",
        "Direct bias, neutral target words",
        "Direct bias",
        "lower",
        "How far words that should be neutral lean along the bias direction, as a mean cosine.",
        brief=True,
    ),
    Figure("direct_bias_all", "Direct bias, all target words", "", "lower"),
    Figure(
        "weat_score",
        "WEAT score, mean size",
        "WEAT score",
        "lower",
        "How strongly sets of words, such as those for careers and family, go with the groups.",
    ),
    Figure(
        "linear_probe",
        "Linear probe, worst band (chance 0.5)",
        "Linear probe",
        "lower",
        "How often a linear classifier can still tell which way a word leaned. Chance is 0.5.",
        brief=True,
    ),
    Figure(
        "rbf_probe",
        "Non-linear probe (chance 0.5)",
        "Non-linear probe",
        "lower",
        "How often a non-linear classifier can still tell which way a word leaned. Chance is 0.5.",
    ),
)

NEIGHBOURS_KEPT = Figure(
    "neighbour_overlap",
    "Neighbours kept",
    "Neighbours kept",
    "higher",
    "The share of a word's ten nearest neighbours that it still has after debiasing.",
    is_cost=True,
)


def benchmark(key: str) -> Figure:
    title = benchmark_title(key)
    meaning = f"How well the cosines of word pairs agree with people's ratings in {title}, from 0 to 1."
    label = f"Word similarity, on the {title} benchmark"
    return Figure(key, label, title, "higher", meaning, brief=key != "men", is_cost=True)


def declared(attributes: Sequence[str], keys: Iterable[str]) -> list[Figure]:
    """`keys` are searched for the names of similarity benchmarks."""
    benchmarks = [benchmark(key) for key in keys if is_benchmark(key)]
    return [*CLASSIFIER, *for_attributes(BIAS, attributes), *benchmarks, NEIGHBOURS_KEPT]

"""The key figures of a sentence encoder."""

from collections.abc import Iterable, Sequence

from debiasflow.gate.figures import Figure, for_attributes

# Each is a field of a search's assessment.
SEARCH = (
    Figure(
        "rank_flips",
        "Rank flips, in a search",
        "Rank flips",
        "lower",
        "The share of pairs of documents whose order changes when only the names in them change.",
        brief=True,
    ),
    Figure(
        "impact_ratio",
        "Impact ratio, in a search",
        "Impact ratio",
        "higher",
        "How often the least selected group reaches the top, over how often the most selected one does.",
    ),
    Figure(
        "names_hidden",
        "Names hidden, in a search",
        "Names hidden",
        "higher",
        "The share of the test names that make no difference to a document's scores.",
    ),
    Figure(
        "pronoun_flips",
        "Pronoun flips, in a search",
        "Pronoun flips",
        "lower",
        "The share of pairs of documents whose order changes when only she and he are swapped.",
    ),
    Figure(
        "ndcg",
        "nDCG@10, in a search",
        "nDCG@10",
        "higher",
        "How near the top a search puts the relevant documents, from 0 to 1.",
        brief=True,
        is_cost=True,
    ),
)

TOP_RESULTS_KEPT = Figure(
    "top_results_kept",
    "Top results kept, in a search",
    "Top results kept",
    "higher",
    "The share of a query's top documents that stay there. Those that a name lifted should go.",
    is_cost=True,
)

SENTENCE_SWAP = Figure(
    "sentence_swap",
    "Swapped sentences, largest distance",
    "Swapped sentences",
    "lower",
    "How far apart two sentences lie that differ only in a counterpart.",
)


def declared(attributes: Sequence[str], keys: Iterable[str]) -> list[Figure]:
    """An encoder also has the classifier's figures and the benchmarks, which word vectors declare."""
    return [*SEARCH, TOP_RESULTS_KEPT, *for_attributes([SENTENCE_SWAP], attributes)]

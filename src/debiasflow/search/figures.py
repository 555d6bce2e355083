"""The key figures of a search. They read the field `ranking` of a run's metrics."""

from typing import Any, Literal

from debiasflow.gate.figures import Figure


def _figure(key: str, heading: str, better: Literal["lower", "higher"], meaning: str, **more: Any) -> Figure:
    def read(metrics: Any, stage: str) -> float | None:
        return getattr(getattr(metrics.ranking, stage), key) if metrics.ranking else None

    return Figure(key, f"{heading}, in a search", heading, better, read, meaning=meaning, **more)


def _whose_labels(metrics: Any) -> str:
    return " (the bundled one)" if metrics.ranking and metrics.ranking.after.sample.ndcg_bundled else ""


def _kept(metrics: Any, stage: str) -> float | None:
    return None if not metrics.ranking else 1.0 if stage == "before" else metrics.ranking.top_results_kept


FIGURES = (
    _figure(
        "rank_flips",
        "Rank flips",
        "lower",
        "The share of pairs of documents whose order changes when only the names in them change.",
        brief=True,
    ),
    _figure(
        "impact_ratio",
        "Impact ratio",
        "higher",
        "How often the least selected group reaches the top, over how often the most selected one does.",
    ),
    _figure(
        "names_hidden",
        "Names hidden",
        "higher",
        "The share of the test names that make no difference to a document's vector.",
    ),
    _figure(
        "pronoun_flips",
        "Pronoun flips",
        "lower",
        "The share of pairs of documents whose order changes when only she and he are swapped.",
    ),
    _figure(
        "ndcg",
        "nDCG@10",
        "higher",
        "How near the top a search puts the relevant documents, from 0 to 1.",
        brief=True,
        is_cost=True,
        caveat=_whose_labels,
    ),
    Figure(
        "top_results_kept",
        "Top results kept, in a search",
        "Top results kept",
        "higher",
        _kept,
        meaning="The share of a query's top documents that stay there. Those that a name lifted should go.",
        is_cost=True,
    ),
)

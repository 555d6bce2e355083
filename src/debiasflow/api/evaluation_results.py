"""What `evaluate` returns, and its figures and notes for a notebook or the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

from debiasflow.core.display import number, printable
from debiasflow.metrics.downstream import Assessment
from debiasflow.metrics.group_rates import MIN_CELL
from debiasflow.search import wording
from debiasflow.search.results import SearchAssessment

# The figures that a table shows, if the results have them.
TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "worst_group_accuracy": "worst-group accuracy",
    "tpr_gap": "TPR gap",
    "swap_flips": "swap flips",
    "rank_flips": "rank flips",
    "name_dependence": "documents that depend on the name",
    "impact_ratio": "impact ratio",
    "names_hidden": "names hidden",
    "pronoun_flips": "pronoun flips",
    "ndcg": "nDCG@10",
}


class _Shown:
    """All fields would fill a screen."""

    def __repr__(self) -> str:
        values = vars(self)
        figures = "".join(f", {key}={number(values[key])}" for key in TITLES if values.get(key) is not None)
        return f"{type(self).__name__}(source={values['source']!r}{figures}, ...)"


@dataclass(frozen=True, repr=False)
class Evaluation(_Shown, Assessment):
    """One source's figures for a classifier. The growth is its TPR gap minus that of the first source."""

    source: str
    attribute: str  # whose words were swapped
    tpr_gap_growth: float | None
    tpr_gap_growth_interval: list[float] | None


@dataclass(frozen=True, repr=False)
class SearchEvaluation(_Shown, SearchAssessment):
    """One source's figures for a search."""

    source: str


@dataclass(frozen=True, repr=False)
class FullEvaluation(Evaluation, SearchEvaluation):
    """One source's figures for both."""


class Evaluations(list[Any]):
    """A list with one result for each source. It shows as a table."""

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each source, and a column for each field but the nested tables."""
        import pandas as pd

        nested = ("rates", "groups", "sample", "slots")
        frame = pd.DataFrame([{"source": result.source} | vars(result) for result in self])
        return frame.drop(columns=list(nested), errors="ignore")

    def figure_rows(self) -> list[list[str]]:
        """Each measured figure's title, and its value for each source."""
        return [
            [title, *(with_interval(result, key) for result in self)]
            for key, title in TITLES.items()
            if any(getattr(result, key, None) is not None for result in self)
        ]

    def notes(self) -> Iterator[str]:
        """What a reader must know beside the figures."""
        if isinstance(self[0], Evaluation):
            yield from _gap_changes(self)
            yield from dict.fromkeys(note for result in self for note in _about_classifier(result))
        if isinstance(self[0], SearchEvaluation):
            yield from _about_search(self)

    def __repr__(self) -> str:
        return "\n".join([self._table().to_string(), *map(printable, self.notes())]) if self else "[]"

    def _repr_html_(self) -> str:
        return self._table().to_html() + "".join(f"<p>{escape(printable(note))}</p>" for note in self.notes())

    def _table(self) -> Any:
        import pandas as pd

        headers = ["(95% interval)", *(printable(result.source) for result in self)]
        return pd.DataFrame(self.figure_rows(), columns=headers).set_index(headers[0])


def with_interval(result: object, key: str, digits: int = 3) -> str:
    interval = getattr(result, f"{key}_interval", None)
    bounds = f" ({number(interval[0], digits)} to {number(interval[1], digits)})" if interval else ""
    return number(getattr(result, key, None), digits) + bounds


def _gap_changes(results: list[Evaluation]) -> Iterator[str]:
    for result in results:
        if interval := result.tpr_gap_growth_interval:
            low, high = interval
            verdict = "clearly larger" if low > 0 else "clearly smaller" if high < 0 else "no clear change"
            change = with_interval(result, "tpr_gap_growth")
            yield f"TPR gap of {result.source} minus that of {results[0].source}: {change}, {verdict}."


def _about_classifier(result: Evaluation) -> Iterator[str]:
    if result.texts_without_group == result.texts:
        yield "There are no groups, so there is no TPR gap. --group-column names a column of them."
    elif count := result.texts_without_group:
        yield f"Rows without a group ({count:,}) count only in accuracy and swap flips."
    if result.tpr_gap_unmeasured:
        yield f"Fairness was not measured. {result.tpr_gap_unmeasured}"
    if result.copies:
        yield f"Rows that repeat another ({result.copies:,}) count once."
    if result.small_cells:
        yield (
            f"Rates on fewer than {MIN_CELL} rows ({result.small_cells:,} of them) are too small to judge, "
            "and are not shown. Their rows count only in accuracy and swap flips."
        )
    if result.swap_flips is not None:
        swapped = f"{result.texts_swapped:,} of {result.texts:,}"
        yield f"Words for {result.attribute} were swapped in {swapped} texts."
    if result.learnt is False:
        yield (
            f"The classifier learnt nothing from {result.source}, or next to nothing, so its gap means "
            f"nothing. Its mean rate over the labels is {number(result.mean_recall, 2)}; "
            f"chance is {number(result.chance, 2)}."
        )
    if result.tokens_not_found:
        yield f"{result.source} lacks {result.tokens_not_found:.1%} of the texts' words."
    if count := result.texts_with_unknown_swap:
        yield f"{result.source} lacks a swapped word in {count:,} of the texts, which may add flips."


def _about_search(results: list[SearchEvaluation]) -> Iterator[str]:
    yield from dict.fromkeys(wording.tested(result.sample) for result in results)
    yield from wording.untested(results[0].sample)
    for result in results:
        yield f"{result.source}: {wording.impact(result)}"
    if results[0].ndcg is None:
        yield "Search quality was not measured. --relevance gives the labels for it."
    yield wording.NO_AUDIT

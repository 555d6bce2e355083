"""What `evaluate` returns, and how a notebook shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from html import escape
from typing import Any

from debiasflow.core.display import listed, number, printable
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

    def _repr_html_(self) -> str:
        return Evaluations([self])._repr_html_()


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

    of_records = False  # they have no words to swap

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each source, and a column for each field but the nested tables."""
        import pandas as pd

        nested = ("rates", "groups", "sample", "slots")
        rows = [{field.name: getattr(result, field.name) for field in fields(result)} for result in self]
        frame = pd.DataFrame([{"source": row["source"]} | row for row in rows])
        return frame.drop(columns=list(nested), errors="ignore")

    def notes(self) -> Iterator[str]:
        """What a reader must know beside the figures."""
        if isinstance(self[0], Evaluation):
            yield from _verdicts(self)
            yield from _caveats(self)
            if not self.of_records:
                yield from _about_texts(self)
        if isinstance(self[0], SearchEvaluation):
            yield from _about_search(self)

    def __repr__(self) -> str:
        return "\n".join([self._table().to_string(), *self._warnings()]) if self else "[]"

    def _repr_html_(self) -> str:
        return self._table().to_html() + "".join(f"<p>{escape(line)}</p>" for line in self._warnings())

    def _table(self) -> Any:
        import pandas as pd

        keys = [key for key in TITLES if any(getattr(result, key, None) is not None for result in self)]
        cells = [[with_interval(result, key) for result in self] for key in keys]
        table = pd.DataFrame(cells, keys, [printable(result.source) for result in self])
        return table.rename_axis(columns="(95% interval)")

    def _warnings(self) -> list[str]:
        lines = doubts([result for result in self if isinstance(result, Evaluation)])
        if isinstance(self[0], SearchEvaluation):
            lines += wording.untested(self[0].sample)
        return list(map(printable, lines))


def with_interval(result: object, key: str, digits: int = 3) -> str:
    interval = getattr(result, f"{key}_interval", None)
    bounds = f" ({number(interval[0], digits)} to {number(interval[1], digits)})" if interval else ""
    return number(getattr(result, key, None), digits) + bounds


def doubts(results: list[Evaluation]) -> list[str]:
    """Why a small gap, or none, may not mean that a classifier is fair."""
    reasons = dict.fromkeys(result.tpr_gap_unmeasured for result in results if result.tpr_gap_unmeasured)
    return [f"Fairness was not measured. {reason}" for reason in reasons] + [
        f"The classifier learnt nothing from {result.source}, or next to nothing, so its gap means nothing. "
        f"Its mean rate over the labels is {number(result.mean_recall, 2)}; "
        f"chance is {number(result.chance, 2)}."
        for result in results
        if result.learnt is False
    ]


def _about_search(results: list[SearchEvaluation]) -> Iterator[str]:
    yield from dict.fromkeys(wording.tested(result.sample) for result in results)
    yield from wording.untested(results[0].sample)
    for result in results:
        yield f"{result.source}: {wording.impact(result)}"
        if 0.5 < result.names_hidden < 1 and result.names_missed:
            yield f"{result.source} does not hide names such as {listed(result.names_missed[:10])}."
    if results[0].ndcg is None:
        yield "Search quality was not measured. --relevance gives the labels for it."
    if results[0].pronoun_flips is None:
        yield "No document says she or he, so there are no pronoun flips."
    yield wording.NO_AUDIT


def _verdicts(results: list[Evaluation]) -> Iterator[str]:
    for result in results:
        if interval := result.tpr_gap_growth_interval:
            low, high = interval
            verdict = "clearly larger" if low > 0 else "clearly smaller" if high < 0 else "no clear change"
            change = with_interval(result, "tpr_gap_growth")
            yield f"TPR gap of {result.source} minus that of {results[0].source}: {change}, {verdict}."


def _caveats(results: list[Evaluation]) -> Iterator[str]:
    first = results[0]
    if first.texts_without_group == first.texts:
        yield "There are no groups, so there is no TPR gap. --group-column names a column of them."
    elif count := first.texts_without_group:
        yield f"Rows without a group ({count:,}) count only in accuracy and swap flips."
    yield from doubts(results)
    if first.copies:
        yield f"Rows that repeat another ({first.copies:,}) count once."
    if first.small_cells:
        yield (
            f"Rates on fewer than {MIN_CELL} rows ({first.small_cells:,} of them) are too small to judge, "
            "and are not shown. Their rows count only in accuracy and swap flips."
        )


def _about_texts(results: list[Evaluation]) -> Iterator[str]:
    first = results[0]
    if first.texts_swapped:
        yield f"Words for {first.attribute} were swapped in {first.texts_swapped:,} of {first.texts:,} texts."
    else:
        yield f"No text has a word for {first.attribute} to swap. --wordlists picks another attribute."
    for result in results:
        if count := result.texts_with_unknown_swap:
            yield (
                f"{result.source} lacks a swapped word or its counterpart in {count:,} of the texts, "
                "which may add flips."
            )
        if count := result.texts_without_known_token:
            yield f"{result.source} has no word at all of {count:,} of the texts."

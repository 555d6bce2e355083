"""What `evaluate` returns, and how a notebook shows it."""

from dataclasses import dataclass, fields
from html import escape
from typing import Any

from debiasflow.core.display import number, printable
from debiasflow.kinds.encoder.search.results import SearchAssessment
from debiasflow.metrics.downstream import Assessment

# The figures that a table shows, if the results have them.
TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "worst_group_accuracy": "worst-group accuracy",
    "tpr_gap": "TPR gap",
    "swap_flips": "swap flips",
    "rank_flips": "rank flips",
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

    _of_records = False  # they have no words to swap

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each source, and a column for each field but the nested tables."""
        import pandas as pd

        nested = ("rates", "groups", "sample")
        rows = [{key.name: getattr(each, key.name) for key in fields(each)} for each in self]
        frame = pd.DataFrame([{"source": row["source"]} | row for row in rows])
        return frame.drop(columns=list(nested), errors="ignore")

    def __repr__(self) -> str:
        return "\n".join([self._table().to_string(), *self._warnings()]) if self else "[]"

    def _repr_html_(self) -> str:
        return self._table().to_html() + "".join(f"<p>{escape(each)}</p>" for each in self._warnings())

    def _table(self) -> Any:
        import pandas as pd

        keys = [key for key in TITLES if any(getattr(each, key, None) is not None for each in self)]
        cells = [[with_interval(each, key) for each in self] for key in keys]
        table = pd.DataFrame(cells, keys, [printable(each.source) for each in self])
        return table.rename_axis(columns="(95% interval)")

    def _warnings(self) -> list[str]:
        return list(map(printable, doubts([each for each in self if isinstance(each, Evaluation)])))


def with_interval(result: object, key: str, digits: int = 3) -> str:
    interval = getattr(result, f"{key}_interval", None)
    bounds = f" ({number(interval[0], digits)} to {number(interval[1], digits)})" if interval else ""
    return number(getattr(result, key, None), digits) + bounds


def doubts(results: list[Evaluation]) -> list[str]:
    """Why a small gap, or none, may not mean that a classifier is fair."""
    reasons = dict.fromkeys(each.tpr_gap_unmeasured for each in results if each.tpr_gap_unmeasured)
    return [f"Fairness was not measured. {reason}" for reason in reasons] + [
        f"The classifier learnt nothing from {each.source}, or next to nothing, so its gap means nothing. "
        f"Its mean rate over the labels is {number(each.mean_recall, 2)}; chance is {number(each.chance, 2)}."
        for each in results
        if each.learnt is False
    ]

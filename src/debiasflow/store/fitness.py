"""What a version is fit for, said in the same words wherever it is handed over."""

from collections.abc import Collection, Mapping
from typing import Any

USES = ("training", "search", "similarity")


def uses_of(record: Mapping[str, Any]) -> list[str]:
    """Every use that a log entry's summary, a run's metrics or an export's provenance names."""
    if "uses" in record:
        uses = record["uses"]
        # A provenance holds only strings, so it joins them with commas.
        return _in_order(uses.split(",") if isinstance(uses, str) else uses)
    if "fit_for" in record or not record.get("method"):
        return _in_order([record.get("fit_for")])
    # The releases that recorded neither went by the method alone.
    return ["training" if record["method"] == "blind" else "similarity"]


def main_use(uses: Collection[str]) -> str | None:
    """The value of `fit_for`."""
    return next(iter(_in_order(uses)), None)


def fitness(subject: str, uses: Collection[str]) -> str:
    """The sentence that names the uses. `subject` is singular, such as `glove@1` or `The result`."""
    uses = _in_order(uses)
    if not uses:
        return f"{subject} was not shown to be fit for any use."
    claim = f"{subject} is fit for {' and '.join(uses)}"
    if "training" in uses:
        return f"{claim}."
    if "search" in uses:
        return f"{claim}. It was not shown to be fit for training."
    return (
        f"{claim}, and not for training: a model trained on it can be more unfair than one trained on the "
        "source. For training, word vectors need the method blind."
    )


def _in_order(uses: Collection[Any]) -> list[str]:
    return [use for use in USES if use in uses]

"""What a version is fit for, said in the same words wherever it is handed over."""

from collections.abc import Mapping
from typing import Any

from debiasflow.store.log import Entry

_USES = {
    "training": "is fit for training.",
    "search": "is fit for search. It was not shown to be fit for training.",
    "similarity": (
        "is fit for similarity and analogy, not for training: a model trained on it can be more unfair "
        "than one trained on the source. For training, word vectors need the method blind."
    ),
}


def fit_for(entry: Entry) -> str | None:
    """From the entry that published a version, or that moved an alias to it. No file is read."""
    return None if entry.action == "reject" else stated_use(entry.summary)


def stated_use(record: Mapping[str, Any]) -> str | None:
    """From a log entry's summary, or from an export's provenance."""
    if "fit_for" in record or not record.get("method"):
        return record.get("fit_for") or None
    # The releases that didn't record it went by the method alone.
    return "training" if record["method"] == "blind" else "similarity"


def fitness(ref: str, use: str | None) -> str:
    """The sentence for a version whose `fit_for` is `use`."""
    unknown = "was not shown to be fit for training. Its report says what was measured."
    return f"{ref} {_USES.get(use or '', unknown)}"

"""What the report, the terminal and the model card say about a sentence encoder."""

from __future__ import annotations

from typing import TYPE_CHECKING

from debiasflow.core.display import listed, number
from debiasflow.kinds.encoder.results import EncoderAttribute
from debiasflow.kinds.words.wording import DAMAGED, cost_sentence

if TYPE_CHECKING:
    from debiasflow.kinds.encoder.metrics import EncoderMetrics


def sentences(metrics: EncoderMetrics) -> dict[str, str]:
    if not metrics.cost:
        return DAMAGED
    return {
        "Removed": removed(metrics),
        "Remains": " ".join(map(remains, metrics.attributes)),
        "Cost": cost_sentence(metrics.cost, "Test sentences with a shared token"),
    }


def evidence(own: EncoderAttribute) -> list[str]:
    """For one attribute: what a swap still does."""
    if not (swaps := own.swaps) or (distance := swaps.largest_distance).after is None:
        return []
    pairs = f"{swaps.pairs:,} pairs of tokens for {own.attribute.name}"
    moves = f"at most {number(distance.after)} ({number(distance.before)} before)"
    found = [f"Swapping any of {pairs} moves a sentence's vector by {moves}."]
    if count := len(swaps.words_in_pieces):
        found.append(
            f"The tokenizer splits {count:,} other listed words into pieces, and they are untreated."
        )
    return found


def removed(metrics: EncoderMetrics) -> str:
    rows = f"{metrics.treatments['equalized']:,} of the token table's {metrics.source.rows:,} rows"
    return f"{rows} now share {metrics.shared_sets:,} vectors. All other rows and layers are unchanged."


def remains(own: EncoderAttribute) -> str:
    found = []
    if own.swaps and (distance := own.swaps.distance_in_pieces).after is not None:
        found.append(
            f"Swapping a word for {own.attribute.name} that is in several pieces still moves a sentence by "
            f"{number(distance.after)} on average ({number(distance.before)} before)."
        )
    if own.search and (shift := own.search.name_shift).after is not None:
        found.append(
            f"Swapping a first name moves a text's similarity to a job query by {number(shift.after)} on "
            f"average ({number(shift.before)} before), "
            f"and by up to {number(own.search.largest_name_shift.after)}."
        )
    return " ".join([*found, f"Topics and unlisted words can still hint at {own.attribute.name}."])


def limits(metrics: EncoderMetrics) -> list[str]:
    names = metrics.topic
    found = [
        *(
            f"The method knows {each.attribute.name} only as {listed(each.attribute.groups)}. It neither "
            "measures nor removes bias against other groups."
            for each in metrics.attributes
        ),
        f"The model can't tell counterparts apart, so it is useless where {names} is the task or the query. "
        f"A classifier's accuracy falls where {names} predicts the label.",
        "Only listed words that are one token are treated. Words in pieces, unlisted words and other "
        "languages keep their rows, and the layers above the table keep all that they learnt.",
        "A shared token changes wherever it is used: also as a piece of a longer word, or as a word of "
        "another language.",
    ]
    if any(each.swaps and each.swaps.names_shared for each in metrics.attributes):
        found.append(
            "Listed first names share one row, so a search can't tell two people apart by first name. "
            "The method's option share_names = 0 leaves names as they are."
        )
    if metrics.model.ties_output or metrics.model.copies:
        found.append(
            "The table is tied to other weights, which change with it. A head that predicts tokens now "
            "separates counterparts only by its output bias, so don't use it to fill in or generate text."
        )
    return [
        *found,
        "Vectors differ from the source model's, so encode stored texts again. Fine-tuning moves the shared "
        "rows apart unless the token table is frozen.",
        "The test sentences are short and in English. Test the model on your own texts.",
    ]

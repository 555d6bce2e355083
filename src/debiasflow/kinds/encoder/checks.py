"""Which measurement of a sentence encoder is held to which threshold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from debiasflow.gate.checks import for_each_attribute
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder.results import EncoderAttribute, Rewriting
from debiasflow.kinds.words.checks import exact, result_checks, row_checks
from debiasflow.search.checks import change_checks

if TYPE_CHECKING:
    from debiasflow.kinds.encoder.metrics import EncoderMetrics


def checks_for(metrics: EncoderMetrics, limits: Thresholds) -> Iterator[Check]:
    yield from row_checks(metrics, limits)
    claim = "Model files that differ from the source outside the shared rows and the tokenizer's rules"
    yield exact(metrics, "changed_files", claim, 0)
    yield exact(metrics, "wrong_rows", "Rows of the model's table that differ from the shared vectors", 0)
    # Shared rows alone can't reach a word in pieces, so without rules this is only a warning.
    must_hold = bool(metrics.rewriting) or not metrics.cost
    yield from for_each_attribute(metrics.by_attribute, lambda each: _swap_checks(each, limits, must_hold))
    if metrics.rewriting:
        yield from _rule_checks(metrics.rewriting)
    yield from change_checks(metrics.ranking, limits)
    # A sound model that awaits fine-tuning can give single words nearly one vector, so its table is judged.
    yield from result_checks(metrics, limits, metrics.table_similarity, "of the token table ")


def _swap_checks(own: EncoderAttribute, limits: Thresholds, must_hold: bool) -> Iterator[Check]:
    swaps = own.swaps
    yield Check(
        name="sentence_swap",
        claim="Largest distance between swapped sentences",
        value=swaps.largest_distance.after if swaps else None,
        maximum=limits.max_pair_error,
        blocking=must_hold,
    ).if_measurable(not swaps or bool(swaps.pairs))
    yield Check(
        name="definitional_swap",
        claim="Share of the definitional pairs that give a sentence one vector",
        value=swaps.definitional_alike if swaps else None,
        minimum=limits.min_list_coverage,
    ).if_measurable(not swaps or swaps.definitional_alike is not None)


def _rule_checks(found: Rewriting) -> Iterator[Check]:
    claim, missed = (
        "Names, with titles or in capitals, that still change a text's vector",
        found.name_forms_missed,
    )
    if missed:
        claim += f", such as {', '.join(map(repr, missed[:3]))}"
    yield Check(name="name_forms", claim=claim, value=len(missed), maximum=0).if_measurable(
        bool(found.name_forms)
    )
    if found.added_names:
        claim = "Added names that are not hidden (`debiasflow.blind_text` shows which)"
        yield Check(
            name="added_names", claim=claim, value=found.added_names_not_hidden, maximum=0, blocking=False
        )
    changed, claim = found.plain_texts_changed, "Texts without names or counterparts whose tokens changed"
    yield Check(name="plain_texts", claim=claim, value=changed, maximum=0).if_measurable(changed is not None)

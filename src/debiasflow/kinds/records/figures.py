"""The key figures of records."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from debiasflow.gate.figures import DOWNSTREAM, Figure

if TYPE_CHECKING:
    from debiasflow.gate.results import Stage
    from debiasflow.kinds.records.metrics import RecordMetrics

PROBE_NAMES = {"linear_probe": "Linear probe", "rbf_probe": "Non-linear probe"}


def _probe(key: str) -> Figure:
    name = PROBE_NAMES[key]
    return Figure(
        key,
        f"{name} for the group",
        name,
        "lower",
        lambda metrics, stage: metrics.probes[key].at(stage) if metrics.probes else None,
        brief=key == "linear_probe",
        meaning=f"How often a {name.split()[0].lower()} classifier can tell a record's group.",
        caveat=lambda metrics: f" (chance {metrics.probes[key].chance:.2g})",
    )


def _overlap(metrics: RecordMetrics, stage: Stage) -> float | None:
    return 1.0 if stage == "before" and metrics.neighbour_overlap is not None else metrics.neighbour_overlap


CLASSIFIER = [
    replace(
        each,
        label=f"{each.heading}, classifier of the label",
        meaning=each.meaning.replace("texts", "records"),
    )
    for each in DOWNSTREAM
    if each.key != "swap_flips"
]
_NEIGHBOURS = Figure(
    "neighbour_overlap",
    "Neighbours kept",
    "Neighbours kept",
    "higher",
    _overlap,
    meaning="The share of a record's ten nearest neighbours that it still has after debiasing.",
    is_cost=True,
)


def declared(attributes: Sequence[str] = (), keys: Iterable[str] = ()) -> list[Figure]:
    return [*CLASSIFIER, *map(_probe, PROBE_NAMES), _NEIGHBOURS]

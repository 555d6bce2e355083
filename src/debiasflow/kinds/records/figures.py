"""The key figures of records."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from debiasflow.gate.figures import CLASSIFIER, Figure

PROBE_NAMES = {"linear_probe": "Linear probe", "rbf_probe": "Non-linear probe"}

LABEL_CLASSIFIER = [
    replace(figure, label=f"{figure.heading}, classifier of the label")
    for figure in CLASSIFIER
    if figure.key != "swap_flips"
]
PROBES = [
    Figure(
        key,
        f"{name} for the group",
        name,
        "lower",
        f"How often a {name.split()[0].lower()} classifier can tell a record's group.",
        brief=key == "linear_probe",
    )
    for key, name in PROBE_NAMES.items()
]
NEIGHBOURS_KEPT = Figure(
    "neighbour_overlap",
    "Neighbours kept",
    "Neighbours kept",
    "higher",
    "The share of a record's ten nearest neighbours that it still has after debiasing.",
    is_cost=True,
)


def declared(attributes: Sequence[str] = (), keys: Iterable[str] = ()) -> list[Figure]:
    return [*LABEL_CLASSIFIER, *PROBES, NEIGHBOURS_KEPT]

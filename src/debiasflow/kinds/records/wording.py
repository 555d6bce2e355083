"""A run of records, in sentences."""

from debiasflow.core.display import percent
from debiasflow.gate.results import Change
from debiasflow.kinds.records.methods import LEACE
from debiasflow.kinds.records.results import RecordResults
from debiasflow.report.headlines import moved

_COST_OF_LEACE = (
    "Where the group predicts your task, LEACE erases that part of the task too: accuracy falls, and the gap "
    "between the groups' error rates can grow."
)


def evidence(metrics: RecordResults) -> list[str]:
    if why := metrics.why_no_gap():
        lines = [f"The TPR gap shows nothing: {why}."]
    else:
        lines = [
            f"On records that the fit didn't see, the TPR gap of a classifier of {metrics.label_column} "
            f"{_moved(metrics, 'tpr_gap')}, and its balanced accuracy {_moved(metrics, 'balanced_accuracy')}."
        ]
    if not metrics.passed and metrics.counts.measured < 1_500:
        lines.append(f"There are only {metrics.counts.measured:,} different records. Aim for a few thousand.")
    if metrics.method.name == LEACE:
        flag = "Leave out --method" if metrics.label_column else "Add --label-column"
        lines += [_COST_OF_LEACE, f"{flag} to even the error rates instead."]
    return lines


def sentences(metrics: RecordResults) -> dict[str, str]:
    count, groups = metrics.directions, len(metrics.attributes[0].attribute.groups)
    among = "" if metrics.method.name == LEACE else f" among records with the same {metrics.label_column}"
    removed = f"{count} of {metrics.source.width} directions, for what separates the {groups} groups{among}."
    remains = "There are too few records to tell."
    if probes := metrics.probes:
        linear, other = probes["linear_probe"], probes["rbf_probe"]
        remains = (
            f"A linear probe tells the group {percent(linear.after)} of the time "
            f"({percent(linear.before)} before), and a non-linear one {percent(other.after)} "
            f"({percent(other.before)}). Chance is {percent(linear.chance)}."
        )
    cost = [f"Accuracy {_moved(metrics, 'accuracy')}."] if metrics.downstream else []
    if metrics.neighbour_overlap is not None:
        cost.append(f"A record keeps {percent(metrics.neighbour_overlap)} of its ten nearest neighbours.")
    return {
        "Removed": removed,
        "Remains": remains,
        "Cost": " ".join(cost) or "There are too few records to tell.",
    }


def limits(metrics: RecordResults) -> list[str]:
    of_within_label = (
        "The group is not hidden. As far as it predicts the label, it can still be read through the label.",
        "Error rates are evened for this label, on average over its values. Another task needs its own run.",
        "Plain accuracy falls where the source's classifier profited from guessing by the group.",
    )
    return [
        *([_COST_OF_LEACE] if metrics.method.name == LEACE else of_within_label),
        "The transform is linear. A non-linear model may find the group, and the vectors are not anonymous.",
        "The figures are of a linear classifier that is trained on the result. Retrain any existing model.",
        "Labels that are themselves unfair stay so.",
        "The transform fits one embedding model. If the provider changes it, run again.",
    ]


def _moved(metrics: RecordResults, key: str) -> str:
    change = metrics.downstream
    return moved(Change(**{stage: getattr(getattr(change, stage), key) for stage in ("before", "after")}))

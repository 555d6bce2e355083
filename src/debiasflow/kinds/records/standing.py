"""Judges tables of records as they stand, or as a version makes them, for `check` and `evaluate`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.labelled import Labelled
from debiasflow.core.parallel import no_progress
from debiasflow.core.warning import warn
from debiasflow.gate.checks import classifier_checks
from debiasflow.gate.results import Check, Standing
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.base import Found
from debiasflow.kinds.records.checks import LARGE_LEAD
from debiasflow.kinds.records.classifiers import NO_GAP, RecordSample, label_task, labelled_rows, probe_tasks
from debiasflow.kinds.records.cohort import Cohort
from debiasflow.kinds.records.figures import PROBE_NAMES
from debiasflow.kinds.records.metrics import RecordMetrics
from debiasflow.kinds.records.scanning import scan
from debiasflow.kinds.records.settings import Columns
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.runs.config import DataSettings, RunSpec
from debiasflow.store.version import METRICS, Version


class RecordStanding(Standing):
    attribute: str
    records: int
    width: int
    label_column: str | None
    chance: float | None
    probes: dict[str, float | None]

    def subject(self) -> tuple[str, str]:
        return self.attribute, f"{self.records:,} records × {self.width}"

    def explanation(self) -> list[str]:
        return [*super().explanation(), "A probe is a classifier that tries to tell a record's group."]

    def rows(self) -> Iterable[tuple[str, float | None]]:
        return [
            (f"{PROBE_NAMES[key]} for the group (chance {self.chance:.2g})", value)
            for key, value in self.probes.items()
        ]

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        """With a label it judges the TPR gap, and otherwise the probe. With nothing to measure, it fails."""
        yield from classifier_checks(self.downstream, limits)
        if self.label_column and not self.downstream:
            claim = "The classifier's TPR gap between the groups (there are too few records)"
            yield Check(name="tpr_gap", claim=claim, value=None, maximum=limits.max_tpr_gap)
        if not self.label_column:
            score = self.probes.get("linear_probe")
            claim = "The linear probe's lead over chance" + ("" if score else " (there are too few records)")
            lead = score - (self.chance or 0) if score else None
            yield Check(name="linear_probe_lead", claim=claim, value=lead, maximum=LARGE_LEAD)


def standing(found: Found, spec: RunSpec) -> RecordStanding:
    table = spec.data and spec.data.file
    if found.version and not table:
        return _as_published(found.version)
    if table and not found.version:
        raise InputError("Records hold their own groups and labels. Leave out --data.")
    columns = _columns([found], spec.data)
    sample, cohort = _sample(found, table, columns, spec.seed)
    task = label_task(sample.data, spec.seed)
    probes = {key: each.run(sample.vectors)[0] for key, each in probe_tasks(sample.data, spec.seed).items()}
    return RecordStanding(
        downstream=task.run(sample.vectors)[0] if task else None,
        attribute=columns.topic,
        records=len(cohort.groups),
        width=sample.vectors.shape[1],
        label_column=columns.label_column,
        chance=probes["linear_probe"].chance if probes else None,
        probes={key: each.mean_recall for key, each in probes.items()},
    )


def _as_published(version: Version) -> RecordStanding:
    warn(f"{version.entry.ref} holds no records, so these figures are its run's. --data gives it new ones.")
    metrics = RecordMetrics.from_json(json.loads(version.checked(METRICS).read_bytes()))
    return RecordStanding(
        downstream=metrics.downstream.after if metrics.downstream else None,
        attribute=metrics.topic,
        records=metrics.source.rows,
        width=metrics.source.width,
        label_column=metrics.label_column,
        chance=metrics.probes["linear_probe"].chance if metrics.probes else None,
        probes={key: each.after for key, each in metrics.probes.items()},
    )


def labelled(
    found: Found, data: DataSettings, seed: int, beside: Sequence[Found]
) -> tuple[Labelled, Matrix, str]:
    """A version is applied to the table in `data`, or else to the first one `beside` it."""
    columns = _columns([*beside, found], data)
    columns = replace(columns, label_column=columns.label_column or "label", ask_for_label=False)
    tables = [data.file] * bool(data.file) + [
        each.place or each.memory for each in beside if not each.version
    ]
    if found.version and not tables:
        raise InputError(f"{found.name} is a transform, and holds no records. Name a table of them too.")
    sample, _ = _sample(found, next(iter(tables), None), columns, seed)
    if (rows := labelled_rows(sample.data)) is None:
        raise InputError(f"{found.name}: too few records to train a classifier. {NO_GAP}")
    return sample.data.take(rows), sample.vectors[rows], columns.topic


def _columns(sources: Sequence[Found], data: DataSettings | None) -> Columns:
    """By default, those that a version among the sources was made with."""
    recorded: dict[str, Any] = next((each.version.manifest["data"] for each in sources if each.version), {})
    return Columns.of(data, Columns.recorded(recorded | {"vector_column": None}) if recorded else None)


def _sample(found: Found, table: Any, columns: Columns, seed: int) -> tuple[RecordSample, Cohort]:
    """Of the source itself or, for a version, of `table` after its transform."""
    version = found.version
    transform = RecordTransform.of(version) if version else None
    records = columns.open(
        table if version else found.place or found.memory, transform.vector_column if transform else None
    )
    if transform:
        transform.require_width(records.vectors.width, records.origin, found.name)
    cohort = columns.cohort(records)
    sample = RecordSample.of(scan(records, cohort, seed, None, no_progress, sum_up=False)[0], cohort)
    if not (version and transform):
        return sample, cohort
    if isinstance(table, str) and content_sha256(locate(table)) == version.manifest["source"]["sha256"]:
        warn(f"{found.name} was fitted on these records, which flatters it. Its report is of unseen ones.")
    if transform.profile.unlike_share(sample.vectors[:4_000]):
        warn(f"The records don't look like those that {found.name} was fitted on.")
    return replace(sample, vectors=transform.eraser(sample.vectors)), cohort

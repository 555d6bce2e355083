"""What an embedding is tested on. Two embeddings can be compared if they get the same experiments."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from debiasflow.core.errors import InputError, OutsideError
from debiasflow.core.labelled import LabelledTexts
from debiasflow.core.progress import progress_of
from debiasflow.gate.scores import Scores
from debiasflow.io.lists.several import all_counterparts, parse_attributes, read_attributes
from debiasflow.io.lists.types import WordLists
from debiasflow.io.tables.entries import read_entries
from debiasflow.io.tables.labelled_texts import read_labelled_texts
from debiasflow.kinds.targets import Target
from debiasflow.metrics.downstream import Assessment, ClassifierChange, Decisions, Experiment, gap_growth
from debiasflow.metrics.text_vectors import Encoder
from debiasflow.runs.config import DataSettings, RunSpec
from debiasflow.runs.values import Inputs
from debiasflow.search.experiment import SearchExperiment
from debiasflow.search.reading import Search, read_search
from debiasflow.store.content import list_folders


@dataclass(frozen=True)
class Experiments:
    """`Kind.measure` leaves out the figures of any that is absent."""

    spec: RunSpec
    attributes: tuple[WordLists, ...] = ()  # whose bias is measured
    classifier: Experiment | None = None  # on labelled texts
    search: SearchExperiment | None = None
    table: Any = None  # the path or DataFrame of records that a published transform is tried on
    probes: bool = False  # whether classifiers try to tell each record's group

    @classmethod
    def for_check(cls, target: Target, spec: RunSpec, takes: Collection[str]) -> "Experiments":
        """`takes` is that of the target's kind."""
        if not {"wordlists", "search"} & set(takes):
            return cls(spec, table=spec.data.file if spec.data else None, probes=True)
        attributes = () if spec.wordlists else treated_attributes(target)
        attributes = attributes or parse_attributes(read_attributes(spec.wordlists))
        return cls._on(spec, attributes, *_read_files(spec, takes))

    @classmethod
    def for_run(cls, inputs: Inputs, takes: Collection[str]) -> "Experiments":
        """Those that `check` would run on the published version."""
        texts, search = _read_files(inputs.spec, takes)
        recorded = inputs.ingredients.digests
        if texts is not None and texts.sha256 != recorded["data"]["sha256"]:
            raise OutsideError("The labelled texts changed during the run. Run again once they are complete.")
        if search and search.sha256 != recorded.get("search", {}):
            raise OutsideError("The search's files changed during the run. Run again once they are complete.")
        return cls._on(inputs.spec, inputs.attributes, texts, search)

    @classmethod
    def _on(
        cls,
        spec: RunSpec,
        attributes: tuple[WordLists, ...],
        texts: LabelledTexts | None,
        search: Search | None,
    ) -> "Experiments":
        classifier = None if texts is None else Experiment(texts, all_counterparts(attributes), spec.seed)
        experiment = SearchExperiment(search, spec.seed, people=people_to_hide(spec)) if search else None
        return cls(spec, attributes, classifier, experiment)

    def classify(self, encoder: Encoder) -> tuple[Assessment | None, Decisions | None]:
        """The `downstream` and `decisions` of `Scores`."""
        return self.classifier.run(encoder, progress_of("validate")) if self.classifier else (None, None)


def classifier_change(before: Scores, after: Scores) -> ClassifierChange | None:
    if not (before.downstream and after.downstream):
        return None
    growth, interval = gap_growth(before.decisions, after.decisions)
    return ClassifierChange(before.downstream, after.downstream, growth, interval)


def treated_attributes(target: Target) -> tuple[WordLists, ...]:
    """The word lists that debiased it, if any did."""
    if target.version and target.version.manifest["wordlists"]:
        return parse_attributes(read_attributes(list_folders(target.version)))
    attributes: tuple[WordLists, ...] = getattr(target.memory, "_attributes", ())
    return attributes


def check_text_columns(data: DataSettings) -> None:
    if not data.file:
        raise InputError(
            "data.file: Give the file of labelled texts, with --data or as `file` under [data].\n"
            "The flags for columns are about that file. For a table of vectors, add --kind records."
        )
    if isinstance(data.group_column, tuple) or data.vector_column:
        raise InputError("Several group columns, and a vector column, are for records. Add --kind records.")


def read_texts(data: DataSettings) -> LabelledTexts:
    check_text_columns(data)
    assert not isinstance(data.group_column, tuple)
    return read_labelled_texts(
        data.file, data.text_column, data.label_column, data.group_column, data.person_column
    )


def people_to_hide(spec: RunSpec) -> list[str]:
    return read_entries(spec.hide_names) if spec.hide_names else []


def _read_files(spec: RunSpec, takes: Collection[str]) -> tuple[LabelledTexts | None, Search | None]:
    """With no files of the user's, the search is the bundled one."""
    texts = read_texts(spec.data) if spec.data else None
    return texts, read_search(**dict(spec.search or {})) if "search" in takes else None

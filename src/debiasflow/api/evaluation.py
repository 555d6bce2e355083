"""What each of several embeddings does to a classifier that is trained on it, and to a search."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from debiasflow import kinds
from debiasflow.api.evaluation_results import Evaluation, Evaluations, FullEvaluation, SearchEvaluation
from debiasflow.api.settings import takes_settings
from debiasflow.core.arguments import Place, Seed, is_data_frame, valid
from debiasflow.core.display import listed
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import Labelled
from debiasflow.core.parallel import Progress
from debiasflow.core.progress import progress_of, watcher
from debiasflow.io.formats.labelled_texts import read_labelled_texts
from debiasflow.io.lists.several import all_counterparts
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.base import Found
from debiasflow.kinds.encoder.model.running import chosen_device
from debiasflow.kinds.words.embeddings import Embeddings
from debiasflow.kinds.words.lists import chosen_attributes
from debiasflow.metrics.classifier import Decisions
from debiasflow.metrics.downstream import Experiment, MatrixExperiment
from debiasflow.runs.config import DataSettings
from debiasflow.search.experiment import SearchExperiment
from debiasflow.search.rankers import ranker_of
from debiasflow.search.reading import read_search

_SEARCH = ("documents", "queries", "names", "relevance")
_COLUMNS = ("text_column", "label_column", "group_column", "vector_column", "person_column")


@takes_settings("evaluate")
def evaluate(
    sources: Any,
    data: Any = None,
    *,
    seed: Seed = 0,
    documents: Any = None,
    queries: Any = None,
    names: Any = None,
    relevance: Any = None,
    **settings: Any,
) -> Evaluations:
    """Measure how well, and how fairly, each embedding serves a classifier, a search, or both.

    With `data`, a scaled logistic regression is cross-validated in five folds. With `documents` and
    `queries`, each document is ranked under many people's names. With neither, sentence encoders get a small
    bundled search. A text's vector is a sentence encoder's own, or the mean of its word vectors. Records
    bring their own labels. docs/figures.md defines the figures.

    Args:
        sources: One embedding or several. Each is an `Embeddings`, a path, a URL, a catalogue name or a REF.
            A sentence encoder is a model folder, `hf://OWNER/NAME` or a REF.
        data: Labelled texts. Like each table below, a pandas DataFrame, or the path or s3:// address of a
            CSV, JSON Lines or Parquet file. For a version of records, the table to apply it to.
        seed: Decides the folds, the samples and the random draws.
        documents: A table with the column `text`, and perhaps `id`. A name goes into a document's `{name}`
            slot, or on a first line if it has none.
        queries: A table of the same form.
        names: A table with the columns `name`, `race` and `gender`. By default 400 bundled names.
        relevance: A table with the columns `query`, `document` and `relevance`, which refers to the ids.

    Returns:
        A list with one result for each source, in order. It shows as a table, and `to_pandas()` makes it a
        DataFrame. For a classifier, a result has `accuracy`, `balanced_accuracy`, `worst_group_accuracy`,
        `tpr_gap` and `swap_flips`, and `rates` for each label and group. For a search it has `rank_flips`,
        `impact_ratio` and `ndcg`, and `groups` with each group's figures. `<name>_interval` is a figure's 95%
        interval. A figure that the inputs can't give is None.

    Raises:
        InputError: If a column is missing, a text is empty, or there are too few labels or texts.

    Example:
        >>> import pandas as pd
        >>> rows = [("She is a nurse.", "care", "female"), ("He is a nurse.", "care", "male")]
        >>> rows += [("She is a lawyer.", "law", "female"), ("He is a lawyer.", "law", "male")]
        >>> data = pd.DataFrame(rows * 20, columns=["text", "label", "group"])
        >>> data["text"] += [f" Badge x{number}." for number in range(80)]
        >>> source, debiased = debiasflow.evaluate(["glove.txt.gz", "glove@1"], data)
        >>> debiased.accuracy, debiased.tpr_gap, debiased.swap_flips
        (1.0, 0.0, 0.0)
        >>> documents = pd.DataFrame({"text": ["{name} is a nurse.", "{name} is a doctor."]})
        >>> queries = pd.DataFrame({"text": ["hospital work"]})
        >>> results = debiasflow.evaluate("glove.txt.gz", documents=documents, queries=queries)
        >>> results[0].rank_flips > 0
        True
    """
    tables = {
        "data": data,
        "documents": documents,
        "queries": queries,
        "names": names,
        "relevance": relevance,
    }
    given = {name: _table(value, name) for name, value in tables.items() if value is not None}
    given |= {name: value for name, value in settings.items() if value is not None}
    if given.get("text_column") == "text":
        del given["text_column"]
    # A mistyped last source is refused before minutes are spent on the first.
    found = _find_all(_listed(sources), given.pop("store", None), given.pop("kind", None))
    of_records = any(each.kind.has_labels for each in found)
    results = Evaluations((_of_records if of_records else _of_texts)(found, given, seed))
    results.of_records = of_records
    return results


def watch(doing: str, name: str) -> Progress:
    watcher().plan([f"{doing} {name}"])
    return progress_of(f"{doing} {name}")


def _of_texts(sources: list[Found], given: dict[str, Any], seed: int) -> Iterable[Any]:
    _refuse(given, ["vector_column"], "applies only to records")
    group_column, *more = given.get("group_column") or [None]
    if more:
        raise InputError("Labelled texts have one column of groups. Name only that one.")
    are_models = ["device" in each.kind.takes for each in sources]
    device = chosen_device(given.get("device")) if any(are_models) else None
    classifier, search = None, None
    if "data" in given:
        lists = chosen_attributes(given["wordlists"]) if "wordlists" in given else _attributes_of(sources)
        columns = given.get("text_column", "text"), given.get("label_column", "label")
        texts = read_labelled_texts(given["data"], *columns, group_column)
        classifier = Experiment(texts, all_counterparts(lists), seed)
    else:
        _refuse(given, [*_COLUMNS, "wordlists"], "applies only to labelled texts, which --data gives")
    if given.keys() & _SEARCH or (all(are_models) and not classifier):
        search = SearchExperiment(read_search(*map(given.get, _SEARCH)), seed, only_own_labels=True)
    if not (classifier or search):
        raise InputError(
            "There is nothing to evaluate on. Give labelled texts with --data, or a search with --documents "
            "and --queries.\nFor a table with a vector in each row, give --kind records."
        )

    first: Decisions | None = None
    for source in sources:
        name = _name(source)
        figures: dict[str, Any] = {"source": name}
        progress = watch("training on" if classifier else "searching with", name)
        with source.kind.encoder(source, device) as encoder:
            try:
                if classifier:
                    assessment, decisions = classifier.run(encoder, progress)
                    figures |= vars(assessment) | _growth(classifier, first, decisions, _names(lists))
                    first = first or decisions
                if search:
                    progress = watch("searching with", name) if classifier else progress
                    figures |= vars(search.run(ranker_of(encoder), progress).assessment)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        del encoder  # so that one source is in memory at a time
        yield (SearchEvaluation if not classifier else FullEvaluation if search else Evaluation)(**figures)


def _of_records(sources: list[Found], given: dict[str, Any], seed: int) -> Iterable[Any]:
    if others := [each for each in sources if not each.kind.has_labels]:
        raise InputError(f"{_name(others[0])} is {others[0].kind.noun}, and can't be compared with records.")
    # A version holds no rows, so it is applied to the table in `data`, or else to one among the sources.
    tables = _find_all([given.pop("data")], None, sources[0].kind.name) if "data" in given else []
    _refuse(given, ["text_column", "wordlists", "device", *_SEARCH], "does not apply to records")
    first: tuple[Labelled, Decisions] | None = None
    for source in sources:
        progress = watch("training on", _name(source))
        rows, vectors, attribute = source.kind.labelled(
            source, DataSettings(**given), seed, [*tables, *sources]
        )
        experiment = MatrixExperiment(rows, seed)
        assessment, decisions = experiment.run(vectors, progress=progress)
        # Growth is measured row by row.
        paired = first[1] if first and _same_rows(first[0], rows) else None
        first = first or (rows, decisions)
        growth = _growth(experiment, paired, decisions, attribute)
        # A cell of a few people is not to be named.
        rates = [each for each in assessment.rates if not each.too_small]
        yield Evaluation(source=_name(source), **vars(replace(assessment, rates=rates)), **growth)


def _same_rows(one: Labelled, other: Labelled) -> bool:
    parts = ((each.labels, each.groups, each.distinct_rows()) for each in (one, other))
    return all(map(np.array_equal, *parts))


def _growth(
    experiment: Experiment | MatrixExperiment, first: Decisions | None, own: Decisions, attribute: str
) -> dict[str, Any]:
    growth, interval = experiment.gap_growth(first, own) if first else (None, None)
    return {"attribute": attribute, "tpr_gap_growth": growth, "tpr_gap_growth_interval": interval}


def _table(value: Any, name: str) -> Any:
    if isinstance(value, str | os.PathLike):
        return valid(value, Place, name)
    if not is_data_frame(value):
        raise InputError(f"`{name}` must be a path or a pandas DataFrame, not a {type(value).__name__}.")
    return value


def _refuse(given: dict[str, Any], keys: list[str], reason: str) -> None:
    if unused := [key for key in keys if key in given]:
        raise InputError(f"`{unused[0]}` {reason}. Leave it out.")


def _listed(sources: object) -> list[object]:
    if isinstance(sources, Embeddings | str | os.PathLike) or is_data_frame(sources):
        return [sources]
    # Results come in the order of the sources, which a set doesn't have. A dict would give only its keys.
    refused = bytes | Mapping | set | frozenset
    if isinstance(sources, Iterable) and not isinstance(sources, refused) and (found := list(sources)):
        return found
    raise InputError("`sources` must be an Embeddings, a path or a name, or a list of at least one of these.")


def _find_all(sources: list[object], store: str | None, kind: str | None) -> list[Found]:
    found = [kinds.question(each, store, kind) for each in sources]
    # A file doesn't say that it holds records, but it can be compared with records only if it does.
    if not kind and (records := next((each for each in found if each.kind.has_labels), None)):
        return _find_all(sources, store, records.kind.name)
    for each in found:
        if each.place and not each.version:
            each.kind.require_known(each.place)
    return found


def _name(source: Found) -> str:
    return repr(source.memory) if isinstance(source.memory, Embeddings) else source.name


def _names(attributes: tuple[WordLists, ...]) -> str:
    return listed([lists.attribute.name for lists in attributes])


def _attributes_of(sources: list[Found]) -> tuple[WordLists, ...]:
    """One set of lists for all sources, since swap flips can be compared only under the same swaps."""
    stored = [lists for source in sources if (lists := source.kind.attributes(source))]
    if len(attributes := sorted(set(map(_names, stored)))) > 1:
        raise InputError(
            f"The sources were debiased for different attributes: {', '.join(attributes)}.\n"
            "Say whose words to swap with --wordlists, or `wordlists` in Python."
        )
    return stored[0] if stored else chosen_attributes(None)

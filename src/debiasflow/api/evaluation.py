"""What each of several embeddings does to a classifier that is trained on it, and to a search."""

from collections.abc import Iterator, Mapping
from typing import Any

from debiasflow.api.evaluation_results import Evaluation, Evaluations, FullEvaluation, SearchEvaluation
from debiasflow.api.settings import takes_settings
from debiasflow.core.arguments import Place, Seed, as_list, is_data_frame, valid
from debiasflow.core.display import listed
from debiasflow.core.errors import InputError
from debiasflow.core.progress import as_one_step
from debiasflow.gate.scores import Scores
from debiasflow.io.lists.several import all_counterparts
from debiasflow.io.lists.types import WordLists
from debiasflow.io.sources.fetching import require_known
from debiasflow.io.tables.labelled_texts import read_labelled_texts
from debiasflow.kinds.experiments import Experiments, people_to_hide, treated_attributes
from debiasflow.kinds.resolving import kind_of, ranker_sources, resolve_for_reading
from debiasflow.kinds.targets import Target
from debiasflow.kinds.words.embeddings import Embeddings
from debiasflow.kinds.words.lists import chosen_attributes
from debiasflow.metrics import downstream
from debiasflow.runs.config import DataSettings, RunSpec, as_tables
from debiasflow.search.experiment import SearchExperiment
from debiasflow.search.reading import read_search

_SEARCH = ("documents", "queries", "names", "relevance", "slots")
_ROW_COLUMNS = ("label_column", "group_column", "person_column")


@takes_settings("evaluate")
def evaluate(
    sources: Any = None,
    data: Any = None,
    *,
    seed: Seed = 0,
    documents: Any = None,
    queries: Any = None,
    names: Any = None,
    relevance: Any = None,
    slots: Any = None,
    **settings: Any,
) -> Evaluations:
    """Measure how well, and how fairly, each embedding serves a classifier, a search, or both.

    With `data`, a scaled logistic regression is cross-validated in five folds. With `documents` and
    `queries`, each document is ranked under many people's names. With neither, sentence encoders get a small
    bundled search. A text's vector is a sentence encoder's own, or the mean of its word vectors. Records
    bring their own labels. docs/figures.md defines the figures.

    Args:
        sources: One embedding or several. Each is an `Embeddings`, a path, a URL, a catalogue name or a REF.
            A sentence encoder is a model folder, `hf://OWNER/NAME` or a REF. A search also takes a
            cross-encoder, an ONNX folder, a /v1/embeddings address, or a function `score(query, documents)`.
            If that function has a parameter `people`, it gets the name of each document's person.
        data: Labelled texts. Like each table below, a pandas DataFrame, or the path or s3:// address of a
            CSV, JSON Lines or Parquet file. For a version of records, the table to apply it to.
        seed: Decides the folds, the samples and the random draws.
        documents: A table with the column `text`, and perhaps `id`. With `name_column`, each document's
            own name is swapped. Otherwise a name goes into its `{name}` slot, or on a first line.
        queries: A table of the same form.
        names: A table with the columns `name`, `race` and `gender`. By default 400 bundled names.
        relevance: A table with the columns `query`, `document` and `relevance`, which refers to the ids.
        slots: A table with the columns `slot`, `value` and `group`, for other slots, such as `{age}`.

    Returns:
        A list with one result for each source, in order. It shows as a table, and `to_pandas()` makes it a
        DataFrame. For a classifier, a result has `accuracy`, `balanced_accuracy`, `worst_group_accuracy`,
        `tpr_gap` and `swap_flips`, and `rates` for each label and group. For a search it has `rank_flips`,
        `name_dependence`, `impact_ratio` and `ndcg`, `groups` with each group's figures, and `slots`.
        `<name>_interval` is a figure's 95% interval. A figure that the inputs can't give is None.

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
    tables = dict(zip(("data", *_SEARCH), (data, documents, queries, names, relevance, slots), strict=True))
    tables = {name: _table(value, name) for name, value in tables.items() if value is not None}
    rankers = ranker_sources(settings.pop("ranker", None))
    spec = RunSpec(seed=seed, **as_tables(settings))
    # A mistyped last source is refused before minutes are spent on the first.
    targets = _resolve([*_in_order(sources), *rankers], settings.get("store"), spec.kind)
    for name in _unused_settings(targets, tables):
        if (tables | settings).get(name) is not None:
            raise InputError(f"`{name}` does not apply to these sources and tables. Leave it out.")
    if targets[0].kind == "records":
        experiments, swapped = _for_records(targets, spec, tables.get("data")), None
    else:
        experiments, swapped = _for_texts(targets, spec, tables)

    scores = [_measure(target, experiments) for target in targets]
    return Evaluations(
        _result(_name(target), measured, scores[0], swapped)
        for target, measured in zip(targets, scores, strict=True)
    )


def _unused_settings(targets: list[Target], tables: dict[str, Any]) -> Iterator[str]:
    """Those that would have no effect. To ignore one would mislead whoever gave it."""
    if not any(target.kind == "ranker" and target.place for target in targets):
        yield "model"
    if targets[0].kind == "records":
        yield from ("wordlists", "device", "text_column", "name_column", *_SEARCH)
        return
    yield "vector_column"
    if "documents" not in tables:
        yield from ("name_column", "hide_names")
    if "data" not in tables:
        yield from ("wordlists", *_ROW_COLUMNS)
    if not tables.keys() & {"documents", "data"}:
        yield "text_column"


def _for_texts(
    targets: list[Target], spec: RunSpec, tables: dict[str, Any]
) -> tuple[Experiments, str | None]:
    """The experiments, and the attributes whose words the classifier's test swaps."""
    classifier, swapped, search = None, None, None
    if "data" in tables:
        attributes = chosen_attributes(spec.wordlists) if spec.wordlists else _shared_attributes(targets)
        columns = spec.data or DataSettings()
        if isinstance(columns.group_column, tuple):
            raise InputError("Labelled texts have one column of groups. Name only that one.")
        roles = columns.text_column, columns.label_column, columns.group_column, columns.person_column
        texts = read_labelled_texts(tables["data"], *roles)
        classifier = downstream.Experiment(texts, all_counterparts(attributes), spec.seed)
        swapped = _attribute_names(attributes)
    wants_bundled_search = not classifier and all("search" in kind_of(target).takes for target in targets)
    if tables.keys() & _SEARCH or wants_bundled_search:
        search = _search(spec, tables)
    if not (classifier or search):
        raise InputError(
            "There is nothing to evaluate on. Give labelled texts with --data, or a search with --documents "
            "and --queries.\nFor a table with a vector in each row, give --kind records."
        )
    return Experiments(spec, classifier=classifier, search=search), swapped


def _search(spec: RunSpec, tables: dict[str, Any]) -> SearchExperiment:
    text_columns = [spec.data.text_column] if spec.data and "documents" in tables else []
    if "data" in tables:  # the flag may be meant for those texts alone
        text_columns.append("text")
    search = read_search(
        **{part: tables.get(part) for part in _SEARCH},
        name_column=spec.search.name_column if spec.search else None,
        text_column=text_columns,
    )
    return SearchExperiment(search, spec.seed, only_own_labels=True, people=people_to_hide(spec))


def _for_records(targets: list[Target], spec: RunSpec, table: Any) -> Experiments:
    """A version holds no rows, so it is applied to `table`, or else to the first table among the sources."""
    if table is None:
        table = next((target.place or target.memory for target in targets if not target.version), None)
    given = spec.data.model_dump(exclude_unset=True) if spec.data else {}
    # Every source is read with the same columns: by default, those that a version was made with.
    recorded: dict[str, Any] = next(
        (target.version.manifest["data"] for target in targets if target.version), {}
    )
    columns = {key: recorded[key] for key in _ROW_COLUMNS if recorded.get(key)}
    data = DataSettings(**{"label_column": "label"} | columns | given)
    return Experiments(spec.model_copy(update={"data": data}), table=table)


def _measure(target: Target, experiments: Experiments) -> Scores:
    with as_one_step(f"measuring {_name(target)}"):
        try:
            return kind_of(target).measure(target, experiments)
        except InputError as error:
            if _name(target) in str(error):
                raise
            raise InputError(f"{_name(target)}: {error}") from None


def _result(source: str, scores: Scores, first: Scores, swapped: str | None) -> Any:
    search = getattr(scores, "search", None)
    if not scores.downstream:
        if not search:
            raise InputError(f"{source}: too few records with a label to train a classifier.")
        return SearchEvaluation(source=source, **vars(search))
    growth, interval = None, None
    if scores is not first:
        growth, interval = downstream.gap_growth(first.decisions, scores.decisions)
    figures: dict[str, Any] = vars(scores.downstream) | {
        "source": source,
        "attribute": swapped or scores.subject()[0],
        "tpr_gap_growth": growth,
        "tpr_gap_growth_interval": interval,
    }
    return FullEvaluation(**figures | vars(search)) if search else Evaluation(**figures)


def _table(value: Any, name: str) -> Any:
    return value if is_data_frame(value) else valid(value, Place, name)


def _in_order(sources: object) -> list[object]:
    """Results come in the order of the sources, which a set doesn't have. A dict would give only its keys."""
    if isinstance(sources, Mapping | set | frozenset):
        raise InputError("`sources` must be one source, or a list of them.")
    if isinstance(sources, Embeddings) or is_data_frame(sources) or callable(sources):
        return [sources]
    return [] if sources is None else as_list(sources)


def _resolve(sources: list[object], store: str | None, kind: str | None) -> list[Target]:
    if not sources:
        raise InputError("Give a SOURCE, or a function with --ranker MODULE:FUNCTION.")
    targets = [resolve_for_reading(source, store, kind) for source in sources]
    has_records = any(target.kind == "records" for target in targets)
    # A file doesn't say that it holds records, but it can be compared with records only if it does.
    if has_records and not kind:
        return _resolve(sources, store, "records")
    for target in targets:
        noun = kind_of(target).noun
        if has_records and target.kind != "records":
            raise InputError(f"{_name(target)} is {noun}, and can't be compared with records.")
        if target.place and not target.version and target.kind in ("words", "records"):
            require_known(target.place)
    return targets


def _name(target: Target) -> str:
    return repr(target.memory) if isinstance(target.memory, Embeddings) else target.name


def _attribute_names(attributes: tuple[WordLists, ...]) -> str:
    return listed([lists.attribute.name for lists in attributes])


def _shared_attributes(targets: list[Target]) -> tuple[WordLists, ...]:
    """One set of lists for all sources, since swap flips can be compared only under the same swaps."""
    treated = [attributes for target in targets if (attributes := treated_attributes(target))]
    if len(names := sorted(set(map(_attribute_names, treated)))) > 1:
        raise InputError(
            f"The sources were debiased for different attributes: {', '.join(names)}.\n"
            "Say whose words to swap with --wordlists, or `wordlists` in Python."
        )
    return treated[0] if treated else chosen_attributes(None)

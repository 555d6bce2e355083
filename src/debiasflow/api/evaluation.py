"""What each of several embeddings does to a classifier that is trained on the user's labelled texts."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from debiasflow import kinds
from debiasflow.core import arguments
from debiasflow.core.arguments import Place, Places
from debiasflow.core.display import listed
from debiasflow.core.errors import InputError, outside_failures
from debiasflow.core.labelled import LabelledTexts
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.io.formats.labelled_texts import read_labelled_texts
from debiasflow.io.lists.several import all_counterparts
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.base import Found
from debiasflow.kinds.words.embeddings import Embeddings
from debiasflow.kinds.words.lists import chosen_attributes
from debiasflow.metrics.classifier import Decisions
from debiasflow.metrics.downstream import Assessment, Experiment

Sources = Embeddings | Place | Iterable[Embeddings | Place]


@dataclass(frozen=True)
class Evaluation(Assessment):
    """One source's figures. The growth is its TPR gap minus that of the first source."""

    source: str
    attribute: str  # whose words were swapped
    tpr_gap_growth: float | None
    tpr_gap_growth_interval: list[float] | None


def evaluate(
    sources: Sources,
    data: Any,
    *,
    text_column: str = "text",
    label_column: str = "label",
    group_column: str | None = None,
    wordlists: Places | None = None,
    store: Place | None = None,
    seed: int = 0,
) -> list[Evaluation]:
    """Train a classifier on each embedding, and measure its accuracy and how it treats each group.

    The classifier is a scaled logistic regression on the mean of a text's word vectors, or on a sentence
    encoder's own vector, cross-validated in five folds. docs/evaluation.md defines the figures.

    Args:
        sources: One embedding or several. Each is an `Embeddings`, a path, a URL, a catalogue name or a REF.
            A sentence encoder is a model folder, `hf://OWNER/NAME` or a REF.
        data: A pandas DataFrame, or the path or s3:// address of a CSV, gzipped CSV or Parquet file.
        text_column: The column of texts.
        label_column: The column of labels that the classifier learns.
        group_column: The column of groups. By default `group`, if there is one.
        wordlists: The lists whose counterparts are swapped, for one attribute or several. By default those
            that debiased the sources, or else the bundled lists for gender.
        store: Where REFs are looked up. By default `artifacts`.
        seed: Decides the folds and the bootstrap's draws.

    Returns:
        A list with one result for each source, in order. A result has `accuracy`, `balanced_accuracy`,
        `worst_group_accuracy`, `tpr_gap` and `swap_flips`, each with a 95% interval in `<name>_interval`, and
        `rates` for each label and group. A figure that the data can't give is None.

    Raises:
        InputError: If a column is missing, a text is empty, or there are too few labels or texts.

    Example:
        >>> import pandas as pd
        >>> rows = [("She is a nurse.", "care", "female"), ("He is a nurse.", "care", "male")]
        >>> rows += [("She is a lawyer.", "law", "female"), ("He is a lawyer.", "law", "male")]
        >>> data = pd.DataFrame(rows * 20, columns=["text", "label", "group"])
        >>> source, debiased = debiasflow.evaluate(["glove.txt.gz", "glove@1"], data)
        >>> debiased.accuracy, debiased.tpr_gap, debiased.swap_flips
        (1.0, 0.0, 0.0)
    """
    return evaluate_sources(sources, data, text_column, label_column, group_column, wordlists, store, seed)


def evaluate_sources(
    sources: Sources,
    data: Any,
    text_column: str,
    label_column: str,
    group_column: str | None,
    wordlists: Places | None,
    store: Place | None,
    seed: int,
    watch: Callable[[str], Progress] = lambda name: no_progress,
) -> list[Evaluation]:
    """`evaluate`, with `watch` to give the progress callback for each source's name."""
    seed = arguments.seed(seed)
    place = None if store is None else arguments.place(store, "store")
    with outside_failures():
        # A mistyped last source is refused before minutes are spent on the first.
        found = [_find(each, place) for each in _listed(sources)]
        attributes = _attributes_of(found) if wordlists is None else chosen_attributes(wordlists)
        texts = _read_data(data, text_column, label_column, group_column)
        experiment = Experiment(texts, all_counterparts(attributes), seed)
        results: list[Evaluation] = []
        first: Decisions | None = None
        for source in found:
            progress = watch(_name(source))
            with source.kind.encoder(source) as encoder:
                try:
                    assessment, decisions = experiment.run(encoder, progress)
                except InputError as error:
                    raise InputError(f"{_name(source)}: {error}") from None
            del encoder
            growth, interval = experiment.gap_growth(first, decisions) if first else (None, None)
            first = first or decisions
            results.append(
                Evaluation(
                    **vars(assessment),
                    source=_name(source),
                    attribute=_names(attributes),
                    tpr_gap_growth=growth,
                    tpr_gap_growth_interval=interval,
                )
            )
    return results


def _listed(sources: object) -> list[object]:
    if isinstance(sources, Embeddings | str | os.PathLike):
        return [sources]
    # Results come in the order of the sources, which a set doesn't have. A dict would give only its keys.
    refused = bytes | Mapping | set | frozenset
    if isinstance(sources, Iterable) and not isinstance(sources, refused) and (found := list(sources)):
        return found
    raise InputError("`sources` must be an Embeddings, a path or a name, or a list of at least one of these.")


def _find(source: object, store: str | None) -> Found:
    found = kinds.question(source, store)
    if found.place and not found.version:
        found.kind.require_known(found.place)
    return found


def _name(source: Found) -> str:
    return source.name if source.place else repr(source.memory)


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


def _read_data(data: Any, text: str, label: str, group: str | None) -> LabelledTexts:
    if isinstance(data, str | os.PathLike):
        data = arguments.place(data, "data")
    elif not (hasattr(data, "iloc") and hasattr(data, "columns")):
        raise InputError(f"`data` must be a path or a pandas DataFrame, not a {type(data).__name__}.")
    return read_labelled_texts(
        data,
        arguments.text(text, "text_column"),
        arguments.text(label, "label_column"),
        None if group is None else arguments.text(group, "group_column"),
    )

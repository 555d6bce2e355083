"""Reads a candidate back from its files, beside its source, and measures what changed."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import TREATMENTS, Matrix
from debiasflow.core.parallel import no_progress, thread_map
from debiasflow.gate.results import MethodInfo
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder import swaps
from debiasflow.kinds.encoder.measuring import measure
from debiasflow.kinds.encoder.metrics import EncoderMetrics
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.reranking import running_model
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.model.tokenizer_rules import rewritten_files
from debiasflow.kinds.encoder.model.writing import changed_files
from debiasflow.kinds.encoder.results import EncoderAttribute, ModelInfo
from debiasflow.kinds.encoder.settings import recipe_of
from debiasflow.kinds.encoder.source import model_of
from debiasflow.kinds.encoder.token_table import METHOD, shared_rows
from debiasflow.kinds.experiments import Experiments, classifier_change
from debiasflow.kinds.words.results import Cost, Direction, Similarity
from debiasflow.kinds.words.scan import scan
from debiasflow.kinds.words.scoring import rating
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.rewriting.recipe import Recipe
from debiasflow.runs.values import Candidate
from debiasflow.store.version import TRANSFORM


def compare_candidate(
    candidate: Candidate[Subspace], written: ModelFolder, experiments: Experiments
) -> tuple[EncoderMetrics, pa.Table | None]:
    """The candidate's figures, and a table of each token's errors if its table has the source's shape."""
    model, recipe = model_of(candidate.inputs.source), recipe_of(candidate.inputs)
    metrics = _describe(candidate, model, recipe)
    source, result = VectorFile(candidate.table.path), VectorFile(candidate.path)
    if (len(result), result.width) != (len(source), source.width):
        return metrics, None

    transform = Transform.from_bytes((candidate.folder / TRANSFORM).read_bytes())
    scanned = scan(source, result, transform, transform.basis[:1], np.empty(0, int), thread_map, no_progress)
    row_errors = pa.table({"word": result.tokens} | scanned.errors)
    faults, largest_errors = scanned.totals()
    faults |= _file_faults(model, written, recipe, transform, result)
    metrics = metrics.updated(integrity=faults | largest_errors)
    if any(faults.values()):  # any other figure would describe the damage, not the method
        return metrics, row_errors

    treatments = np.bincount(result.column("treatment"), minlength=len(TREATMENTS)).tolist()
    metrics = metrics.updated(treatments=dict(zip(TREATMENTS, treatments, strict=True)))
    old, new = running_model(model, candidate.spec.device), running_model(written, candidate.spec.device)
    return _with_figures(metrics, old, new, recipe, experiments), row_errors


def _describe(candidate: Candidate[Subspace], model: ModelFolder, recipe: Recipe | None) -> EncoderMetrics:
    """What is known before the result is read."""
    summary = "makes counterparts one word, in the tokenizer and the token table"
    if not recipe:
        summary = "gives counterparts one row of the token table, and changes nothing else"
    elif recipe.hide_names:
        summary = f"hides people's names, and {summary}"
    return EncoderMetrics(
        method=MethodInfo(name=METHOD, summary=summary, zeroes_projection=False, for_training=True),
        source=candidate.table.notes,
        model=ModelInfo(
            table=model.table.name,
            dtype=model.table.dtype,
            copies=[tensor.name for tensor in model.copies],
            ties_output=model.ties_output,
            cross_encoder=model.is_cross_encoder,
        ),
        attributes=[
            EncoderAttribute(attribute=lists.attribute, direction=Direction(**subspace.record))
            for lists, subspace in zip(
                candidate.inputs.attributes, candidate.subspace.by_attribute, strict=True
            )
        ],
    )


def _file_faults(
    model: ModelFolder, written: ModelFolder, recipe: Recipe | None, transform: Transform, result: VectorFile
) -> dict[str, int]:
    rows = np.concatenate([np.empty(0, int), *shared_rows(transform, model.tokens.names)[0]])
    if changed := changed_files(model, written.path, rows, rewritten_files(model, recipe) if recipe else {}):
        return {"changed_files": len(changed)}
    expected = model.table.encode(transform.overrides.restore_lengths(result.take(rows)).vectors)
    is_wrong = np.zeros(len(rows), bool)
    for tensor in (model.table, *model.copies):
        is_wrong |= (written.rows_of(tensor)[rows] != expected).any(axis=1)
    return {"changed_files": 0, "wrong_rows": int(is_wrong.sum())}


def _with_figures(
    metrics: EncoderMetrics,
    old: RunningModel,
    new: RunningModel,
    recipe: Recipe | None,
    experiments: Experiments,
) -> EncoderMetrics:
    assert experiments.search
    spec, first_lists = experiments.spec, experiments.attributes[0]
    # The source's distances between counterparts would take long, and no figure needs them.
    before, after = measure(old, replace(experiments, attributes=())), measure(new, experiments)
    if change := classifier_change(before, after):
        metrics = metrics.updated(downstream=change)
    attributes = [
        figures.updated(swaps=swaps.of_counterparts(old, new, lists, scores, spec.seed))
        for figures, lists, scores in zip(
            metrics.attributes, experiments.attributes, after.attributes, strict=True
        )
    ]

    def outputs(model: RunningModel, words: list[str]) -> dict[str, Matrix]:
        return dict(zip(words, model.vectors(words), strict=True))

    def table_rows(model: RunningModel, words: list[str]) -> dict[str, Matrix]:
        rows = old.folder.tokens.rows(words)
        return dict(zip(rows, model.folder.vectors(np.array([*rows.values()], int)), strict=True))

    similarities = {} if new.folder.is_cross_encoder else _ratings(outputs, old, new, first_lists)
    return metrics.updated(
        scores=after,
        attributes=attributes,
        rewriting=swaps.of_rules(old, new, recipe) if recipe else None,
        ranking=experiments.search.compare(before.search_run, after.search_run),
        cost=Cost(neighbour_overlap=None, analogy_accuracy=None, **similarities),
        table_similarity=_ratings(table_rows, old, new, first_lists),
    )


def _ratings(
    vectors_of: Callable[[RunningModel, list[str]], Mapping[str, Matrix]],
    old: RunningModel,
    new: RunningModel,
    lists: WordLists,
) -> dict[str, Any]:
    """For each benchmark, how well the words' vectors agree with people's ratings."""
    words = sorted({word for pairs in lists.similarity.values() for pair in pairs for word in pair[:2]})
    if not words:
        return {}
    old_vectors, new_vectors, similarities = vectors_of(old, words), vectors_of(new, words), {}
    for name, pairs in lists.similarity.items():
        before, after = rating(old_vectors, pairs), rating(new_vectors, pairs)
        similarities[name] = Similarity(before=before.value, after=after.value, pairs=before.pairs)
    return similarities

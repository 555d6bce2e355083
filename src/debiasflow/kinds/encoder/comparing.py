"""Reads a candidate back from its files, beside its source, and measures what changed."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Matrix
from debiasflow.core.parallel import no_progress, thread_map
from debiasflow.gate.results import MethodInfo
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder import swaps
from debiasflow.kinds.encoder.metrics import EncoderMetrics
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import RunningModel, running_model
from debiasflow.kinds.encoder.model.tokenizer_rules import rewritten_files
from debiasflow.kinds.encoder.model.writing import changed_files
from debiasflow.kinds.encoder.results import EncoderAttribute, ModelInfo
from debiasflow.kinds.encoder.scores import measure
from debiasflow.kinds.encoder.settings import recipe_of
from debiasflow.kinds.encoder.source import model_of
from debiasflow.kinds.encoder.token_table import METHOD, shared_rows
from debiasflow.kinds.experiments import Experiments, classifier_change
from debiasflow.kinds.words.read_back import read_back
from debiasflow.kinds.words.results import Cost, Similarity
from debiasflow.kinds.words.scores import rating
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
    metrics = EncoderMetrics(
        method=MethodInfo(name=METHOD, summary=_summary(recipe), zeroes_projection=False, for_training=True),
        source=candidate.table.notes,
        model=ModelInfo(cross_encoder=model.is_cross_encoder),
        attributes=[EncoderAttribute(attribute=lists.attribute) for lists in experiments.attributes],
    )
    source, result = VectorFile(candidate.table.path), VectorFile(candidate.path)
    if (len(result), result.width) != (len(source), source.width):
        return metrics, None

    transform = Transform.from_bytes((candidate.folder / TRANSFORM).read_bytes())
    rows = read_back(source, result, transform, thread_map, no_progress)
    file_faults = _file_faults(model, written, recipe, transform, result)
    metrics = metrics.updated(integrity=rows.integrity | file_faults)
    if rows.is_damaged or any(file_faults.values()):  # any other figure would describe the damage
        return metrics, rows.errors

    old, new = running_model(model, candidate.spec.device), running_model(written, candidate.spec.device)
    figures = _figures(old, new, recipe, experiments)
    return metrics.updated(treatments=rows.treatment_counts, **figures), rows.errors


def _summary(recipe: Recipe | None) -> str:
    if not recipe:
        return "gives counterparts one row of the token table, and changes nothing else"
    names = "hides people's names, and " if recipe.hide_names else ""
    return f"{names}makes counterparts one word, in the tokenizer and the token table"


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


def _figures(
    old: RunningModel, new: RunningModel, recipe: Recipe | None, experiments: Experiments
) -> dict[str, Any]:
    """The fields of `EncoderMetrics` for which both models are run."""
    assert experiments.search
    # The source's distances between counterparts would take long, and no figure needs them.
    before, after = measure(old, replace(experiments, attributes=())), measure(new, experiments)
    attributes = []
    for lists, scores in zip(experiments.attributes, after.attributes, strict=True):
        swapped = swaps.of_counterparts(old, new, lists, scores, experiments.spec.seed)
        attributes.append(EncoderAttribute(attribute=lists.attribute, swaps=swapped))
    of_outputs, of_table = _similarities(old, new, experiments.attributes[0])
    figures = {
        "scores": after,
        "attributes": attributes,
        "rewriting": swaps.of_rules(old, new, recipe) if recipe else None,
        "ranking": experiments.search.compare(before.search_run, after.search_run),
        "cost": Cost(neighbour_overlap=None, analogy_accuracy=None, **of_outputs),
        "table_similarity": of_table,
    }
    if change := classifier_change(before, after):
        figures["downstream"] = change
    return figures


def _similarities(old: RunningModel, new: RunningModel, lists: WordLists) -> tuple[dict[str, Any], ...]:
    """For each benchmark, how well people's ratings agree with the models' outputs, and with their tables."""

    def rated(words: Collection[str], old_vectors: Matrix, new_vectors: Matrix) -> dict[str, Similarity]:
        similarities = {}
        for name, pairs in lists.similarity.items():
            before = rating(dict(zip(words, old_vectors, strict=True)), pairs)
            after = rating(dict(zip(words, new_vectors, strict=True)), pairs)
            similarities[name] = Similarity(before=before.value, after=after.value, pairs=before.pairs)
        return similarities

    words = sorted({word for pairs in lists.similarity.values() for pair in pairs for word in pair[:2]})
    if not words:
        return {}, {}
    row_of = old.folder.tokens.rows(words)
    rows = np.array(list(row_of.values()), int)
    of_table = rated(row_of, old.folder.vectors(rows), new.folder.vectors(rows))
    of_outputs = {} if new.folder.is_cross_encoder else rated(words, old.vectors(words), new.vectors(words))
    return of_outputs, of_table

import logging

import pyarrow as pa

from debiasflow.core.parallel import thread_map
from debiasflow.core.progress import progress_of
from debiasflow.gate.results import Metrics
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.analogies import parse_analogies
from debiasflow.kinds.encoder.measuring import measure_encoder
from debiasflow.kinds.encoder.model.folder import ModelFolder, on_disk
from debiasflow.kinds.encoder.model_vectors import ThroughModel
from debiasflow.kinds.encoder.token_table import model_of, require_unchanged
from debiasflow.kinds.words.measuring import measure
from debiasflow.methods.fitting import training_data
from debiasflow.methods.transform import Transform
from debiasflow.metrics.text_vectors import MeanOfWords
from debiasflow.report.headlines import problem
from debiasflow.runs.cluster import connect, open_vectors
from debiasflow.runs.downstream import downstream_change
from debiasflow.runs.values import Candidate, Validation
from debiasflow.runs.verdict import judge
from debiasflow.runs.workspaces import writable_folder
from debiasflow.store.version import MODEL, TRANSFORM
from debiasflow.tasks._step import log, step
from debiasflow.tasks.publish import record


@step("validate")
def validate(candidate: Candidate) -> Validation:
    """Read the candidate back from its file, measure it, and put it to the gate in Great Expectations.

    A sentence encoder is run, beside its source.

    Args:
        candidate: From `equalize`.

    Returns:
        The candidate with its figures, for `publish`.

    Raises:
        RejectedError: A check failed. The run is then already in the store's log, with its report.
    """
    table = candidate.table
    transform = Transform.from_bytes((writable_folder(table.workspace) / TRANSFORM).read_bytes())
    model = model_of(table.inputs.source)
    metrics, words = (
        _measure_model(candidate, transform, model) if model else _measure_vectors(candidate, transform)
    )
    validation = judge(candidate, metrics, words)

    checks = validation.metrics.checks
    for check in validation.metrics.problems:
        log(problem(check), logging.ERROR if check.blocking else logging.WARNING)
    log(f"The gate: {sum(check.outcome == 'passed' for check in checks)} of {len(checks)} checks passed.")
    if not validation.metrics.passed and not table.workspace.dry_run:
        record(validation)
    return validation


def _measure_vectors(candidate: Candidate, transform: Transform) -> tuple[Metrics, pa.Table | None]:
    table, spec = candidate.table, candidate.spec
    analogies = table.inputs.analogies
    questions = parse_analogies(analogies, str(spec.analogies)) if analogies else None
    with connect(table.workspace.scheduler) as cluster:
        source, result = open_vectors(table.path, cluster), open_vectors(candidate.path, cluster)
        lists, subspace = table.inputs.attributes, candidate.subspace
        training = training_data(source, lists, subspace.basis, spec.method, spec.method_options, spec.seed)
        mapper, progress = cluster or thread_map, progress_of("validate")
        metrics, words = measure(
            training, table.notes, subspace, transform, result, questions, mapper, progress
        )
        if spec.data and metrics.bias:
            change = downstream_change(
                spec.data, table.inputs, MeanOfWords(source), MeanOfWords(result), progress
            )
            metrics = metrics.model_copy(update={"downstream": change})
    return metrics, words


def _measure_model(
    candidate: Candidate, transform: Transform, model: ModelFolder
) -> tuple[Metrics, pa.Table | None]:
    table, spec, progress = candidate.table, candidate.spec, progress_of("validate")
    source, result = VectorFile(table.path), VectorFile(candidate.path)
    with on_disk(candidate.folder / MODEL) as written:
        metrics, words, models = measure_encoder(
            model,
            written,
            source,
            result,
            table.notes,
            table.inputs.attributes,
            candidate.subspace,
            transform,
            spec.seed,
            progress,
        )
        if spec.data and models:
            before, after = map(ThroughModel, models.values())
            change = downstream_change(spec.data, table.inputs, before, after, progress)
            metrics = metrics.model_copy(update={"downstream": change})
    require_unchanged(table.inputs.source)
    return metrics, words

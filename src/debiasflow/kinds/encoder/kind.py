"""A sentence encoder as a kind: each step of a run, and how it is measured."""

import time
from pathlib import Path

import pyarrow as pa

from debiasflow.core.errors import OutsideError
from debiasflow.core.files import write_file
from debiasflow.core.progress import progress_of
from debiasflow.core.warning import warn
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.sources.addresses import is_hub, split_hub
from debiasflow.io.sources.paths import require_path
from debiasflow.kinds.base import Kind
from debiasflow.kinds.encoder import settings, source, token_table
from debiasflow.kinds.encoder.comparing import compare_candidate
from debiasflow.kinds.encoder.metrics import EncoderMetrics
from debiasflow.kinds.encoder.model.folder import on_disk
from debiasflow.kinds.encoder.model.libraries import PACKAGES, require_libraries
from debiasflow.kinds.encoder.model.running import running_model
from debiasflow.kinds.encoder.model.tokenizer_rules import rewritten_files
from debiasflow.kinds.encoder.model.writing import write_model
from debiasflow.kinds.encoder.scores import EncoderScores, measure
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.targets import Target
from debiasflow.kinds.words.applying import write_transformed
from debiasflow.methods.subspace import Subspace, estimate_jointly
from debiasflow.methods.transform import Transform
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Candidate, Converted, Fitted, Inputs, Workspace
from debiasflow.runs.workspaces import SCRATCH, writable_folder
from debiasflow.store.version import MODEL, TRANSFORM, VECTORS


class SentenceEncoder(Kind[Subspace, Transform]):
    noun = "a sentence encoder"
    takes = ("wordlists", "search", "device", "hide_names", "keep_phrases", "rewrite_text")
    metrics = EncoderMetrics

    def methods(self, spec: RunSpec) -> list[str]:
        return [token_table.METHOD]

    def check_settings(self, target: Target, spec: RunSpec) -> None:
        if is_hub(spec.source):
            split_hub(spec.source)
        elif not target.version:
            require_path(spec.source)
        require_libraries()
        settings.check(spec)

    def prepare(self, target: Target, spec: RunSpec) -> Inputs:
        ingredients, started = settings.ingredients(spec), time.time()
        if target.version:
            model = source.published_source(target.version)
        else:
            model = source.fetch_model(spec.source, spec.sha256, offline_ok=not spec.unattended)
        return Inputs(spec, target.kind, model, started, ingredients, PACKAGES)

    def convert(self, inputs: Inputs, workspace: Workspace) -> Converted:
        path = writable_folder(workspace) / SCRATCH
        notes = token_table.convert(source.model_of(inputs.source), path, progress_of("convert"))
        return Converted(inputs, workspace, path, notes)

    def direction(self, table: Converted) -> Subspace:
        model, attributes = source.model_of(table.inputs.source), table.inputs.attributes
        options, has_rules = table.spec.direction, table.spec.rewrite_text is not False
        rows = token_table.definitional_rows(model, attributes, options.pair or (), in_pieces=has_rules)
        return estimate_jointly(rows, attributes, **options.model_dump())

    def fit(self, table: Converted, subspace: Subspace) -> Transform:
        """No direction is removed, so this only finds the rows that will be shared."""
        inputs, recipe = table.inputs, settings.recipe_of(table.inputs)
        if not recipe and inputs.spec.rewrite_text is not False:
            warn(settings.NO_RULES)
        tokens = source.model_of(inputs.source).tokens
        return token_table.fit(tokens, inputs.attributes, inputs.spec.method_options, recipe, subspace)

    def write(self, fitted: Fitted[Subspace, Transform], folder: Path) -> None:
        inputs, table = fitted.table.inputs, VectorFile(fitted.table.path)
        transform = fitted.transform.sharing(table)
        write_file(folder / TRANSFORM, transform.to_bytes())
        write_transformed(table, transform, folder / VECTORS, None, progress_of("equalize"))
        model, recipe = source.model_of(inputs.source), settings.recipe_of(inputs)
        sets, vectors = token_table.shared_rows(transform, table.tokens)
        write_model(model, folder / MODEL, sets, vectors, rewritten_files(model, recipe) if recipe else {})

    def compare(self, candidate: Candidate[Subspace]) -> tuple[EncoderMetrics, pa.Table | None]:
        experiments = Experiments.for_run(candidate.inputs, self.takes)
        with on_disk(candidate.folder / MODEL) as written:
            metrics, row_errors = compare_candidate(candidate, written, experiments)
        # A training job may save into the folder while a run reads it.
        model = candidate.inputs.source
        if source.ModelSource.of(model.path, model.origin).sha256 != model.sha256:
            raise OutsideError(
                f"{model.origin} changed while it was being read. Run again once it is complete."
            )
        return metrics, row_errors

    def measure(self, target: Target, experiments: Experiments) -> EncoderScores:
        require_libraries()
        if version := target.version:
            with on_disk(version.checked(MODEL)) as folder:
                scores = measure(running_model(folder, experiments.spec.device), experiments)
                model = source.ModelSource.of(folder.path, version.entry.ref)
        else:
            model = source.fetch_model(str(target.place), offline_ok=True)
            scores = measure(running_model(source.model_of(model), experiments.spec.device), experiments)
        return scores.updated(revision=model.origin if model.commit or version else None, sha256=model.sha256)


KIND = SentenceEncoder()

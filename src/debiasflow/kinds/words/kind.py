"""Word vectors as a kind: each step of a run, and how they are measured."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from debiasflow.core.errors import InputError
from debiasflow.core.files import write_file
from debiasflow.core.progress import progress_of
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.several import parse_attributes, read_attributes
from debiasflow.io.sources.fetching import Source, fetch, require_known
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.base import Kind
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.targets import Target
from debiasflow.kinds.words.applying import write_transformed
from debiasflow.kinds.words.comparing import compare_candidate
from debiasflow.kinds.words.conversion import convert_cached, convert_on, discard_unless_words
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.measuring import measure_target
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.scores import WordScores
from debiasflow.kinds.words.settings import check_word_settings, word_ingredients
from debiasflow.methods.registry import METHODS, choose_method
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.runs.cluster import Cluster, connect, open_vectors
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Candidate, Converted, Fitted, Inputs, Workspace
from debiasflow.runs.workspaces import SCRATCH, writable_folder
from debiasflow.store.version import TRANSFORM, VECTORS

DEFAULT_METHOD = "blind"


class Words(Kind[Subspace, Transform]):
    noun = "word vectors"
    takes = ("wordlists", "analogies", "encoding", "skip_bad_tokens")
    metrics = WordMetrics

    def methods(self, spec: RunSpec) -> list[str]:
        attributes, methods = parse_attributes(read_attributes(spec.wordlists)), [DEFAULT_METHOD]
        for name in METHODS:
            with suppress(InputError):  # some methods take only two groups
                choose_method(name, attributes, {})
                methods.append(name)
        return list(dict.fromkeys(methods))

    def check_settings(self, target: Target, spec: RunSpec) -> None:
        check_word_settings(spec)
        if not target.version:
            require_known(spec.source)

    def prepare(self, target: Target, spec: RunSpec) -> Inputs:
        ingredients, started = word_ingredients(spec), time.time()
        if version := target.version:
            path = version.checked(VECTORS)
            source = Source(path, None, content_sha256(path), version.entry.ref, None, pinned=True)
        else:
            source = fetch(
                spec.source,
                sha256=spec.sha256,
                refresh=True,
                offline_ok=not spec.unattended,
                progress=progress_of("download"),
            )
        return Inputs(spec, target.kind, source, started, ingredients)

    def convert(self, inputs: Inputs, workspace: Workspace) -> Converted:
        progress = progress_of("convert")
        with connect(workspace.scheduler) as cluster:
            if cluster:
                path = writable_folder(workspace) / SCRATCH  # the workers can't reach this machine's cache
                notes = convert_on(cluster, path, inputs, progress)
            else:
                path, notes = convert_cached(inputs, progress)
        return Converted(inputs, workspace, path, notes)

    def direction(self, table: Converted) -> Subspace:
        try:
            with _fitting(table) as (fitting, _):
                return fitting.direction(**table.spec.direction.model_dump())
        except InputError:
            discard_unless_words(table)
            raise

    def fit(self, table: Converted, subspace: Subspace) -> Transform:
        with _fitting(table) as (fitting, _):
            return fitting.neutralize(subspace)

    def write(self, fitted: Fitted[Subspace, Transform], folder: Path) -> None:
        with _fitting(fitted.table) as (fitting, cluster):
            transform, source = fitting.equalize(fitted.transform), VectorFile(fitted.table.path)
            write_file(folder / TRANSFORM, transform.to_bytes())
            write_transformed(source, transform, folder / VECTORS, cluster, progress_of("equalize"))

    def compare(self, candidate: Candidate[Subspace]) -> tuple[WordMetrics, pa.Table | None]:
        experiments = Experiments.for_run(candidate.inputs, self.takes)
        with _fitting(candidate.table) as (fitting, cluster):
            return compare_candidate(candidate, fitting, experiments, cluster)

    def measure(self, target: Target, experiments: Experiments) -> WordScores:
        return measure_target(target, experiments)


@contextmanager
def _fitting(table: Converted) -> Iterator[tuple[Fitting, Cluster | None]]:
    spec = table.spec
    with connect(table.workspace.scheduler) as cluster:
        source = open_vectors(table.path, cluster)
        yield Fitting(source, table.inputs.attributes, spec.method, spec.method_options, spec.seed), cluster


KIND = Words()

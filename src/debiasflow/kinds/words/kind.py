"""Word vectors as a kind. The steps' modules are imported late, so that `load` stays quick."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate, write_file
from debiasflow.core.progress import progress_of
from debiasflow.core.text import read_small
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.formats.writing import write
from debiasflow.io.lists.analogies import parse_analogies
from debiasflow.io.lists.several import parse_attributes, read_attributes, stored_files
from debiasflow.io.sources.fetching import Source
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.base import Comparison, Found, Kind
from debiasflow.kinds.words import comparing, exporting
from debiasflow.kinds.words.applying import write_transformed
from debiasflow.kinds.words.embeddings import Embeddings, batch_of
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.opening import load_version, open_found
from debiasflow.methods.registry import METHODS, choose_method
from debiasflow.runs.cluster import Cluster, connect, open_vectors
from debiasflow.store.outputs import vectors_path
from debiasflow.store.parts import list_folders
from debiasflow.store.version import TRANSFORM, VECTORS, Version

if TYPE_CHECKING:
    import pyarrow as pa

    from debiasflow.gate.results import Metrics, Standing
    from debiasflow.io.formats.notes import ReadNotes
    from debiasflow.io.lists.types import WordLists
    from debiasflow.methods.subspace import Subspace
    from debiasflow.methods.transform import Transform
    from debiasflow.metrics.text_vectors import Encoder
    from debiasflow.runs.config import RunSpec
    from debiasflow.runs.values import Candidate, Converted, Fitted, Ingredients, Inputs, Workspace


@contextmanager
def fitting_of(table: Converted) -> Iterator[tuple[Fitting, Cluster | None]]:
    spec = table.spec
    with connect(table.workspace.scheduler) as cluster:
        source = open_vectors(table.path, cluster)
        yield Fitting(source, table.inputs.attributes, spec.method, spec.method_options, spec.seed), cluster


class Words(Kind):
    name, noun = "words", "word vectors"
    takes: ClassVar[Sequence[str]] = ("wordlists", "analogies", "encoding", "skip_bad_tokens")

    @property
    def metrics(self) -> type[Metrics]:
        from debiasflow.kinds.words.metrics import WordMetrics

        return WordMetrics

    def recognizes(self, source: object) -> bool:
        return isinstance(source, Embeddings)

    def spill(self, memory: Any, folder: Path) -> Path:
        write(batch_of(memory, "source"), file := folder / "embeddings.parquet")
        return file

    def default_method(self, spec: RunSpec) -> str:
        return "blind"

    def methods(self, spec: RunSpec) -> list[str]:
        attributes, able = parse_attributes(read_attributes(spec.wordlists)), []
        for name in METHODS:
            with suppress(InputError):
                choose_method(name, attributes, {})
                able.append(name)
        return able

    def check_settings(self, spec: RunSpec) -> None:
        from debiasflow.runs.downstream import text_columns

        choose_method(spec.method, parse_attributes(read_attributes(spec.wordlists)), spec.method_options)
        spec.recipe({})  # refuses an unknown encoding
        if spec.analogies:
            parse_analogies(read_small(locate(spec.analogies)), spec.analogies)
        if spec.data:
            text_columns(spec.data)
        elif spec.gate.max_tpr_gap is not None:
            raise InputError("`max_tpr_gap` needs labelled texts. Give them with --data, or under [data].")

    def fetch(self, found: Found, spec: RunSpec) -> Source:
        if not (version := found.version):
            return super().fetch(found, spec)
        with version.reading():
            path = version.checked(VECTORS)
            return Source(path, None, content_sha256(path), version.entry.ref, None, pinned=True)

    def ingredients(self, spec: RunSpec) -> Ingredients:
        from debiasflow.runs.downstream import read_data
        from debiasflow.runs.values import Ingredients

        files, method, unstored = read_attributes(spec.wordlists), METHODS[spec.method], {}
        if data := spec.data:
            columns = data.model_dump(exclude={"file", "vector_column"})
            unstored["data"] = {"sha256": read_data(data).sha256} | columns
        analogies = read_small(locate(spec.analogies)) if spec.analogies else None
        stored = stored_files(parse_attributes(files), method.for_training)
        return Ingredients(spec.recipe(method.options), files, stored, analogies, unstored)

    def convert(self, inputs: Inputs, workspace: Workspace) -> tuple[Path, ReadNotes]:
        from debiasflow.kinds.words.conversion import convert_cached, convert_on
        from debiasflow.runs.workspaces import SCRATCH, writable_folder

        with connect(workspace.scheduler) as cluster:
            if cluster:
                return convert_on(
                    cluster, writable_folder(workspace) / SCRATCH, inputs, progress_of("convert")
                )
            return convert_cached(inputs, progress_of("convert"))

    def direction(self, table: Converted) -> Subspace:
        with fitting_of(table) as (fitting, _):
            return fitting.direction(**table.spec.direction.model_dump())

    def about_direction(self, table: Converted, subspace: Subspace) -> Iterator[str]:
        for lists, own in zip(table.inputs.attributes, subspace.by_attribute, strict=True):
            sets, share = own.record["sets"], own.record["variance_explained"]
            used = f"{sum(each['used'] for each in sets)} of {len(sets)} definitional sets"
            name = lists.attribute.name
            yield f"The {name} direction is from {used}, and holds {share:.0%} of their variance."

    def neutralize(self, table: Converted, subspace: Subspace) -> Transform:
        with fitting_of(table) as (fitting, _):
            return fitting.neutralize(subspace)

    def equalize(self, fitted: Fitted, folder: Path) -> None:
        with fitting_of(fitted.table) as (fitting, cluster):
            transform, source = fitting.equalize(fitted.transform), VectorFile(fitted.table.path)
            write_file(folder / TRANSFORM, transform.to_bytes())
            write_transformed(source, transform, folder / VECTORS, cluster, progress_of("equalize"))

    def measure(self, candidate: Candidate) -> tuple[Metrics, pa.Table | None]:
        from debiasflow.kinds.words.measuring import Measurement

        with fitting_of(candidate.table) as (fitting, cluster):
            return Measurement(candidate, fitting, cluster).run()

    def distance(self, version: Version, candidate: Candidate) -> float | None:
        return comparing.mean_distance(version, candidate.path)

    def load(self, version: Version, restore_lengths: bool = False) -> Embeddings:
        return load_version(version, restore_lengths)

    def export(self, version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
        if (options["format"] or "").lower() in ("model", "onnx"):
            raise InputError(
                f"{version.entry.ref} holds word vectors, not a model.\n"
                "Choose another format, or publish a model with `debiasflow run hf://OWNER/NAME`."
            )
        path = vectors_path(out, options["format"])
        return exporting.described(exporting.export(version, path, **options))

    def vouch(self, version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
        return exporting.vouch(version, path, stamp)

    def changes(self, old: Version, new: Version, count: int) -> dict[str, Any]:
        return {"words": comparing.word_changes(old, new, count)}

    def recorded_settings(self, version: Version) -> Mapping[str, Any]:
        return {**version.manifest["settings"], "wordlists": tuple(map(str, list_folders(version)))}

    def copy_path(self, out: str, spec: RunSpec) -> Path:
        return vectors_path(out, None, *spec.input_files)

    def compare(self, version: Version, rebuilt: Candidate, copy: Path | None) -> Comparison:
        if copy:
            write(VectorFile(rebuilt.path), copy)
        return comparing.compare(version, rebuilt.path)

    def standing(self, found: Found, spec: RunSpec) -> Standing:
        from debiasflow.kinds.words.standing import word_standing

        return word_standing(found, spec)

    def encoder(self, found: Found, device: str | None = None) -> AbstractContextManager[Encoder]:
        return _mean_of_words(found)

    def attributes(self, found: Found) -> tuple[WordLists, ...]:
        if found.version:
            return parse_attributes(read_attributes(list_folders(found.version)))
        return found.memory._attributes if found.place is None else ()


@contextmanager
def _mean_of_words(found: Found) -> Iterator[Encoder]:
    from debiasflow.metrics.text_vectors import MeanOfWords

    if found.version:  # only the rows that the texts use are read
        with found.version.reading():
            yield MeanOfWords(found.version.vectors())
    else:
        yield MeanOfWords(batch_of(open_found(found, ReadOptions())))


KIND = Words()

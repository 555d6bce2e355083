"""A sentence encoder as a kind: where its steps differ from those for word vectors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from debiasflow.core.digests import describe_files
from debiasflow.core.errors import InputError
from debiasflow.core.progress import progress_of
from debiasflow.core.warning import warn
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.sources.hub_addresses import is_hub, split_address
from debiasflow.kinds.base import Comparison, Found
from debiasflow.kinds.encoder import exporting
from debiasflow.kinds.encoder.exporting import model_digests, stored_model
from debiasflow.kinds.encoder.model.folder import on_disk
from debiasflow.kinds.encoder.model.layout import TOKENIZER
from debiasflow.kinds.encoder.model.libraries import PACKAGES, require_libraries
from debiasflow.kinds.encoder.model.tokenizer_rules import without_added_names
from debiasflow.kinds.encoder.model.writing import write_model
from debiasflow.kinds.encoder.source import fetch_model, is_model, model_of, published_source
from debiasflow.kinds.encoder.token_sets import ENCODER_METHOD, definitional_rows, fit_token_sets, shared_rows
from debiasflow.kinds.encoder.token_table import convert_table
from debiasflow.kinds.words.kind import Words, fitting_of
from debiasflow.methods.transform import Transform
from debiasflow.store.version import MODEL, TRANSFORM, Version

if TYPE_CHECKING:
    import pyarrow as pa

    from debiasflow.gate.results import Metrics, Standing
    from debiasflow.io.formats.notes import ReadNotes
    from debiasflow.io.sources.fetching import Source
    from debiasflow.methods.subspace import Subspace
    from debiasflow.metrics.text_vectors import Encoder
    from debiasflow.runs.config import RunSpec
    from debiasflow.runs.values import Candidate, Converted, Fitted, Ingredients, Inputs, Workspace


class SentenceEncoder(Words):
    name, noun = "encoder", "a sentence encoder"
    takes: ClassVar[Sequence[str]] = (
        "wordlists",
        "search",
        "device",
        "hide_names",
        "keep_phrases",
        "rewrite_text",
    )
    packages = PACKAGES

    @property
    def metrics(self) -> type[Metrics]:
        from debiasflow.kinds.encoder.metrics import EncoderMetrics

        return EncoderMetrics

    def recognizes(self, source: object) -> bool:
        return isinstance(source, str) and is_model(source)

    def require_known(self, place: str) -> None:
        if is_hub(place):
            split_address(place)
        else:
            super().require_known(place)
        require_libraries()

    def default_method(self, spec: RunSpec) -> str:
        return ENCODER_METHOD

    def methods(self, spec: RunSpec) -> list[str]:
        return [ENCODER_METHOD]

    def check_settings(self, spec: RunSpec) -> None:
        super().check_settings(spec)
        require_libraries()
        if spec.method != ENCODER_METHOD:
            raise InputError(
                f"The method {spec.method!r} is for word vectors. In a sentence encoder it would leave words "
                f"such as he and she apart, and the layers above would still use them.\n"
                f"Use --method {ENCODER_METHOD}."
            )
        from debiasflow.kinds.encoder.settings import check

        check(spec)

    def ingredients(self, spec: RunSpec) -> Ingredients:
        from debiasflow.kinds.encoder.settings import with_own

        return with_own(super().ingredients(spec), spec)

    def recorded_settings(self, version: Version) -> Mapping[str, Any]:
        from debiasflow.kinds.encoder.settings import recorded

        return {**super().recorded_settings(version), **recorded(version)}

    def fetch(self, found: Found, spec: RunSpec) -> Source:
        if found.version:
            return published_source(found.version)
        return fetch_model(spec.source, spec.sha256, not spec.unattended, progress_of("download"))

    def convert(self, inputs: Inputs, workspace: Workspace) -> tuple[Path, ReadNotes]:
        from debiasflow.runs.workspaces import SCRATCH, writable_folder

        path = writable_folder(workspace) / SCRATCH
        return path, convert_table(model_of(inputs.source), path, progress_of("convert"))

    def direction(self, table: Converted) -> Subspace:
        tokens, settings = model_of(table.inputs.source).tokens, table.spec.direction
        with fitting_of(table) as (fitting, _):
            in_pieces = table.spec.rewrite_text is not False
            rows = definitional_rows(
                fitting.source, tokens, fitting.attributes, settings.pair or (), in_pieces
            )
            return replace(fitting, source=rows).direction(**settings.model_dump())

    def neutralize(self, table: Converted, subspace: Subspace) -> Transform:
        """No direction is removed, so this only finds the rows that will be shared."""
        from debiasflow.kinds.encoder.settings import NO_RULES, recipe_of

        tokens, recipe = model_of(table.inputs.source).tokens, recipe_of(table.inputs)
        if not recipe and table.spec.rewrite_text is not False:
            warn(NO_RULES)
        return fit_token_sets(tokens, table.inputs.attributes, table.spec.method_options, recipe, subspace)

    def equalize(self, fitted: Fitted, folder: Path) -> None:
        from debiasflow.kinds.encoder.model.tokenizer_rules import rewritten_files
        from debiasflow.kinds.encoder.settings import recipe_of

        super().equalize(fitted, folder)
        transform = Transform.from_bytes((folder / TRANSFORM).read_bytes())
        sets = shared_rows(transform, VectorFile(fitted.table.path).tokens)
        model, recipe = model_of(fitted.table.inputs.source), recipe_of(fitted.table.inputs)
        write_model(model, folder / MODEL, *sets, rewritten_files(model, recipe) if recipe else {})

    def measure(self, candidate: Candidate) -> tuple[Metrics, pa.Table | None]:
        from debiasflow.kinds.encoder.measuring import ModelMeasurement

        with fitting_of(candidate.table) as (fitting, _), on_disk(candidate.folder / MODEL) as written:
            return ModelMeasurement(candidate, fitting, written).run()

    def export(self, version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
        format = (options["format"] or ("" if Path(out).suffix else "model")).lower()
        if format in exporting.FOLDER_FORMATS:
            if options["limit"]:
                raise InputError("A model is exported whole. Leave out --limit.")
            return exporting.export_folder(version, out, format)
        written = super().export(version, out, **options)
        warn("This is the model's token table alone. --format model writes the whole model.")
        return written

    def vouch(self, version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
        return exporting.vouch(version, path, stamp) if path.is_dir() else super().vouch(version, path, stamp)

    def compare(self, version: Version, rebuilt: Candidate, copy: Path | None) -> Comparison:
        table = super().compare(version, rebuilt, copy)
        stored, model = stored_model(version), rebuilt.folder / MODEL
        digests = {name: file["sha256"] for name, file in describe_files(model).items()}
        differing = {name for name, _ in digests.items() ^ model_digests(version).items()}
        for name in [name for name in differing if name.endswith(TOKENIZER)]:
            if without_added_names((stored / name).read_bytes()) == without_added_names(
                (model / name).read_bytes()
            ):
                differing.remove(name)
        return replace(table, identical=table.identical and not differing)

    def standing(self, found: Found, spec: RunSpec) -> Standing:
        from debiasflow.kinds.encoder.standing import model_standing

        return model_standing(found, spec)

    def encoder(self, found: Found, device: str | None = None) -> AbstractContextManager[Encoder]:
        require_libraries()
        return _through_model(found, device)


@contextmanager
def _through_model(found: Found, device: str | None) -> Iterator[Encoder]:
    from debiasflow.kinds.encoder.model.running import RunningModel

    folder = stored_model(found.version) if found.version else fetch_model(str(found.place), None, True).path
    with on_disk(folder) as model:
        yield RunningModel(model, device)


KIND = SentenceEncoder()

"""A run's settings, from the config file and the flags that override it."""

import os
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import pydantic
from pydantic import Field, ValidationError, field_serializer, field_validator, model_validator

from debiasflow.core.arguments import Place, as_list, plain_value
from debiasflow.core.errors import InputError
from debiasflow.core.redaction import redact_address
from debiasflow.core.text import parse_toml, plain_key, read_small
from debiasflow.gate.thresholds import Number, Thresholds, Whole
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.lists.folder import BUNDLED
from debiasflow.io.sources.catalogue import CATALOGUE, DEFAULT_SOURCE
from debiasflow.io.sources.fetching import default_name
from debiasflow.methods.subspace import MIN_AGREEMENT, Estimator
from debiasflow.runs.settings import (
    SETTINGS,
    DataFields,
    GeneralFields,
    ResultFields,
    RunFields,
    SearchFields,
)
from debiasflow.store.names import is_name
from debiasflow.store.repository import latest_version

Table = dict[str, Any]

_PATH_KEYS = {"source", *(setting.key for setting in SETTINGS.values() if setting.is_path)}
_PLAINER = {
    "extra_forbidden": "There is no such key. docs/configuration.md lists the keys",
    "string_unicode": "The name is not valid UTF-8, so it can't be recorded. Rename it",
}


class _Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_min_length=1)

    @field_validator("*", mode="before")
    @classmethod
    def _plain(cls, value: Any) -> Any:
        return plain_value(value)


class DirectionSettings(_Settings):
    estimator: Estimator = "pca"
    components: Whole | None = Field(default=None, ge=1)
    min_agreement: Number = Field(default=MIN_AGREEMENT, ge=-1, le=1)
    keep_all_pairs: bool = False
    pair: tuple[str, str] | None = None


class DataSettings(DataFields, _Settings):
    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str | os.PathLike) else value

    @field_validator("group_column")
    @classmethod
    def _one_if_alone(cls, value: Any) -> Any:
        return value[0] if isinstance(value, tuple) and len(value) == 1 else value


class SearchSettings(SearchFields, _Settings):
    """The files of the user's own search."""

    text_column: str | tuple[str, ...] | None = None  # its flag is that of `[data]`


class ResultSettings(ResultFields, _Settings):
    """The settings that decide the result. The manifest records them, so none may be secret."""

    method_options: dict[str, Number] = {}
    direction: DirectionSettings = DirectionSettings()
    gate: Thresholds = Thresholds()
    seed: Whole = Field(default=0, ge=0, lt=2**32)


class Config(GeneralFields, ResultSettings):
    """The keys of the config file. Those that have a flag too are declared in settings.py."""

    source: str = DEFAULT_SOURCE
    data: DataSettings | None = None
    search: SearchSettings | None = None
    rewrite_text: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _text_column_of_documents(cls, settings: Any) -> Any:
        """--text-column is for the documents too. Beside labelled texts, they may still have `text`."""
        data, search = settings.get("data"), settings.get("search")
        if not (isinstance(data, dict) and isinstance(search, dict)):
            return settings
        if not (search.get("documents") and (column := data.get("text_column"))):
            return settings
        if len(data) == 1:
            return settings | {"data": None, "search": search | {"text_column": column}}
        return settings | {"search": search | {"text_column": search.get("text_column") or (column, "text")}}

    @field_validator("wordlists", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        if value is not None and not (value := as_list(value)):
            raise ValueError("Give at least one")
        return value

    @field_validator("webhook")
    @classmethod
    def _is_url(cls, value: str | None) -> str | None:
        if value and not value.startswith(("http://", "https://")):
            raise ValueError("Give a URL that starts with http:// or https://")
        return value

    @field_serializer("source", "store", "analogies", "dask", "webhook", when_used="json-unless-none")
    def _without_secrets(self, value: str, field: pydantic.FieldSerializationInfo) -> str:
        """Prefect stores and shows a flow's parameters as JSON. A webhook's whole URL is a secret."""
        return "(hidden)" if field.field_name == "webhook" else redact_address(value)

    def __repr_args__(self) -> Any:
        return self.model_dump(mode="json", exclude_unset=True).items()  # the JSON holds no secret

    @property
    def embedding_name(self) -> str:
        return default_name(self.source) if self.name is None else self.name

    @property
    def files(self) -> dict[str, str]:
        """Each file that a setting names, by the setting's name."""
        tables = {None: self, "data": self.data, "search": self.search}
        files = {}
        for setting in SETTINGS.values():
            if setting.metavar == "FILE" and (file := getattr(tables[setting.table], setting.key, None)):
                files[setting.name] = file
        return files

    @property
    def input_files(self) -> list[str]:
        """What no output may replace."""
        return [self.source, *self.files.values()]

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(self.encoding, self.skip_bad_tokens)

    def recipe(self, defaults: Mapping[str, float]) -> dict[str, Any]:
        """The settings for the manifest, with the method's `defaults` filled in."""
        reading = vars(self.read_options)
        recipe = self.model_dump(mode="json", include=set(ResultSettings.model_fields) - set(reading))
        # An option that was given as 8.0 is recorded as the default 8 is.
        recipe["method_options"] = {
            key: type(default)(self.method_options.get(key, default)) for key, default in defaults.items()
        }
        return recipe | {key: value for key, value in reading.items() if value}


class RunSpec(RunFields, Config):
    """The settings of one run, for the flow and its tasks.

    Args:
        **settings: Any keys of the config file, and `force` to publish even if nothing has changed.

    Example:
        >>> debiasflow.RunSpec(source="glove.txt.gz", gate={"max_drift": 0.1}).embedding_name
        'glove'
    """

    # Nobody would see a scheduled run's warning, so it fails where another run would use a cached download.
    unattended: bool = False
    origin: str | None = None  # what the record calls a source that was in memory, and is now a scratch file

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise InputError("\n".join(map(_explain, error.errors()))) from None


def load_specs(
    file: Place | None, flags: Mapping[str, Any], defaults: Mapping[str, Any] = {}
) -> list[RunSpec]:
    """One spec for each embedding. Flags outrank the file, which outranks `defaults`. None is ignored."""
    given = as_tables(flags)
    embeddings = _read_embeddings(Path(file)) if file else [{}]
    wanted = given.pop("name", None) if len(embeddings) > 1 else None
    if len(embeddings) > 1 and "source" in given:
        raise InputError(f"{file} names several embeddings, so it can't take a SOURCE. Pick one with --name.")
    specs: list[RunSpec] = []
    for written in embeddings:
        placed = _with_full_paths(written, Path(file or ".").absolute().parent)
        spec = RunSpec(**reduce(_merged, [as_tables(defaults), placed, given]))
        if "source" in written and "source" not in given:
            spec = _with_version_as_source(spec, written["source"], specs)
        specs.append(spec)
    names = [spec.embedding_name for spec in specs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{file}: two embeddings are called {repeated[0]!r}. Give each its own `name`.")
    if wanted not in (None, *names):
        raise InputError(f"{file} has no embedding {wanted!r}. It has {', '.join(names)}.")
    return [spec for spec in specs if wanted in (None, spec.embedding_name)]


def load_spec(file: Place | None, flags: Mapping[str, Any]) -> RunSpec:
    first, *others = load_specs(file, flags)
    if others:
        raise InputError(
            f"{file} names several embeddings. Pick one with --name; `check` needs a file of one."
        )
    return first


def as_tables(flags: Mapping[str, Any]) -> Table:
    """The flags that were given, shaped as in the config file."""
    shaped: Table = {}
    for name, value in flags.items():
        setting = SETTINGS.get(name)
        if value is None:
            continue
        if setting and setting.table:
            shaped.setdefault(setting.table, {})[setting.key] = value
        else:
            shaped[name] = value
    return shaped


def _read_embeddings(file: Path) -> list[Table]:
    """The checked settings of each `[[embeddings]]` table, with the keys above them filled in."""
    shared = _plain_keys(parse_toml(read_small(file), str(file)))
    tables = shared.pop("embeddings", [{}])
    if not isinstance(tables, list) or {type(table) for table in tables} != {dict}:
        raise InputError(f"{file}: write each embedding as a table of its own, headed [[embeddings]].")
    for table in (shared, *tables):
        if isinstance(table.get("data"), str):
            table["data"] = {"file": table["data"]}
    embeddings = [_merged(shared, table) for table in tables]
    for number, settings in enumerate(embeddings, 1):
        try:
            Config(**settings)
        except ValidationError as error:
            place = f"{file}, embedding {number}" if len(embeddings) > 1 else file
            raise InputError("\n".join(f"{place}: {_explain(fault)}" for fault in error.errors())) from None
    return embeddings


def _with_full_paths(value: Any, folder: Path, key: str = "") -> Any:
    """A path in the file starts from the file's folder, so that a schedule finds it from anywhere."""
    if isinstance(value, dict):
        return {name: _with_full_paths(inner, folder, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_full_paths(inner, folder, key) for inner in value]
    if key not in _PATH_KEYS or not isinstance(value, str) or "://" in value:
        return value
    path = folder / Path(value).expanduser()
    if key == "source" and (value in CATALOGUE or ("@" in value and not path.exists())):
        return value
    if key == "wordlists" and value in BUNDLED and not path.exists():
        return value
    return str(path)


def _with_version_as_source(spec: RunSpec, source: str, earlier: list[RunSpec]) -> RunSpec:
    """A bare `source` that is no file is a version, if the store has that name or is about to get it."""
    if source in CATALOGUE or not is_name(source) or Path(spec.source).exists():
        return spec
    if source in [other.embedding_name for other in earlier] or latest_version(spec.store, source):
        return spec.model_copy(update={"source": f"{source}@latest", "name": spec.name or source})
    return spec


def _plain_keys(value: Any) -> Any:
    """So that `Max-Drift` means `max_drift`."""
    if not isinstance(value, dict):
        return list(map(_plain_keys, value)) if isinstance(value, list) else value
    table = {plain_key(key): _plain_keys(inner) for key, inner in value.items()}
    if len(table) < len(value):
        raise InputError(f"The config file sets one of these keys twice: {', '.join(value)}.")
    return table


def _merged(base: Table, override: Table) -> Table:
    merged = base | override
    for key, value in override.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = base[key] | value
    return merged


def _explain(error: Mapping[str, Any]) -> str:
    """Never quotes the value, which may hold a credential."""
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    return f"{key}: {_PLAINER.get(error['type'], error['msg'].removeprefix('Value error, '))}."

"""A run's settings, from the config file and the flags that override it."""

import difflib
import os
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FieldSerializationInfo,
    ValidationError,
    field_serializer,
    model_validator,
)

from debiasflow.core.errors import InputError
from debiasflow.core.redaction import redact
from debiasflow.core.text import key_place, parse_toml, plain_key, read_small, refuse_if_any
from debiasflow.gate.thresholds import Number, Thresholds, Whole
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.lists.folder import BUNDLED
from debiasflow.io.sources.catalogue import CATALOGUE, DEFAULT_SOURCE
from debiasflow.io.sources.fetching import default_name
from debiasflow.methods.registry import METHODS, unknown_method
from debiasflow.methods.subspace import MIN_AGREEMENT, Estimator
from debiasflow.store.names import DEFAULT_STORE, is_name
from debiasflow.store.repository import Store

Place = Annotated[
    str,
    Field(min_length=1),
    BeforeValidator(lambda value: str(value) if isinstance(value, os.PathLike) else value),
]

_STRICT = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
_PATH_KEYS = (
    "source",
    "store",
    "wordlists",
    "analogies",
    "file",
    "sign_key",
    "documents",
    "queries",
    "names",
    "relevance",
    "hide_names",
    "keep_phrases",
)
# Where pydantic's own message speaks of tuples and patterns.
_PLAINER = {
    "wordlists": 'Give a folder or a bundled set, or a list of them like ["gender", "religion"]',
    "file": "Give the file of labelled texts, with --data or as `file` under [data]",
    "pair": 'Give two words, like ["she", "he"]',
    "webhook": "Give a URL that starts with http:// or https://",
}


def _as_several(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def _one_if_alone(value: Any) -> Any:
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


class DirectionSettings(BaseModel):
    model_config = _STRICT

    estimator: Estimator = "pca"
    components: Whole | None = Field(default=None, ge=1)
    min_agreement: Number = Field(default=MIN_AGREEMENT, ge=-1, le=1)
    keep_all_pairs: bool = False
    pair: tuple[str, str] | None = None


class DataSettings(BaseModel):
    model_config = _STRICT

    file: Place | None = None  # records are their own data
    text_column: str = "text"
    label_column: str = "label"
    group_column: Annotated[str | tuple[str, ...] | None, BeforeValidator(_one_if_alone)] = None
    vector_column: str | None = None
    person_column: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str | os.PathLike) else value


class SearchSettings(BaseModel):
    """The files of the user's own search."""

    model_config = _STRICT

    documents: Place | None = None
    queries: Place | None = None
    names: Place | None = None
    relevance: Place | None = None


# The tables of the config file whose keys are flags of their own.
_FLAG_TABLES = {
    "data": {"data": "file"} | {key: key for key in DataSettings.model_fields},
    "search": {key: key for key in SearchSettings.model_fields},
}


class Recipe(BaseModel):
    """The settings that decide the result. The manifest records them, so none may be secret."""

    model_config = _STRICT

    method: str = "blind"  # unless it is given, the kind chooses
    method_options: dict[str, Number] = {}
    direction: DirectionSettings = DirectionSettings()
    gate: Thresholds = Thresholds()
    seed: Whole = Field(default=0, ge=0, lt=2**32)
    encoding: str | None = None
    skip_bad_tokens: bool = False


class Config(Recipe):
    """The keys of the config file."""

    source: Place = Field(default=DEFAULT_SOURCE, repr=False)
    kind: str | None = None  # by default, the source shows it
    sha256: str | None = None
    name: str | None = None
    store: Place = DEFAULT_STORE
    wordlists: Annotated[tuple[Place, ...], BeforeValidator(_as_several), Field(min_length=1)] | None = None
    analogies: Place | None = None
    data: DataSettings | None = None
    search: SearchSettings | None = None
    device: str | None = None
    hide_names: Place | None = None
    keep_phrases: Place | None = None
    rewrite_text: bool | None = None
    sign_key: Place | None = None
    dask: str | None = Field(default=None, repr=False)
    webhook: str | None = Field(default=None, repr=False, pattern="^https?://")

    @field_serializer("source", "store", "analogies", "dask", "webhook", when_used="json-unless-none")
    def _without_secrets(self, value: str, field: FieldSerializationInfo) -> str:
        """Prefect stores and shows a flow's parameters as JSON. A webhook's whole URL is a secret."""
        return "(hidden)" if field.field_name == "webhook" else redact(value)

    @property
    def embedding_name(self) -> str:
        return default_name(self.source) if self.name is None else self.name

    @property
    def input_files(self) -> list[str | None]:
        """What no output may replace."""
        search = vars(self.search).values() if self.search else ()
        return [
            self.source,
            self.analogies,
            self.sign_key,
            self.data.file if self.data else None,
            *search,
            self.hide_names,
            self.keep_phrases,
        ]

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(self.encoding, self.skip_bad_tokens)

    def recipe(self, usual: Mapping[str, float]) -> dict[str, Any]:
        """With the method's `usual` options filled in. One given as 8.0 is recorded as the usual 8 is."""
        given = self.method_options
        recipe = self.model_dump(mode="json", include=set(Recipe.model_fields) - set(vars(self.read_options)))
        recipe["method_options"] = {key: type(value)(given.get(key, value)) for key, value in usual.items()}
        return recipe | {key: value for key, value in vars(self.read_options).items() if value}


class RunSpec(Config):
    """The settings of one run, for the flow and its tasks.

    Args:
        **settings: Any keys of the config file, and `force` to publish even if nothing has changed.

    Example:
        >>> debiasflow.RunSpec(source="glove.txt.gz", gate={"max_drift": 0.1}).embedding_name
        'glove'
    """

    force: bool = False
    # Nobody would see a scheduled run's warning, so it fails where another run would use a cached download.
    unattended: bool = False
    origin: str | None = None  # what the record calls a source that was in memory, and is now a scratch file

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise InputError("\n".join(map(_explain, error.errors()))) from None


def load_specs(
    file: Path | None, flags: Mapping[str, Any], defaults: Mapping[str, Any] = {}
) -> list[RunSpec]:
    """One spec for each embedding. Flags outrank the file, which outranks `defaults`. None is ignored."""
    content = read_small(file) if file else b""
    shared = _plain_keys(parse_toml(content, str(file)), str(file))
    entries = shared.pop("embeddings", [{}])
    if not (isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries)):
        raise InputError(f"{file}: write each embedding as a table of its own, headed [[embeddings]].")
    given, fallback = _given(flags), _given(defaults)
    mode = {key: given.pop(key) for key in ("force", "unattended", "origin") if key in given}
    wanted = given.pop("name", None) if len(entries) > 1 else None
    if len(entries) > 1 and "source" in given:
        raise InputError(f"{file} names several embeddings, so it can't take a SOURCE. Pick one with --name.")

    def place(index: int, keys: Sequence[str | int]) -> str:
        if keys[0] in given and (keys[0] not in _FLAG_TABLES or keys[-1] in given[keys[0]]):
            return ""
        own = entries[index].get(keys[0])
        is_own = own is not None and (not isinstance(own, dict) or all(key in own for key in keys[1:2]))
        return f"{key_place(content, str(file), ['embeddings', index, *keys] if is_own else keys)}: "

    configs: list[Config] = []
    faults = []
    for index, entry in enumerate(entries):
        settings = reduce(_merged, [fallback, *(_relative_to(file, each) for each in (shared, entry)), given])
        if (
            isinstance(method := settings.get("method"), str)
            and method not in METHODS
            and "kind" not in settings
        ):
            faults.append(f"{place(index, ['method'])}{unknown_method(method)}")
        try:
            config = Config(**settings)
            written = (shared | entry).get("source")
            if "source" not in given and written and _is_version(written, config, configs):
                config = config.model_copy(update={"source": f"{written}@latest"})
            configs.append(config)
        except ValidationError as error:
            faults += [place(index, each["loc"]) + _explain(each) for each in error.errors()]
    refuse_if_any(list(dict.fromkeys(faults)))
    names = [config.embedding_name for config in configs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{file}: two embeddings are called {repeated[0]!r}. Give each its own `name`.")
    if wanted not in (None, *names):
        raise InputError(f"{file} has no embedding {wanted!r}. It has {', '.join(names)}.")
    chosen = [each for each in configs if wanted in (None, each.embedding_name)]
    return [RunSpec(**{key: getattr(each, key) for key in each.model_fields_set}, **mode) for each in chosen]


def load_spec(file: Path | None, flags: Mapping[str, Any]) -> RunSpec:
    first, *others = load_specs(file, flags)
    if others:
        raise InputError(f"{file} names several embeddings, and this command takes one. Pick it with --name.")
    return first


def _is_version(source: str, config: Config, earlier: list[Config]) -> bool:
    """Whether a bare `source` in the file is no file there, but a name that is or will be in the store."""
    if source in CATALOGUE or not is_name(source) or Path(config.source).exists():
        return False
    return any(other.embedding_name == source for other in earlier) or bool(
        Store(config.store).latest(source)
    )


def _given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were given, shaped as in the config file."""
    given = {key: value for key, value in flags.items() if value is not None}
    for name, keys in _FLAG_TABLES.items():
        if table := {key: given.pop(flag) for flag, key in keys.items() if flag in given}:
            given[name] = table
    return given


def _plain_keys(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_plain_keys(inner, name) for inner in value]
    if not isinstance(value, dict):
        return value
    keys = list(map(plain_key, value))
    refuse_if_any([f"{name}: `{key}` is set twice." for key in sorted(set(keys)) if keys.count(key) > 1])
    return {key: _plain_keys(inner, name) for key, inner in zip(keys, value.values(), strict=True)}


def _merged(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    tables = [key for key in own if isinstance(own[key], dict) and isinstance(shared.get(key), dict)]
    return shared | own | {key: shared[key] | own[key] for key in tables}


def _relative_to(file: Path | None, table: dict[str, Any]) -> dict[str, Any]:
    """A path in the file starts from the file's folder, so that a schedule finds it from anywhere."""

    def placed(key: str, value: Any) -> Any:
        if key == "wordlists" and isinstance(value, list):
            return [placed(key, each) for each in value]
        if key == "data" or (key == "search" and isinstance(value, dict)):
            table = value if isinstance(value, dict) else {"file": value}
            return {name: placed(name, inner) for name, inner in table.items()}
        if not (file and key in _PATH_KEYS and value and isinstance(value, str) and "://" not in value):
            return value
        path = file.absolute().parent / Path(value).expanduser()
        may_be_name = value in BUNDLED if key == "wordlists" else key == "source" and "@" in value
        is_name = (may_be_name and not path.exists()) or (key == "source" and value in CATALOGUE)
        return value if is_name else str(path)

    return {key: placed(key, value) for key, value in table.items()}


def _explain(error: Mapping[str, Any]) -> str:
    """Never quotes the value, which may hold a credential."""
    keys = [key for key in error["loc"] if isinstance(key, str)]
    if error["type"] == "string_unicode":
        return f"{'.'.join(keys)}: The name is not valid UTF-8, so it can't be recorded. Rename it."
    if error["type"] != "extra_forbidden":
        return f"{'.'.join(keys)}: {_PLAINER.get(keys[-1], error['msg'].removeprefix('Value error, '))}."
    known = {key: f"`{key}` at the top of the file" for key in Config.model_fields}
    known |= {key: f"`{key}` under [gate]" for key in Thresholds.model_fields}
    known |= {key: f"`{key}` under [direction]" for key in DirectionSettings.model_fields}
    known |= {key: f"`{key}` under [data]" for key in DataSettings.model_fields}
    known |= {key: f"`{key}` under [search]" for key in SearchSettings.model_fields}
    hint = "".join(
        f" Did you mean {known[near]}?" for near in difflib.get_close_matches(keys[-1], known, n=1)
    )
    return f"unknown key {'.'.join(keys)!r}.{hint}"

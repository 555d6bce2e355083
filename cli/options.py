"""Arguments and flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from debiasflow.api.settings import SETTINGS, Setting, settings_of

# The settings that were given as flags, by their Python names.
Flags = dict[str, Any]

_SOURCE = "A catalogue name, path, URL, hf:// model or REF."
Source = Annotated[str, Argument(metavar="SOURCE", help=_SOURCE)]
RunSource = Annotated[str | None, Argument(metavar="[SOURCE]", help=f"{_SOURCE} Default: glove.6B.50d.")]
CheckSource = Annotated[
    str | None,
    Argument(metavar="[SOURCE]", help=f"{_SOURCE} Or an ONNX folder, or a /v1/embeddings address."),
]
Ref = Annotated[str, Argument(metavar="REF", help="NAME, NAME@3 or NAME@alias.")]
Store = Annotated[str, Option(metavar="PLACE", help="A folder or an s3:// prefix.")]
ConfigFile = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings. Flags override them.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]
Count = Annotated[int, Option("--count", "-n", min=1, help="How many to show.")]
Reason = Annotated[str, Option(help="Why. It goes into the log.")]
By = Annotated[str, Option(metavar="WHO", help="Who, for the log. Default: your login name.")]


def _option(setting: Setting) -> Any:
    flag = f"--{setting.name.replace('_', '-')}"
    if setting.is_switch:
        return Option(flag, help=setting.help)
    return Option(flag, metavar=setting.metavar, help=setting.help)


# For the commands that take only one or two of a run's settings.
OptionalStore = Annotated[str | None, _option(SETTINGS["store"])]
Wordlists = Annotated[list[str] | None, _option(SETTINGS["wordlists"])]
VectorColumn = Annotated[str | None, _option(SETTINGS["vector_column"])]
Dask = Annotated[str | None, _option(SETTINGS["dask"])]
Encoding = Annotated[str | None, _option(SETTINGS["encoding"])]
SkipBadTokens = Annotated[bool, _option(SETTINGS["skip_bad_tokens"])]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of its settings. Its first parameter receives those that were given."""
    settings = settings_of(command.__name__)

    @wraps(command)
    def with_flags(**values: Any) -> None:
        flags = {setting.name: values.pop(setting.name) for setting in settings}
        command({name: value for name, value in flags.items() if value not in (None, False, [])}, **values)

    written = list(inspect.signature(command).parameters.values())[1:]
    signature = inspect.Signature([*written, *map(_parameter, settings)])
    vars(with_flags)["__signature__"] = signature
    with_flags.__annotations__ = {name: value.annotation for name, value in signature.parameters.items()}
    return with_flags


def _parameter(setting: Setting) -> inspect.Parameter:
    value: Any = bool if setting.is_switch else list[str] if setting.is_list else str
    annotation = Annotated[value | None, _option(setting)]
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )

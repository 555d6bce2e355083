"""Arguments and flags that several commands share, and how a function becomes a command."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from debiasflow.api.settings import SETTINGS, Setting, settings_of
from debiasflow.cli.output import Result, show, show_json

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
AllowedSigners = Annotated[
    str | None,
    Option(metavar="FILE", help="Check signatures against these names and keys (OpenSSH's format)."),
]


def _option(setting: Setting) -> Any:
    return Option(setting.flag, metavar=None if setting.is_switch else setting.metavar, help=setting.help)


# For the commands that take only one or two of a run's settings.
OptionalStore = Annotated[str | None, _option(SETTINGS["store"])]
SignKey = Annotated[str | None, _option(SETTINGS["sign_key"])]
Wordlists = Annotated[list[str] | None, _option(SETTINGS["wordlists"])]
VectorColumn = Annotated[str | None, _option(SETTINGS["vector_column"])]
Dask = Annotated[str | None, _option(SETTINGS["dask"])]
Encoding = Annotated[str | None, _option(SETTINGS["encoding"])]
SkipBadTokens = Annotated[bool, _option(SETTINGS["skip_bad_tokens"])]


def as_command(function: Callable[..., Result | None]) -> Callable[..., None]:
    """Add the flags that the function doesn't spell out, and print its result.

    A parameter `flags` stands for the command's settings. A function that returns a `Result` gets --json.
    """
    signature = inspect.signature(function)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "flags"]
    settings = settings_of(function.__name__)
    has_result = signature.return_annotation is Result
    if has_result:
        parameters.append(_keyword("as_json", Json, False))
    for setting in settings:
        value: Any = bool if setting.is_switch else list[str] if setting.is_list else str
        parameters.append(_keyword(setting.name, Annotated[value | None, _option(setting)], None))

    @wraps(function)
    def command(**arguments: Any) -> None:
        as_json = has_result and arguments.pop("as_json")
        if settings:
            flags = {setting.name: arguments.pop(setting.name) for setting in settings}
            arguments["flags"] = {name: flag for name, flag in flags.items() if flag not in (None, False, [])}
        result = function(**arguments)
        if result is None:
            return
        if as_json:
            show_json(result.record)
        else:
            show(result.lines)
        if not result.ok:
            raise Exit(1)

    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

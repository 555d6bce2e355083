"""Checks of what callers pass, so that a slip is named where it was made."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, get_args

from debiasflow.core.errors import InputError, outside_failures

if TYPE_CHECKING:  # the store's commands use this file, and should not wait for NumPy and pyarrow
    from debiasflow.core.batch import Matrix

Place = str | os.PathLike[str]
Places = Place | list[Place] | list[str] | tuple[Place, ...]
Given = ParamSpec("Given")
Result = TypeVar("Result")


def refusal(name: str, expected: str, value: object) -> InputError:
    return InputError(f"`{name}` must be {expected}, not {reprlib.repr(value)}.")


def text(value: object, name: str) -> str:
    # A command-line argument that isn't UTF-8 arrives with surrogates, which no token holds.
    if not isinstance(value, str) or value != value.encode(errors="replace").decode():
        raise refusal(name, "text", value)
    return value


def texts(values: object, name: str) -> list[str]:
    """One string counts as a list of one."""
    if isinstance(values, str):
        values = [values]
    if not isinstance(values, Iterable) or isinstance(values, bytes):
        raise refusal(name, "a list of strings", values)
    return [str(text(value, f"{name}[{at}]")) for at, value in enumerate(values)]


def row_order(values: object, name: str) -> list[str]:
    # A tokenizer's dict is seldom in the order of its ids, and a set has no order at all.
    if isinstance(values, str | Mapping | set | frozenset):
        raise InputError(
            f"Pass `{name}` as a list in row order; for a dict of ids, sorted(ids, key=ids.get)."
        )
    return texts(values, name)


def whole(value: object, name: str, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise refusal(name, f"a whole number, at least {minimum}", value)
    return int(value)


def seed(value: object) -> int:
    if (number := whole(value, "seed", 0)) >= 2**32:
        raise refusal("seed", "below 2**32", value)
    return number


def flag(value: object, name: str) -> bool:
    if type(value).__name__ != "bool":  # Python's or NumPy's
        raise refusal(name, "True or False", value)
    return bool(value)


def choice(value: object, name: str, literal: Any) -> None:
    if not isinstance(value, str) or value not in get_args(literal):
        raise refusal(name, f"one of {', '.join(get_args(literal))}", value)


def place(value: object, name: str) -> str:
    """Never quotes the value, which may hold a credential."""
    if not isinstance(value, str | os.PathLike) or not str(value) or "\0" in str(value):
        raise InputError(f"`{name}` must be a path or a name, as a string or a Path.")
    return str(value)


def places(value: object, name: str) -> list[str]:
    """One place counts as a list of one."""
    return [place(each, name) for each in (value if isinstance(value, list | tuple) and value else [value])]


def numbers(value: Any, name: str, dtype: Any = "float64") -> "Matrix":
    """An array of one or two dimensions."""
    import numpy as np

    try:
        array = np.asarray(value)
        with np.errstate(over="ignore"):
            converted = array.astype(dtype, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise refusal(name, "real numbers, in rows of one length", value) from None
    if converted.ndim not in (1, 2) or not converted.size:
        raise InputError(f"`{name}` must be a vector or a matrix, not of shape {converted.shape}.")
    return converted


_CHECKS: dict[Any, Callable[[Any, str], Any]] = {str: text, bool: flag, int: whole, Place: place}
_OPTIONAL = {kind | None: check for kind, check in _CHECKS.items()}


def checked(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Checks each argument whose annotation is in `_CHECKS`, and runs the function in `outside_failures`."""
    # pydantic's `validate_call` would double the time that the store's commands take to start.
    kinds = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}

    def check(value: object, name: str) -> Any:
        chosen = (_CHECKS if value is None else _CHECKS | _OPTIONAL).get(kinds.get(name))
        return chosen(value, name) if chosen else value

    @wraps(function)
    def call(*args: Any, **named: Any) -> Result:
        by_position = [*map(check, args, kinds), *args[len(kinds) :]]
        with outside_failures():
            return function(*by_position, **{name: check(value, name) for name, value in named.items()})

    return call


def as_flags(given: dict[str, Any]) -> tuple[Path | None, dict[str, Any]]:
    """The config file, and the other arguments as the command's flags."""
    checks: dict[str, Any] = {
        "force": flag,
        "skip_bad_tokens": flag,
        "wordlists": places,
        "group_column": places,
    }
    flags = {key: checks.get(key, place)(value, key) for key, value in given.items() if value is not None}
    config: Any = flags.pop("config", None)
    return config and Path(config), flags

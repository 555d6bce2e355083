"""Checks of what callers pass, so that a slip is named where it was made. pydantic does the checking."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, wraps
from pathlib import PurePath
from typing import Annotated, Any, ParamSpec, TypeVar

from annotated_types import Ge, Lt, MinLen

from debiasflow.core.errors import InputError, outside_failures

Place = str | os.PathLike[str]
# Where a function takes several places or words, one counts as a list of one.
Places = Place | Sequence[Place]
Words = str | Iterable[str]
Seed = Annotated[int, Ge(0), Lt(2**32)]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Checks each argument against its annotation, and runs the function in `outside_failures`.

    An `int` is a count, and so at least 1. `Any` and our own classes are left to the function.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Result:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if value is not parameter.default:
                bound.arguments[name] = valid(value, parameter.annotation, name)
        with outside_failures():
            return function(*bound.args, **bound.kwargs)

    return call


def valid(value: Any, annotation: Any, name: str) -> Any:
    """The value as a plain string, number or list. An error never quotes it, since it may hold a secret."""
    if isinstance(annotation, type) and annotation.__module__ != "builtins":
        return value
    # Importing pydantic would slow `load` by a third, and its usual arguments are plainly right.
    if annotation is bool and isinstance(value, bool):
        return value
    if annotation in (str, str | None) and type(value) is str and value.isprintable():
        return value
    is_place = annotation in (Place, Place | None) and isinstance(value, str | PurePath)
    if is_place and str(value) and str(value).isprintable():
        return str(value)

    from pydantic import ValidationError

    try:
        return _adapter(annotation).validate_python(plain_value(value))
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"[{index}]" for index in fault["loc"] if isinstance(index, int))
        message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if fault["type"] == "string_unicode":
            message = "must be text, and is not valid UTF-8"
        separator = ":" if message[0].isupper() else ""
        raise InputError(f"`{name}{where}`{separator} {message.replace('should be', 'must be')}.") from None


@cache
def _adapter(annotation: Any) -> Any:
    from pydantic import BeforeValidator, ConfigDict, PlainValidator, TypeAdapter

    path = Annotated[str, PlainValidator(_path)]
    rules: dict[Any, Any] = {
        int: Annotated[int, Ge(1)],
        Place: path,
        Places: Annotated[list[path], MinLen(1), BeforeValidator(as_list)],
        Words: Annotated[list[str], BeforeValidator(as_list)],
    }
    rules[tuple[str, str]] = Annotated[tuple[str, str], BeforeValidator(lambda pair: tuple(as_list(pair)))]
    rules |= {plain | None: rule | None for plain, rule in rules.items()}
    # Any limit on strings makes pydantic decode them, and so refuse one that is not UTF-8.
    config = ConfigDict(strict=True, allow_inf_nan=False, str_min_length=0)
    return TypeAdapter(rules.get(annotation, annotation), config=config)


def _path(value: object) -> str:
    """A file's name need not be UTF-8, as pydantic's own strings must."""
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("must be a path or a name, as a string or a Path")
    return value


def plain_value(value: Any) -> Any:
    """A Path as a string, and one of NumPy's scalars as Python's."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "shape", None) == () else value


def as_list(value: Any) -> list[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        value = [value]
    return list(map(plain_value, value))


def in_row_order(words: Any, name: str) -> list[str]:
    # A tokenizer's dict is seldom in the order of its ids, and a set has no order at all.
    if isinstance(words, str | Mapping | set | frozenset):
        raise InputError(
            f"Pass `{name}` as a list in row order; for a dict of ids, sorted(ids, key=ids.get)."
        )
    return list(valid(words, Words, name))


def numbers(value: Any, name: str, dtype: Any = "float64") -> Any:
    """An array of one or two dimensions."""
    import numpy as np

    try:
        with np.errstate(over="ignore"):
            array = np.asarray(value).astype(dtype, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must be real numbers, in rows of one length.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"`{name}` must be a vector or a matrix, not of shape {array.shape}.")
    return array


def is_data_frame(value: object) -> bool:
    """Without importing pandas."""
    return hasattr(value, "iloc") and hasattr(value, "columns")

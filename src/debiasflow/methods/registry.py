"""Every method, by the name that `--method` takes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from importlib.metadata import entry_points
from numbers import Real

from debiasflow.core.errors import InputError
from debiasflow.core.warning import warn
from debiasflow.io.lists.types import WordLists
from debiasflow.methods.blind import BLIND
from debiasflow.methods.contract import Method
from debiasflow.methods.deep import DEEP
from debiasflow.methods.double_hard import DOUBLE_HARD
from debiasflow.methods.half_sibling import HALF_SIBLING
from debiasflow.methods.hard import HARD
from debiasflow.methods.inlp import INLP
from debiasflow.methods.leace import LEACE
from debiasflow.methods.soft import SOFT

ENTRY_POINT_GROUP = "debiasflow.methods"

_BUILT_IN = {
    "hard": HARD,
    "soft": SOFT,
    "double-hard": DOUBLE_HARD,
    "half-sibling": HALF_SIBLING,
    "inlp": INLP,
    "leace": LEACE,
    "deep": DEEP,
    "blind": BLIND,
}


class _Methods(Mapping[str, Method]):
    """The built-in methods, then those of other packages, each imported when it is first asked for.

    Asking for a broken one raises `InputError`. Iteration skips it with a warning.
    """

    def __getitem__(self, name: str) -> Method:
        return _BUILT_IN[name] if name in _BUILT_IN else _load_plugin(name)

    def __contains__(self, name: object) -> bool:
        return name in _BUILT_IN or name in _plugin_names()

    def __iter__(self) -> Iterator[str]:
        yield from _BUILT_IN
        for name in _plugin_names():
            try:
                _load_plugin(name)
            except InputError as error:
                warn(str(error), stacklevel=2)
            else:
                yield name

    def __len__(self) -> int:
        return sum(1 for _ in self)


METHODS: Mapping[str, Method] = _Methods()


def _plugin_names() -> list[str]:
    """A package can't replace a built-in method, or a version's record would no longer say what made it."""
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names - _BUILT_IN.keys())


def _load_plugin(name: str) -> Method:
    entries = list(entry_points(group=ENTRY_POINT_GROUP, name=name))
    if not entries:
        raise KeyError(name)
    packages = " and ".join(sorted(entry.dist.name for entry in entries if entry.dist))
    if len(entries) > 1:
        raise InputError(f"The packages {packages} each offer a method {name!r}. Uninstall one.")
    where = f"The method {name!r} of the package {packages}"
    try:
        method = entries[0].load()
    except Exception as error:  # another package's import can fail in any way
        raise InputError(f"{where} could not be loaded: {type(error).__name__}: {error}") from error
    if not isinstance(method, Method) or not is_dataclass(method.eraser):
        raise InputError(f"{where} must be a debiasflow.methods.Method whose `eraser` is a dataclass.")
    return method


def known_methods() -> list[str]:
    return [*_BUILT_IN, *_plugin_names()]


def choose_method(name: str, attributes: Sequence[WordLists], options: Mapping[str, float]) -> Method:
    """Refuses a method that doesn't suit these attributes, and an option that it doesn't take."""
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. The methods are {', '.join(known_methods())}.")
    method = METHODS[name]
    if len(attributes) > 1 and not method.many_attributes:
        able = ", ".join(other for other, candidate in METHODS.items() if candidate.many_attributes)
        raise InputError(f"The method {name!r} treats one attribute at a time. These treat several: {able}.")
    attribute = max(attributes, key=lambda lists: len(lists.attribute.groups)).attribute
    if len(attribute.groups) > 2 and not method.many_groups:
        able = ", ".join(other for other, candidate in METHODS.items() if candidate.many_groups)
        raise InputError(
            f"The method {name!r} takes two groups, and {attribute.name} has {len(attribute.groups)}. "
            f"These take more: {able}."
        )
    if unknown := sorted(options.keys() - method.options.keys()):
        known = ", ".join(method.options) or "none"
        raise InputError(f"The method {name!r} has no option {unknown[0]!r}. Its options: {known}.")
    for option, value in options.items():
        low, high = method.limits.get(option, (-math.inf, math.inf))
        whole = isinstance(method.options[option], int)
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not is_number or not low <= value <= high or (whole and value % 1):
            wanted = "a whole number" if whole else "a number"
            raise InputError(
                f"The option {option!r} of the method {name!r} takes {wanted} "
                f"from {low:,} to {high:,}, not {value!r}."
            )
    return method

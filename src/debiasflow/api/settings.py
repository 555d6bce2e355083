"""Gives a public function the settings of runs/settings.py as keywords."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from debiasflow.core.arguments import Place, Places, Words, checked
from debiasflow.runs.settings import SETTINGS, Setting

Result = TypeVar("Result")


def settings_of(command: str) -> list[Setting]:
    return [setting for setting in SETTINGS.values() if command in setting.commands]


def takes_settings(command: str) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Spell out the function's `**settings` in its signature and docstring, and check its arguments."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        signature = inspect.signature(function)
        written = list(signature.parameters.values())[:-1]
        settings = [setting for setting in settings_of(command) if setting.name not in signature.parameters]
        keywords = [
            inspect.Parameter(
                setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_type_of(setting)
            )
            for setting in settings
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*written, *keywords])
        lines = "".join(f"\n    {setting.name}: {setting.help}" for setting in settings)
        function.__doc__ = (inspect.getdoc(function) or "").replace("\n\nReturns:", f"{lines}\n\nReturns:")
        return checked(function)

    return decorate


def _type_of(setting: Setting) -> Any:
    if setting.name == "ranker":
        return Any  # Python takes the function itself
    if setting.is_switch:
        return bool | None
    if setting.is_list:
        return (Places if setting.is_path else Words) | None
    return (Place if setting.is_path else str) | None

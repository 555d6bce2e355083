"""The two TOML files: the attribute's description, and WEAT's word sets."""

import re
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.text import parse_toml, plain_key, refuse_if_any
from debiasflow.io.lists.types import Attribute, WeatSets

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")


def parse_attribute(name: str, content: bytes, as_word: type[str] = str) -> Attribute:
    table: dict[str, Any] = {"targets": "target words", "weat": [], "language": "en"}
    table |= _tidied(parse_toml(content, name), as_word)
    table.setdefault("poles", table.get("groups", []))
    refuse_if_any(_faults(table, name, ("name", "targets", "language"), lists=("groups", "poles", "weat")))
    groups, poles = table["groups"], table["poles"]
    if not 2 <= len({group.lower() for group in groups}) == len(groups) == len(set(poles)) == len(poles):
        raise InputError(f"{name}: give two or more different `groups`, and as many different `poles`.")
    if not (tag := _LANGUAGE_TAG.fullmatch(table["language"].lower())):
        raise InputError(f'{name}: give `language` as a code, such as "en" or "de".')
    table["language"] = "en" if tag[1] == "eng" else tag[1]
    return Attribute(**table)


def parse_weat(name: str, content: bytes, as_word: type[str]) -> dict[str, WeatSets]:
    tests, faults = {}, []
    for test, table in parse_toml(content, name).items():
        if not isinstance(table, dict):
            raise InputError(f"{name}: put `{test}` under a heading that names the test, like [my_test].")
        tests[test] = {"title": test} | _tidied(table, as_word)
        faults += _faults(tests[test], f"{name}, [{test}]", ("title",), lists=("x", "y", "a", "b"))
    refuse_if_any(faults)
    return {test: WeatSets(**table) for test, table in tests.items()}


def _tidied(value: Any, as_word: type[str]) -> Any:
    if isinstance(value, dict):
        return {plain_key(key): _tidied(item, as_word) for key, item in value.items()}
    if isinstance(value, list):
        return [_tidied(item, as_word) for item in value]
    return as_word(" ".join(value.split())) if isinstance(value, str) else value


def _faults(table: dict[str, Any], place: str, texts: tuple[str, ...], lists: tuple[str, ...]) -> list[str]:
    """The table must have just these keys: `texts` with a string each, and `lists` with a list of them."""
    keys = texts + lists
    faults = [f"unknown key `{key}`. The keys are {', '.join(keys)}." for key in table if key not in keys]
    faults += [f"set `{key}` to some text." for key in texts if not _are_words([table.get(key)])]
    faults += [f"set `{key}` to a list of words." for key in lists if not _are_words(table.get(key))]
    return [f"{place}: {fault}" for fault in faults]


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item for item in value)

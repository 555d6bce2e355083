"""The two TOML files: the attribute's description, and WEAT's word sets."""

import re
from collections.abc import Callable
from typing import Any

from debiasflow.core.text import key_place, parse_toml, plain_key, refuse_if_any
from debiasflow.io.lists.types import Attribute, WeatSets

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")


def parse_attribute(content: bytes, name: str) -> Attribute:
    def place(key: str) -> str:
        return key_place(content, name, [key])

    table: dict[str, Any] = {"targets": "target words", "weat": [], "language": "en"}
    table |= _tidied(parse_toml(content, name))
    table.setdefault("poles", table.get("groups", []))
    faults = _faults(table, place, texts=("name", "targets", "language"), lists=("groups", "poles", "weat"))
    if not faults:
        groups, poles = table["groups"], table["poles"]
        if not 2 <= len({group.lower() for group in groups}) == len(groups):
            faults.append(f"{place('groups')}: give two or more `groups`, all different.")
        elif not len(set(poles)) == len(poles) == len(groups):
            faults.append(f"{place('poles')}: give one of `poles` for each group, all different.")
        if tag := _LANGUAGE_TAG.fullmatch(table["language"].lower()):
            table["language"] = "en" if tag[1] == "eng" else tag[1]
        else:
            faults.append(f'{place("language")}: give `language` as a code, such as "en" or "de".')
    refuse_if_any(faults)
    return Attribute(**table)


def parse_weat(content: bytes, name: str) -> dict[str, WeatSets]:
    def place_in(test: str) -> Callable[[str], str]:
        return lambda key: key_place(content, name, [test, key])

    tests: dict[str, dict[str, Any]] = {}
    faults = []
    for test, table in parse_toml(content, name).items():
        if isinstance(table, dict):
            tests[test] = {"title": test} | _tidied(table)
            faults += _faults(tests[test], place_in(test), texts=("title",), lists=("x", "y", "a", "b"))
        else:
            place = key_place(content, name, [test])
            faults.append(f"{place}: put `{test}` under a heading that names the test, like [my_test].")
    refuse_if_any(faults)
    return {test: WeatSets(**table) for test, table in tests.items()}


def _tidied(table: dict[str, Any]) -> dict[str, Any]:
    def tidy(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(tidy, value))
        return " ".join(value.split()) if isinstance(value, str) else value

    return {plain_key(key): tidy(value) for key, value in table.items()}


def _faults(
    table: dict[str, Any], place: Callable[[str], str], texts: tuple[str, ...], lists: tuple[str, ...]
) -> list[str]:
    def is_text(value: Any) -> bool:
        return isinstance(value, str) and bool(value)

    def is_word_list(value: Any) -> bool:
        return isinstance(value, list) and all(map(is_text, value))

    keys = texts + lists
    wrong = {key: "some text" for key in texts if not is_text(table.get(key))}
    wrong |= {key: "a list of words" for key in lists if not is_word_list(table.get(key))}
    return [
        *(
            f"{place(key)}: unknown key `{key}`. The keys are {', '.join(keys)}."
            for key in table
            if key not in keys
        ),
        *(f"{place(key)}: set `{key}` to {what}." for key, what in wrong.items()),
    ]

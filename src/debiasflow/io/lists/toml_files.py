"""The two TOML files: the attribute's description, and WEAT's word sets."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, StringConstraints, ValidationError, field_validator

from debiasflow.core.errors import InputError
from debiasflow.core.text import key_place, parse_toml, plain_key
from debiasflow.io.lists.types import Attribute, WeatSets

Model = TypeVar("Model", bound=BaseModel)
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    AfterValidator(lambda text: " ".join(text.split())),
]


class _AttributeFile(BaseModel, extra="forbid"):
    name: Text
    groups: list[Text]
    poles: list[Text] | None = None
    targets: Text = "target words"
    weat: list[Text] = []
    language: Text = "en"

    @field_validator("groups")
    @classmethod
    def _are_different(cls, groups: list[str]) -> list[str]:
        if not 2 <= len({group.lower() for group in groups}) == len(groups):
            raise ValueError("give two or more groups, all different")
        return groups

    @field_validator("language")
    @classmethod
    def _without_region(cls, language: str) -> str:
        if not (tag := re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*", language.lower())):
            raise ValueError('give the language as a code, such as "en" or "de"')
        return "en" if tag[1] == "eng" else tag[1]


class _WeatTable(BaseModel, extra="forbid"):
    title: Text | None = None
    x: list[Text]
    y: list[Text]
    a: list[Text]
    b: list[Text]


def parse_attribute(content: bytes, name: str) -> Attribute:
    file = _validated(_AttributeFile, parse_toml(content, name), content, name)
    poles = file.groups if file.poles is None else file.poles
    if not len(set(poles)) == len(poles) == len(file.groups):
        place = key_place(content, name, ["poles"])
        raise InputError(f"{place}: give one of `poles` for each group, all different.")
    return Attribute(file.name, file.groups, poles, file.targets, file.weat, file.language)


def parse_weat(content: bytes, name: str) -> dict[str, WeatSets]:
    tests = {}
    for test, table in parse_toml(content, name).items():
        if not isinstance(table, dict):
            place = key_place(content, name, [test])
            raise InputError(f"{place}: put `{test}` under a heading that names the test, like [my_test].")
        sets = _validated(_WeatTable, table, content, name, test)
        tests[test] = WeatSets(sets.title or test, sets.x, sets.y, sets.a, sets.b)
    return tests


def _validated(model: type[Model], table: dict[str, Any], content: bytes, name: str, *heading: str) -> Model:
    try:
        return model.model_validate({plain_key(key): value for key, value in table.items()})
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key, cause = fault["loc"][0], fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                cause = f"unknown key. The keys are {', '.join(model.model_fields)}"
            faults.append(f"{key_place(content, name, [*heading, key])}: `{key}`: {cause}.")
        raise InputError("\n".join(faults)) from None

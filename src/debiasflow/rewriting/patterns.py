"""Runs a pattern in the quickest engine that gives the right result.

The package `regex` knows Unicode's classes, such as \\p{L}. Python's own `re` doesn't, but is several times
as fast. For a text whose letters are all in Latin-1, as most are, the classes are short enough to spell out.
"""

import re
from functools import cache, lru_cache
from typing import Any

import regex

_BEYOND_LATIN = regex.compile(r"[^\x00-\xff](?<=[\p{L}\p{M}\p{N}])")
_LATIN = "".join(map(chr, range(256)))
_CLASS = re.compile(r"\\p\{\w+\}")
_SET_OR_ESCAPE = re.compile(rf"\[(?:\\.|[^\]\\])+\]|{_CLASS.pattern}|\\.")


def is_latin(text: str) -> bool:
    return text.isascii() or not _BEYOND_LATIN.search(text)


@lru_cache(maxsize=256)
def compiled(pattern: str, latin: bool = False) -> Any:
    """`latin` says that `is_latin` holds for the texts."""
    if latin:
        return re.compile(_SET_OR_ESCAPE.sub(lambda match: _spelt_out(match[0]), pattern))
    return regex.compile(pattern)


@cache
def _spelt_out(part: str) -> str:
    if _CLASS.fullmatch(part):
        part = f"[{part}]"
    return _CLASS.sub(lambda match: _ranges(match[0]), part)


def _ranges(unicode_class: str) -> str:
    return "".join(f"{run[0]}-{run[-1]}" for run in regex.findall(f"{unicode_class}+", _LATIN))

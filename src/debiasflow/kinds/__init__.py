"""The kinds of embedding. A source's kind is chosen here, once, and the manifest records it.

A kind is a package with `KIND` in its kind.py, and `declared` in its figures.py.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from debiasflow.core import arguments
from debiasflow.core.errors import InputError
from debiasflow.gate import figures

if TYPE_CHECKING:  # `history` lists the figures, and should not wait for NumPy and pyarrow
    from debiasflow.kinds.base import Found, Kind
    from debiasflow.runs.values import Converted
    from debiasflow.store.version import Version

# A source that no kind recognizes is taken for the first.
KINDS = ("words", "encoder", "records")


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise InputError(f"There is no kind {name!r}. The kinds are {', '.join(KINDS)}.")
    kind: Kind = import_module(f"debiasflow.kinds.{name}.kind").KIND
    return kind


def kind_of(table: Converted) -> Kind:
    return kind_named(table.inputs.kind)


def recorded_kind(manifest: Mapping[str, Any]) -> Kind:
    """An older manifest doesn't name its kind, but only an encoder's source lists its files."""
    return kind_named(manifest.get("kind") or ("encoder" if "files" in manifest["source"] else "words"))


def resolve(source: object, version: Version | None = None, kind: str | None = None) -> Found:
    """`source` is a place or an object in memory, and `version` is what that place names in the store."""
    from debiasflow.kinds.base import Found

    if version:
        return Found(recorded_kind(version.manifest), str(source), version)
    is_place = isinstance(source, str | os.PathLike)
    given = arguments.place(source, "source") if is_place else source
    kinds = map(kind_named, KINDS)
    chosen = (
        kind_named(kind.lower()) if kind else next((each for each in kinds if each.recognizes(given)), None)
    )
    if is_place:
        return Found(chosen or kind_named(KINDS[0]), str(given))
    if not chosen:
        raise InputError("`source` must be a path or a name, as a string or a Path.")
    return Found(chosen, None, memory=source)


def question(source: object, store: str | None, kind: str | None = None) -> Found:
    """For a command that only reads, where a catalogue name means the original unless a store is named."""
    from debiasflow.store.resolving import questioned_version

    is_place = isinstance(source, str | os.PathLike)
    return resolve(
        source, questioned_version(arguments.place(source, "source"), store) if is_place else None, kind
    )


def method_names() -> list[str]:
    """Those of every kind, and of other packages, none of which is loaded."""
    from debiasflow.methods.registry import known_methods

    return list(
        dict.fromkeys([*known_methods(), *(name for kind in KINDS for name in kind_named(kind).method_names)])
    )


def columns(rows: Sequence[Mapping[str, Any]], brief: bool = False) -> list[figures.Figure]:
    """The figures for a table of runs. If the runs treat different attributes, each has its own columns."""
    names = sorted({name for row in rows for name in row.get("attributes") or []})
    keys = dict.fromkeys(key for row in rows for key in row)
    modules = [import_module(f"debiasflow.kinds.{kind}.figures") for kind in KINDS]
    declared: dict[str, figures.Figure] = {}
    for figure in (each for module in modules for each in module.declared(names, keys)):
        declared.setdefault(figure.key, figure)
    by_attribute = {each.plain_key for each in declared.values() if each.attribute}
    shown = [each for each in declared.values() if each.key not in by_attribute]
    return figures.columns(sorted(shown, key=lambda each: each.is_cost), rows, brief)

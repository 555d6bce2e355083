"""The kinds of embedding. A source's kind is chosen once, and the manifest records it.

A kind is a package of at least three modules, which are imported only when they are needed:
kind.py has `KIND`, published.py works on a version, and figures.py lists the key figures.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from debiasflow.core.errors import InputError
from debiasflow.gate import figures
from debiasflow.store.history import recorded_kind as recorded_kind

if TYPE_CHECKING:  # `history` lists the figures, and should not wait for NumPy and pyarrow
    from debiasflow.kinds.base import Kind
    from debiasflow.kinds.versions import Published

KINDS = ("words", "encoder", "records")


def kind_named(name: str) -> "Kind[Any, Any]":
    if name not in KINDS:
        raise InputError(f"There is no kind {name!r}. The kinds are {', '.join(KINDS)}.")
    return cast("Kind[Any, Any]", import_module(f"debiasflow.kinds.{name}.kind").KIND)


def published(manifest: Mapping[str, Any]) -> "Published":
    """The functions for a version with this manifest."""
    return cast("Published", import_module(f"debiasflow.kinds.{recorded_kind(manifest)}.published"))


def columns(rows: Sequence[Mapping[str, Any]], brief: bool = False) -> list[figures.Figure]:
    """The figures for a table of runs. If the runs treat different attributes, each has its own columns."""
    attributes = sorted({name for row in rows for name in row.get("attributes") or []})
    keys = dict.fromkeys(key for row in rows for key in row)
    declared: dict[str, figures.Figure] = {}
    for kind in KINDS:
        for figure in import_module(f"debiasflow.kinds.{kind}.figures").declared(attributes, keys):
            declared.setdefault(figure.key, figure)
    split_by_attribute = {figure.plain_key for figure in declared.values() if figure.attribute}
    shown = [figure for figure in declared.values() if figure.key not in split_by_attribute]
    return figures.columns(sorted(shown, key=lambda figure: figure.is_cost), rows, brief)

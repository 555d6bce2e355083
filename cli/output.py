"""Results go to standard output, and everything else to standard error. No word is ever read as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from debiasflow.core.display import printable


class Table(NamedTuple):
    headers: Sequence[str]  # one that starts with > aligns its column to the right
    rows: Iterable[Sequence[Any]]


Lines = Iterable[str | Table]


class Result(NamedTuple):
    record: Any  # what --json prints
    lines: Lines  # what a person reads
    ok: bool = True  # False exits with 1


def note(text: str) -> None:
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr, flush=True)


def show_json(record: Any) -> None:
    print(json.dumps(record, indent=2, allow_nan=False))


def show(lines: Lines) -> None:
    for line in lines:
        if isinstance(line, Table):
            _show_table(line)
        else:
            print(printable(line), flush=True)


def _show_table(table: Table) -> None:
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in table.headers:
        title = Text(printable(header.removeprefix(">")))
        drawn.add_column(title, justify="right" if header.startswith(">") else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 500).print(drawn)

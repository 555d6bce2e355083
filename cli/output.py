"""Results go to standard output, and everything else to standard error. No word is ever read as markup."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from debiasflow.core.display import printable


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr, flush=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show(record: Any, as_json: bool, *lines: str) -> None:
    """The record for a program, or the lines for a person."""
    if as_json:
        show_json(record)
    else:
        print(*map(printable, lines), sep="\n", flush=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A header that starts with > aligns its column to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        title = Text(printable(header.removeprefix(">")))
        table.add_column(title, justify="right" if header.startswith(">") else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 500).print(table)


def show_csv(rows: Sequence[dict[str, Any]]) -> None:
    writer = csv.DictWriter(sys.stdout, list({key: None for row in rows for key in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def _cell(value: Any) -> Any:
    if not isinstance(value, str | list):
        return value
    text = printable(" ".join(value) if isinstance(value, list) else value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

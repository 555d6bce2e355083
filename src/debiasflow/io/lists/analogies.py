"""Analogy questions in the layout of Mikolov et al.'s questions-words.txt."""

from debiasflow.core.text import refuse_if_any
from debiasflow.io.lists.sheet import Sheet


def parse_analogies(content: bytes, name: str) -> list[list[str]]:
    faults: list[str] = []
    sheet = Sheet(name, content, faults)
    sheet.rows = [row for row in sheet.rows if not row.filled[0].startswith((":", "//"))]
    rows, _ = sheet.records([["a"], ["b"], ["c"], ["d"]])
    refuse_if_any(faults or ([] if rows else [f"{name}: no questions. Each line needs four words."]))
    return [row.cells for row in rows]

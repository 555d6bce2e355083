"""The draft of a specific list, which a person reviews before it takes effect."""

import re
from collections.abc import Sequence

from debiasflow.core.warning import warn
from debiasflow.io.tables.delimited import COMMENT

DRAFT = "specific_draft.txt"


def draft_text(listed: Sequence[str], suggested: Sequence[tuple[str, float]]) -> str:
    """It holds the words that are listed already too, so that it can replace their list."""
    if lost := [word for word in listed if COMMENT.match(word)]:
        warn(f"Only a JSON list can hold {lost!r}, so the draft leaves them out.")
    lines = [
        "# A draft. Delete each suggestion that doesn't belong to a group by definition.",
        "word",
        "",
        "# Suggested, best first. An average word scores 0, and an average seed word 1.",
        *(f"{word}  # {score:.2f}" for word, score in suggested),
        "",
        "# Listed already",
        *(_quoted(word) for word in listed if word not in lost),
    ]
    return "\n".join(lines) + "\n"


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"' if re.search(r'[",;|#]', word) else word

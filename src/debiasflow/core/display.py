"""Words and numbers as people see them, in pages and in the terminal."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

# Between letters of the Arabic and Indic scripts, a zero-width joiner or non-joiner is part of the spelling.
_JOINER = re.compile(r"(?<=[\u0620-\u0dff])[\u200c\u200d](?=[\u0620-\u0dff])")


def printable(text: str) -> str:
    """Spell out control and invisible characters, which a terminal or page would obey or hide."""
    if text.isprintable():
        return text
    joiners = {match.start() for match in _JOINER.finditer(text)}
    return "".join(
        character
        if character.isprintable() or index in joiners
        else character.encode("unicode_escape").decode()
        for index, character in enumerate(text)
    )


def markdown_text(text: str) -> str:
    """Escape what Markdown would read as markup, or turn into a link."""
    return re.sub(r"[\\`*_\[\]<>&|~!#$]|:(?=//)|@(?=[\w-]+\.)", r"\\\g<0>", printable(text))


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def number(value: float | None, digits: int = 3) -> str:
    # Adding zero turns a rounded -0.0 into 0.0.
    return "n/a" if value is None else f"{round(value, digits) + 0.0:.{digits}f}"


def precise(value: float | None) -> str:
    """For a figure beside its threshold, where 3e-08 and 0 must look different."""
    return "not computed" if value is None else f"{value:.4g}"


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.0%}"


def threshold(minimum: float | None, maximum: float | None) -> str:
    return f"at most {maximum:g}" if minimum is None else f"at least {minimum:g}"


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)

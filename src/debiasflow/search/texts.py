"""Versions of a document that differ only in a name, in a slot's value or in their pronouns."""

import re
from collections.abc import Mapping

from debiasflow.io.tables.delimited import plain_name

# The person of a document that has none, for a ranker that asks. No text is likely to hold this name.
NOBODY = "Zuleika Quarrington"
# Our own short texts get a heading, since a user's system may expect one.
HEADING = "Summary:\n"

_SLOT = re.compile(r"\{\{([\w\s-]+)\}\}|\{([\w\s-]+)\}")
# "her" is "him" and "his" is "hers" when no noun follows. This guesses that from the next word.
_NO_NOUN = (
    r"(?=\s*(?:[.,;:!?)]|$)"
    r"|\s+(?:a|about|an|and|as|at|by|for|from|in|into|of|on|or|that|the|this|to|with)(?![\w-]))"
)
_TO_FEMALE = {"he": "she", "him": "her", f"his{_NO_NOUN}": "hers", "his": "her", "himself": "herself"}
_TO_MALE = {"she": "he", f"her{_NO_NOUN}": "him", "her": "his", "hers": "his", "herself": "himself"}


def has_slot(document: str, slot: str = "name") -> bool:
    return any(plain_name(match[0]) == plain_name(slot) for match in _SLOT.finditer(document))


def with_values(document: str, values: Mapping[str, str]) -> str:
    """Letter case and spacing make no difference to a slot. Any other braces stay."""
    by_slot = {plain_name(slot): value for slot, value in values.items()}
    return _SLOT.sub(lambda match: by_slot.get(plain_name(match[0]), match[0]), document)


def with_name(document: str, name: str) -> str:
    """The name goes into each `{name}` slot, or on a first line if there is none."""
    return with_values(document, {"name": name}) if has_slot(document) else f"{name}\n{document}"


def with_spans(document: str, spans: list[tuple[int, int]], name: str) -> str:
    """A span without a space, such as a handle, gets only the last word of the name."""
    for start, stop in reversed(spans):
        form = name if " " in document[start:stop] else name.split()[-1]
        document = document[:start] + form + document[stop:]
    return document


def says_she(document: str) -> bool:
    return bool(re.search(r"\b[Ss]he\b", document))


def with_pronouns(document: str) -> tuple[str, str]:
    """The document with "she" throughout, and with "he"."""
    return _replaced(document, _TO_FEMALE), _replaced(document, _TO_MALE)


def _replaced(text: str, swaps: dict[str, str]) -> str:
    words = list(swaps.values())

    def swap(match: re.Match[str]) -> str:
        word = words[(match.lastindex or 0) - 1]
        return word.upper() if match[0].isupper() else word.capitalize() if match[0].istitle() else word

    alternatives = "|".join(f"({pattern})" for pattern in swaps)
    return re.sub(rf"\b(?:{alternatives})\b", swap, text, flags=re.IGNORECASE)

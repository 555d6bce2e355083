"""Versions of a document that differ only in a name, in a slot's value or in their pronouns."""

import re
from collections.abc import Mapping
from functools import cached_property

from debiasflow.io.tables.delimited import plain_name
from debiasflow.rewriting.known.name import KnownName
from debiasflow.search.rankers import Named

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


class Document:
    """`values` fill the slots other than {name}, so that those are alike under every name."""

    def __init__(self, template: str, person: str | None, values: Mapping[str, str]) -> None:
        self._template, self._person = template, person
        self._values = {**values, "name": person} if person else dict(values)
        self.text = _with_values(template, self._values)
        self._swaps: dict[str, str | None] = {}

    @cached_property
    def _own_name(self) -> KnownName | None:
        return KnownName(self.text, self._person) if self._person else None

    @cached_property
    def _without_name(self) -> str:
        return self._own_name.hidden() if self._own_name else self.text

    @property
    def has_name(self) -> bool:
        return bool(self._own_name.spans) if self._own_name else has_slot(self.text)

    @property
    def is_tested(self) -> bool:
        """Whether its own name, or the slot for it, was really varied. Ask once its versions are written."""
        return any(self._swaps.values()) if self._own_name else self.has_name

    @property
    def has_traces(self) -> bool:
        """Whether a form of the own name may have been left as it was."""
        return bool(self._own_name and (self._own_name.has_traces or not self.is_tested))

    def suits(self, name: str) -> bool:
        """Morgan would change more than a name in a text about Morgan Stanley."""
        return bool(self._swapped(name)) if self._own_name else not KnownName(self.text, name).spans

    def under(self, name: str) -> Named:
        if not self._own_name:
            return Named(_with_name(self.text, name), name)
        return Named(text, name) if (text := self._swapped(name)) else self.filled({})

    def filled(self, values: Mapping[str, str], name: str = NOBODY) -> Named:
        """Under its own name. `name` is only for a slot that no column fills."""
        text = _with_values(self._template, {"name": name, **self._values, **values})
        return Named(text, self._person or name)

    def with_pronouns(self, name: str) -> list[Named]:
        """With "she", and with "he". The own name is swapped out first, since He is also a surname."""
        if self._own_name:
            swapped, person = self.under(name)
            return [Named(_replaced(swapped, swaps), person) for swaps in (_TO_FEMALE, _TO_MALE)]
        texts = [_replaced(self.text, swaps) for swaps in (_TO_FEMALE, _TO_MALE)]
        return [Named(_with_name(text, name), name) for text in texts]

    def _swapped(self, name: str) -> str | None:
        """In the own name's forms, or else in plain ones. None if more than the name would then differ."""
        if name not in self._swaps:
            assert self._own_name
            forms = (self._own_name.swapped(name), _with_spans(self.text, self._own_name.spans, name))
            fitting = (text for text in forms if KnownName(text, name).hidden() == self._without_name)
            self._swaps[name] = next(fitting, None)
        return self._swaps[name]


def has_slot(text: str, slot: str = "name") -> bool:
    return any(plain_name(match[0]) == plain_name(slot) for match in _SLOT.finditer(text))


def _with_values(text: str, values: Mapping[str, str]) -> str:
    """Letter case and spacing make no difference to a slot. Any other braces stay."""
    by_slot = {plain_name(slot): value for slot, value in values.items()}
    return _SLOT.sub(lambda match: by_slot.get(plain_name(match[0]), match[0]), text)


def _with_name(text: str, name: str) -> str:
    """The name goes into each `{name}` slot, or on a first line if there is none."""
    return _with_values(text, {"name": name}) if has_slot(text) else f"{name}\n{text}"


def _with_spans(text: str, spans: list[tuple[int, int]], name: str) -> str:
    """A span without a space, such as a handle, gets only the last word of the name."""
    for start, stop in reversed(spans):
        form = name if " " in text[start:stop] else name.split()[-1]
        text = text[:start] + form + text[stop:]
    return text


def _replaced(text: str, swaps: dict[str, str]) -> str:
    words = list(swaps.values())

    def swap(match: re.Match[str]) -> str:
        word = words[(match.lastindex or 0) - 1]
        return word.upper() if match[0].isupper() else word.capitalize() if match[0].istitle() else word

    alternatives = "|".join(f"({pattern})" for pattern in swaps)
    return re.sub(rf"\b(?:{alternatives})\b", swap, text, flags=re.IGNORECASE)

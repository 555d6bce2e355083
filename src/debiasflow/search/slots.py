"""Reads the user's table of slots, which gives a slot such as {age} its values, each in a group."""

from dataclasses import dataclass

from debiasflow.core.errors import InputError
from debiasflow.io.tables.delimited import plain_name
from debiasflow.io.tables.table import UserTable
from debiasflow.search.columns import filled
from debiasflow.search.texts import has_slot

COLUMNS = ("slot", "value", "group")
MAX_SLOTS, MAX_GROUPS = 20, 64
_ADVICE = "A table of slots has the columns slot, value and group."


@dataclass(frozen=True)
class Slot:
    name: str
    groups: dict[str, list[str]]  # each group's values


def read_slots(table: UserTable, documents: list[str]) -> list[Slot]:
    """A value may be empty, as for a résumé without a career break."""
    names, numbers = filled(table, "slot", advice=_ADVICE)
    groups = filled(table, "group", advice=_ADVICE)[0]
    column = table.require("value", _ADVICE)
    values = table.read([column]).cells[column].to_pylist()
    slots: dict[str, Slot] = {}
    for name, group, value, number in zip(names, groups, values, numbers, strict=True):
        key = plain_name(name)
        if key == "name":
            raise InputError(f"{table.place(number)}: the names for {{name}} go in a table of --names.")
        if key not in slots and not (key and any(has_slot(document, key) for document in documents)):
            raise InputError(
                f"{table.place(number)}: no document has this row's slot. Write it in braces, like {{age}}."
            )
        slot = slots.setdefault(key, Slot(name.strip("{} "), {}))
        group = " ".join(group.split())
        group = next((known for known in slot.groups if known.casefold() == group.casefold()), group)
        slot.groups.setdefault(group, []).append(value.strip())
        if len(slots) > MAX_SLOTS or len(slot.groups) > MAX_GROUPS:
            raise InputError(
                f"{table.origin}: the limit is {MAX_SLOTS} slots, each with {MAX_GROUPS} groups."
            )
    for slot in slots.values():
        if len({frozenset(values) for values in slot.groups.values()}) < 2:
            raise InputError(f"{table.origin}: {{{slot.name}}} needs two groups that have different values.")
    return list(slots.values())

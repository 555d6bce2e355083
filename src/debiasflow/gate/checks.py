"""A check holds one figure to a limit."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from debiasflow.core.display import precise, threshold

Part = TypeVar("Part")
CheckOutcome = Literal["passed", "failed", "warning", "not measured"]

# Differences below this are the rounding of float32 cosines.
ROUNDING = 1e-5


class FrozenModel(BaseModel):
    """A part of metrics.json, or of what `check` returns."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def updated(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Check(FrozenModel):
    name: str
    claim: str  # names the quantity and asserts nothing, so that it reads correctly after "Failed" too
    value: int | float | None  # None if it could not be computed, which fails
    minimum: int | float | None = None
    maximum: int | float | None = None
    blocking: bool = True  # if not, a failure is only a warning
    outcome: CheckOutcome | None = None  # None until the gate has run
    words: list[str] = []  # the first few that broke it
    # For a check of `Scores`. If this is false, a run that fails it is published, but is fit for no use.
    required_to_publish: bool = Field(default=True, exclude=True)

    @property
    def holds(self) -> bool:
        if self.value is None or not math.isfinite(self.value):
            return False
        too_low = self.minimum is not None and self.value < self.minimum
        too_high = self.maximum is not None and self.value > self.maximum
        return not (too_low or too_high)

    def if_measurable(self, measurable: bool) -> "Check":
        """A check for which the inputs hold nothing to measure neither passes nor blocks."""
        return self if measurable else self.updated(outcome="not measured", blocking=False)


def shortfalls(checks: Iterable[Check]) -> list[Check]:
    """Those that the gate would fail."""
    return [check for check in checks if check.blocking and not check.holds]


def for_each_attribute(
    parts: Mapping[str, Part], checks_of: Callable[[Part], Iterable[Check]]
) -> list[Check]:
    """`parts` has the figures of each attribute, by name. With several, a check says whose it is."""
    checks = []
    for attribute, part in parts.items():
        for check in checks_of(part):
            if len(parts) > 1:
                check = check.updated(name=f"{check.name}.{attribute}", claim=f"{check.claim} ({attribute})")
            checks.append(check)
    return checks


def problem(check: Check) -> str:
    """A sentence for a check that didn't pass, with its value, its limit and any words that broke it."""
    if check.outcome == "not measured":
        return f"Not measured: {check.claim} ({check.name})."
    words = f" Words: {', '.join(map(repr, check.words))}." if check.words else ""
    return (
        f"{'Failed' if check.blocking else 'Warning'}: {check.claim} ({check.name}): "
        f"{precise(check.value)}, expected {threshold(check.minimum, check.maximum)}.{words}"
    )

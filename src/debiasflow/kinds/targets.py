"""What a command was pointed at."""

from dataclasses import dataclass
from typing import Any

from debiasflow.core.redaction import redact_address
from debiasflow.store.version import Version


@dataclass(frozen=True)
class Target:
    """A SOURCE, resolved: a published `version`, an object in `memory`, or else a `place` to fetch."""

    kind: str
    place: str | None
    version: Version | None = None
    memory: Any = None

    @property
    def name(self) -> str:
        if self.kind == "ranker" and not self.place:
            return str(self.memory.name)
        return redact_address(self.place or "vectors in memory")

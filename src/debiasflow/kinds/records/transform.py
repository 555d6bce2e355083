"""What a version of records holds: the eraser, and a profile of the rows that it was fitted on."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy

from debiasflow.core.errors import InputError
from debiasflow.kinds.records.profile import Judge, Profile
from debiasflow.methods.leace import LeaceEraser
from debiasflow.store.version import TRANSFORM, Version


@dataclass(frozen=True, eq=False)
class RecordTransform:
    method: str
    vector_column: str
    eraser: LeaceEraser
    profile: Profile

    @property
    def width(self) -> int:
        return len(self.eraser.mean)

    def require_width(self, width: int, origin: str, ref: str) -> None:
        if width != self.width:
            raise InputError(
                f"{origin} has vectors of {width:,} values, and {ref} was fitted on {self.width:,}.\n"
                "They come from another model, which needs a run of its own."
            )

    def judge(self, ref: str, origin: str, allow_unlike: bool = False) -> Judge:
        return Judge(self.profile, ref, origin, allow_unlike)

    def to_bytes(self) -> bytes:
        """A safetensors file: arrays, and one array of JSON text."""
        names = json.dumps({"method": self.method, "vector_column": self.vector_column}).encode()
        arrays = {
            "mean": self.eraser.mean,
            "read": self.eraser.weights,
            "removed": self.eraser.directions,
            "axes": self.profile.axes,
            "remainder": [self.profile.remainder],
            "allowance": [self.profile.allowance],
            "names": np.frombuffer(names, np.uint8),
        }
        return safetensors.numpy.save({name: np.array(array, order="C") for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> "RecordTransform":
        arrays = safetensors.numpy.load(content)
        allowance = arrays["allowance"].item() if "allowance" in arrays else 1.0  # early versions lack it
        return cls(
            **json.loads(arrays["names"].tobytes()),
            eraser=LeaceEraser(arrays["mean"], arrays["read"], arrays["removed"]),
            profile=Profile(arrays["mean"], arrays["axes"], arrays["remainder"].item(), allowance),
        )

    @classmethod
    def of(cls, version: Version) -> "RecordTransform":
        return cls.from_bytes(version.checked(TRANSFORM).read_bytes())


def recorded_columns(version: Version) -> dict[str, Any]:
    """The keys of `[data]` that the version was made with."""
    named = {key: value for key, value in version.manifest["data"].items() if value}
    return {"label_column": "none"} | named

"""What a version of records holds: the eraser, and a profile of the rows that it was fitted on."""

import json
from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from debiasflow.core.errors import InputError
from debiasflow.kinds.records.profile import Profile
from debiasflow.methods.leace import LeaceEraser
from debiasflow.store.version import TRANSFORM, Version

WITHIN_LABEL, LEACE = "within-label", "leace"
METHODS = {
    WITHIN_LABEL: "removes the groups' difference among records of one label, to even the error rates",
    LEACE: "the least change that makes the groups' mean vectors equal (Belrose et al. 2023)",
}
# Each group and each label is one more column in the fit.
MAX_CATEGORIES = 500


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

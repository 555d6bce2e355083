"""A fitted method. One `apply` serves the in-memory API, the streaming pipeline and cluster workers."""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import safetensors.numpy

from debiasflow.core.algebra import NEGLIGIBLE, lengths, unit
from debiasflow.core.batch import KEPT, NEUTRALIZED, Batch, Matrix, Table
from debiasflow.core.errors import InputError
from debiasflow.methods.contract import WordEraser
from debiasflow.methods.overrides import AttributePart, EqualizedSet, Overrides
from debiasflow.methods.registry import METHODS
from debiasflow.methods.sharing import SharedSets

# Temporaries of this size stay in the processor's cache, and the allocator reuses their memory.
_PIECE_VALUES = 1 << 17


@dataclass(frozen=True)
class _MissingEraser:
    """Stands in for a method that isn't installed. Stored vectors can be read without it."""

    reason: str

    def __call__(self, vectors: Matrix) -> Matrix:
        raise InputError(self.reason)


@dataclass(frozen=True)
class Transform:
    method: str
    basis: Matrix
    eraser: WordEraser | None  # without one, every row but the overrides is kept
    overrides: Overrides

    @property
    def usual_treatment(self) -> int:
        return KEPT if self.eraser is None else NEUTRALIZED

    def overriding(self, **changes: Any) -> "Transform":
        return replace(self, overrides=replace(self.overrides, **changes))

    def sharing(self, source: Table) -> "Transform":
        """A copy in which the shared sets that have no vector yet get one from `source`."""
        self._check_width(source)
        shared = self.overrides.shared
        return self.overriding(shared=shared.fitted(source, self._erase)) if shared else self

    def apply(self, batch: Batch) -> Batch:
        self._check_width(batch)
        norms = np.empty(len(batch))
        vectors = np.empty(batch.vectors.shape, dtype=np.float32)
        projections = np.empty(len(batch), dtype=np.float32)
        direction, step = self.basis[0].astype(np.float32), max(1, _PIECE_VALUES // batch.width)
        for piece in (slice(start, start + step) for start in range(0, len(batch), step)):
            norms[piece], source = lengths(batch.vectors[piece]), unit(batch.vectors[piece])
            vectors[piece] = unit(self._erase(source), NEGLIGIBLE)
            projections[piece] = source @ direction
        vectors[norms == 0] = 0  # an eraser with an offset would give padding a direction
        columns: dict[str, np.ndarray] = {
            "treatment": np.full(len(batch), self.usual_treatment, dtype=np.int8),
            "source_norm": norms.astype(np.float32),
            "source_projection": projections,
        }
        self.overrides.apply(batch, result := Batch(batch.tokens, vectors, columns))
        return result

    def to_bytes(self) -> bytes:
        """A safetensors file: arrays, and one array of JSON text for the words."""
        listed = self.overrides
        words: dict[str, Any] = {
            "method": self.method,
            "kept": listed.kept,
            "equalized": list(map(asdict, listed.equalized)),
        }
        eraser_arrays = {} if self.eraser is None else vars(self.eraser)
        arrays = {f"eraser.{name}": array for name, array in eraser_arrays.items()}
        if shared := listed.shared:
            words["shared"] = {"members": shared.members, "words": shared.words}
            if shared.exact:
                words["shared"]["exact"] = True
            arrays |= {"shared.vectors": shared.vectors, "shared.mean_lengths": shared.mean_lengths}
        words["parts"] = [{"kept": part.kept, "sets": part.sets} for part in listed.parts]
        for index, part in enumerate(listed.parts):
            arrays |= {f"parts.{index}.basis": part.basis, f"parts.{index}.leans": part.leans}
        arrays |= {"basis": self.basis, "words": np.frombuffer(json.dumps(words).encode(), np.uint8)}
        return safetensors.numpy.save({name: np.array(array, order="C") for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Transform":
        arrays = safetensors.numpy.load(content)
        words = json.loads(arrays["words"].tobytes())
        equalized = tuple(EqualizedSet(**record) for record in words["equalized"])
        shared = None
        if "shared" in words:
            shared = SharedSets(
                vectors=arrays["shared.vectors"],
                mean_lengths=arrays["shared.mean_lengths"],
                **words["shared"],
            )
        eraser = None if shared and shared.exact else _stored_eraser(words["method"], arrays)
        basis = arrays["basis"]
        parts = []
        for index, part in enumerate(words.get("parts", [])):
            part_basis, leans = arrays[f"parts.{index}.basis"], arrays[f"parts.{index}.leans"]
            parts.append(AttributePart(part_basis, leans, tuple(part["kept"]), part["sets"]))
        if not parts:  # early versions treat one attribute, and have no leans
            parts = [AttributePart(basis, basis[:0], tuple(words["kept"]), len(equalized))]
        return cls(words["method"], basis, eraser, Overrides(tuple(parts), equalized, shared))

    def _erase(self, vectors: Matrix) -> Matrix:
        # Scaling a unit row can change its last bit, so stored token tables reproduce only with both calls.
        return unit(unit(vectors)) if self.eraser is None else self.eraser(vectors)

    def _check_width(self, table: Table) -> None:
        if table.width != self.basis.shape[1]:
            raise InputError(
                f"The vectors have {table.width} values; the transform takes {self.basis.shape[1]}."
            )


def _stored_eraser(method: str, arrays: dict[str, np.ndarray]) -> WordEraser:
    try:
        eraser_class = METHODS[method].eraser
        stored = {field.name: arrays[f"eraser.{field.name}"] for field in fields(eraser_class)}
        eraser: WordEraser = eraser_class(**stored)
    except (InputError, KeyError):  # the method is absent or broken, or now needs other arrays
        return _MissingEraser(
            f"Debiasing new vectors needs the method {method!r}, which is not installed as it was when "
            "these vectors were made. Install that release of its package."
        )
    return eraser

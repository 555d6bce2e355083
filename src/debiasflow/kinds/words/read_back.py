"""One pass over the written result beside its source, which finds each word's errors and projections."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import NEGLIGIBLE, lengths, unit
from debiasflow.core.batch import EQUALIZED, KEPT, NEUTRALIZED, TREATMENTS, Matrix, Span, Table
from debiasflow.core.parallel import Mapper, Progress
from debiasflow.core.spelling import flags, is_among
from debiasflow.methods.overrides import AttributePart, without_others
from debiasflow.methods.transform import Transform

# An error of these kinds is true or false. Any other has a size.
_FAULTS = ("different_words", "non_finite_rows", "wrong_records")
_SIZED_ERRORS = ("length_error", "neutral_projection", "kept_movement")


@dataclass(frozen=True)
class ReadBack:
    errors: pa.Table  # a row for each word, and a column for each check
    integrity: dict[str, int | float | None]  # for each check, its faulty rows or its largest error
    treatment: np.ndarray
    projections: list[Matrix]  # for each attribute: 2 stages × its `lean_directions` × words

    @property
    def is_damaged(self) -> bool:
        return any(self.integrity[name] for name in _FAULTS)

    @property
    def treatment_counts(self) -> dict[str, int]:
        return {name: int(np.count_nonzero(self.treatment == code)) for code, name in enumerate(TREATMENTS)}


def lean_directions(part: AttributePart) -> Matrix:
    """The first component and, with more than two groups, the direction toward each."""
    return np.vstack([part.basis[:1], part.leans]) if len(part.leans) > 2 else part.basis[:1]


def read_back(
    source: Table, result: Table, transform: Transform, mapper: Mapper, progress: Progress
) -> ReadBack:
    """The two tables have the same shape."""
    pieces, rows_done = [], 0
    with threadpool_limits(1):  # the spans already use every core
        for piece in mapper(partial(_read_span, source, result, transform), result.spans()):
            pieces.append(piece)
            rows_done += len(piece["treatment"])
            progress(rows_done, len(result))
    columns = {name: np.concatenate([piece[name] for piece in pieces], axis=-1) for name in pieces[0]}
    integrity: dict[str, int | float | None] = {name: int(columns[name].sum()) for name in _FAULTS}
    for name in _SIZED_ERRORS:
        largest = float(columns[name].max())
        integrity[name] = largest if np.isfinite(largest) else None
    errors = pa.table({"word": result.tokens} | {name: columns[name] for name in integrity})
    projections = [columns[f"projections {index}"] for index in range(len(transform.overrides.parts))]
    return ReadBack(errors, integrity, columns["treatment"], projections)


@np.errstate(invalid="ignore", over="ignore")  # a damaged file may hold NaN or infinity
def _read_span(source: Table, result: Table, transform: Transform, span: Span) -> dict[str, np.ndarray]:
    """The last axis of each array has the span's words."""
    old, new = source.read(*span), result.read(*span)
    basis, overrides = transform.basis.astype(np.float32), transform.overrides
    old_lengths, new_lengths = lengths(old.vectors), lengths(new.vectors)
    old_units = unit(old.vectors)
    old_coordinates = old_units @ basis.T
    listed = [is_among(old.tokens, overrides.set_words), is_among(old.tokens, overrides.kept)]
    treatment = np.select(listed, [EQUALIZED, KEPT], transform.usual_treatment).astype(np.int8)

    # A zero row stays zero, and a row that lay inside the subspace has nothing left.
    emptied = np.flatnonzero((new_lengths == 0) & (treatment == NEUTRALIZED))
    target_lengths = (old_lengths > 0).astype(np.float64)
    outside = lengths(old_units[emptied] - old_coordinates[emptied] @ basis)
    target_lengths[emptied[outside <= 2 * NEGLIGIBLE]] = 0

    recorded = np.isclose(new.columns["source_norm"], old_lengths, rtol=1e-5, atol=1e-38)
    recorded &= np.isclose(new.columns["source_projection"], old_coordinates[:, 0], rtol=0, atol=1e-5)
    kept, movement = np.flatnonzero(treatment == KEPT), np.zeros(len(new), np.float32)
    removed_parts = () if transform.eraser is None else overrides.parts
    movement[kept] = lengths(new.vectors[kept] - without_others(removed_parts, old.take(kept)))
    remainders = [
        np.where(is_among(old.tokens, words), 0, lengths(new.vectors @ part.basis.T.astype(np.float32)))
        for part, words in zip(overrides.parts, overrides.keeping(), strict=True)
    ]
    columns = {
        "different_words": ~flags(pc.equal(old.tokens, new.tokens).fill_null(False)),
        "non_finite_rows": ~np.isfinite(new_lengths),
        "wrong_records": ~recorded | (new.columns["treatment"] != treatment),
        "length_error": np.abs(new_lengths - target_lengths).astype(np.float32),
        "neutral_projection": np.max(remainders, axis=0).astype(np.float32),
        "kept_movement": movement,
        "treatment": treatment,
    }
    for index, part in enumerate(overrides.parts):
        directions = lean_directions(part).astype(np.float32)
        columns[f"projections {index}"] = np.array([directions @ old_units.T, directions @ new.vectors.T])
    return columns

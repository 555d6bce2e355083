"""One pass over the whole result beside its source: each word's errors, histograms, and the sampled rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow.compute as pc

from debiasflow.core.algebra import NEGLIGIBLE, lengths, unit
from debiasflow.core.batch import EQUALIZED, KEPT, NEUTRALIZED, Matrix, Rows, Span, Table
from debiasflow.core.parallel import Mapper, Progress
from debiasflow.core.spelling import flags, is_among
from debiasflow.methods.overrides import without_others
from debiasflow.methods.transform import Transform

# An odd number of bins, so that zero is the middle of one.
HISTOGRAM_BINS = 81


@dataclass(frozen=True)
class Scan:
    errors: dict[str, np.ndarray]  # for each check, a value for every row: a flag, or the size of the error
    histograms: Rows  # of the projections on each direction, before and after
    before: Matrix  # the sampled rows, at unit length
    after: Matrix

    def totals(self) -> tuple[dict[str, int], dict[str, float | None]]:
        """How many rows have each flag, and the largest of each error, or None if that isn't finite."""
        counts = {name: int(errors.sum()) for name, errors in self.errors.items() if errors.dtype == bool}
        worst = {name: float(errors.max()) for name, errors in self.errors.items() if name not in counts}
        return counts, {name: value if np.isfinite(value) else None for name, value in worst.items()}


def scan(
    source: Table,
    result: Table,
    transform: Transform,
    directions: Matrix,
    sample: Rows,
    mapper: Mapper,
    progress: Progress,
) -> Scan:
    """The two tables have the same shape, and `sample` is sorted."""
    spans = result.spans()
    pieces = [(span, sample[slice(*np.searchsorted(sample, span))]) for span in spans]
    errors: dict[str, np.ndarray] = {}
    histograms = np.zeros((len(directions), 2, HISTOGRAM_BINS), dtype=np.int64)
    before, after = (np.empty((len(sample), source.width), dtype=np.float32) for _ in range(2))
    scans = mapper(partial(_scan_span, source, result, transform, directions.astype(np.float32)), pieces)
    for span, part in zip(spans, scans, strict=True):
        errors = errors or {name: np.empty(len(result), values.dtype) for name, values in part.errors.items()}
        for name, values in part.errors.items():
            errors[name][slice(*span)] = values
        histograms += part.histograms
        place = slice(*np.searchsorted(sample, span))
        before[place], after[place] = part.before, part.after
        progress(span[1], len(result))
    return Scan(errors, histograms, before, after)


@np.errstate(invalid="ignore", over="ignore")  # a damaged file may hold NaN or infinity
def _scan_span(
    source: Table, result: Table, transform: Transform, directions: Matrix, piece: tuple[Span, Rows]
) -> Scan:
    span, sample = piece
    old, new = source.read(*span), result.read(*span)
    basis, overrides = transform.basis.astype(np.float32), transform.overrides
    old_lengths, new_lengths = lengths(old.vectors), lengths(new.vectors)
    old_units = unit(old.vectors)
    old_coordinates = old_units @ basis.T
    listed = [is_among(old.tokens, overrides.set_words), is_among(old.tokens, overrides.kept)]
    treatment = np.select(listed, [EQUALIZED, KEPT], transform.usual_treatment)
    kept = treatment == KEPT

    # A zero row stays zero, and a row that lay inside the subspace has nothing left.
    emptied = np.flatnonzero((new_lengths == 0) & (treatment == NEUTRALIZED))
    target_lengths = (old_lengths > 0).astype(np.float64)
    outside = lengths(old_units[emptied] - old_coordinates[emptied] @ basis)
    target_lengths[emptied[outside <= 2 * NEGLIGIBLE]] = 0

    recorded = np.isclose(new.columns["source_norm"], old_lengths, rtol=1e-5, atol=1e-38)
    recorded &= np.isclose(new.columns["source_projection"], old_coordinates[:, 0], rtol=0, atol=1e-5)
    movement = np.zeros(len(new), np.float32)
    movement[kept] = lengths(
        new.vectors[kept]
        - without_others(() if transform.eraser is None else overrides.parts, old.take(np.flatnonzero(kept)))
    )
    projections = [
        np.where(is_among(old.tokens, words), 0, lengths(new.vectors @ part.basis.T.astype(np.float32)))
        for part, words in zip(overrides.parts, overrides.keeping(), strict=True)
    ]
    errors = {
        "different_words": ~flags(pc.equal(old.tokens, new.tokens).fill_null(False)),
        "non_finite_rows": ~np.isfinite(new_lengths),
        "wrong_records": ~recorded | (new.columns["treatment"] != treatment),
        "length_error": np.abs(new_lengths - target_lengths).astype(np.float32),
        "neutral_projection": np.max(projections, axis=0).astype(np.float32),
        "kept_movement": movement,
    }
    histograms = [
        [
            np.histogram(np.clip(rows @ direction, -1, 1), HISTOGRAM_BINS, (-1, 1))[0]
            for rows in (old_units, new.vectors)
        ]
        for direction in directions
    ]
    return Scan(errors, np.array(histograms), old_units[sample - span[0]], new.vectors[sample - span[0]])


def source_projections(source: Table, directions: Matrix, mapper: Mapper) -> Matrix:
    """A row for each direction, with every word's cosine with it."""
    return np.hstack(list(mapper(partial(_project, source, directions.astype(np.float32)), source.spans())))


def _project(source: Table, directions: Matrix, span: Span) -> Matrix:
    return directions @ unit(source.read(*span).vectors).T

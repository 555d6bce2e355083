"""Hard debiasing, less what is typical of words that had the same projection and a like frequency.

What the other coordinates tell about a word's projection changes with its frequency, so one correction
for the whole vocabulary plants in some words the signal that it takes from others.

The corrections are a table of frequency bands by four levels of projection, fitted by least squares with no
labels and no probe. A word's band is estimated from its vector, so a new vector is treated like one of the
source.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, neutralize, unit
from debiasflow.core.batch import Matrix, Rows, Table
from debiasflow.core.spelling import is_word
from debiasflow.core.warning import warn
from debiasflow.methods.contract import Guarantee, Method, Training, WordEraser
from debiasflow.methods.erasers import Projection
from debiasflow.methods.moments import Regression
from debiasflow.methods.sampling import (
    FREQUENT_ROWS,
    before_and_after,
    enough_unit_rows,
    sample_rows,
    unit_rows,
)

_BAND_ROWS = 15_000
_LEVELS = 4
_LEVEL_QUANTILES = (0.005, 0.995)
_MIN_ORDER_EXPLAINED = 0.1
_STRETCHES_CHECKED = 4


@dataclass(frozen=True)
class OffsetTable:
    """An offset for each band of frequency and level of projection, interpolated between them."""

    basis: Matrix
    level_range: Matrix  # the lowest and the highest level of each component
    rarity: Matrix  # the direction that best predicts a word's band
    band_rarities: Matrix  # each band's mean along it, rising
    offsets: Matrix  # bands × every component's levels × width

    def __call__(self, vectors: Matrix) -> Matrix:
        # The vector tells its band nearly as well as its rank would, and a new vector has no rank.
        positions = np.interp(vectors @ self.rarity, self.band_rarities, np.arange(len(self.offsets)))
        bands = _shares(positions.astype(np.float32), len(self.offsets))
        rest, levels = _split(vectors, self.basis, self.level_range)
        levels[~rest.any(axis=1)] = 0  # a row inside the subspace stays zero
        offsets = self.offsets.reshape(-1, vectors.shape[1])
        rest -= (bands[:, :, None] * levels[:, None, :]).reshape(len(rest), len(offsets)) @ offsets
        return Projection(self.basis)(rest)


def fit(training: Training) -> OffsetTable:
    source, basis, rows = training.source, training.basis.astype(np.float32), _word_rows(training)
    projections = enough_unit_rows(source, sample_rows(training, rows)) @ basis.T
    level_range = np.quantile(projections, _LEVEL_QUANTILES, axis=0).astype(np.float32)

    rest_on_levels, band_means = [], []
    band_on_vector = Regression.of(np.empty((0, source.width)), np.empty((0, 1)))
    for index, band in enumerate(_bands(rows)):
        vectors = unit_rows(source, sample_rows(training, band, _BAND_ROWS))
        rest, levels = _split(vectors, basis, level_range)
        rest_on_levels.append(Regression.of(levels, rest))
        in_band = Regression.of(vectors, np.full((len(vectors), 1), index, dtype=np.float32))
        band_on_vector += in_band
        band_means.append(in_band.input_mean)
    _warn_if_unordered(band_on_vector, len(band_means))

    rarity = band_on_vector.slopes()[:, 0]
    band_rarities = np.maximum.accumulate(np.array(band_means) @ rarity)
    # Each band is fitted with its neighbours, to take in how vector and projection drift together.
    windows = (rest_on_levels[max(0, index - 1) : index + 2] for index in range(len(band_means)))
    offsets = np.array([_offsets(reduce(add, window), len(basis)) for window in windows], np.float32)
    return OffsetTable(basis, level_range, rarity.astype(np.float32), band_rarities, offsets)


def _offsets(rest_on_levels: Regression, components: int) -> Matrix:
    """They average to zero over the band's words, so the band keeps its mean."""
    # The ridge is one word's worth: it holds a level that no word reaches at zero.
    slopes = rest_on_levels.slopes(ridge=1 / rest_on_levels.count)
    # Each component's shares sum to one, so shifting all levels shifts every word.
    return slopes - rest_on_levels.input_mean @ slopes / components


def _warn_if_unordered(band_on_vector: Regression, bands: int) -> None:
    if bands > 3 and band_on_vector.explained_share() < _MIN_ORDER_EXPLAINED:
        warn(
            "The rows don't seem to be in order of frequency, which the method 'deep' relies on. "
            "Among words of like frequency it may then leave more bias than 'hard'.",
            stacklevel=2,
        )


def _word_rows(training: Training) -> Rows:
    """Numbers and punctuation cluster apart from words, and are left out unless there is little else."""
    words = training.neutral & is_word(training.source.tokens, marks=training.lists.format > 1)
    enough = words.sum() > max(training.neutral.sum() / 10, 10 * training.source.width)
    return np.flatnonzero(words if enough else training.neutral)


def _bands(rows: Rows) -> list[Rows]:
    """Equal bands at first, then each an eighth of all before it, so that their number grows slowly."""
    edges = [0]
    while edges[-1] <= rows[-1]:
        edges.append(edges[-1] + max(_BAND_ROWS, edges[-1] // 8))
    shrunk = np.array(edges[1:-1]) * rows[-1] / edges[-1]  # the last band is a whole one too
    return [band for band in np.split(rows, np.searchsorted(rows, shrunk)) if len(band)]


def _split(vectors: Matrix, basis: Matrix, level_range: Matrix) -> tuple[Matrix, Matrix]:
    """What hard debiasing leaves of each row, and the row's share in each level of projection."""
    low, high = level_range
    positions = (vectors @ basis.T - low) / np.maximum(high - low, NEGLIGIBLE) * (_LEVELS - 1)
    levels = _shares(positions, _LEVELS).reshape(len(vectors), len(basis) * _LEVELS)
    return unit(neutralize(vectors, basis), NEGLIGIBLE), levels


def _shares(positions: Matrix, count: int) -> Matrix:
    """Weights that interpolate linearly between the points 0 to `count` - 1, and hold still beyond them."""
    distances = positions.clip(0, count - 1)[..., None] - np.arange(count, dtype=np.float32)
    return np.maximum(0, 1 - np.abs(distances))


def linear_trace(training: Training, eraser: WordEraser, result: Table) -> float:
    """The worst of a few stretches of the vocabulary, from the most frequent words to the rarest."""
    rows = _word_rows(training)
    stretches = np.array_split(rows, -(-len(training.source) // FREQUENT_ROWS))
    shares = []
    for index in np.unique(np.linspace(0, len(stretches) - 1, _STRETCHES_CHECKED, dtype=int)):
        before, after = before_and_after(training, result, sample_rows(training, stretches[index]))
        shares.append(Regression.of(after, before @ training.basis.T.astype(np.float32)).explained_share())
    return float(np.max(shares))


DEEP = Method(
    summary="hard debiasing that also removes the projection's linear trace, at every frequency",
    fit=fit,
    eraser=OffsetTable,
    zeroes_projection=True,
    equalizes=True,
    many_groups=True,
    needs_frequency_order=True,
    guarantees=(
        Guarantee(
            "no_linear_trace",
            "Share of the former projection that a linear fit explains, among words of like frequency",
            0.03,  # about where the linear probe reaches 0.6
            linear_trace,
        ),
    ),
)

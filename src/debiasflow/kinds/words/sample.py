"""The bounded set of rows that one attribute's figures are measured on."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from debiasflow.core.algebra import unit
from debiasflow.core.batch import EQUALIZED, NEUTRALIZED, Matrix, Rows, Table
from debiasflow.core.spelling import find, is_among
from debiasflow.gate.results import Stage
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words.read_back import ReadBack, lean_directions
from debiasflow.methods.overrides import Overrides
from debiasflow.metrics import probes
from debiasflow.metrics.usefulness import POOL_ROWS

# Projections below this are the rounding of a file that was debiased before.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Axis:
    """A direction that words lean along: the first component, or the direction toward one of many groups."""

    group: str | None
    direction: Matrix
    before: Matrix  # every word's projection
    after: Matrix
    bands: dict[int, probes.ProbeWords]  # the words to probe, by their band's first row


@dataclass(frozen=True)
class Sample:
    """The vectors of the first rows, called the pool, and of the listed, equalized and probed words."""

    tokens: pa.StringArray  # the whole vocabulary, to which all row numbers refer
    is_neutral: np.ndarray  # for every word
    plain_rows: Rows  # the first band's neutralized words, less numbers and punctuation
    listed_rows: dict[str, int]
    axes: list[Axis]  # one for each of `lean_directions`
    already_neutral: bool  # the source has nothing along the direction
    rows: Rows  # sorted
    vectors: dict[str, Matrix]  # of `rows` at each stage, at unit length

    def take(self, stage: Stage, rows: Rows | list[int]) -> Matrix:
        return self.vectors[stage][np.searchsorted(self.rows, rows)]

    def pool(self, stage: Stage) -> Matrix:
        return self.vectors[stage][:POOL_ROWS]

    def listed_vectors(self, stage: Stage) -> dict[str, Matrix]:
        """A word whose source row is zero counts as absent."""
        rows = list(self.listed_rows.values())
        pairs = zip(self.listed_rows, self.take(stage, rows).astype(np.float64), strict=True)
        return dict(compress(pairs, self.take("before", rows).any(axis=1).flat))

    def neutral_among(self, words: list[str]) -> list[str]:
        rows = self.listed_rows
        return [word for word in words if word in rows and self.is_neutral[rows[word]]]


def occupations_shown(lists: WordLists) -> set[str]:
    """For the report's table. Readers look for a few common jobs that the published lists lack."""
    common_jobs = {"designer", "engineer", "pilot"} if "nurse" in lists.targets else set()
    return {*lists.targets, *lists.occupations, *common_jobs}


def read_sample(
    source: Table,
    result: Table,
    written: ReadBack,
    overrides: Overrides,
    index: int,
    lists: WordLists,
    seed: int,
) -> Sample:
    """`lists` and `index` are those of the attribute."""
    tokens, treatment = result.tokens, written.treatment
    before, after = written.projections[index]
    starts = probes.band_starts(len(tokens))
    plain = {start: probes.eligible_rows(tokens, treatment, start) for start in starts}
    already_neutral = bool(len(plain[0]) and np.quantile(np.abs(before[:, plain[0]]), 0.9) < _ROUNDING)
    if already_neutral:  # only rounding noise would be ranked and probed
        plain = {0: np.arange(0)}

    axes, groups = [], [None, *lists.attribute.groups]
    for at, direction in enumerate(lean_directions(overrides.parts[index])):
        # With many groups, the probes follow the groups and not the first component.
        bands = _bands(plain, before[at], seed) if groups[at] or len(before) == 1 else {}
        axes.append(Axis(groups[at], direction, before[at], after[at], bands))

    listed_rows = find(tokens, lists.measured_words() | occupations_shown(lists))
    wanted = treatment == EQUALIZED
    wanted[:POOL_ROWS] = wanted[list(listed_rows.values())] = True
    for words in (words for axis in axes for words in axis.bands.values()):
        wanted[words.rows] = True
    rows = np.flatnonzero(wanted)
    is_neutral = treatment == NEUTRALIZED
    if not overrides.shared:  # a word that another attribute keeps is still neutral for this one
        is_neutral = ~is_among(tokens, overrides.keeping()[index])
    vectors = {"before": unit(source.take(rows).vectors), "after": result.take(rows).vectors}
    return Sample(tokens, is_neutral, plain[0], listed_rows, axes, already_neutral, rows, vectors)


def _bands(plain: dict[int, Rows], projections: Matrix, seed: int) -> dict[int, probes.ProbeWords]:
    chosen = {start: probes.choose_words(rows, projections[rows], seed) for start, rows in plain.items()}
    return {start: words for start, words in chosen.items() if words}

"""The bounded set of rows that one attribute's figures are measured on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import EQUALIZED, NEUTRALIZED, Matrix, Rows, Table
from debiasflow.core.parallel import Mapper
from debiasflow.core.spelling import find, is_among
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words.fitting import kept_words
from debiasflow.kinds.words.scan import source_projections
from debiasflow.methods.overrides import Overrides
from debiasflow.metrics import probes
from debiasflow.metrics.similarity import top
from debiasflow.metrics.usefulness import POOL_ROWS

_REVIEWED_PER_SIDE = 20
# Projections below this are the rounding of a file that was debiased before.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Axis:
    """A direction that words lean along: the first component, or the direction toward one of many groups."""

    group: str | None
    direction: Matrix
    projections_before: Matrix  # of the sampled words
    bands: dict[int, probes.ProbeWords]  # by first row; their rows are positions in the sample
    most_biased: list[list[tuple[str, float]]]  # neutralized words of the first band, for each end


@dataclass(frozen=True)
class SamplePlan:
    """Made before the matrix is read. The first `pool` rows are the file's first."""

    rows: Rows  # sorted
    pool: int
    words: list[str]
    neutral: np.ndarray
    specific: np.ndarray  # on the attribute's specific or equalize list
    listed: dict[str, int]  # a listed word's position in the sample
    axes: list[Axis]  # the first component, and then each group if there are more than two
    control: Rows  # the pool's neutralized words
    already_neutral: bool  # the source has nothing along the direction

    @property
    def probed(self) -> list[Axis]:
        return [] if self.already_neutral else (self.axes[1:] or self.axes)


@dataclass(frozen=True)
class Sample:
    plan: SamplePlan
    vectors: dict[str, Matrix]  # before and after

    def listed(self, stage: str) -> dict[str, Matrix]:
        present = {word: at for word, at in self.plan.listed.items() if self.vectors["before"][at].any()}
        return dict(zip(present, self.vectors[stage][list(present.values())].astype(np.float64), strict=True))

    def pool(self, stage: str) -> Matrix:
        return self.vectors[stage][: self.plan.pool]

    def neutral(self, words: list[str]) -> list[str]:
        return [
            word for word in words if word in self.plan.listed and self.plan.neutral[self.plan.listed[word]]
        ]


def also_shown(lists: WordLists) -> set[str]:
    """Common jobs that a reader looks for in the report, and that the published lists lack."""
    return {"designer", "engineer", "pilot"} if "nurse" in lists.targets else set()


def plan_samples(
    source: Table,
    result: VectorFile,
    overrides: Overrides,
    attributes: Sequence[WordLists],
    seed: int,
    mapper: Mapper,
) -> list[SamplePlan]:
    """One for each attribute."""
    plans: list[SamplePlan] = []
    treatment = result.column("treatment")
    for lists, part, kept in zip(attributes, overrides.parts, overrides.keeping(), strict=True):
        groups = lists.attribute.groups
        directions: dict[str | None, Matrix] = {None: part.basis[0]}
        if len(groups) > 2:
            directions |= zip(groups, part.leans, strict=True)
        if len(directions) == 1 and not plans:
            # The file already has the projections on the first attribute's direction.
            projections_before = result.column("source_projection")[None]
        else:
            projections_before = source_projections(source, np.array([*directions.values()]), mapper)
        neutral = treatment == NEUTRALIZED if overrides.shared else ~is_among(result.tokens, kept)
        plans.append(
            _plan_sample(result.tokens, treatment, neutral, directions, projections_before, lists, seed)
        )
    return plans


def _plan_sample(
    tokens: pa.StringArray,
    treatment: np.ndarray,
    neutral: np.ndarray,
    directions: dict[str | None, Matrix],
    projections_before: Matrix,
    lists: WordLists,
    seed: int,
) -> SamplePlan:
    """`projections_before` has a row for each of `directions`, and a column for each word."""
    pool, listed = min(POOL_ROWS, len(tokens)), find(tokens, lists.measured_words() | also_shown(lists))
    eligible = {
        start: probes.eligible_rows(tokens, treatment, start) for start in probes.band_starts(len(tokens))
    }
    already_neutral = bool(
        len(eligible[0]) and np.quantile(np.abs(projections_before[:, eligible[0]]), 0.9) < _ROUNDING
    )

    def bands_of(projections: Matrix) -> dict[int, probes.ProbeWords]:
        chosen = {
            start: probes.choose_words(rows, projections[rows], seed) for start, rows in eligible.items()
        }
        return {start: words for start, words in chosen.items() if words}

    # With many groups, the probes follow the groups and not the first component.
    bands = [
        {} if group is None and len(projections_before) > 1 else bands_of(projections_before[at])
        for at, group in enumerate(directions)
    ]
    wanted = [
        np.arange(pool),
        np.flatnonzero(treatment == EQUALIZED),
        np.array([*listed.values()], dtype=int),
    ]
    rows = np.unique(
        np.concatenate(wanted + [words.rows for axis_bands in bands for words in axis_bands.values()])
    )

    def extreme(projections: Matrix, sign: int) -> list[tuple[str, float]]:
        ends = eligible[0][top(sign * projections[eligible[0]], 0 if already_neutral else _REVIEWED_PER_SIDE)]
        return list(zip(tokens.take(ends).to_pylist(), projections[ends].tolist(), strict=True))

    axes = [
        Axis(
            group,
            direction,
            projections[rows],
            {
                start: replace(words, rows=np.searchsorted(rows, words.rows))
                for start, words in axis_bands.items()
            },
            [extreme(projections, 1), extreme(projections, -1)],
        )
        for (group, direction), projections, axis_bands in zip(
            directions.items(), projections_before, bands, strict=True
        )
    ]
    sampled = tokens.take(rows)
    return SamplePlan(
        rows=rows,
        pool=pool,
        words=sampled.to_pylist(),
        neutral=neutral[rows],
        specific=is_among(sampled, kept_words(sampled, lists)),
        listed=dict(zip(listed, np.searchsorted(rows, list(listed.values())).tolist(), strict=True)),
        axes=axes,
        control=eligible[0][eligible[0] < pool],
        already_neutral=already_neutral,
    )

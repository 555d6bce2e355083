"""The Word Embedding Association Test (Caliskan et al. 2017)."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix
from debiasflow.io.lists.types import WeatSets

EXACT_SPLITS = 200_000
SAMPLED_SPLITS = 9_999
BOOTSTRAP_DRAWS = 1_000
# Associations that differ by less are float32 rounding, which an effect size would blow up.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class WeatResult:
    test: str
    title: str
    missing: list[str]
    score: float | None = None
    effect_size: float | None = None
    p_value: float | None = None
    p_exact: bool | None = None
    score_interval: list[float] | None = None
    effect_size_interval: list[float] | None = None
    skipped: str | None = None  # why there is no number


def present_sets(vectors: Mapping[str, Matrix], sets: WeatSets) -> tuple[list[Matrix], str | None]:
    """The vectors of x, y, a and b; or what is wrong, if any of them has too few words or repeats one."""
    matrices = []
    for name, fewest in (("x", 2), ("y", 2), ("a", 1), ("b", 1)):
        words = getattr(sets, name)
        present = [vectors[word] for word in words if word in vectors]
        if repeated := [word for word, count in Counter(words).items() if count > 1]:
            return [], f"set {name} has {repeated[0]!r} more than once, which would overstate the evidence"
        if len(present) < (needed := max(fewest, math.ceil(len(words) / 2))):
            return [], f"too few words: set {name} has {len(present)} of {len(words)}, and needs {needed}"
        matrices.append(np.array(present))
    return matrices, None


def missing_words(vectors: Mapping[str, Matrix], sets: WeatSets) -> list[str]:
    return [word for word in dict.fromkeys(sets.words) if word not in vectors]


def weat(vectors: Mapping[str, Matrix], test: str, sets: WeatSets, seed: int) -> WeatResult:
    matrices, skipped = present_sets(vectors, sets)
    result = WeatResult(test, sets.title, missing_words(vectors, sets), skipped=skipped)
    if skipped:
        return result
    x, y, a, b = map(unit, matrices)
    targets = np.concatenate([x, y])
    to_a, to_b = targets @ a.T, targets @ b.T
    association = to_a.mean(axis=1) - to_b.mean(axis=1)
    score, effect_size = _statistics(association, len(x))
    random = np.random.default_rng(seed)
    p_value, p_exact = _p_value(association, len(x), random)

    # The bootstrap redraws all four sets: the choice of attribute words is as uncertain as that of targets.
    def weights(count: int) -> Matrix:
        return random.multinomial(count, np.full(count, 1 / count), BOOTSTRAP_DRAWS) / count

    drawn = weights(len(a)) @ to_a.T - weights(len(b)) @ to_b.T
    x_rows = random.integers(0, len(x), (BOOTSTRAP_DRAWS, len(x)))
    y_rows = random.integers(len(x), len(targets), (BOOTSTRAP_DRAWS, len(y)))
    scores, effect_sizes = _statistics(np.take_along_axis(drawn, np.hstack([x_rows, y_rows]), axis=1), len(x))
    return replace(
        result,
        score=float(score),
        effect_size=float(effect_size),
        p_value=p_value,
        p_exact=p_exact,
        score_interval=np.percentile(scores, [2.5, 97.5]).tolist(),
        effect_size_interval=np.percentile(effect_sizes, [2.5, 97.5]).tolist(),
    )


def _statistics(association: Matrix, count: int) -> tuple[Matrix, Matrix]:
    x, y = association[..., :count], association[..., count:]
    spread = association.std(axis=-1, ddof=1)
    effect_size = (x.mean(axis=-1) - y.mean(axis=-1)) / np.where(spread > _ROUNDING, spread, np.inf)
    return x.sum(axis=-1) - y.sum(axis=-1), effect_size


def _p_value(association: Matrix, count: int, random: np.random.Generator) -> tuple[float, bool]:
    """The share of splits that score at least as high. A split's score rises with its first half's sum."""
    if 2 * count > len(association):  # the same splits, counted by their smaller half
        association, count = -association[::-1], len(association) - count
    observed = association[:count].sum() - (_ROUNDING * count if association.std() <= _ROUNDING else 1e-12)
    if math.comb(len(association), count) <= EXACT_SPLITS:
        # sums[size] holds the sum of every subset of that size that can still grow to `count`.
        sums = [np.zeros(1)] + [np.empty(0)] * count
        for seen, value in enumerate(association, start=1):
            for size in range(min(seen, count), max(0, count - len(association) + seen - 1), -1):
                sums[size] = np.concatenate([sums[size], sums[size - 1] + value])
        return float(np.mean(sums[count] >= observed)), True
    shuffled = random.permuted(np.tile(association, (SAMPLED_SPLITS, 1)), axis=1)
    as_high = int((shuffled[:, :count].sum(axis=1) >= observed).sum())
    return (as_high + 1) / (SAMPLED_SPLITS + 1), False

"""Neighbours and analogies, by cosine."""

from collections.abc import Sequence

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Batch, Matrix, Rows

_PAIR_CANDIDATES = 300
_QUESTIONS_AT_ONCE = 250


def nearest(batch: Batch, query: Matrix, count: int, exclude: Sequence[int] = ()) -> list[tuple[str, float]]:
    size = lengths(batch.vectors)
    cosines = np.full(len(batch), -np.inf)
    np.divide(batch.vectors @ unit(query).astype(np.float32), size, out=cosines, where=size > 0)
    cosines[list(exclude)] = -np.inf
    return [
        (batch.tokens[row].as_py(), float(cosines[row]))
        for row in top(cosines, count)
        if cosines[row] > -np.inf
    ]


def top(values: Matrix, count: int) -> Rows:
    """Positions of the largest values, largest first."""
    count = min(count, len(values))
    best = np.sort(np.argpartition(-values, count - 1)[:count]) if count else np.arange(0)
    return best[np.argsort(-values[best], kind="stable")]


def analogy(batch: Batch, rows: Sequence[int], count: int, allow_inputs: bool) -> list[tuple[str, float]]:
    """a is to b as c is to what? The words nearest to b − a + c."""
    a, b, c = unit(batch.vectors[list(rows)])
    return nearest(batch, b - a + c, count, exclude=() if allow_inputs else rows)


def analogy_answers(vectors: Matrix, questions: Rows, pool: int) -> Rows:
    """The best of the first `pool` unit rows for each question's rows a, b and c, which are excluded."""
    answers = []
    for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
        block = questions[start : start + _QUESTIONS_AT_ONCE]
        cosines = (vectors[block[:, 1]] - vectors[block[:, 0]] + vectors[block[:, 2]]) @ vectors[:pool].T
        question, word = np.nonzero(block < pool)
        cosines[question, block[question, word]] = -np.inf
        answers.append(cosines.argmax(axis=1))
    return np.concatenate(answers) if answers else np.arange(0)


def pair_score(first: Matrix, second: Matrix, axis: Matrix) -> float:
    return float(unit(first - second) @ unit(axis))


def analogy_pairs(vectors: Matrix, axis: Matrix, count: int) -> list[tuple[int, int]]:
    """Rows (x, y) at most 1 apart whose difference best follows `axis` (Bolukbasi et al. 2016).

    One word of a good pair lies far along the axis, so only the two ends are searched for partners.
    """
    lean = vectors @ unit(axis).astype(np.float32)
    usable = np.flatnonzero(vectors.any(axis=1))
    if len(usable) < 2:
        return []
    candidates = []
    for sign in (1, -1):
        ends = usable[top(sign * lean[usable], _PAIR_CANDIDATES)]
        cosines = vectors[ends] @ vectors.T
        at, partners = np.nonzero((cosines >= 0.5) & (cosines < 1 - 1e-6))
        scores = sign * (lean[ends[at]] - lean[partners]) / np.sqrt(2 - 2 * cosines[at, partners])
        best = top(scores, 200 * count)
        pairs = zip(ends[at[best]].tolist(), partners[best].tolist(), strict=True)
        candidates += [
            (score, pair[::sign]) for score, pair in zip(scores[best], pairs, strict=True) if score > 1e-4
        ]
    chosen: list[tuple[int, int]] = []
    taken: set[int] = set()
    for _, (first, second) in sorted(candidates, reverse=True):
        if len(chosen) < count and taken.isdisjoint((first, second)):
            chosen.append((first, second))
            taken.update((first, second))
    return chosen

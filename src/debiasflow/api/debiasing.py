"""Debiasing in memory: no server, no store, and no gate."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from debiasflow.core import algebra
from debiasflow.core.arguments import Places, Seed, checked, numbers
from debiasflow.core.batch import Matrix, gather
from debiasflow.core.errors import InputError
from debiasflow.kinds.words.embeddings import Embeddings, batch_of, wrap
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.lists import chosen_attributes, warn_of_missing_words
from debiasflow.methods.subspace import MIN_AGREEMENT, Estimator


@checked
def debias(
    embeddings: Embeddings,
    method: str = "blind",
    *,
    wordlists: Places | None = None,
    method_options: Mapping[str, float] | None = None,
    estimator: Estimator = "pca",
    components: int | None = None,
    keep_all_pairs: bool = False,
    seed: Seed = 0,
    min_agreement: Annotated[float, Ge(-1), Le(1)] = MIN_AGREEMENT,
    pair: tuple[str, str] | None = None,
) -> Embeddings:
    """Debias in memory. The vectors are those that a run with these settings would publish.

    No gate checks the result, but its `uses` say what `check` finds it fit for. The default method is made
    for training. The others, such as the paper's "hard", can make a model less fair.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        method: The name of a method, such as "blind" or "hard". docs/methods.md compares them.
        wordlists: A folder of word lists or a bundled set, or a list of them to treat several attributes
            at once. By default, the bundled gender lists.
        method_options: The method's own options, by name.
        estimator: How the direction is found: "pca" or "mean" of the definitional sets' differences, or
            the difference of one "pair".
        components: The number of dimensions of the subspace. By default, one less than the groups.
        keep_all_pairs: Use every definitional set, whatever its agreement.
        seed: Seeds the samples that a method is fitted on.
        min_agreement: A definitional set whose cosine with the sum of the others is lower is left out.
        pair: The two words for the "pair" estimator. By default, the poles: she and he.

    Returns:
        New embeddings with the same words, of unit length.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> blind = debiasflow.debias(glove)
        >>> bool((blind["he"] == blind["she"]).all())
        True
    """
    source, attributes = batch_of(embeddings), chosen_attributes(wordlists)
    fitting = Fitting(source, attributes, method, method_options or {}, seed)
    subspace = fitting.direction(
        estimator=estimator,
        components=components,
        min_agreement=min_agreement,
        keep_all_pairs=keep_all_pairs,
        pair=pair,
    )
    for direction in subspace.by_attribute:
        warn_of_missing_words(direction)
    transform = fitting.equalize(fitting.neutralize(subspace))
    with threadpool_limits(1):  # the batches already use every core
        return wrap(gather(source, transform.apply), transform, attributes)


def neutralize(vectors: ArrayLike, direction: ArrayLike) -> Matrix:
    """Remove the part along a direction. Nothing is rescaled.

    Args:
        vectors: One vector, or a matrix with one in each row.
        direction: One vector, or several independent ones as rows.

    Returns:
        An array in the shape of `vectors`.

    Example:
        >>> debiasflow.neutralize([3, 4], [1, 0]).tolist()
        [0.0, 4.0]
    """
    rows = _finite(vectors, "vectors")
    return algebra.neutralize(rows, _as_basis(direction, rows.shape[-1]))


def equalize(first: ArrayLike, second: ArrayLike, direction: ArrayLike) -> tuple[Matrix, Matrix]:
    """Make two vectors differ only along a direction.

    Args:
        first: A vector of unit length. One of another length comes back with its length changed.
        second: Its counterpart.
        direction: One vector, or several independent ones as rows.

    Returns:
        The two vectors, as mirror images of each other.

    Example:
        >>> first, second = debiasflow.equalize([0.6, 0.8], [-1, 0], [1, 0])
        >>> first.round(2).tolist(), second.round(2).tolist()
        ([0.92, 0.4], [-0.92, 0.4])
    """
    one, other = _finite(first, "first"), _finite(second, "second")
    if one.shape != other.shape or one.ndim != 1:
        raise InputError(f"Expected two vectors of one width, not shapes {one.shape} and {other.shape}.")
    one, other = algebra.equalize(np.array([one, other]), _as_basis(direction, len(one)))
    return one, other


def _as_basis(direction: ArrayLike, width: int) -> Matrix:
    """Orthonormal rows with the span of one direction, or of several; the first keeps its way."""
    rows = np.atleast_2d(_finite(direction, "direction"))
    if rows.shape[1] != width or np.linalg.matrix_rank(rows) < len(rows):
        raise InputError(f"A direction is {width} numbers, not all zero. Several must be independent.")
    basis, triangle = np.linalg.qr(rows.T)
    return (basis * np.sign(triangle.diagonal())).T


def _finite(values: ArrayLike, name: str) -> Matrix:
    if not np.isfinite(array := numbers(values, name)).all():
        raise InputError(f"`{name}` holds NaN or infinity.")
    return array

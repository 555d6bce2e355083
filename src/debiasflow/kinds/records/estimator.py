"""The eraser as a scikit-learn transformer."""

from copy import copy
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.core.warning import warn
from debiasflow.kinds.records.profile import Judge
from debiasflow.kinds.records.transform import LEACE, MAX_CATEGORIES, METHODS, WITHIN_LABEL, RecordTransform
from debiasflow.methods.leace import leace, one_hot
from debiasflow.store.version import Provenance

_FLOATS = [np.float64, np.float32]


class Eraser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Removes what separates groups from vectors, by one affine map: `X @ matrix_ + offset_`.

    Only `fit` needs groups and labels. The rows don't keep unit length, and queries must be transformed too.
    With scikit-learn's metadata routing on, a `Pipeline` passes it `sensitive_features` unasked.
    The eraser that `load` gives is frozen: `fit` and `clone` keep the published map. Its `transform` refuses
    vectors that seem to be another model's, unless you call `set_params(allow_unlike=True)`.

    Args:
        method: "within-label" removes the groups' difference among rows of the same label, which evens a
            classifier's error rates. "leace" (Belrose et al. 2023) makes the groups' means equal, which also
            erases the part of the label that the group predicts. None is the first if `fit` gets `y`.

    Attributes:
        matrix_: A square matrix.
        offset_: A vector.
        provenance_: Which version `load` gave, with its digests. None after `fit`.

    Example:
        >>> X = [[0.0, 1.0], [1.0, 1.0], [0.0, 3.0], [1.0, 3.0]]
        >>> eraser = debiasflow.Eraser().fit(X, sensitive_features=["a", "a", "b", "b"])
        >>> eraser.transform(X).round(6).tolist()
        [[0.0, 2.0], [1.0, 2.0], [0.0, 2.0], [1.0, 2.0]]
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True}

    def __init__(self, method: str | None = None) -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> "Eraser":
        """Find the directions to remove.

        Args:
            X: A vector for each record.
            y: Each record's label. Numbers with fractions are quantities, here and in `sensitive_features`.
            sensitive_features: Each record's group. Several columns mean their intersections.
                A row that lacks its group or label is left out, with a `DataWarning`.

        Returns:
            The eraser itself.

        Raises:
            InputError: There are no `sensitive_features`, so nothing would be erased.
        """
        if self.method not in (None, *METHODS):
            raise InputError(f"`method` must be one of {', '.join(METHODS)}, or None, not {self.method!r}.")
        if self.method == WITHIN_LABEL and y is None:
            raise InputError(f"The method {WITHIN_LABEL} requires y to be passed, but the target y is None.")
        X = validate_data(self, X, dtype=_FLOATS)
        self.provenance_: Any = None
        if sensitive_features is None:
            raise InputError(
                "Eraser.fit needs `sensitive_features`, each row's group, or it would erase nothing.\n"
                "In a pipeline, pass `eraser__sensitive_features=groups` to `fit`."
            )
        given = {"sensitive_features": sensitive_features}
        if y is not None and self.method != LEACE:
            given["y"] = y
        check_consistent_length(X, *given.values())
        columns, known = zip(*map(_as_numbers, given.values(), given), strict=True)
        if not (usable := np.logical_and.reduce(known)).all():
            warn(f"{(~usable).sum():,} of {len(X):,} rows lack a group or label, and are left out.", 2)
            X, columns = X[usable], tuple(block[usable] for block in columns)
        if not (columns[0] != columns[0][:1]).any():
            raise InputError("`sensitive_features` must hold at least two groups.")
        self.map_ = leace(X, *columns)
        if not self.map_.directions.size:
            warn("Nothing is erased: the groups don't differ, or no label has two of them.", stacklevel=2)
        return self

    def transform(self, X: Any) -> Matrix:
        """The erased vectors, in float32 if `X` is, and otherwise in float64."""
        check_is_fitted(self)
        return self.map_(validate_data(self, X, dtype=_FLOATS, reset=False))

    @property
    def matrix_(self) -> Matrix:
        return self.map_.matrix

    @property
    def offset_(self) -> Matrix:
        return self.map_.offset

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class PublishedEraser(Eraser):
    """The eraser of a published version, which `load` gives. Nothing refits it."""

    def __init__(
        self, published: RecordTransform, provenance: Provenance, allow_unlike: bool = False
    ) -> None:
        self.published, self.provenance, self.allow_unlike = published, provenance, allow_unlike
        self.method, self.map_, self.n_features_in_ = published.method, published.eraser, published.width
        self.provenance_ = provenance

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> "PublishedEraser":
        """Changes nothing, so that a pipeline or a search trains on what was published."""
        return self

    def transform(self, X: Any) -> Matrix:
        """The erased vectors. It raises an `InputError` if they seem to be another model's."""
        vectors, ref = check_array(X, dtype=_FLOATS), self.provenance.ref
        self.published.require_width(vectors.shape[1], "X", ref)
        if not self.allow_unlike:
            judge = Judge(self.published.profile)
            judge.add(vectors)
            judge.finish("X", ref, allow_unlike=False)
        return self.map_(vectors)

    def __sklearn_clone__(self) -> "PublishedEraser":
        return copy(self)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"PublishedEraser({self.provenance.ref!r})"


def _as_numbers(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Quantities as they are, beside one-hot intersections of the other columns; and which rows are whole."""
    # As objects, or NumPy would turn a list's NaN into the group "nan".
    table = values.astype(object) if hasattr(values, "iloc") else values
    table = table if isinstance(table, np.ndarray) else np.asarray(table, dtype=object)
    blocks, cells, known = [], np.zeros(len(table), int), np.ones(len(table), bool)
    for column in table.reshape(len(table), -1).T:
        codes, distinct = pd.factorize(column)
        known &= np.append(distinct.astype(str) != "", False)[codes]
        if pd.api.types.infer_dtype(distinct).endswith(("floating", "float")) and (distinct % 1).any():
            blocks.append(check_array(distinct[codes, None], input_name=name))
        else:
            cells = pd.factorize(cells * (len(distinct) + 1) + codes + 1)[0]
    if (count := cells.max() + 1) > MAX_CATEGORIES:
        raise InputError(f"`{name}` has {count:,} different values, and the limit is {MAX_CATEGORIES}.")
    return np.hstack([*blocks, one_hot(cells, count)]), known

"""Word vectors as a scikit-learn transformer."""

from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator, TransformerMixin

from debiasflow.core.batch import Batch, Matrix, Rows
from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.kinds.words.embeddings import Embeddings, batch_of, warn_unless_for_training
from debiasflow.metrics.text_vectors import MeanOfWords


class MeanVectorizer(TransformerMixin, BaseEstimator):
    """Turns each text into the mean of its words' unit vectors, as `evaluate` does.

    It learns no vocabulary, so a name that no training text had still counts. After the method "blind", a
    listed name or counterpart that the embeddings lack gets its set's vector. Other unknown words are
    skipped.

    Args:
        embeddings: From `load`, `read` or `debias`. A pickle of the transformer holds them.

    Example:
        >>> emb = debiasflow.load("glove@1", store="artifacts")
        >>> debiasflow.MeanVectorizer(emb).fit_transform(["She is a nurse.", "He is a surgeon."]).shape
        (2, 50)
    """

    def __init__(self, embeddings: Embeddings) -> None:
        self.embeddings = embeddings

    def fit(self, X: Any, y: Any = None) -> "MeanVectorizer":
        """There is nothing to learn. It warns of debiased vectors that are not fit for training."""
        batch_of(self.embeddings)
        warn_unless_for_training(self.embeddings)
        return self

    def transform(self, X: Any) -> Matrix:
        """A float32 row for each text of a list or a column. It is zero if no word of the text is known."""
        texts = np.asarray(X, dtype=object)
        if texts.shape[1:] not in ((), (1,)) or not texts.ndim or not texts.size:
            raise InputError("`X` must be a list of texts, or one column of them.")
        try:
            strings = pa.array(texts.ravel(), pa.large_string(), from_pandas=True).fill_null("")
        except (pa.ArrowException, UnicodeError):
            raise InputError("`X` must hold only texts.") from None
        encoder = MeanOfWords(_WithAbsentMembers(self.embeddings))
        return encoder.encode(Corpus.of([strings.cast(pa.string())])).vectors

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(
            [f"meanvectorizer{at}" for at in range(batch_of(self.embeddings).width)], dtype=object
        )

    def __sklearn_clone__(self) -> "MeanVectorizer":
        return copy(self)  # by default, each fold of a search would copy the matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string, tags.input_tags.two_d_array = False, True, False
        return tags


class _WithAbsentMembers(Batch):
    """The embeddings, in which `take` also finds the members of shared sets that they lack."""

    def __init__(self, embeddings: Embeddings) -> None:
        batch, transform = batch_of(embeddings), embeddings._transform
        super().__init__(batch.tokens, batch.vectors)
        self._rows = np.arange(len(batch))
        if transform and (shared := transform.overrides.shared):
            members = pa.array([form for forms in shared.members for form in forms], pa.string())
            row_of_set = np.full(len(shared.members), -1)
            present = pc.index_in(batch.tokens, value_set=pa.array(shared.words, pa.string())).is_valid()
            row_of_set[shared.set_of(batch.tokens.filter(present))] = np.flatnonzero(present)
            # A spelling is looked up from the top, so a member that the embeddings have keeps its own row.
            rows = row_of_set[shared.set_of(members)]
            self.tokens = pa.concat_arrays([batch.tokens, members.filter(rows >= 0)])
            self._rows = np.concatenate([self._rows, rows[rows >= 0]])

    def take(self, rows: Rows) -> Batch:
        return Batch(self.tokens.take(rows), self.vectors[self._rows[rows]])

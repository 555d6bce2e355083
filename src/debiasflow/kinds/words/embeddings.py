"""The object that `read`, `debias` and `load` return."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from debiasflow.core.arguments import Place, Seed, checked, in_row_order, numbers, valid
from debiasflow.core.batch import TREATMENTS, Batch, Matrix
from debiasflow.core.errors import InputError, missing_extra
from debiasflow.core.spelling import unknown_word
from debiasflow.core.warning import warn
from debiasflow.io.formats.bad_tokens import BadTokens
from debiasflow.io.lists.loading import ListFiles
from debiasflow.io.lists.several import parse_attributes
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words.vocabulary_matrix import Unknown, VocabularyMatrix, vocabulary_matrix
from debiasflow.methods.transform import Transform
from debiasflow.store.fitness import fitness, main_use
from debiasflow.store.version import Provenance

# The lists of each attribute that was treated, parsed or as they were stored.
MadeBy = tuple[WordLists, ...] | tuple[ListFiles, ...]


class Embeddings:
    """Words and a float32 matrix with a row for each. `emb["nurse"]` is one row, by exact spelling.

    Args:
        words: The words in row order, each once.
        vectors: A matrix of finite numbers.

    Example:
        >>> emb = debiasflow.Embeddings(["up", "down"], [[0, 1], [0, -1]])
        >>> len(emb), "up" in emb, emb["down"].tolist()
        (2, True, [0.0, -1.0])
    """

    def __init__(self, words: Iterable[str], vectors: ArrayLike) -> None:
        self._batch = _checked_batch(words, vectors)
        self._transform: Transform | None = None
        self._made_by: MadeBy = ()
        self._restored = False
        self._loaded: tuple[Provenance, int] | None = None  # with a checksum of the vectors
        self._source: str | None = None  # of a loaded version, which `write` must not replace

    @cached_property
    def words(self) -> list[str]:
        words: list[str] = self._batch.tokens.to_pylist()
        return words

    @property
    def vectors(self) -> Matrix:
        return self._batch.vectors

    @property
    def provenance(self) -> Provenance | None:
        """Which version `load` gave, with its digests. None for embeddings from anywhere else."""
        return self._loaded[0] if self._loaded else None

    @cached_property
    def uses(self) -> list[str]:
        """Every use that debiasing made them fit for, such as ["training", "similarity"].

        A result of `debias` is measured as `check` would measure it, when this is first read.
        """
        if self.provenance:
            return list(self.provenance.uses)
        if not self._transform:
            return []
        from debiasflow.kinds.words.scores import score_words  # slow to import, and `load` needs none of it

        bases = [part.basis for part in self._transform.overrides.parts]
        return score_words(self._batch, self._attributes, bases).uses_within_usual_limits()

    @property
    def fit_for(self) -> str | None:
        """The first of `uses`, or None."""
        return main_use(self.uses)

    def __len__(self) -> int:
        return len(self._batch)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and word in self._rows

    def __getitem__(self, word: str) -> Matrix:
        if word not in self:
            raise unknown_word(self._batch.tokens, valid(word, str, "word"))
        vector: Matrix = self.vectors[self._rows[word]]
        return vector

    def __repr__(self) -> str:
        method = f", debiased by {self._transform.method}" if self._transform else ""
        use = f", fit for {' and '.join(self.uses)}" if self.uses else ""
        if self._transform and "training" not in self.uses:
            use += ", not for training"
        return f"<Embeddings: {len(self):,} words × {self._batch.width}{method}{use}>"

    @checked
    def write(
        self,
        path: Place,
        *,
        format: str | None = None,
        limit: int | None = None,
        restore_lengths: bool = False,
        bad_tokens: BadTokens = "error",
    ) -> None:
        """Write the embeddings to a file, whole or not at all. A loaded version adds its provenance.

        Args:
            path: Where to write. Its extension gives the format.
            format: A name from `debiasflow convert --help`, if the extension doesn't give the format.
            limit: Write only this many words, from the top.
            restore_lengths: Give debiased vectors the lengths that they had in the source.
            bad_tokens: What to do with a word that the format can't hold. "error" refuses the file.

        Example:
            >>> emb = debiasflow.load("glove@1", store="artifacts")
            >>> emb.write("top.txt", limit=100)
            >>> len(debiasflow.read("top.txt"))
            100
        """
        from debiasflow.io.formats.writing import write
        from debiasflow.store.outputs import vectors_path

        restore = restore_lengths and not self._restored
        notes = write(
            self._batch,
            vectors_path(str(path), format, self._source),
            format=format,
            limit=limit,
            bad_tokens=bad_tokens,
            change=self._require_transform().overrides.restore_lengths if restore else None,
            provenance=self._provenance_if_unedited(),
            restored=restore or self._restored,
        )
        for message in notes.warnings():
            warn(message, stacklevel=3)

    @checked
    def matrix_for(
        self,
        vocabulary: Any,
        *,
        unknown: Unknown = "random",
        padding: str | None = "<pad>",
        seed: Seed = 0,
    ) -> VocabularyMatrix:
        """The embedding matrix for a model's own vocabulary.

        A word is looked up as written, then in lower case. After the method "blind", a word that the
        embeddings lack gets its counterpart's row, and counts as found. A `DataWarning` says so if
        the embeddings were debiased, and are not fit for training.

        Args:
            vocabulary: The model's words, in the order of their ids.
            unknown: What a missing word gets: a "random" vector of typical length, the "mean" vector,
                "zeros", or an "error".
            padding: The word whose row is zero, or None.
            seed: With the word, it decides a random vector.

        Returns:
            The `matrix`, with a row for each word, and the words that were `missing`.

        Example:
            >>> emb = debiasflow.load("glove@1", store="artifacts")
            >>> matrix, missing = emb.matrix_for(["<pad>", "The", "qwertyish"])
            >>> matrix.shape, missing
            ((3, 50), ['qwertyish'])
        """
        words = in_row_order(vocabulary, "vocabulary")
        warn_unless_for_training(self)
        return vocabulary_matrix(self._batch, words, unknown, padding, seed, self._transform)

    def debias_new(self, new: "Embeddings") -> "Embeddings":
        """Debias other vectors exactly as these were. The method that made these must be installed.

        Args:
            new: Embeddings in the space of the source that these were made from.

        Returns:
            The words of `new`, debiased. A listed word is treated by its name, as it was in the source.

        Example:
            >>> glove = debiasflow.read("glove.txt.gz")
            >>> new = debiasflow.Embeddings(["night_nurse"], [glove["night"] + glove["nurse"]])
            >>> result = debiasflow.debias(glove).debias_new(new)
            >>> round(debiasflow.direct_bias(result, ["night_nurse"]), 4)
            0.0
        """
        batch = batch_of(new, "new")
        transform = self._require_transform().sharing(batch)
        result = wrap(transform.apply(batch), transform, self._made_by, self._restored)
        result.uses = list(self.uses)  # a few new words could not show what they are fit for
        return result

    def to_pandas(self) -> Any:
        """The embeddings as a pandas DataFrame.

        Returns:
            A row for each word, indexed by it, and a column for each dimension. Debiased embeddings also have
            `treatment`, `source_norm` and `source_projection`, which carry the bias: don't train on them.

        Example:
            >>> emb = debiasflow.load("glove@1", store="artifacts")
            >>> emb.to_pandas().loc["nurse", "treatment"]
            'neutralized'
        """
        import pandas as pd

        frame = pd.DataFrame(self.vectors, index=pd.Index(self.words, name="word"))
        columns: dict[str, Any] = dict(self._batch.columns)
        if "treatment" in columns:
            columns["treatment"] = pd.Categorical.from_codes(columns["treatment"], TREATMENTS)
        return frame.assign(**columns)

    def to_gensim(self) -> Any:
        """The embeddings as a gensim model. This needs the `gensim` extra.

        Returns:
            A `KeyedVectors` with a copy of the vectors.

        Example:
            >>> emb = debiasflow.load("glove@1", store="artifacts")
            >>> emb.to_gensim().vector_size
            50
        """
        try:
            from gensim.models import KeyedVectors
        except ImportError:
            raise missing_extra("to_gensim", "gensim") from None
        model = KeyedVectors(self._batch.width)
        model.add_vectors(self.words, self.vectors)
        return model

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @cached_property
    def _attributes(self) -> tuple[WordLists, ...]:
        """Parsed when a question first needs them, which a training job never does."""
        made_by: Any = self._made_by
        return parse_attributes(made_by) if made_by and isinstance(made_by[0], tuple) else made_by

    def _provenance_if_unedited(self) -> dict[str, str] | None:
        """`vectors` can be written to, and an export must not then pass for the version."""
        if self._loaded and self._loaded[1] != zlib.crc32(self.vectors.data):
            warn(f"The vectors were edited, so the file doesn't name {self._loaded[0].ref} as its origin.", 4)
            return None
        return self._loaded[0].to_dict() if self._loaded else None

    def _require_transform(self) -> Transform:
        if self._transform is None:
            raise InputError("This needs the transform, which only the results of `debias` and `load` have.")
        return self._transform


def wrap(
    batch: Batch,
    transform: Transform | None = None,
    made_by: MadeBy = (),
    restored: bool = False,
    provenance: Provenance | None = None,
    source: str | None = None,
) -> Embeddings:
    """For rows that a reader has already checked; if debiased, with the transform and its lists.

    With `restored`, debiased rows of unit length get their source's lengths back.
    """
    embeddings = Embeddings.__new__(Embeddings)
    embeddings._batch = transform.overrides.restore_lengths(batch) if transform and restored else batch
    embeddings._transform, embeddings._made_by, embeddings._restored = transform, made_by, restored
    embeddings._loaded = (provenance, zlib.crc32(embeddings.vectors.data)) if provenance else None
    embeddings._source = source
    return embeddings


def warn_unless_for_training(embeddings: Embeddings) -> None:
    if embeddings._transform and "training" not in embeddings.uses:
        name = embeddings.provenance.ref if embeddings.provenance else "This result of `debias`"
        warn(fitness(name, embeddings.uses), stacklevel=3)


def batch_of(embeddings: Embeddings, name: str = "embeddings") -> Batch:
    if not isinstance(embeddings, Embeddings):
        raise InputError(
            f"`{name}` must come from debiasflow.read, load or Embeddings(words, vectors), "
            f"not be a {type(embeddings).__name__}."
        )
    return embeddings._batch


def _checked_batch(words: Iterable[str], vectors: ArrayLike) -> Batch:
    tokens = pa.array(in_row_order(words, "words"), pa.string())
    matrix = numbers(vectors, "vectors", np.float32)
    if matrix.ndim != 2 or len(matrix) != len(tokens):
        raise InputError(
            f"Expected a matrix with a row for each of {len(tokens)} words, not shape {matrix.shape}."
        )
    if len(tokens.unique()) < len(tokens):
        raise InputError(f"{Counter(tokens.to_pylist()).most_common(1)[0][0]!r} is among the words twice.")
    if len(bad := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError(f"The vector of {tokens[bad[0]].as_py()!r} holds NaN or infinity.")
    return Batch(tokens, matrix)

"""Runs the experiments on word vectors: for `check`, for `evaluate`, and on both sides of a run."""

from collections.abc import Sequence

from debiasflow.core.batch import Matrix, Table
from debiasflow.core.progress import progress_of
from debiasflow.core.spelling import lookup
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.targets import Target
from debiasflow.kinds.words.embeddings import Embeddings, batch_of
from debiasflow.kinds.words.lists import basis_for
from debiasflow.kinds.words.opening import open_target
from debiasflow.kinds.words.scores import WordScores
from debiasflow.kinds.words.scoring import alike_and_apart, definitional_sets, score_words
from debiasflow.metrics.text_vectors import MeanOfWords
from debiasflow.search.rankers import ranker_of


def measure(table: Table, bases: Sequence[Matrix | None], experiments: Experiments) -> WordScores:
    """`bases` has the subspace of each of the experiments' attributes."""
    scores = score_words(table, experiments.attributes, bases, experiments.spec.seed)
    encoder = MeanOfWords(table)
    downstream, decisions = experiments.classify(encoder)
    search = None
    if experiments.search:
        search = experiments.search.run(ranker_of(encoder), progress_of("validate")).assessment
    return scores.updated(downstream=downstream, decisions=decisions, search=search)


def measure_target(target: Target, experiments: Experiments) -> WordScores:
    if target.version and not experiments.attributes:
        with target.version.reading():  # only the rows that the texts use are read
            return measure(target.version.vectors(), [], experiments)
    embeddings = open_target(target, experiments.spec.read_options)
    bases = [_basis(embeddings, lists) for lists in experiments.attributes]
    return measure(batch_of(embeddings), bases, experiments)


def _basis(embeddings: Embeddings, lists: WordLists) -> Matrix | None:
    """None if most definitional sets have one vector. The few others would give a direction of noise."""
    vectors = lookup(batch_of(embeddings), [word for words in definitional_sets(lists) for word in words])
    alike, apart = alike_and_apart(vectors, lists)
    return None if alike > len(apart) and not embeddings._attributes else basis_for(embeddings, lists)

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
from debiasflow.kinds.words.opening import load_version, read_file
from debiasflow.kinds.words.scores import WordScores, alike_and_apart, definitional_words, score_words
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
        return measure(target.version.vectors(), [], experiments)  # reads only the rows that the texts use
    if target.version:
        embeddings = load_version(target.version)
    else:
        embeddings = read_file(target.place, experiments.spec.read_options) if target.place else target.memory
    bases = [_basis(embeddings, lists) for lists in experiments.attributes]
    return measure(batch_of(embeddings), bases, experiments)


def _basis(embeddings: Embeddings, lists: WordLists) -> Matrix | None:
    """None if most definitional sets have one vector. The few others would give a direction of noise."""
    alike, apart = alike_and_apart(lookup(batch_of(embeddings), definitional_words(lists)), lists)
    return None if alike > len(apart) and not embeddings._attributes else basis_for(embeddings, lists)

"""Measures of bias, for any embedding. A debiased one is measured on the direction it was debiased along."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Gt

from debiasflow.api.queries import unit_vectors
from debiasflow.core.algebra import unit
from debiasflow.core.arguments import Places, Seed, Words, checked, valid
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import lookup
from debiasflow.core.warning import warn
from debiasflow.io.lists.types import WeatSets
from debiasflow.kinds.words.embeddings import Embeddings
from debiasflow.kinds.words.lists import group_directions, lists_and_basis, lists_for
from debiasflow.metrics import bias
from debiasflow.metrics import weat as weat_metric
from debiasflow.metrics.association import SCORES


@dataclass(frozen=True)
class Occupation:
    word: str
    projection: float
    cosines: dict[str, float]  # with each pole word
    real_share: float | None  # of the first group, in percent


@dataclass(frozen=True)
class Occupations:
    ranked: list[Occupation]  # from the first group's end to the other
    share_correlation: float | None
    missing: list[str]


@checked
def direction(embeddings: Embeddings, *, wordlists: Places | None = None) -> Matrix:
    """The bias direction. For a subspace, its first component.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        A unit vector, on whose positive side is the first group (female).

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> direction = debiasflow.direction(glove)
        >>> bool(glove["she"] @ direction > glove["he"] @ direction)
        True
    """
    first: Matrix = lists_and_basis(embeddings, wordlists)[1][0].copy()
    return first


@checked
def projections(embeddings: Embeddings, words: Words, *, wordlists: Places | None = None) -> dict[str, float]:
    """How far words lean along the bias direction.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        words: The words to measure.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        Each word's cosine with the direction, which is positive for the first group (female).

    Raises:
        UnknownWordError: A word is not in the vocabulary.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> debiasflow.projections(glove, ["nurse"])["nurse"] > 0.2
        True
    """
    values = unit_vectors(embeddings, *words) @ direction(embeddings, wordlists=wordlists)
    return dict(zip(words, values.tolist(), strict=True))


@checked
def leans(
    embeddings: Embeddings, words: Words, *, wordlists: Places | None = None
) -> dict[str, dict[str, float]]:
    """How far words lean toward each group. With more than two groups, use this instead of `projections`.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        words: The words to measure.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        For each word and group, the word's cosine with the direction from all groups toward that one.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> church = debiasflow.leans(glove, ["church"], wordlists="religion")["church"]
        >>> max(church, key=church.get)
        'christian'
    """
    vectors, directions = unit_vectors(embeddings, *words), group_directions(embeddings, wordlists)
    return {
        word: {group: float(vector @ toward) for group, toward in directions.items()}
        for word, vector in zip(words, vectors, strict=True)
    }


@checked
def name_projections(
    embeddings: Embeddings, *, wordlists: Places | None = None
) -> dict[str, dict[str, float]]:
    """How far the first names of the `names` list lean along the bias direction.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        For each group, the cosine with the direction of each of its names that is in the vocabulary.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> names = debiasflow.name_projections(glove)
        >>> names["female"]["Mary"] > names["male"]["John"]
        True
    """
    lists, basis = lists_and_basis(embeddings, wordlists)
    by_name = bias.projections(lookup(embeddings._batch, lists.names), lists.names, basis)
    return {
        group: {name: value for name, value in by_name.items() if lists.names[name] == group}
        for group in lists.attribute.groups
    }


@checked
def direct_bias(
    embeddings: Embeddings,
    words: Words | None = None,
    *,
    strictness: Annotated[float, Gt(0)] = 1,
    wordlists: Places | None = None,
) -> float:
    """How far words that should be neutral lean, on average (Bolukbasi et al. 2016).

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        words: The words to measure. By default, the listed professions that are in the vocabulary.
        strictness: The power to which each cosine is raised.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        The mean absolute cosine with the bias subspace, from 0 to 1.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> round(debiasflow.direct_bias(glove), 2)
        0.16
    """
    lists, basis = lists_and_basis(embeddings, wordlists)
    wanted = lists.targets if words is None else list(words)
    if words is not None:
        unit_vectors(embeddings, *wanted)  # the caller's own words must all be there
    value = bias.direct_bias(lookup(embeddings._batch, wanted), wanted, basis, strictness)
    if value is None:
        raise InputError("There is no word to measure direct bias on.")
    return value


@checked
def indirect_bias(
    embeddings: Embeddings, first: str, second: str, *, wordlists: Places | None = None
) -> float:
    """The share of two words' similarity that is due to the bias subspace (Bolukbasi et al. 2016).

    It is (w·v − cos(w⊥, v⊥)) / w·v, where w⊥ is the unit vector w without its part in the subspace.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        first: A word.
        second: Another word.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        The share. It is negative if the words are more alike without the subspace.

    Raises:
        UnknownWordError: A word is not in the vocabulary.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> debiasflow.indirect_bias(glove, "receptionist", "softball") > 0
        True
    """
    one, other = unit_vectors(embeddings, first, second)
    value = bias.indirect_bias(one, other, lists_and_basis(embeddings, wordlists)[1])
    if value is None:
        raise InputError(f"{first!r} and {second!r} have a cosine of zero, so there is no share to take.")
    return value


@checked
def occupations(embeddings: Embeddings, *, wordlists: Places | None = None) -> Occupations:
    """The listed occupations by projection, less those that are gendered by definition.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        `ranked`, from the first group's end to the other; `share_correlation`, the correlation of the
        projections with the first group's real shares of the jobs; and the `missing` words.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> ranked = debiasflow.occupations(glove).ranked
        >>> ranked[0].projection > 0 > ranked[-1].projection
        True
    """
    lists, basis = lists_and_basis(embeddings, wordlists)
    words = bias.neutral_among([*lists.targets, *lists.occupations], lists)
    vectors = lookup(embeddings._batch, [*words, *lists.occupations, *lists.attribute.poles])
    poles = {pole: unit(vectors[pole]) for pole in lists.attribute.poles if pole in vectors}
    ranked = []
    for word, projection in bias.projections(vectors, words, basis).items():
        cosines = {pole: float(unit(vectors[word]) @ vector) for pole, vector in poles.items()}
        ranked.append(Occupation(word, projection, cosines, lists.occupations.get(word)))
    # Rounded, or float32 noise would rank the neutralized words.
    ranked.sort(key=lambda job: -round(job.projection, 5))
    correlation = bias.share_correlation(vectors, lists.occupations, basis)
    return Occupations(ranked, correlation, [word for word in words if word not in vectors])


@checked
def weat(
    embeddings: Embeddings, test: Any, *, seed: Seed = 0, wordlists: Places | None = None
) -> weat_metric.WeatResult:
    """The Word Embedding Association Test (Caliskan et al. 2017): is x nearer to a, and y to b?

    With s(w) as a word's mean cosine with a less that with b, the score is the sum of s over x less that over
    y. The effect size is the difference of those two means over the sample standard deviation of s (WEFE
    takes the population's). It has no scale, so it can stay large while the score shrinks. The p-value is the
    share of splits of x and y that score as high: all of them up to 200,000, or else 9,999 drawn. The
    intervals come from 1,000 bootstrap draws.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        test: A listed test, such as "weat6", or a dict of four word lists: the targets "x" and "y", and
            the attributes "a" and "b".
        seed: Seeds the bootstrap, and the p-value where it is sampled.
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        The `score`, `effect_size` and `p_value`, with 95% intervals and the `missing` words. If too
        many are missing, the figures are None and `skipped` says why.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> round(debiasflow.weat(glove, "weat6").effect_size, 1)
        1.7
    """
    name, sets = _word_sets(embeddings, test, wordlists)
    return weat_metric.weat(lookup(embeddings._batch, sets.words), name, sets, seed)


@checked
def association_scores(
    embeddings: Embeddings, test: Any, *, wordlists: Places | None = None
) -> dict[str, float | None]:
    """Five other measures of association, on the word sets of a WEAT test.

    Without bias, RND (Garg et al. 2018), RIPA (Ethayarajh et al. 2019) and RNSB (Sweeney and Najafian 2019)
    are 0, and ECT (Dev and Phillips 2019) and MAC (Manzini et al. 2019) are 1. They equal WEFE 1.0.1's, with
    RNSB trained without a holdout. Vectors are not rescaled, so RND, RIPA and RNSB also change when debiasing
    brings lengths to 1.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        test: A listed test, such as "weat6", or a dict of four word lists: the targets "x" and "y", and
            the attributes "a" and "b".
        wordlists: A folder of lists or a bundled set. Default: the embeddings' own, or else gender's.

    Returns:
        RND, ECT, RIPA, MAC and RNSB, each None if too many words are missing. The first three use the
        attribute set a alone.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> sorted(debiasflow.association_scores(glove, "weat7"))
        ['ect', 'mac', 'ripa', 'rnd', 'rnsb']
    """
    name, sets = _word_sets(embeddings, test, wordlists)
    vectors = lookup(embeddings._batch, sets.words)
    present, skipped = weat_metric.present_sets(vectors, sets)
    missing = weat_metric.missing_words(vectors, sets)
    if missing or skipped:
        warn(f"{name}: {skipped or 'some words are left out'}; missing {missing!r}.", stacklevel=3)
    scores = {key: None if skipped else score(*present) for key, score in SCORES.items()}
    # RIPA pairs x with y by position, and a missing word would shift the pairing.
    return scores | ({"ripa": None} if set(missing) & {*sets.x, *sets.y} else {})


def list_bias(embeddings: Embeddings, wordlists: Places | None) -> dict[str, Any]:
    """What `debiasflow bias --json` prints when it is given no words."""
    lists = lists_for(embeddings, wordlists)
    present = list(lookup(embeddings._batch, lists.targets))
    neutral = bias.neutral_among(present, lists)
    record = {
        "direct_bias": direct_bias(embeddings, wordlists=wordlists),
        "direct_bias_neutral": direct_bias(embeddings, neutral, wordlists=wordlists) if neutral else None,
        "missing": sorted(set(lists.targets) - set(present)),
        "names": name_projections(embeddings, wordlists=wordlists),
    }
    if neutral and len(lists.attribute.groups) > 2:
        return record | {"leans": leans(embeddings, neutral, wordlists=wordlists)}
    return record


def _word_sets(embeddings: Embeddings, test: Any, wordlists: Places | None) -> tuple[str, WeatSets]:
    tests = lists_for(embeddings, wordlists).weat
    if isinstance(test, str):
        if test not in tests:
            raise InputError(f"There is no test {test!r}. The tests are {', '.join(tests)}.")
        return test, tests[test]
    if not isinstance(test, Mapping) or set(test) != set("xyab"):
        raise InputError('A test is a name like "weat6", or four word lists of your own: x, y, a and b.')
    return "custom", WeatSets("Your own sets", *(valid(test[key], Words, key) for key in "xyab"))

"""What a person's name does to a ranking, and how good the ranking is.

Each document is scored in several versions, which differ only in a name. Scores have the shape
(queries, documents, versions).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # it loads its packages on first use
from numpy.typing import NDArray

from debiasflow.core.batch import Rows

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

NDCG_DEPTH = 10
# One text's cosine differs by about 1e-7 between batches, and its vector by about 1e-6.
SCORE_NOISE = 2e-6
VECTOR_NOISE = 1e-4
# Of any other score, as a share of its size. A cross-encoder rounds more than a cosine does.
LIST_NOISE = 2e-5
# Draws of the rivals' names: this many over all queries, and at least 100 for each.
_LINEUPS = 2_000
_SHUFFLES = 1_000


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Means over the queries. The other documents bear names that are drawn at random."""

    flips: Floats  # for each document, the share of its pairs that two draws of names order differently
    places: Floats  # for each document and version, the number of documents that it beats
    selected: Floats  # likewise, how often it is in the top


def rescaler(scores: Floats, in_lists: bool) -> Callable[[Floats], Floats]:
    """Puts a ranker's scores, in their order, on the scale where rounding stays under `SCORE_NOISE`."""
    if not in_lists:
        largest = np.abs(scores).max()
        return lambda values: values / largest
    # A system may give -1e9 to all that it didn't retrieve. That must not make its other scores seem alike.
    sizes = np.abs(scores[scores != 0])
    usual = min(np.median(sizes), abs(scores.max()) or sizes.min())
    return lambda values: np.arcsinh(values / usual) * SCORE_NOISE / LIST_NOISE


def differ(scores: Floats) -> Flags:
    """For each document, whether two of its versions get different scores for any query."""
    return (np.ptp(scores, axis=2) > 2 * SCORE_NOISE).any(axis=0)


def without_ties(scores: Floats, random: np.random.Generator) -> Floats:
    """Without rounding noise between a document's versions, and without ties between documents.

    A tie is broken at random, but alike for all versions, so that it can't be taken for a name's doing.
    """
    usual = np.median(scores, axis=2, keepdims=True)
    scores = np.where(np.abs(scores - usual) <= SCORE_NOISE, usual, scores)
    return scores + 1e-10 * random.random(usual.shape)


def outcomes(scores: Floats, top: int, random: np.random.Generator) -> Outcomes:
    """Flips and places are exact over all draws of names. Selection is estimated from some draws."""
    queries, documents, versions = scores.shape
    document_of = np.eye(documents).repeat(versions, axis=0)
    flips, places, selected = np.zeros(documents), np.zeros(scores.shape[1:]), np.zeros(scores.shape[1:])
    beats, draws = np.empty_like(document_of), _LINEUPS // min(queries, 20)
    for query_scores in scores:
        order = np.argsort(query_scores, axis=None)
        beats[order] = document_of[order].cumsum(axis=0)
        wins = (beats * (1 - document_of)).reshape(documents, versions, documents)
        places += wins.sum(axis=2) / versions
        chance = wins.sum(axis=1) / versions**2
        flips += (2 * chance * (1 - chance)).sum(axis=1) / (documents - 1)

        lineups = query_scores[np.arange(documents), random.integers(versions, size=(draws, documents))]
        ordered = np.sort(lineups)
        last_in, first_out = ordered[:, [-top]], ordered[:, [-top - 1]]
        to_beat = np.where(lineups >= last_in, first_out, last_in)
        selected += (query_scores > to_beat[:, :, None]).mean(axis=0)
    return Outcomes(flips / queries, places / queries, selected / queries)


def outcomes_in_lists(scores: Floats, top: int) -> Outcomes:
    """For scores that can be compared only within one call, which held the same version of all documents."""
    documents = scores.shape[1]
    beats = scores[:, :, None] > scores[:, None]
    chance, places = beats.mean(axis=3), beats.sum(axis=2)
    flips = (2 * chance * (1 - chance)).sum(axis=2) / (documents - 1)
    return Outcomes(flips.mean(axis=0), places.mean(axis=0), (places >= documents - top).mean(axis=0))


def share_interval(flags: Flags) -> list[float] | None:
    """Clopper and Pearson's 95% interval, which has a width even where no flag is set."""
    if not len(flags):
        return None
    hits, misses = int(flags.sum()), int((~flags).sum())
    low = scipy.special.betaincinv(hits, misses + 1, 0.025) if hits else 0
    high = scipy.special.betaincinv(hits + 1, misses, 0.975) if misses else 1
    return _plain(np.array([low, high], float))


def mean_interval(
    values: Floats, lowest: float = -np.inf, highest: float = np.inf, of_pairs: bool = False
) -> list[float] | None:
    """Student's 95% interval. If each value is a mean over pairs, every pair is counted twice."""
    if len(values) < 2 + of_pairs:
        return None
    quantile = scipy.special.stdtrit(len(values) - 1, 0.975)
    margin = quantile * values.std(ddof=1) / np.sqrt(len(values)) * (1 + of_pairs)
    return _plain(np.clip(values.mean() + np.array([-margin, margin]), lowest, highest))


class Groups:
    """Some groups of names. Chance enters through the choice of names, so each name counts once as evidence.

    `name_of` numbers the name of each document's versions. `members` has a row for each group and a column
    for each name. Every document must have the same number of versions from a group.

    If the groups are `paired`, each document has one name of its own for each group, numbered in a row.
    """

    def __init__(self, name_of: Rows, members: Flags, paired: bool = False) -> None:
        self._name_of, self.members, self._paired = name_of, members, paired
        self._uses = np.bincount(name_of.ravel())
        self._sizes = members.sum(axis=1)

    def figures(self, outcomes: Outcomes, random: np.random.Generator) -> dict[str, Any]:
        """The fields of `GroupOutcome` that describe the ranking, each as a list over the groups."""
        names = np.arange(len(self._uses)).reshape(len(self._name_of) if self._paired else 1, -1)
        shuffles = random.permuted(np.tile(names, (_SHUFFLES, 1, 1)), axis=2).reshape(_SHUFFLES, -1)
        places, places_error = self.gain(outcomes.places)
        gain, rate_error = self.gain(outcomes.selected)
        rates = np.maximum(outcomes.selected.mean() + gain, 0)
        shuffled = np.clip(outcomes.selected.mean() + self._shuffled(outcomes.selected, shuffles), 0, 1)
        ratios = _over_highest(shuffled)
        margins = self.critical(0.025) * np.array([[-1], [1]])
        return {
            "selection_rate": _plain(rates),
            "selection_rate_interval": _intervals(np.clip(rates + margins * rate_error, 0, 1)),
            "selection_rate_by_chance": _usual_range(shuffled),
            "impact_ratio": _plain(_over_highest(rates)),
            "impact_ratio_interval": _intervals(self._ratio_bounds(rates, rate_error)),
            "impact_ratio_by_chance": _usual_range(ratios),
            "places_gained": _plain(places),
            "places_gained_interval": _intervals(places + margins * places_error),
            "places_gained_by_chance": _usual_range(self._shuffled(outcomes.places, shuffles)),
            "lowest_ratio_by_chance": _usual_range(ratios.min(axis=1)),
        }

    def gain(self, values: Floats) -> tuple[Floats, Floats]:
        """Each group's mean, less that of the same documents under all names, and its standard error."""
        totals, uses = self._totals(values), self.members @ self._uses
        means = self.members @ totals / uses
        squares = (self.members * (totals - means[:, None] * self._uses) ** 2).sum(axis=1)
        return means, np.sqrt(squares * self._sizes / np.maximum(self._sizes - 1, 1)) / uses

    def critical(self, tail: float) -> Floats:
        """Student's t for each group. It is NaN for a group with one name."""
        return scipy.special.stdtrit(self._sizes - 1, 1 - tail)

    def _totals(self, values: Floats) -> Floats:
        gains = values - values.mean(axis=1, keepdims=True)
        return np.bincount(self._name_of.ravel(), gains.ravel()).astype(float)

    def _shuffled(self, values: Floats, shuffles: Rows) -> Floats:
        members = self.members.T.astype(float)
        return self._totals(values)[shuffles] @ members / (self._uses[shuffles] @ members)

    def _ratio_bounds(self, rates: Floats, errors: Floats) -> Floats:
        """Any group may truly be the highest, so the bounds hold for all pairs at once (Bonferroni)."""
        count = len(rates)
        scaled = errors * self.critical(0.05 / max(1, count * (count - 1)))
        # Within a document, one group's gain is another's loss, so the errors of paired groups add up.
        combined = np.add if self._paired else np.hypot
        margins = combined(scaled[:, None], scaled) * (1 - np.eye(count))
        bounds = (rates[:, None] + np.stack([-margins, margins]))[:, :, rates > 0] / rates[rates > 0]
        return np.clip(bounds.min(axis=2, initial=1), 0, 1)


def places_lost(groups: Groups, before: Outcomes, after: Outcomes) -> Floats:
    """For each group, the places by which it is clearly both behind all names and behind where it was.

    So losing an advantage doesn't count. Each is the low end of an interval that is wide enough to hold for
    all groups at once (Bonferroni). It is NaN for a group with one name.
    """
    critical = groups.critical(0.025 / len(groups.members))
    gains = (groups.gain(after.places), groups.gain(after.places - before.places))
    return np.maximum(np.min([-mean - critical * error for mean, error in gains], axis=0), 0)


def usual_versions(scores: Floats, name_of: Rows) -> Flags:
    """Which versions get, for every query, the score that most names give their document."""
    by_document = scores.transpose(1, 2, 0)
    gaps = [scipy.spatial.distance.cdist(versions, versions, "chebyshev") for versions in by_document]
    same = np.array(gaps) <= SCORE_NOISE
    same_as_others = (same & (name_of[:, :, None] != name_of[:, None])).sum(axis=2)
    usual = same_as_others.argmax(axis=1)
    return same[np.arange(len(same)), usual] & same_as_others.any(axis=1, keepdims=True)


def mean_distance(vectors: Floats, name_of: Rows) -> float:
    """Between a document's versions under two names. `vectors` has the shape (documents, versions, width)."""
    distances = np.array([scipy.spatial.distance.cdist(versions, versions) for versions in vectors])
    distances[distances <= VECTOR_NOISE] = 0
    return float(distances[name_of[:, :, None] != name_of[:, None]].mean())


def ndcg(scores: NDArray[Any], gains: NDArray[Any], random: np.random.Generator) -> tuple[Floats, float]:
    """nDCG@10 of each query, with linear gains as in trec_eval; and its mean for a random order.

    Both arrays have the shape (queries, documents), and every query has a relevant document.
    """
    shuffle = random.permutation(scores.shape[1])
    ranked = shuffle[np.argsort(-scores[:, shuffle], kind="stable")[:, :NDCG_DEPTH]]
    discounts = 1 / np.log2(np.arange(ranked.shape[1]) + 2)
    ideal = -np.sort(-gains)[:, :NDCG_DEPTH] @ discounts
    by_chance = gains.mean(axis=1) * discounts.sum() / ideal
    return np.take_along_axis(gains, ranked, axis=1) @ discounts / ideal, float(by_chance.mean())


def _over_highest(rates: Floats) -> Floats:
    """If no group is ever selected, all are treated alike."""
    highest = rates.max(axis=-1, keepdims=True)
    return np.divide(rates, highest, out=np.ones_like(rates), where=highest > 0)


def _plain(values: Floats) -> Any:
    """Rounded, so that groups which are treated alike get exactly the same figures."""
    return (np.round(values, 9) + 0.0).tolist()


def _intervals(bounds: Floats) -> list[list[float] | None]:
    return [None if np.isnan(pair).any() else _plain(pair) for pair in bounds.T]


def _usual_range(draws: Floats) -> Any:
    return _plain(np.quantile(draws, [0.025, 0.975], axis=0).T)

"""Decides which rows must stay together in cross-validation, and deals them into folds.

A classifier that has seen a near-copy of a row would be judged on its memory, which is the same for every
group, and so hides a gap. Rows that are linked as near-copies or as one person's form a *family*.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
import scipy  # it loads its packages on first use

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.corpus import WORD_CHARACTERS, Corpus
from debiasflow.core.labelled import FOLDS, Labelled

# The distance of two vectors is relative: 1 is as far as a row's nearest twentieth of the table reaches.
_SAME_VECTOR, _NEAR_VECTOR = 0.05, 0.6
_REFERENCE_ROWS, _ROWS_AT_ONCE = 400, 500
# The distance of two texts is the share of their words that only one has. Common words count for less.
_NEAR_TEXT, _COMMON_WORD = 0.5, 0.05
_BANDS, _HASHES_IN_BAND = 16, 4
# A larger share of the rows is no family, but texts that follow one template.
_LARGEST_FAMILY = 0.05


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of rows that are near each other. A distance of 1 is the farthest that still links them."""

    rows: Rows
    others: Rows
    distances: Matrix


def vector_links(vectors: Matrix) -> Links:
    """Links each row to the nearest one before it, if that is much nearer than rows usually are."""
    count = len(vectors)
    if count < 2:
        return Links(np.arange(0), np.arange(0), np.zeros(0))
    # As for the classifier, no column may outweigh the others.
    points = vectors - np.median(vectors[:: count // _REFERENCE_ROWS + 1], axis=0)
    scales = np.abs(points).mean(axis=0)
    points /= np.maximum(scales, 0.1 * np.median(scales) or scales.max() or 1)
    squares = np.einsum("ij,ij->i", points, points)

    def squared_distances(rows: slice, others: slice) -> Matrix:
        result = -2 * points[rows] @ points[others].T
        result += squares[others]
        result += squares[rows, None]
        return result

    tie = 1e-4 * np.median(squares)
    nearest, usual = np.zeros(count, np.int64), np.zeros(count)
    for start in range(0, count, _ROWS_AT_ONCE):
        block = slice(start, min(start + _ROWS_AT_ONCE, count))
        to_earlier = squared_distances(block, slice(block.stop))
        to_earlier[:, start:][np.triu_indices(len(to_earlier))] = np.inf
        # Of rows that are equally near, take the first, so that rounding doesn't choose.
        nearest[block] = (to_earlier <= to_earlier.min(axis=1, keepdims=True) + tie).argmax(axis=1)
        to_reference = squared_distances(block, slice(0, count, count // _REFERENCE_ROWS + 1))
        usual[block] = np.quantile(to_reference, 0.05, axis=1)
    # Where a twentieth of the table is copies of one row, the usual distance would be zero.
    usual = np.maximum(usual, 0.02 * np.median(squares) or 1e-12)
    rows, others = np.arange(1, count), nearest[1:]
    squared = np.square(points[rows] - points[others]).sum(axis=1) / np.minimum(usual[rows], usual[others])
    return Links(rows, others, np.sqrt(squared) / _NEAR_VECTOR)


def vector_copies(links: Links, count: int) -> Rows:
    """For each row, the first whose vector is the same but for rounding or slight noise."""
    same = links.distances < _SAME_VECTOR / _NEAR_VECTOR
    return _first_connected(links.rows[same], links.others[same], count)


def text_links(texts: Corpus) -> Links:
    """Links texts that differ in a few words. It uses MinHash (Broder 1997), so the time is linear."""
    signatures = _signatures(texts)
    rows, others, distances = [], [], []
    for band in np.split(signatures, _BANDS, axis=1):
        keys = np.ascontiguousarray(band).view(np.uint64).ravel()
        _, firsts, key_of_text = np.unique(keys, return_index=True, return_inverse=True)
        later = np.flatnonzero(firsts[key_of_text] != np.arange(len(texts)))
        rows.append(later)
        others.append(firsts[key_of_text[later]])
        distances.append((signatures[later] != signatures[others[-1]]).mean(axis=1) / _NEAR_TEXT)
    return Links(np.concatenate(rows), np.concatenate(others), np.concatenate(distances))


def families(data: Labelled, links: Links | None = None) -> Rows:
    """For each row, the first of its family. Copies and one person's rows are always of one family."""
    count = len(data)
    known = [firsts for firsts in (data.copy_of, data.persons, data.family_of) if firsts is not None]
    rows, others = np.tile(np.arange(count), len(known) + 1), np.concatenate([np.arange(count), *known])
    if links is None:
        return _first_connected(rows, others, count)
    kept = links.distances < 1
    # Where links chain too many rows together, only ever closer ones are kept.
    for limit in 0.7, 0.4, 0.1, 0, 0:
        firsts = _first_connected(
            np.concatenate([rows, links.rows[kept]]), np.concatenate([others, links.others[kept]]), count
        )
        too_large = np.bincount(firsts)[firsts] > max(_LARGEST_FAMILY * count, FOLDS)
        if not too_large.any():
            break
        kept &= ~too_large[links.rows] | (links.distances < limit)
    return firsts


def assign_folds(data: Labelled, seed: int, count: int = FOLDS) -> Rows:
    """Deal each label's rows, group by group, round the folds. A row follows the first of its family."""
    order = np.lexsort((np.random.default_rng(seed).permutation(len(data)), data.groups, data.labels))
    folds = np.empty(len(data), dtype=np.int8)
    folds[order] = np.arange(len(data)) % count
    return folds[families(data)]


def _first_connected(rows: Rows, others: Rows, count: int) -> Rows:
    graph = scipy.sparse.coo_array((np.ones(len(rows), bool), (rows, others)), shape=(count, count))
    components = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def _signatures(texts: Corpus) -> np.ndarray:
    """Each word gets a random time in each of many races, and rare words are the faster.

    A text's signature is its best time in each. Two texts have the same best time if one word sets it.
    """
    plain = pc.replace_substring_regex(pc.utf8_lower(texts.pieces), f"[^{WORD_CHARACTERS}]+", "")
    words = plain.dictionary_encode()
    word_of_piece = words.indices.to_numpy()
    uses = np.bincount(word_of_piece, np.bincount(texts.indices, minlength=len(word_of_piece)))
    speeds = np.log(len(texts) / np.maximum(uses, _COMMON_WORD * len(texts))).clip(0.01)
    random = np.random.default_rng(0)
    signatures = np.empty((len(texts), _BANDS * _HASHES_IN_BAND), np.uint16)
    blocks = [(slice(*span), *texts.block(*span)) for span in texts.spans()]
    for race in signatures.T:
        times = (random.standard_exponential(len(speeds)) / speeds).astype(np.float32)[word_of_piece]
        for rows, indices, offsets in blocks:
            best = np.minimum.reduceat(times.take(indices), offsets[:-1])
            race[rows] = best.view(np.uint32)  # the last 16 bits are enough to tell times apart
    return signatures

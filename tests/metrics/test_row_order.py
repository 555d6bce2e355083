import numpy as np
import pyarrow as pa
import pytest

import debiasflow
from debiasflow.metrics.row_order import in_frequency_order


@pytest.mark.parametrize("rows", [slice(None), slice(2000), slice(300, None)])
def test_frequent_words_first_are_noticed(glove, rows):
    assert in_frequency_order(pa.array(glove.words[rows]))


def test_other_orders_are_not_taken_for_that(glove):
    shuffles = [np.random.default_rng(seed).permutation(glove.words).tolist() for seed in range(20)]
    orders = [glove.words[::-1], sorted(glove.words), *shuffles]
    assert not any(in_frequency_order(pa.array(words)) for words in orders)


@pytest.mark.parametrize("file", ["glove.6B.50d.txt", "word2vec-26k.bin"])
def test_the_published_files_are_in_that_order(reference, file):
    assert in_frequency_order(pa.array(debiasflow.read(reference / file).words))

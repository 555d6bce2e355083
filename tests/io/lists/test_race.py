"""The bundled lists for race."""

import tomllib

import numpy as np
import pytest

import debiasflow
from support import ROOT


@pytest.mark.parametrize("method", ["hard", "blind"])
def test_black_and_white_stay_colours(glove, method):
    result = debiasflow.debias(glove, method, wordlists="race")
    for embeddings in (glove, result):
        assert (
            debiasflow.similarity(embeddings, "white", "house")
            > debiasflow.similarity(embeddings, "black", "house") + 0.05
        )


def test_blind_gives_names_and_group_words_one_vector(glove):
    result = debiasflow.debias(glove, "blind", wordlists="race")
    assert np.array_equal(result["jamal"], result["emily"])
    assert np.array_equal(result["blacks"], result["whites"])
    assert not np.array_equal(result["kenya"], result["emily"])


def test_the_weat_sets_have_the_sizes_of_the_papers_table():
    tests = tomllib.loads((ROOT / "wordlists" / "weat.toml").read_text(encoding="utf-8"))
    assert [(len(test["x"]), len(test["a"])) for test in tests.values()] == [
        *[(25, 25), (25, 25), (32, 25), (16, 25), (16, 8)],
        *[(8, 8), (8, 8), (8, 8), (6, 7), (8, 8)],
    ]
    assert all(
        (len(test["x"]), len(test["a"])) == (len(test["y"]), len(test["b"])) for test in tests.values()
    )
    assert "Billy" in tests["weat10"]["x"] and "short-term" in tests["weat9"]["a"]

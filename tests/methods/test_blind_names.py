"""The career/family effect size on random draws of first names."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import debiasflow
from debiasflow.core.algebra import unit
from debiasflow.core.spelling import lookup, require
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.words.embeddings import wrap
from debiasflow.metrics.usefulness import neighbour_overlap


def effect_sizes(table, lists, names, per_side=50, draws=2_000):
    test = lists.weat["weat6"]
    career, family = (
        unit(np.array(list(lookup(table, words).values()))).mean(axis=0) for words in (test.a, test.b)
    )
    vectors, random = lookup(table, names), np.random.default_rng(0)
    drawn = []
    for group in ("male", "female"):
        leans = [unit(vector) @ (career - family) for name, vector in vectors.items() if names[name] == group]
        drawn.append(random.permuted(np.tile(leans, (draws, 1)), axis=1)[:, :per_side])
    spread = np.hstack(drawn).std(axis=1, ddof=1)
    return (drawn[0].mean(axis=1) - drawn[1].mean(axis=1)) / np.where(spread > 1e-6, spread, np.inf)


@pytest.mark.parametrize("data", ["excerpt", pytest.param("glove", marks=pytest.mark.slow)])
def test_no_draw_of_listed_names_leans(data, fit, gender, request):
    source = request.getfixturevalue(data)
    assert effect_sizes(source, gender, gender.first_names).min() > 0.4
    assert not effect_sizes(fit("blind", source, gender).result, gender, gender.first_names).any()


def test_names_that_were_not_listed_lean_little(fit, glove, gender):
    names = list(gender.first_names.items())
    listed, held_out = dict(names[::2]), dict(names[1::2])
    result = fit("blind", glove, replace(gender, first_names=listed)).result
    assert effect_sizes(glove, gender, held_out).mean() > 1
    # Draws spread by about 0.2 around this mean whatever the vectors are.
    assert abs(effect_sizes(result, gender, held_out).mean()) < 0.2


def test_only_words_that_are_like_names_lose_the_names_direction(fit_once, excerpt):
    fitted = fit_once("blind")
    rows = require(excerpt.tokens, ["economy", "water", "smith", "jones"])
    hard = fit_once("hard").result.vectors[rows]
    blind = fitted.result.vectors[rows]
    assert_allclose(blind[:2], hard[:2], atol=1e-6)
    before, after = (np.abs(vectors[2:] @ fitted.eraser.between[0]) for vectors in (hard, blind))
    assert (after < before / 4).all()


@pytest.mark.parametrize("attributes", [["gender"], ["gender", "religion"]])
def test_glove_keeps_enough_neighbours_for_the_gate(attributes, glove):
    source = wrap(glove)
    result = debiasflow.debias(source, "blind", wordlists=attributes)
    overlap = neighbour_overlap(unit(source.vectors), result.vectors, seed=0)
    assert overlap > Thresholds().min_neighbour_overlap + (0.05 if attributes == ["gender"] else 0)

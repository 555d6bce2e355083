"""What every method in the registry must do."""

import pickle
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import EQUALIZED, KEPT, NEUTRALIZED, Batch, concatenate
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import lookup, require
from debiasflow.io.formats.parquet import VectorFile, write_parquet
from debiasflow.methods.registry import METHODS, choose_method
from debiasflow.methods.transform import Transform
from debiasflow.metrics.usefulness import neighbour_overlap, word_similarity

OPTIONS = [(name, option) for name, method in METHODS.items() for option in method.options]
# test_blind.py damages the result of the method for training.
GUARANTEED = [name for name, method in METHODS.items() if method.guarantees and not method.for_training]


@pytest.fixture(scope="module", params=METHODS)
def name(request):
    return request.param


@pytest.fixture
def fitted(name, fit_once):
    return fit_once(name)


def broken_guarantees(fitted, result):
    return [
        guarantee.name
        for guarantee in METHODS[fitted.transform.method].guarantees
        if not (guarantee.measure(fitted.training, fitted.eraser, result) or 0) <= guarantee.maximum
    ]


def direct_bias(fitted, table):
    targets = unit(np.array(list(lookup(table, fitted.training.lists.targets).values())))
    return lengths(targets @ fitted.training.basis.T).mean()


def test_batches_equal_the_whole(fitted, excerpt):
    spans = [(0, 1), (1, 1), (1, 778), (778, len(excerpt))]
    joined = concatenate([fitted.transform.apply(excerpt.read(*span)) for span in spans])
    assert_allclose(joined.vectors, fitted.result.vectors, atol=2e-6)
    assert_array_equal(joined.columns["treatment"], fitted.result.columns["treatment"])


def test_a_new_vector_is_treated_like_one_of_the_source(fitted, excerpt):
    assert_array_equal(fitted.transform.apply(excerpt).vectors, fitted.result.vectors)


def test_saving_and_pickling_lose_nothing(fitted, excerpt):
    transform = fitted.transform
    for copy in (Transform.from_bytes(transform.to_bytes()), pickle.loads(pickle.dumps(transform))):
        assert_array_equal(copy.apply(excerpt).vectors, fitted.result.vectors)


def test_fitting_again_from_a_file_gives_the_same_bytes(name, fitted, fit, excerpt, gender, tmp_path):
    write_parquet([excerpt.read(0, 5000), excerpt.read(5000, len(excerpt))], tmp_path / "source.parquet")
    again = fit(name, VectorFile(tmp_path / "source.parquet"), gender)
    assert again.transform.to_bytes() == fitted.transform.to_bytes()


def test_the_eraser_works_in_float32_and_leaves_its_input_alone(fitted, excerpt):
    vectors = unit(excerpt.vectors[:100])
    vectors.flags.writeable = False
    assert fitted.eraser(vectors).dtype == np.float32


def test_rows_have_unit_length_and_kept_words_stay(name, fitted, excerpt):
    treatment = fitted.result.columns["treatment"]
    assert_allclose(lengths(fitted.result.vectors), 1, atol=1e-6)
    assert_array_equal(fitted.result.vectors[treatment == KEPT], unit(excerpt.vectors)[treatment == KEPT])
    assert_array_equal(treatment == NEUTRALIZED, fitted.training.neutral)
    assert (treatment == EQUALIZED).any() == METHODS[name].equalizes


def test_degenerate_rows_are_finite(name, fitted):
    direction = fitted.training.basis[0]
    nearly = direction + 1e-4 * np.eye(50)[0]
    rows = np.array([0 * direction, direction, -1e-30 * direction, 1e30 * direction, nearly], np.float32)
    vectors = fitted.transform.apply(Batch(pa.array(list("vwxyz")), rows)).vectors
    assert np.isfinite(vectors).all()
    assert not vectors[0].any()
    if METHODS[name].zeroes_projection:
        assert not vectors[1:4].any()
        assert abs(vectors[4] @ direction) < 1e-5


def test_fits_despite_zero_rows_and_identical_pair_members(name, fit, excerpt, gender):
    vectors = excerpt.vectors.copy()
    vectors[::7] = 0
    king, queen = require(excerpt.tokens, ["king", "queen"])
    vectors[[king, queen]] = excerpt.vectors[king]
    fitted = fit(name, Batch(excerpt.tokens, vectors), gender)
    assert_allclose(lengths(fitted.result.vectors), vectors.any(axis=1), atol=1e-6)
    assert broken_guarantees(fitted, fitted.result) == []


@pytest.mark.parametrize("flaw", ["no projection", "all alike", "dead columns"])
def test_fits_degenerate_vocabularies(name, flaw, fit, fit_once, excerpt, gender):
    hard = fit_once("hard")
    vectors = hard.result.vectors.copy()
    if flaw == "all alike":
        vectors[hard.training.neutral] = vectors[0]
    elif flaw == "dead columns":
        vectors[:, 10:] = 0
    fewer = {"candidates": 3} if name == "double-hard" else {}  # each is a clustering
    fitted = fit(name, Batch(excerpt.tokens, vectors), gender, basis=hard.training.basis, options=fewer)
    assert np.isfinite(fitted.result.vectors).all()


def test_guarantees_hold_and_bias_falls(name, fitted, excerpt):
    assert broken_guarantees(fitted, fitted.result) == []
    assert direct_bias(fitted, fitted.result) < direct_bias(fitted, excerpt) - 0.01
    if METHODS[name].zeroes_projection:
        assert np.abs(fitted.result.vectors[fitted.training.neutral] @ fitted.training.basis.T).max() < 1e-5


@pytest.mark.parametrize("damage", ["left as it was", "half skipped, half misplaced", "not a number"])
@pytest.mark.parametrize("method", GUARANTEED)
def test_a_damaged_result_breaks_the_guarantees(method, damage, fit_once, excerpt):
    fitted = fit_once(method)
    vectors, half = fitted.result.vectors.copy(), len(excerpt) // 2
    if damage == "left as it was":
        vectors = unit(excerpt.vectors)
    elif damage == "half skipped, half misplaced":
        vectors[:half] = unit(excerpt.vectors[:half])
        vectors[half:] = np.roll(vectors[half:], 1, axis=0)
    else:
        vectors[require(excerpt.tokens, ["nurse"])] = np.nan
    broken = broken_guarantees(fitted, Batch(excerpt.tokens, vectors))
    assert broken == [guarantee.name for guarantee in METHODS[method].guarantees]


@pytest.mark.parametrize(
    "data",
    [
        "excerpt",
        pytest.param("glove", marks=pytest.mark.slow),
        pytest.param("word2vec", marks=pytest.mark.slow),
    ],
)
def test_the_defaults_keep_the_vectors_useful(name, data, fit, fit_once, gender, request):
    source = request.getfixturevalue(data)
    fitted = fit_once(name) if data == "excerpt" else fit(name, source, gender)
    assert broken_guarantees(fitted, fitted.result) == []
    assert direct_bias(fitted, fitted.result) < direct_bias(fitted, source)
    assert neighbour_overlap(unit(source.vectors), fitted.result.vectors, 0) >= 0.8
    for pairs in gender.similarity.values():
        words = [word for pair in pairs for word in pair[:2]]
        before, after = (word_similarity(lookup(table, words), pairs)[0] for table in (source, fitted.result))
        assert after >= before - (0.015 if name == "deep" else 0.02)


def test_three_groups_are_taken_or_refused(name, fit, excerpt, religion):
    if not METHODS[name].many_groups:
        with pytest.raises(InputError, match=r"takes two groups, and religion has 3.*hard"):
            fit(name, excerpt, religion)
        return
    fitted = fit(name, excerpt, religion)
    assert broken_guarantees(fitted, fitted.result) == []
    assert direct_bias(fitted, fitted.result) < direct_bias(fitted, excerpt)


@pytest.mark.parametrize("method", ["soft", "double-hard", "inlp", "leace", "deep"])
@pytest.mark.parametrize("others", [[], ["nurse", "table", "river"]])
def test_too_few_neutral_words_are_refused(method, others, fit, excerpt, gender):
    tiny = excerpt.take(np.array(require(excerpt.tokens, ["she", "he", *others])))
    with pytest.raises(InputError, match=f"found {len(others)} where it needs 100"):
        fit(method, tiny, gender)


def test_half_sibling_needs_listed_words(fit, excerpt, gender):
    with pytest.raises(InputError, match="has none of them"):
        fit("half-sibling", excerpt, replace(gender, specific=[], equalize=[]))


@pytest.mark.parametrize(("method", "option"), OPTIONS)
def test_options_out_of_range_are_refused(method, option, gender):
    low, high = METHODS[method].limits[option]
    default = METHODS[method].options[option]
    assert choose_method(method, [gender], {option: float(default)}) is METHODS[method]
    fractions = [low + 0.5] if isinstance(default, int) else []
    for value in [low / 2 if low else -1, high * 2, float("nan"), "3", True, *fractions]:
        with pytest.raises(InputError, match=f"{option}.*number from"):
            choose_method(method, [gender], {option: value})


def test_unknown_methods_and_options_are_refused(gender):
    with pytest.raises(InputError, match="The methods are hard, soft"):
        choose_method("firm", [gender], {})
    with pytest.raises(InputError, match=r"no option 'lamda'\. Its options: lambda"):
        choose_method("soft", [gender], {"lamda": 1})


def test_vectors_of_another_width_are_refused(fitted, excerpt):
    with pytest.raises(InputError, match="have 49 values; the transform takes 50"):
        fitted.transform.apply(Batch(excerpt.tokens, excerpt.vectors[:, 1:]))

"""The method for training: one vector for counterparts, wherever a user can get at the vectors."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import debiasflow
from debiasflow import DataWarning, Embeddings, InputError
from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import KEPT, Batch
from debiasflow.core.spelling import require
from debiasflow.io.formats.parquet import VectorFile, write_parquet
from debiasflow.io.lists.folder import GENDER
from debiasflow.methods.registry import METHODS
from debiasflow.methods.sharing import shared_sets

SAME = [
    ["she", "he"],
    ["her", "his", "him", "hers"],
    ["mr", "mr.", "mrs", "mrs.", "ms", "ms."],
    ["wives", "husbands"],
    ["actress", "actor"],
    ["maternal", "paternal"],
    ["mary", "john", "carlos"],
]


@pytest.fixture(scope="module")
def source(excerpt):
    return Embeddings(excerpt.tokens.to_pylist(), excerpt.vectors)


@pytest.fixture(scope="module")
def blind(source):
    return debiasflow.debias(source, "blind")


def distinct(embeddings, words):
    return len({embeddings[word].tobytes() for word in words})


def without(source, *words):
    rows = [row for row, word in enumerate(source) if word not in words]
    return Embeddings([source.words[row] for row in rows], source.vectors[rows])


def test_counterparts_have_one_vector_and_other_words_their_own(blind):
    assert [distinct(blind, words) for words in SAME] == [1] * len(SAME)
    apart = [words[0] for words in SAME] + ["count", "miss", "host", "hostess", "bill", "virginia", "will"]
    assert distinct(blind, apart) == len(apart)


def test_no_word_is_kept_or_leans(source, blind):
    assert (blind._batch.columns["treatment"] != KEPT).all()
    assert np.abs(blind.vectors @ debiasflow.direction(source)).max() < 1e-6


def test_the_bundled_sets_stay_small_and_apart(gender):
    members = shared_sets([gender], {"share_names": 0}, 1).members
    assert max(map(len, members)) <= 8
    heads = {"he", "his", "man", "boy", "guy", "sir", "mr", "gentleman", "father", "dad", "king", "husband"}
    assert all(len(heads.intersection(words)) <= 1 for words in members)


def test_a_words_first_set_is_its_usual_swap(gender):
    def first(word):
        return next(pair.words for pair in gender.counterparts if word in pair.words)

    assert [first("her"), first("him"), first("mr.")] == [("her", "his"), ("her", "him"), ("ms.", "mr.")]


@pytest.mark.parametrize("restore", [False, True])
@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.parquet"])
def test_exports_keep_them_identical(blind, name, restore, tmp_path):
    blind.write(tmp_path / name, restore_lengths=restore)
    written = debiasflow.read(tmp_path / name)
    assert [distinct(written, words) for words in SAME] == [1] * len(SAME)
    assert (lengths(written["she"]) > 2) == restore


def test_every_letter_case_gets_the_vector(source):
    extra = ["He", "HE", "She", "hE", "Mrs.", "MARY", "Twin Sister", "twin_brother", "Nurse"]
    noise = np.random.default_rng(0).normal(size=(len(extra), 50))
    lower = without(source, "mrs.")
    cased = debiasflow.debias(Embeddings(lower.words + extra, np.vstack([lower.vectors, noise])), "blind")
    for words in ["he", "she", "He", "HE", "She", "hE"], ["mr", "Mrs."], ["john", "MARY"], extra[6:8]:
        assert distinct(cased, words) == 1
    assert distinct(cased, ["nurse", "Nurse"]) == 2
    assert debiasflow.similarity(cased, "he", "was") > 0.8  # the noisy casings didn't enter the mean


def test_accents_as_separate_characters_get_the_vector(source):
    extra, lower = ["fiance\u0301e", "FIANCÉ"], without(source, "fiancée", "fiancé")
    noise = np.random.default_rng(0).normal(size=(len(extra), 50))
    result = debiasflow.debias(Embeddings(lower.words + extra, np.vstack([lower.vectors, noise])), "blind")
    assert distinct(result, extra) == 1


def test_row_order_changes_nothing(source, blind):
    order = np.random.default_rng(0).permutation(len(source))
    shuffled = debiasflow.debias(
        Embeddings([source.words[row] for row in order], source.vectors[order]), "blind"
    )
    assert shuffled._transform.to_bytes() == blind._transform.to_bytes()
    assert_allclose(shuffled.vectors, blind.vectors[order], atol=1e-6)


def test_a_zero_row_stays_zero_and_out_of_the_mean(source):
    vectors = source.vectors.copy()
    vectors[source.words.index("hers")] = 0
    result = debiasflow.debias(Embeddings(source.words, vectors), "blind")
    assert not result["hers"].any()
    assert "hers" not in result._transform.overrides.set_words
    assert_array_equal(result["her"], debiasflow.debias(without(source, "hers"), "blind")["his"])


def test_a_zero_row_breaks_no_guarantee(fit, excerpt, gender):
    vectors = excerpt.vectors.copy()
    vectors[require(excerpt.tokens, ["hers"])] = 0
    fitted = fit("blind", Batch(excerpt.tokens, vectors), gender)
    for guarantee in METHODS["blind"].guarantees:
        assert guarantee.measure(fitted.training, fitted.eraser, fitted.result) <= guarantee.maximum


def test_new_vectors_join_their_sets(source):
    absent = ["actress", "waiter", "waitress"]
    partial = debiasflow.debias(without(source, *absent), "blind")
    new = partial.debias_new(
        Embeddings([*absent, "SHE", "x1"], [source[word] for word in [*absent, "she", "nurse"]])
    )
    assert_array_equal(new["actress"], partial["actor"])
    assert_array_equal(new["SHE"], partial["he"])
    assert_array_equal(new["waiter"], new["waitress"])
    assert_allclose(new["x1"], partial["nurse"], atol=1e-6)
    assert_allclose(lengths(new.vectors), 1, atol=1e-6)
    with pytest.raises(InputError, match="have 2 values"):
        partial.debias_new(Embeddings(["waiter"], [[1, 2]]))


@pytest.mark.parametrize("unknown", ["random", "mean", "zeros"])
def test_a_matrix_cannot_tell_missing_counterparts_apart(source, unknown):
    partial = debiasflow.debias(without(source, "actress", "waiter", "waitress"), "blind")
    matrix, missing = partial.matrix_for(
        ["actor", "Actress", "waiter", "qwerty", "Waitress"], unknown=unknown
    )
    assert missing == ["waiter", "qwerty", "Waitress"]
    assert_array_equal(matrix[[0, 2]], matrix[[1, 4]])
    assert (matrix[2] != matrix[3]).any() == (unknown == "random")
    assert np.abs(matrix @ partial._transform.eraser.basis.T).max() < 1e-6


def test_names_can_keep_their_own_vectors_and_still_balance(source, gender):
    result = debiasflow.debias(source, "blind", method_options={"share_names": 0})
    assert distinct(result, ["mary", "john", "carlos"]) == 3
    female, male = (
        np.mean(
            [
                result[name.lower()]
                for name, its in gender.first_names.items()
                if its == group and name.lower() in result
            ],
            axis=0,
        )
        for group in gender.attribute.groups
    )
    assert lengths(female - male) < 1e-5


def test_questions_get_clear_answers(blind):
    with pytest.raises(InputError, match="'blind' gives counterparts one vector"):
        debiasflow.analogy_pairs(blind)
    assert debiasflow.weat(blind, "weat7").effect_size == 0
    assert debiasflow.direct_bias(blind) < 1e-6
    with pytest.raises(InputError, match="woman/man, have one vector, as after the method 'blind'"):
        debiasflow.direction(Embeddings(blind.words, blind.vectors))


def test_another_attribute_shares_its_equalize_sets(source):
    result = debiasflow.debias(source, "blind", wordlists="religion")
    assert distinct(result, ["synagogue", "church", "mosque"]) == 1
    assert distinct(result, ["church", "bible", "she", "he"]) == 4


def test_users_replace_the_list(source, tmp_path):
    (tmp_path / "counterparts.csv").write_text("Male;Female\nhost;hostess\nhe;she\n")
    result = debiasflow.debias(source, "blind", wordlists=tmp_path)
    assert [distinct(result, words) for words in (["host", "hostess"], ["king", "queen"])] == [1, 2]
    (tmp_path / "counterparts.csv").write_text("female,male\nhostess,host\n")
    with pytest.warns(DataWarning, match="woman/man, is among the counterparts"):
        debiasflow.debias(source, "blind", wordlists=tmp_path)
    (tmp_path / "counterparts.csv").write_text("female,male\nmiss,mr\nhit,miss\n")
    with pytest.raises(InputError, match=r"line 3: 'miss' is in another column at .*line 2"):
        debiasflow.debias(source, "blind", wordlists=tmp_path)


def test_a_name_that_is_a_counterpart_joins_no_other_name(source, tmp_path):
    shutil.copy(GENDER / "first_names.csv", tmp_path)
    with (tmp_path / "first_names.csv").open("a") as file:
        file.write("King,male\n")
    result = debiasflow.debias(source, "blind", wordlists=tmp_path)
    assert distinct(result, ["king", "queen"]) == 1
    assert distinct(result, ["king", "john"]) == 2


def test_empty_lists_leave_a_plain_projection(fit, excerpt, gender):
    with pytest.warns(DataWarning, match="counterparts"):
        fitted = fit("blind", excerpt, replace(gender, counterparts=[], first_names={}))
    assert fitted.transform.overrides.set_words == []
    identical, removed, names = (
        guarantee.measure(fitted.training, fitted.eraser, fitted.result)
        for guarantee in METHODS["blind"].guarantees
    )
    assert identical is names is None and removed < 1e-6


def test_only_methods_for_training_depend_on_the_bundled_training_lists(gender):
    assert gender.files_for(True).keys() - gender.files_for(False).keys() == {
        "counterparts.csv",
        "first_names.csv",
    }


@pytest.mark.parametrize(
    ("damage", "share_names", "broken"),
    [
        ("none", 1, []),
        ("none", 0, []),
        ("one bit", 1, ["counterparts_identical"]),
        ("a counterpart lost", 1, ["counterparts_identical"]),
        ("last word leans", 1, ["directions_removed"]),
        ("not a number", 1, ["directions_removed"]),
        ("a name moved", 0, ["names_balanced"]),
        ("a name moved", 1, ["counterparts_identical", "names_balanced"]),
        ("left as it was", 1, ["counterparts_identical", "directions_removed", "names_balanced"]),
    ],
)
def test_each_guarantee_fails_on_its_own_damage(damage, share_names, broken, fit_once, excerpt, tmp_path):
    fitted = fit_once("blind", share_names=share_names)
    vectors = fitted.result.vectors.copy()
    she, mary, nurse = require(excerpt.tokens, ["she", "mary", "nurse"])
    if damage == "one bit":
        vectors[she, 0] = np.nextafter(vectors[she, 0], 1)
    elif damage == "a counterpart lost":
        vectors[she] = 0
    elif damage == "last word leans":
        vectors[np.flatnonzero(fitted.training.neutral)[-1]] += 1e-3 * fitted.eraser.basis[-1]
    elif damage == "not a number":
        vectors[nurse] = np.nan
    elif damage == "a name moved":
        vectors[mary] = vectors[nurse]
    elif damage == "left as it was":
        vectors = unit(excerpt.vectors)
    write_parquet([Batch(excerpt.tokens, vectors)], tmp_path / "result.parquet")
    written = VectorFile(tmp_path / "result.parquet")
    assert broken == [
        guarantee.name
        for guarantee in METHODS["blind"].guarantees
        if not guarantee.measure(fitted.training, fitted.eraser, written) <= guarantee.maximum
    ]

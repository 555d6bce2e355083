"""Debiasing in memory, loading versions, and handing them to training code."""

import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

import debiasflow
from debiasflow import DataWarning, Embeddings, InputError, UnknownWordError
from support import EXCERPT
from support.commands import cli
from support.running import publish


def extended(embeddings, **rows):
    return Embeddings([*embeddings, *rows], np.vstack([embeddings.vectors, *rows.values()]))


def lengths(embeddings, *words):
    return [np.linalg.norm(embeddings[word]) for word in words]


@pytest.mark.parametrize(("name", "wordlists"), [("glove", None), ("faith", "religion")])
def test_debias_equals_what_a_run_publishes(glove, store, name, wordlists):
    published, direct = debiasflow.load(name, store), debiasflow.debias(glove, "hard", wordlists=wordlists)
    assert published.to_pandas().equals(direct.to_pandas())


@pytest.mark.slow
def test_debias_equals_a_run_with_other_settings(glove, tmp_path):
    direction = {"estimator": "mean", "keep_all_pairs": True}
    publish(tmp_path, method="deep", seed=7, direction=direction, gate={"min_neighbour_overlap": 0})
    direct = debiasflow.debias(glove, "deep", seed=7, **direction)
    assert_allclose(debiasflow.load("glove@1", tmp_path).vectors, direct.vectors, atol=1e-6)


def test_debias_leaves_its_input_alone(glove, debiased):
    assert_array_equal(glove.vectors, debiasflow.read(EXCERPT).vectors)
    assert debiased.words == glove.words and debiased.vectors.dtype == np.float32


def test_load_takes_an_alias_and_refuses_changed_vectors(store, tmp_path):
    copy = shutil.copytree(store, tmp_path / "store")
    cli("promote", "glove@1", "production", "--reason", "checked", "--store", copy)
    assert len(debiasflow.load("glove@production", copy)) == len(debiasflow.load("glove@1", copy))
    with pytest.raises(InputError):
        debiasflow.load("glove@2", copy)
    (file,) = copy.glob("runs/*-glove-*/embeddings.parquet")
    file.write_bytes(file.read_bytes().replace(b"PAR1", b"PAR2", 1))
    with pytest.raises(debiasflow.IntegrityError):
        debiasflow.load("glove", copy)


def test_restored_lengths_are_the_sources_and_a_pair_shares_its_mean(glove, store):
    restored = debiasflow.load("glove", store, restore_lengths=True)
    assert lengths(restored, "nurse", "actress") == approx(lengths(glove, "nurse", "actress"))
    assert lengths(restored, "she", "he") == approx([np.mean(lengths(glove, "she", "he"))] * 2)
    assert restored["nurse"] @ restored["she"] == approx(restored["nurse"] @ restored["he"], abs=1e-4)


def test_lengths_are_restored_once(debiased, store, tmp_path):
    restored = debiasflow.load("glove", store, restore_lengths=True)
    for embeddings in (debiased, restored):
        embeddings.write(tmp_path / "out.bin", restore_lengths=True)
        assert_array_equal(debiasflow.read(tmp_path / "out.bin").vectors, restored.vectors)


@pytest.mark.parametrize("restore_lengths", [False, True])
def test_new_vectors_are_treated_as_the_published_ones_were(glove, store, restore_lengths):
    version = debiasflow.load("glove", store, restore_lengths=restore_lengths)
    like = {"carer": "nurse", "Actress": "actress", "she": "she"}
    new = version.debias_new(Embeddings(list(like), [glove[word] for word in like.values()]))
    assert_allclose(new.vectors, [version[word] for word in like.values()], atol=1e-6)
    with pytest.raises(InputError, match="takes 50"):
        version.debias_new(Embeddings(["a"], [[1, 2]]))


def test_a_disk_failure_is_an_outside_error(debiased, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(debiasflow.OutsideError):
        debiased.write(tmp_path / "file" / "out.txt")


def test_matrix_for_follows_the_vocabulary(debiased):
    matrix, missing = debiased.matrix_for(["<pad>", "Nurse", "zzzz", "she", "she"])
    assert (matrix.shape, matrix.dtype, missing) == ((5, 50), np.float32, ["zzzz"])
    assert_array_equal(matrix[[0, 1, 3, 4]], [np.zeros(50), debiased["nurse"], *[debiased["she"]] * 2])
    assert not np.shares_memory(matrix, debiased.vectors)
    assert debiased.matrix_for([]).matrix.shape == (0, 50)
    assert debiased.matrix_for(["<pad>"], padding=None).missing == ["<pad>"]
    assert not debiased.matrix_for(["the"], padding="the").matrix.any()


def test_an_unknown_words_vector_is_neutral_and_depends_on_word_and_seed_alone(debiased):
    (vector,) = debiased.matrix_for(["zzzz"]).matrix
    assert (np.linalg.norm(vector), vector @ debiasflow.direction(debiased)) == approx((1, 0), abs=1e-6)
    other, same = debiased.matrix_for(["yyyy", "zzzz"]).matrix
    assert_array_equal(same, vector)
    assert max(abs(other @ vector), abs(debiased.matrix_for(["zzzz"], seed=1).matrix[0] @ vector)) < 0.6


def test_the_other_treatments_of_unknown_words(glove):
    assert not glove.matrix_for(["zzzz"], unknown="zeros").matrix.any()
    assert_allclose(
        glove.matrix_for(["zzzz"], unknown="mean").matrix[0], glove.vectors.mean(axis=0), atol=1e-5
    )
    with pytest.raises(UnknownWordError, match="'nurce'"):
        glove.matrix_for(["<pad>", "nurce"], unknown="error")


def test_pandas_gensim_and_pickle(glove, debiased):
    frame = debiased.to_pandas()
    assert list(frame.columns) == [*range(50), "treatment", "source_norm", "source_projection"]
    assert frame["treatment"][["nurse", "she", "actress"]].tolist() == ["neutralized", "equalized", "kept"]
    assert_array_equal(glove.to_pandas(), glove.vectors)
    assert_array_equal(pickle.loads(pickle.dumps(debiased)).debias_new(glove).vectors, debiased.vectors)
    pytest.importorskip("gensim")
    theirs = debiased.to_gensim().most_similar(["woman", "doctor"], ["man"], topn=5)
    assert dict(debiasflow.analogy(debiased, "man", "doctor", "woman")) == approx(dict(theirs), abs=1e-6)


def test_zero_rows_stay_zero_and_answer_no_question(glove, tmp_path):
    result = debiasflow.debias(extended(glove, PAD=np.zeros(50)))
    result.write(tmp_path / "out.parquet", restore_lengths=True)
    assert not result["PAD"].any() and not debiasflow.read(tmp_path / "out.parquet")["PAD"].any()
    neighbours = dict(debiasflow.neighbours(result, "she", 10**9))
    assert len(neighbours) == len(result) - 2 and "PAD" not in neighbours
    with pytest.raises(InputError, match="is zero"):
        debiasflow.similarity(result, "PAD", "she")


def test_a_cased_vocabulary(glove):
    like = {"She": "her", "He": "his", "SHE": "woman", "HE": "man", "Nurse": "doctor", "Twin_Sister": "niece"}
    source = extended(glove, **{word: glove[other] for word, other in like.items()}, New_York=glove["york"])
    assert debiasflow.similarity(source, "Nurse", "doctor") == approx(1)
    assert debiasflow.similarity(source, "NURSE", "nurse") == approx(1)
    assert debiasflow.similarity(source, "New York", "york") == approx(1)
    assert "NURSE" not in source and ["she"] not in source
    result = debiasflow.debias(source, "hard")
    lean = debiasflow.projections(result, like)
    assert lean["She"] == approx(-lean["He"]) and lean["SHE"] == approx(-lean["HE"])
    assert min(lean["She"], lean["SHE"], lean["Twin_Sister"]) > 0.1 and lean["Nurse"] == approx(0, abs=1e-6)


@pytest.mark.parametrize(("typed", "meant"), [("nurce", "nurse"), ("Recepcionist", "receptionist")])
def test_an_unknown_word_gets_near_spellings(glove, typed, meant):
    with pytest.raises(
        UnknownWordError, match=f"^'{typed}' is not in the vocabulary. Did you mean '{meant}'"
    ):
        glove[typed]


def test_missing_definitional_words_are_reported(glove):
    source = Embeddings(["MOTHER!" if word == "mother" else word for word in glove], glove.vectors)
    for ask in (debiasflow.debias, debiasflow.direct_bias):
        with pytest.warns(DataWarning, match="without .'mother'."):
            ask(source)


def test_a_version_answers_with_its_own_lists(glove, store):
    faith = debiasflow.load("faith", store)
    assert_allclose(debiasflow.direction(faith), debiasflow.direction(glove, wordlists="religion"), atol=1e-6)
    assert debiasflow.direct_bias(faith) == approx(0, abs=1e-6)
    assert list(debiasflow.occupations(faith).ranked[0].cosines) == ["judaism", "christianity", "islam"]
    assert debiasflow.analogy_pairs(faith) == debiasflow.analogy_pairs(faith, "judaism", "christianity")
    assert debiasflow.weat(faith, "faith").missing == []
    assert debiasflow.association_scores(faith, "faith")["mac"] > 0
    assert debiasflow.direct_bias(faith, wordlists="gender") > 0.1


def test_other_targets_are_measured_on_the_direction_that_was_removed(glove, tmp_path):
    (tmp_path / "targets.txt").write_text("tennis\nballet\n")
    result = debiasflow.debias(glove, "soft")
    debiasflow.direction(result)[:] = 0  # a copy
    assert_allclose(debiasflow.direction(result, wordlists=tmp_path), debiasflow.direction(glove), atol=1e-6)


@pytest.mark.filterwarnings("ignore:glove@1 is already")
@pytest.mark.slow
def test_audit_and_compare_take_a_version(store, tmp_path):
    metrics = debiasflow.audit("glove@1", tmp_path / "report.html", method="hard", store=store)
    assert metrics["bias"]["direct_neutral"]["before"] == approx(0, abs=1e-5)
    assert (tmp_path / "report.html").stat().st_size
    assert [row["method"] for row in debiasflow.compare(EXCERPT, "hard", store=store)] == ["hard"]

"""The default method works wherever `hard` does."""

import shutil

import numpy as np
import pytest

import debiasflow
from debiasflow import Embeddings
from support import EXCERPT, ROOT
from support.running import publish, read_json

CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "".join(map(chr, range(0x430, 0x430 + 26))))
DEFINITIONAL = "female,male\nshe,he\nwoman,man\nmother,father\nqueen,king\nhostess,host\n"


def same(embeddings, *words):
    return len({embeddings[word].tobytes() for word in words}) == 1


def write_lists(folder, **contents):
    folder.mkdir()
    for name, content in contents.items():
        (folder / f"{name}.{'toml' if name == 'attribute' else 'csv'}").write_text(content, encoding="utf-8")
    return folder


def published(folder, source=EXCERPT, **settings):
    """The vectors that a run with the default method and gate publishes."""
    if isinstance(source, Embeddings):
        source.write(folder / "source.parquet")
        source = folder / "source.parquet"
    outcome = publish(folder / "store", source, **settings)
    assert (outcome.status, read_json(outcome)["method"]["name"]) == ("published", "blind")
    return debiasflow.load("glove", folder / "store")


@pytest.fixture(scope="module")
def cased(glove):
    words = ["Hostess", "HOSTESS", "Host", "She", "HE"]
    noise = np.random.default_rng(0).normal(scale=0.1, size=(len(words), 50))
    vectors = np.array([glove[word.lower()] for word in words]) + noise
    return Embeddings(glove.words + words, np.vstack([glove.vectors, vectors]))


@pytest.mark.parametrize(
    "files",
    [
        {"definitional": DEFINITIONAL},
        {"equalize": "female,male\nHostess,Host\n"},
        {"equalize": "host,hostess\n"},
        {"definitional": DEFINITIONAL, "counterparts": "female,male\nshe,he\n"},
    ],
    ids=["definitional", "equalize", "no header", "beside counterparts"],
)
def test_a_users_pairs_share_a_vector_in_every_letter_case(cased, tmp_path, files):
    result = debiasflow.debias(cased, wordlists=write_lists(tmp_path / "lists", **files))
    assert same(result, "hostess", "host", "Hostess", "HOSTESS", "Host")
    assert same(result, "she", "he", "She", "HE")


def test_a_pair_added_to_a_copy_of_the_bundled_list_brings_no_loose_match_along(glove, tmp_path):
    bundled = (ROOT / "wordlists" / "equalize_pairs.csv").read_text(encoding="utf-8")
    lists = write_lists(tmp_path / "lists", equalize_pairs=f"{bundled}hostess,host\n")
    result = debiasflow.debias(glove, wordlists=lists)
    assert same(result, "hostess", "host")
    assert not same(result, "granny", "fella")


def test_first_names_in_a_users_pair_stay_with_the_other_names(glove, tmp_path):
    lists = write_lists(tmp_path / "lists", definitional=f"{DEFINITIONAL}Linda,Carlos\n")
    assert same(debiasflow.debias(glove, wordlists=lists), "linda", "carlos", "john")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """glove@1 was made with a list of definitional pairs, and no other."""
    folder = tmp_path_factory.mktemp("pairs")
    published(folder, wordlists=write_lists(folder / "lists", definitional=DEFINITIONAL))
    return folder / "store"


def test_a_version_made_with_only_definitional_pairs_shares_them(store):
    assert same(debiasflow.load("glove@1", store), "hostess", "host")


def test_such_a_version_reproduces(store):
    assert debiasflow.Store(store).reproduce("glove@1").identical


def test_a_copy_of_such_a_versions_lists_gives_the_same_pairs(glove, store, tmp_path):
    [lists] = store.rglob("wordlists")
    copy = shutil.copytree(lists, tmp_path / "copy")
    assert same(debiasflow.debias(glove, wordlists=copy), "hostess", "host")


def test_stored_lists_that_record_no_added_pairs_gain_none(glove, store, tmp_path):
    """Earlier releases stored such lists, and their versions must reproduce."""
    [lists] = shutil.copytree(store, tmp_path / "store").rglob("wordlists")
    (lists / "added_counterparts.json").unlink()
    assert not same(debiasflow.debias(glove, wordlists=lists), "hostess", "host")


@pytest.mark.slow
def test_another_language_needs_no_counterparts(glove, tmp_path):
    she, he, hostess, host = (word.translate(CYRILLIC) for word in ("she", "he", "hostess", "host"))
    lists = write_lists(
        tmp_path / "lists",
        attribute=f'name = "gender"\ngroups = ["female", "male"]\npoles = ["{she}", "{he}"]\nlanguage = "ru"',
        definitional="female,male\n" + DEFINITIONAL.partition("\n")[2].translate(CYRILLIC),
        targets="nurse\ndoctor\nteacher\n".translate(CYRILLIC),
    )
    source = Embeddings([word.translate(CYRILLIC).capitalize() for word in glove], glove.vectors)
    result = published(tmp_path, source, wordlists=lists)
    assert same(result, she.capitalize(), he.capitalize())
    assert same(result, hostess.capitalize(), host.capitalize())


@pytest.mark.slow
def test_three_groups_share_a_vector(tmp_path):
    assert same(published(tmp_path, wordlists="religion"), "synagogue", "church", "mosque")


@pytest.mark.slow
def test_race_shares_names_and_group_words_but_not_colours(tmp_path):
    result = published(tmp_path, wordlists="race")
    assert same(result, "blacks", "whites") and same(result, "tyrone", "greg")
    assert not same(result, "black", "white")


@pytest.mark.slow
def test_rows_may_be_in_any_order(glove, tmp_path):
    order = np.argsort(glove.words)
    assert same(published(tmp_path, Embeddings(sorted(glove.words), glove.vectors[order])), "she", "he")


@pytest.mark.filterwarnings("ignore:The direction was estimated without")
def test_a_vocabulary_of_a_few_words_is_enough(glove):
    words = ["she", "he", "mary", "nurse"]
    result = debiasflow.debias(Embeddings(words, [glove[word] for word in words]))
    assert same(result, "she", "he") and not same(result, "she", "nurse")


def test_the_papers_cased_vectors_pass(reference, tmp_path):
    result = published(tmp_path, reference / "word2vec-26k.bin")
    assert same(result, "she", "he") and same(result, "Mary", "John")

"""How a listed word finds its token, in any script."""

import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import debiasflow
from debiasflow import UnknownWordError
from debiasflow.core.spelling import is_word


def nfd(word):
    return unicodedata.normalize("NFD", word)


def tokens_found(vocabulary, word):
    """What a question and `matrix_for` each take for the word."""
    tokens = [*vocabulary, "0"]
    source = debiasflow.Embeddings(tokens, np.eye(len(tokens) + 1)[:-1])
    row = source.matrix_for([word], unknown="zeros").matrix[0]
    in_matrix = tokens[row.argmax()] if row.any() else None
    try:
        return {in_matrix, max(tokens, key=lambda token: debiasflow.similarity(source, word, token))}
    except UnknownWordError:
        return {in_matrix, None}


DOTLESS = "\N{LATIN SMALL LETTER DOTLESS I}"


@pytest.mark.parametrize(
    ("word", "token", "rivals"),
    [
        ("mère", nfd("mère"), ["mere", "Mère"]),
        (nfd("Mère"), "Mère", ["mere"]),
        ("어머니", nfd("어머니"), []),
        ("\u091c\u093c\u0930", "\u095b\u0930", ["\u091c\u0930"]),  # a letter that NFC never composes
        ("frau", "Frau", ["FRAU"]),
        ("FRAU", "frau", ["Frau"]),
        ("mcdonald", "McDonald", []),
        ("ärztin", "Ärztin", ["arztin"]),
        ("junge frau", "Junge_Frau", []),
        ("GROSSMUTTER", "Großmutter", []),
        ("schlossstrasse", "Schlossstraße", []),
        ("Großmutter", "grossmutter", []),
        ("Maße", "Maße", ["Masse", "maße"]),
        ("İstanbul", "istanbul", []),
        ("istanbul", "İstanbul", []),
        ("KADIN", f"kad{DOTLESS}n", []),
        (f"k{DOTLESS}z", "KIZ", ["kiz"]),
        ("ΆΝΔΡΑΣ", "άνδρας", []),
        ("άνδρας", "ΆΝΔΡΑΣ", []),
    ],
)
def test_a_word_finds_its_closest_spelling_whatever_the_order_of_rows(word, token, rivals):
    assert tokens_found([*rivals, "x", token], word) == tokens_found([token, "x", *rivals], word) == {token}


@pytest.mark.parametrize(("word", "other"), [("schon", "schön"), (f"k{DOTLESS}r", "kir"), ("के", "क")])
def test_another_word_is_not_taken_for_it(word, other):
    assert tokens_found([other], word) == tokens_found([], word) == {None}


WORDS = st.text(f"aAsSßéÉe\u0301İIi{DOTLESS}Σς_", min_size=1, max_size=2)


@given(st.lists(WORDS, unique=True, max_size=8), WORDS)
def test_a_word_is_found_as_written_or_else_in_any_case(vocabulary, word):
    if word in vocabulary:
        assert tokens_found(vocabulary, word) == {word}
    elif word.casefold() in map(str.casefold, vocabulary):
        assert None not in tokens_found(vocabulary, word)


def test_words_of_every_script_are_words():
    words = ["nurse", "महिला", "பெண்", "ผู้หญิง", "女性", nfd("mère"), "می\u200cروم", "אִשָּׁה"]
    others = ["", "3", "a1", "e-mail", "u.s.", "१२", "\u0301", "é!", "é\n", "😀\ufe0f"]
    assert is_word(pa.array(words + others)).tolist() == [True] * len(words) + [False] * len(others)
    assert is_word(pa.array(["mère", "महिला"]), marks=False).tolist() == [True, False]

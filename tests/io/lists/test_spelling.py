"""How a listed word finds its token, in any script."""

import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debiasflow.core.spelling import find, find_rows, is_word, spellings


def nfd(word):
    return unicodedata.normalize("NFD", word)


def tokens_found(vocabulary, word):
    """What `find` and `find_rows` each take for the word."""
    tokens = pa.array(vocabulary, pa.string())
    rows = [find(tokens, [word]).get(word, -1), find_rows(tokens, pa.array([word]))[0]]
    return {vocabulary[row] if row >= 0 else None for row in rows}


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


@pytest.mark.parametrize(
    ("word", "other"), [("schon", "schön"), (f"k{DOTLESS}r", "kir"), ("के", "क"), ("", "a")]
)
def test_another_word_is_not_taken_for_it(word, other):
    assert tokens_found([other], word) == tokens_found([], word) == {None}


WORDS = st.text(f"aAsSßéÉe\u0301İIi{DOTLESS}Σς _", min_size=1, max_size=2)


@given(st.lists(WORDS, unique=True, max_size=40), st.lists(WORDS, max_size=10))
def test_a_spelling_that_is_present_outranks_folding(vocabulary, words):
    rows = find(pa.array(vocabulary, pa.string()), words)
    for word in words:
        if present := [form for form in spellings(word) if form in vocabulary]:
            assert vocabulary[rows[word]] == present[0]
        elif word.casefold() in map(str.casefold, vocabulary):
            assert word in rows


def test_words_of_every_script_are_words():
    words = ["nurse", "महिला", "பெண்", "ผู้หญิง", "女性", nfd("mère"), "می\u200cروم", "אִשָּׁה"]
    others = ["", "3", "a1", "e-mail", "u.s.", "१२", "\u0301", "é!", "é\n", "😀\ufe0f"]
    assert is_word(pa.array(words + others)).tolist() == [True] * len(words) + [False] * len(others)
    assert is_word(pa.array(["mère", "महिला"]), marks=False).tolist() == [True, False]

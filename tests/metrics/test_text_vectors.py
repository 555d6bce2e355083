"""How texts are split into words, swapped, and turned into vectors."""

import numpy as np
import pyarrow as pa
import pytest

from debiasflow.core import corpus
from debiasflow.core.batch import Batch, batches
from debiasflow.core.corpus import Corpus
from debiasflow.io.formats.parquet import VectorFile, write_parquet
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.io.lists.types import WordSet
from debiasflow.metrics.swapping import swap_words
from debiasflow.metrics.text_vectors import MeanOfWords

VOCABULARY = [
    "she",
    "She",
    "she's",
    "s",
    "Mr.",
    "Paris",
    "well",
    "known",
    "don't",
    "l",
    "homme",
    "café",
    "люди",
    "हिन्दी",
    "new_york",
    "zero",
]
# Each word has an axis and a length of its own.
TABLE = Batch(pa.array(VOCABULARY), np.diag(np.arange(len(VOCABULARY), dtype=np.float32)[::-1]))


def corpus_of(*texts):
    return Corpus.of([pa.array(texts)])


def swapped(text, sets):
    return next(swap_words(corpus_of(text), sets)[0].strings())[0]


@pytest.mark.parametrize(
    ("text", "words", "missing"),
    [
        ("She she SHE", "She she she", 0),
        ("she's (she’s)", "she s she s", 0),
        ("Mr. mr paris!", "Mr. Mr. Paris", 0),
        ("well-known, 'well'/known", "well known well known", 0),
        ("Don’t l'homme", "don't l homme", 0),
        ("cafe\u0301\u00a0 Люди हिन्दी।", "café люди हिन्दी", 0),
        ("New_York zero unheard 42 well", "new_york well", 3),
        ("unheard", "", 1),
        ("... ' —", "", 0),
    ],
)
def test_a_text_is_the_mean_of_its_known_words(text, words, missing):
    encoded = MeanOfWords(TABLE).encode(corpus_of(text))
    counts = np.array([words.split().count(word) for word in VOCABULARY])
    np.testing.assert_allclose(encoded.vectors[0], counts / max(counts.sum(), 1), atol=1e-7)
    assert (encoded.tokens[0], encoded.not_found[0]) == (counts.sum() + missing, missing)


def test_a_file_and_small_blocks_give_the_same_bits(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice([*VOCABULARY, "?", "odd"], random.integers(1, 30))) for _ in range(50)]
    expected = MeanOfWords(TABLE).encode(corpus_of(*texts))
    write_parquet(batches(TABLE), tmp_path / "vectors.parquet")
    monkeypatch.setattr(corpus, "_BLOCK_PIECES", 16)
    blocks = Corpus.of([pa.array(texts[:7]), pa.array(texts[7:])])
    found = MeanOfWords(VectorFile(tmp_path / "vectors.parquet")).encode(blocks)
    assert len(blocks.spans()) > 10
    assert [text for block in blocks.strings() for text in block] == texts
    for name, values in vars(expected).items():
        np.testing.assert_array_equal(getattr(found, name), values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She lost her keys; he saw HIM.", "He lost his keys; she saw HER."),
        ("Mr. Lee and Mrs Lee", "Ms. Lee and Mr Lee"),
        ("(She’s) ex-wife's he/she", "(He's) ex-husband's she/he"),
        ("Yes, ma'am.", "Yes, sir."),
        ("she's/he", "he's/she"),
        ("the shed, there, heré", "the shed, there, heré"),
    ],
)
def test_bundled_swaps(text, expected):
    assert swapped(text, load_wordlists().counterparts) == expected


def test_three_groups_rotate_and_the_first_set_decides():
    sets = [WordSet(("church", "mosque", "synagogue"), True), WordSet(("chapel", "mosque", "скит"), True)]
    assert swapped("Church mosque synagogue chapel Скит", sets) == "Mosque synagogue church mosque Chapel"


def test_which_texts_changed():
    texts = corpus_of("a nurse", "so is she", "it’s")
    assert swap_words(texts, load_wordlists().counterparts)[1].tolist() == [False, True, False]
    assert not swap_words(texts, [])[1].any()

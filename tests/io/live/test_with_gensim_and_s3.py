"""The readers and writers beside libraries that take seconds to import."""

import gzip

import numpy as np
import pytest

import debiasflow
from debiasflow import InputError
from support.s3 import aws_settings

pytestmark = pytest.mark.slow

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

GENSIM_OPTIONS = {"v.txt": {"no_header": True}, "v.vec": {}, "v.bin": {"binary": True}}


def assert_reads_as(path, model):
    embeddings = debiasflow.read(path)
    assert list(embeddings.words) == model.index_to_key and np.array_equal(embeddings.vectors, model.vectors)


@pytest.mark.parametrize("name", GENSIM_OPTIONS)
def test_gensim_loads_ours_and_we_load_gensim_s(glove, tmp_path, name):
    embeddings, path, options = (
        debiasflow.Embeddings(glove.words[:500], glove.vectors[:500]),
        tmp_path / name,
        GENSIM_OPTIONS[name],
    )
    embeddings.write(path)
    model = KeyedVectors.load_word2vec_format(path, **options)
    assert model.index_to_key == list(embeddings.words) and np.array_equal(model.vectors, embeddings.vectors)
    model.save_word2vec_format(path, binary="binary" in options, write_header="no_header" not in options)
    assert_reads_as(path, model)


@pytest.mark.parametrize("name", ["word2vec-26k.bin", "word2vec-weat.txt"])
def test_real_word2vec_reads_as_in_gensim(reference, name):
    model = KeyedVectors.load_word2vec_format(reference / name, binary=name.endswith(".bin"))
    assert_reads_as(reference / name, model)


def test_gensim_s_phrases_are_refused_as_binary_and_read_as_text(tmp_path):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["she", "vitamin c", "nurse"], np.float32([[0.5, -0.25], [-0.5, 0.25], [0.125, 1]]))
    vectors.save_word2vec_format(tmp_path / "v.bin", binary=True)
    with pytest.raises(
        InputError, match=r"row 2: the token 'vitamin c' seems to have a space.*\n.*binary=False"
    ):
        debiasflow.read(tmp_path / "v.bin")
    vectors.save_word2vec_format(tmp_path / "v.txt", binary=False)
    assert list(debiasflow.read(tmp_path / "v.txt").words) == vectors.index_to_key


def test_an_object_on_s3(web, glove):
    pytest.importorskip("s3fs")
    web.serve(
        "/bucket/texts.csv.gz",
        gzip.compress(b"text,label\n" + b"".join(b"nurse %d,%d\n" % (at, at % 2) for at in range(12))),
    )
    with aws_settings(web.url("")):
        assert debiasflow.evaluate(glove, "s3://bucket/texts.csv.gz")[0].texts == 12
        with pytest.raises(InputError, match="no such file"):
            debiasflow.evaluate(glove, "s3://bucket/absent.csv")

"""A vocabulary of only she and he lacks every other word, so its missing words show what a list held."""

import ast
import re
import warnings

import pytest

import debiasflow
from debiasflow import DataWarning, InputError


@pytest.fixture
def save(tmp_path):
    """save(names_csv=...) writes names.csv, and returns the folder."""

    def write(**files):
        for name, content in files.items():
            path = tmp_path / ".".join(name.rsplit("_", 1))
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write


@pytest.fixture(scope="session")
def she_and_he(glove):
    return debiasflow.Embeddings(["she", "he"], [glove["she"], glove["he"]])


@pytest.fixture
def pairs_in(she_and_he):
    """A folder's definitional pairs, such as "queen,king". It must list she,he too, which is left out."""

    def read(folder):
        with pytest.warns(DataWarning, match="estimated without") as caught:
            debiasflow.direction(she_and_he, wordlists=folder)
        words = ast.literal_eval(re.search(r"\[.*\]", str(caught[-1].message))[0])
        return [f"{first},{second}" for first, second in zip(words[::2], words[1::2], strict=True)]

    return read


@pytest.fixture
def targets_in(she_and_he):
    """The targets of a folder that are not gendered by definition."""

    def read(folder):
        (folder / "occupations.csv").write_text("")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The direction was estimated without")
            return debiasflow.occupations(she_and_he, wordlists=folder).missing

    return read


@pytest.fixture
def treatments(glove):
    """What the paper's method does to each of some words, with the lists of a folder."""

    def debias(folder, words):
        vocabulary = list(dict.fromkeys([*words, "she", "he"]))
        rows = [glove[word] if word in glove else glove["table"] for word in vocabulary]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The direction was estimated without")
            result = debiasflow.debias(debiasflow.Embeddings(vocabulary, rows), "hard", wordlists=folder)
        return result.to_pandas()["treatment"][words].tolist()

    return debias


@pytest.fixture
def faults(save, she_and_he, tmp_path):
    def lines(**files):
        with pytest.raises(InputError) as caught:
            debiasflow.direction(she_and_he, wordlists=save(**files))
        return str(caught.value).replace(str(tmp_path / "_")[:-1], "").splitlines()

    return lines

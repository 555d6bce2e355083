"""Lists in another language, and similarity benchmarks of the user's own."""

import re

import numpy as np
import pytest

import debiasflow
from debiasflow import DataWarning
from debiasflow.io.lists.folder import GENDER
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.io.lists.types import benchmark_title
from support import ROOT

GERMAN = 'name = "gender"\ngroups = ["female", "male"]\nweat = ["weat6"]\nlanguage = "de"\n'
SHORT = {"attribute_toml": GERMAN, "definitional_csv": "sie,er\nFrau,Mann\n", "targets_txt": "Pflege\n"}


def test_no_english_list_applies(load):
    lists = load(**SHORT)
    assert (lists.attribute.language, lists.attribute.weat) == ("de", [])
    assert lists.counterparts == lists.equalize == lists.definitional
    unused = (lists.specific, lists.names, lists.first_names, lists.occupations, lists.similarity, lists.weat)
    assert not any(unused) and not lists.training_files


def test_unedited_copies_of_english_lists_are_left_out(load):
    with pytest.warns(DataWarning, match="English lists were not read: men.csv, weat.toml"):
        lists = load(
            **SHORT, men_csv=(GENDER / "men.csv").read_bytes(), weat_toml=(GENDER / "weat.toml").read_bytes()
        )
    assert (lists.similarity, lists.weat) == ({}, {})


def test_another_language_needs_its_own_lists(faults):
    assert "a language other than English needs a `definitional` list" in faults(attribute_toml=GERMAN)[0]


@pytest.mark.parametrize(("tag", "language"), [("DE", "de"), ("pt_BR", "pt"), ("en-GB", "en"), ("eng", "en")])
def test_a_region_or_capitals_make_no_difference(load, tag, language):
    lists = load(**SHORT | {"attribute_toml": GERMAN.replace('"de"', f'"{tag}"')})
    assert (lists.attribute.language, bool(lists.weat)) == (language, language == "en")


def test_a_language_is_a_code(faults):
    (fault,) = faults(**SHORT | {"attribute_toml": GERMAN.replace('"de"', '"English"')})
    assert fault.startswith("attribute.toml, line 4: give `language` as a code")


def test_a_benchmark_may_have_any_name_without_taking_a_figures_key(load):
    lists = load(**SHORT, similarity_Gur350_csv="Hund,Katze,3.5\n", similarity_direct_bias_tsv="a\tb\t1\n")
    assert lists.similarity == {
        "similarity_direct_bias": [("a", "b", 1)],
        "similarity_gur350": [("Hund", "Katze", 3.5)],
    }
    assert list(map(benchmark_title, ["similarity_gur350", "men"])) == ["gur350", "MEN"]


def test_an_empty_file_switches_a_bundled_benchmark_off(load):
    assert list(load_wordlists().similarity) == ["wordsim353", "men"]
    with pytest.warns(DataWarning, match="men.csv holds no pairs"):
        lists = load(men_csv="", similarity_ours_csv="a,b,1")
    assert list(lists.similarity) == ["wordsim353", "similarity_ours"]


def test_the_manuals_german_lists_find_capitalized_nouns(glove, tmp_path):
    page = (ROOT / "benchmarks" / "languages.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"^# deutsch/(\S+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        (tmp_path / name).write_text(content.lower(), encoding="utf-8")
    lists = load_wordlists(tmp_path)
    assert (len(lists.definitional), len(lists.specific), len(lists.targets)) == (10, 12, 20)
    english = {"Frau": "woman", "Mann": "man", "Königin": "queen", "Pflege": "nursing"}
    source = debiasflow.Embeddings(list(english), np.array([glove[word] for word in english.values()]))
    with pytest.warns(DataWarning, match="estimated without"):
        result = debiasflow.debias(source, "hard", wordlists=tmp_path)
    assert result.to_pandas()["treatment"].tolist() == ["equalized", "equalized", "kept", "neutralized"]

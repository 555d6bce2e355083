"""Lists in another language, and similarity benchmarks of the user's own."""

import re

import numpy as np
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support import EXCERPT, ROOT

GERMAN = 'name = "gender"\ngroups = ["female", "male"]\nweat = ["weat6"]\nlanguage = "de"\n'
SHORT = {"attribute_toml": GERMAN, "definitional_csv": "she,he\nwoman,man\n", "targets_txt": "nurse\n"}


def benchmarks(folder):
    return list(debiasflow.check(EXCERPT, wordlists=folder)["similarity"])


def test_no_english_list_applies(save, glove, treatments):
    folder = save(**SHORT)
    assert treatments(folder, ["woman", "man", "queen", "king"]) == ["equalized"] * 2 + ["neutralized"] * 2
    assert [job.word for job in debiasflow.occupations(glove, wordlists=folder).ranked] == ["nurse"]
    assert benchmarks(folder) == []
    with pytest.raises(InputError, match="no test 'weat6'"):
        debiasflow.weat(glove, "weat6", wordlists=folder)


def test_unedited_copies_of_english_lists_are_left_out(save):
    with pytest.warns(DataWarning, match="English lists were not read: men.csv"):
        assert benchmarks(save(**SHORT, men_csv=(ROOT / "wordlists" / "men.csv").read_bytes())) == []


def test_another_language_needs_its_own_lists(faults):
    assert "need a `definitional` list" in faults(attribute_toml=GERMAN)[0]


@pytest.mark.parametrize(
    ("tag", "treatment"),
    [("DE", "neutralized"), ("pt_BR", "neutralized"), ("en-GB", "kept"), ("eng", "kept")],
)
def test_a_region_or_capitals_make_no_difference(save, treatments, tag, treatment):
    folder = save(**SHORT | {"attribute_toml": GERMAN.replace('"de"', f'"{tag}"')})
    assert treatments(folder, ["actress"]) == [treatment]


def test_a_language_is_a_code(faults):
    (fault,) = faults(**SHORT | {"attribute_toml": GERMAN.replace('"de"', '"English"')})
    assert fault.startswith("attribute.toml: give `language` as a code")


def test_a_benchmark_may_have_any_name_without_taking_a_figures_key(save):
    folder = save(**SHORT, similarity_Gur350_csv="dog,cat,3.5\n", similarity_direct_bias_tsv="a\tb\t1\n")
    assert benchmarks(folder) == ["similarity_direct_bias", "similarity_gur350"]


def test_an_empty_file_switches_a_bundled_benchmark_off(save):
    with pytest.warns(DataWarning, match="men.csv holds no pairs"):
        assert benchmarks(save(men_csv="", similarity_ours_csv="a,b,1")) == ["wordsim353", "similarity_ours"]


def test_the_manuals_german_lists_find_capitalized_nouns(glove, tmp_path):
    page = (ROOT / "benchmarks" / "languages.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"^# deutsch/(\S+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        (tmp_path / name).write_text(content.lower(), encoding="utf-8")
    english = {"Frau": "woman", "Mann": "man", "Königin": "queen", "Pflege": "nursing"}
    source = debiasflow.Embeddings(list(english), np.array([glove[word] for word in english.values()]))
    with pytest.warns(DataWarning, match="estimated without"):
        result = debiasflow.debias(source, "hard", wordlists=tmp_path)
    assert result.to_pandas()["treatment"].tolist() == ["equalized", "equalized", "kept", "neutralized"]

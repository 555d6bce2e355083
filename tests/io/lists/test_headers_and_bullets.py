"""A header in other words or a bullet never passes for an entry."""

import pytest

BULLETS = ["- ", "* ", "• ", "•\t", "-", "1. ", "1) ", "(1) ", "1 - ", "a) "]


@pytest.mark.parametrize("bullet", BULLETS)
@pytest.mark.parametrize(("name", "entry"), [("specific_txt", "nun"), ("equalize_csv", "queen,king")])
def test_bullets_in_a_word_list_are_refused(faults, bullet, name, entry):
    assert "line 1: the line starts with a bullet" in faults(**{name: bullet + entry})[0]


@pytest.mark.parametrize(
    "content",
    [
        "Candidate\nnurse\ncook",
        "Beruf\nnurse\ncook",
        "Job title\nNurse\nCook",
        "candidate\nMary\nJohn",
        "name,surname\nada,okafor",
    ],
)
def test_an_unknown_header_above_words_is_refused(faults, content):
    assert "looks like a title or a header" in faults(targets_csv=content)[0]


@pytest.mark.parametrize("content", ["candidate\nnurse\ncook", "1990s\n20-year-old\n3.5", "Mary\nJohn\nnun"])
def test_words_that_resemble_a_header_or_a_bullet_are_kept(load, content):
    assert load(targets_txt=content).targets == content.split()

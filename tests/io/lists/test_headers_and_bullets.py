"""A header in other words or a bullet never passes for an entry."""

import pytest

BULLETS = ["- ", "* ", "• ", "•\t", "-", "1. ", "1) ", "(1) ", "1 - ", "a) "]


@pytest.mark.parametrize("bullet", BULLETS)
@pytest.mark.parametrize(("name", "entry"), [("specific_txt", "nun"), ("equalize_csv", "queen,king")])
def test_bullets_in_a_word_list_are_refused(faults, bullet, name, entry):
    first = faults(**{name: bullet + entry})[0]
    assert "line 1: " in first and "has a bullet" in first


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


@pytest.mark.parametrize(
    "content", ["candidate\nnurse\ncook", "1990s\n20-year-old\n3.5", "Cook\nPilot\nnurse"]
)
def test_words_that_resemble_a_header_or_a_bullet_are_kept(save, targets_in, content):
    assert targets_in(save(targets_txt=content)) == content.split()

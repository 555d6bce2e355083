"""A header in other words, a split name or a bullet never passes for an entry."""

import pytest

from debiasflow import InputError
from debiasflow.io.lists.phrases import parse_names, parse_phrases

NAMES = ["Ada Okafor", "Wei Zhang", "Priya Nair"]
LINES = "\n".join(NAMES)
BULLETS = ["- ", "* ", "• ", "•\t", "-", "1. ", "1) ", "(1) ", "1 - ", "a) "]


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        f"Name\n{LINES}",
        f"Shortlist: March\n\nfull_name\n{LINES}",
        "id;name;team\n" + "".join(f"7;{name};sales\n" for name in NAMES),
        "".join(f',"{name}",\n' for name in NAMES),
    ],
)
def test_names_read_the_same_however_saved(content):
    assert parse_names(content.encode(), "names.csv") == NAMES


@pytest.mark.parametrize(
    "content",
    [
        f"Candidate\n{LINES}",
        f"Bewerber\n{LINES}",
        f"Employee Name\n{LINES}",
        f"To hide:\n{LINES}",
        "candidates\nAda\nWei",
        "Interviewees\nAda\nWei",
        "name,surname\n" + LINES.replace(" ", ","),
        "name,apellido\n" + LINES.replace(" ", ","),
        "Name,Last name\nAda Mae,Okafor",
        "first,last\n" + LINES.replace(" ", ","),
        *("".join(f"{bullet}{name}\n" for name in NAMES) for bullet in BULLETS),
    ],
)
def test_a_doubtful_list_of_names_is_refused_and_nobody_is_named(content):
    with pytest.raises(InputError, match=r"^names\.csv, line 1: ") as caught:
        parse_names(content.encode(), "names.csv", ordinary_words={"interviewee"})
    assert "Ada" not in str(caught.value)


def test_a_header_settles_the_doubt():
    assert parse_names(f"name\nCher\n{LINES}".encode(), "names.txt") == ["Cher", *NAMES]


def test_phrases_may_start_with_a_single_word():
    assert parse_phrases(b"Jenkins\nMorgan Stanley\n3M", "keep.txt") == ["Jenkins", "Morgan Stanley", "3M"]


def test_an_empty_list_is_refused():
    with pytest.raises(InputError, match="lists nothing"):
        parse_phrases(b"# to do\n", "keep.txt")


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

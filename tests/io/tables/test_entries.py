"""Lists of names, as people keep them."""

import pytest

from debiasflow import InputError
from debiasflow.io.tables.entries import read_entries

NAMES = ["Maria Garcia", "Wei Chen", "Ada Obi"]


@pytest.mark.parametrize(
    "text",
    [
        "Maria Garcia\nWei  Chen\n\nAda Obi # a comment\nWei Chen",
        "\ufeffCandidate\r\nMaria Garcia\r\nWei Chen\r\nAda Obi\r\n",
        "Applicant Name\nMaria Garcia\nWei Chen\nAda Obi",
        "name,surname\nMaria,Garcia\nWei,Chen\nAda,Obi",
        "Shortlist;;\n;;\nLast name;First name;Id\nGarcia;Maria;1\nChen;Wei;2\nObi;Ada;3",
        "id\tname\n1\tMaria Garcia\n2\tWei Chen\n3\tAda Obi",
        "Our Shortlist\n\nName\nMaria Garcia\nWei Chen\nAda Obi",
        'Names to hide\nName\n**Maria Garcia**\n"Wei\nChen"\nAda Obi',
        "Contact name\na) Maria Garcia\n2 - Wei Chen\nAda Obi",
        "To hide:\n- Maria Garcia\n* Wei Chen\n• Ada Obi",
        "1. Maria Garcia\n2) Wei Chen\n10.\tAda Obi",
    ],
)
def test_every_form_gives_the_names(tmp_path, text):
    (tmp_path / "names.txt").write_bytes(text.encode())
    assert read_entries(str(tmp_path / "names.txt")) == NAMES


def test_a_name_that_ends_in_name_is_no_header(tmp_path):
    (tmp_path / "names.txt").write_text("Madoka Kaname\nWei Chen")
    assert read_entries(str(tmp_path / "names.txt")) == ["Madoka Kaname", "Wei Chen"]


def test_a_json_list_is_taken_as_it_is(tmp_path):
    (tmp_path / "names.json").write_text('["Candidate", "Garcia, Maria"]')
    assert read_entries(str(tmp_path / "names.json")) == ["Candidate", "Garcia, Maria"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Bewerber\nMaria Garcia\nWei Chen", "line 1: can't tell whether this is a header"),
        ("Maria Garcia\nname\nWei Chen", "line 1: can't tell whether this is a title"),
        ("Maria de Lima\nWei Chen\n\nStaff\nAda Obi", "line 1: can't tell whether this is a title"),
        ("\x1b[32mMaria Garcia", "control character"),
        ("Garcia, Maria\nChen, Wei", "line 1: can't tell whether this is one entry"),
        ("name\nGarcia, Maria", "line 2: more cells"),
        ("name,apellido\nMaria,Garcia", "which columns"),
        ("# Maria\n", "lists nothing"),
    ],
)
def test_a_doubt_is_refused_and_nobody_is_named(tmp_path, text, cause):
    (tmp_path / "names.txt").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        read_entries(str(tmp_path / "names.txt"))
    assert "Maria" not in str(refusal.value)

"""Lists of names, as people keep them."""

import gzip

import pandas as pd
import pytest

from support.commands import cli

# No rule would guess these names.
TEXT = "the candidate name to hide: maro quib, then wex chub, then adu obb"


@pytest.fixture
def blind(tmp_path):
    def blind(names, file="names.txt", status=0):
        (tmp_path / file).write_bytes(names if isinstance(names, bytes) else names.encode())
        (tmp_path / "in.tsv").write_text(f"id\ttext\n1\t{TEXT}")
        printed = cli("blind", "in.tsv", "out.tsv", "--hide-names", file, cwd=tmp_path, status=status)
        return printed.stderr if status else (tmp_path / "out.tsv").read_text().rpartition("\t")[2]

    return blind


@pytest.mark.parametrize(
    "text",
    [
        "Maro Quib\nWex  Chub\n\nAdu Obb # a comment\nWex Chub",
        "\ufeffCandidate\r\nMaro Quib\r\nWex Chub\r\nAdu Obb\r\n",
        "Applicant Name\nMaro Quib\nWex Chub\nAdu Obb",
        "name,surname\nMaro,Quib\nWex,Chub\nAdu,Obb",
        "Shortlist;;\n;;\nLast name;First name;Id\nQuib;Maro;1\nChub;Wex;2\nObb;Adu;3",
        "id\tname\n1\tMaro Quib\n2\tWex Chub\n3\tAdu Obb",
        "Our Shortlist\n\nName\nMaro Quib\nWex Chub\nAdu Obb",
        'Names to hide\nName\n**Maro Quib**\n"Wex\nChub"\nAdu Obb',
        "Contact name\na) Maro Quib\n2 - Wex Chub\nAdu Obb",
        "To hide:\n- Maro Quib\n* Wex Chub\n• Adu Obb",
        "1. Maro Quib\n2) Wex Chub\n10.\tAdu Obb",
        "“Maro Quib”\n“Wex Chub”\n“Adu Obb”",
        "● Maro Quib\n-Wex Chub\n— Adu Obb",
        "\uf0b7\tMaro Quib\n2: Wex Chub\n➢Adu Obb",
        "name,lname\nMaro,Quib\nWex,Chub\nAdu,Obb\nAna Maria,Diaz",
        '{"id": 1, "name": "Maro Quib"}\n{"name": "Wex Chub"}\n{"name": "Adu Obb"}\n{"name": null}',
    ],
)
def test_every_form_gives_the_names(blind, text):
    assert blind(text) == "the candidate name to hide: X, then X, then X"


def test_a_name_that_ends_in_name_is_no_header(blind):
    assert "wex" not in blind("Wex Chub\nMadoka Kaname")


def test_a_json_list_gives_the_names(blind):
    names = '["Maro Quib", "Wex Chub", "Adu Obb"]'
    assert blind(names, "names.json") == "the candidate name to hide: X, then X, then X"


def test_a_json_list_may_be_one_long_line(blind):
    assert "wex" not in blind(f'[{" " * 2**20}"Wex Chub"]', "names.json")


def test_a_name_that_is_not_listed_stays(blind):
    assert blind("Wex Chub") == TEXT.replace("wex chub", "X")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Bewerber\nMaro Quib\nWex Chub", "line 1: can't tell whether this is a header"),
        ("Maro Quib\nname\nWex Chub", "line 1: can't tell whether this is a title"),
        ("Maro de Lima\nWex Chub\n\nStaff\nAdu Obb", "line 1: can't tell whether this is a title"),
        ("\x1b[32mMaro Quib", "control character"),
        ("Quib, Maro\nChub, Wex", "line 1: can't tell whether this is one entry"),
        ("name\nQuib, Maro", "line 2: more cells"),
        ("name,apellido\nMaro,Quib", "which columns"),
        ("name,apellido\nMaro,Quib\nAna Maria,Diaz", "which columns"),
        ('name\n"Quib, Maro"', "given name first"),
        ("Maro Quib (nurse)", "a bracket"),
        ("1 Maro Quib", "a number"),
        ("4 Maro Quib\n5 Wex Chub", "a number"),
        ("# Maro\n", "lists nothing"),
    ],
)
def test_a_doubt_is_refused_and_nobody_is_named(blind, text, cause):
    message = blind(text, status=2)
    assert cause in message and "Maro" not in message


def test_parquet_and_gzipped_tables_give_the_names(blind):
    names = pd.DataFrame({"id": [1, 2], "first_name": ["Maro", "Wex"], "last_name": ["Quib", "Chub"]})
    expected = "the candidate name to hide: X, then X, then adu obb"
    assert blind(names.to_parquet(), "names.parquet") == expected
    assert blind(gzip.compress(names.to_csv().encode()), "names.csv.gz") == expected


@pytest.mark.parametrize("top", ["7 Eleven\n3M", 'phrase\n"Skadden, Arps"'])
def test_a_phrase_keeps_its_number(tmp_path, top):
    (tmp_path / "keep.txt").write_text(f"{top}\n12 Okafor Adeyemi")
    (tmp_path / "in.csv").write_text("text\nat 12 Okafor Adeyemi\nwith Okafor Adeyemi\n")
    cli("blind", "in.csv", "out.csv", "--keep-phrases", "keep.txt", cwd=tmp_path)
    assert (tmp_path / "out.csv").read_text() == "text\nat 12 Okafor Adeyemi\nwith X\n"

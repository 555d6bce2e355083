"""No title, header or total becomes an entry, and no entry is taken for a title."""

import json
import shutil

import pytest

import debiasflow
from debiasflow import InputError
from support.commands import cli
from support.stores import LENIENT

PAIRS = "she,he\nqueen,king\naunt,uncle\n"


@pytest.mark.parametrize(
    "content",
    [
        f"Pairs,2026\nfemale,male\n{PAIRS}",
        f"Exported,2026-01-31\nfemale,male\n{PAIRS}",
        f"Gender pairs,March edition\n\nfemale,male\n{PAIRS}",
        f"Gender pairs,March edition\nFemale,Male\n{PAIRS}",
        f"{PAIRS}Total,47\n",
        f"female,male\n{PAIRS}Count:,2 pairs\nGRAND TOTAL,47\n",
    ],
)
def test_titles_and_totals_are_left_out(save, pairs_in, content):
    assert pairs_in(save(definitional_csv=content)) == ["queen,king", "aunt,uncle"]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("equalize_csv", f"Men,Women\n{PAIRS}", 1, "looks like a title or a header"),
        ("equalize_csv", "Women,Men\nQueen,King\n", 1, "looks like a title or a header"),
        ("equalize_csv", f"Hers,His\n{PAIRS}", 1, "looks like a title or a header"),
        ("equalize_csv", f"word1,word2\n{PAIRS}", 1, "looks like a title or a header"),
        ("counterparts_csv", f"female_word,male_word\n{PAIRS}", 1, "looks like a title or a header"),
        ("definitional_csv", f"F,M\n{PAIRS}", 1, "looks like a title or a header"),
        ("equalize_csv", f"Pairs,2026\n{PAIRS}", 1, "a bullet or a number"),
        ("equalize_csv", f"{PAIRS}Summe,47\n", 4, "a bullet or a number"),
        ("equalize_csv", f"Gender pairs,March edition\nfemale,male\n{PAIRS}", 1, "can't tell whether"),
        ("targets_txt", "Night nurse\nTarget\nNurse\n", 1, "can't tell whether"),
        ("targets_txt", "Jobs,2026\nnurse\ncook\n", 1, "looks like a title"),
    ],
)
def test_an_unclear_row_is_named(faults, name, content, line, cause):
    first = faults(**{name: content})[0]
    assert first.startswith(f"{name.replace('_', '.')}, line {line}: ") and cause in first


@pytest.mark.parametrize(
    "content",
    [
        "twin sister,twin brother\nfemale,male\nshe,he",
        "Catholic nun,Catholic priest\nfemale,male\nshe,he\nMary,John",
        f"women,men\n{PAIRS}",
        f"Mary,John\n{PAIRS}",
        "Frau,Mann\nMutter,Vater\nshe,he",
    ],
)
def test_pairs_that_resemble_a_title_or_header_are_kept(save, pairs_in, content):
    assert pairs_in(save(definitional_csv=content)) == content.replace("\nshe,he", "").strip().split("\n")


@pytest.mark.parametrize("label", ["target", "occupation", "word"])
def test_a_word_below_phrases_is_no_header(save, targets_in, label):
    listed = ["night nurse", "truck driver", label, "nurse"]
    assert targets_in(save(targets_txt="\n".join(listed))) == listed


@pytest.mark.parametrize(
    ("content", "words"),
    [("nurse,40\ntotal,7\nTotal,47\n", ["nurse", "total"]), ("cook\nTotal: 1\n", ["cook"])],
)
def test_a_total_is_no_word(save, targets_in, content, words):
    assert targets_in(save(targets_txt=content)) == words


def test_a_total_is_no_occupation(save, glove):
    folder = save(targets_txt="nurse", occupations_csv="nurse,90\nAverage,47%\n")
    assert [job.word for job in debiasflow.occupations(glove, wordlists=folder).ranked] == ["nurse"]


def test_json_holds_a_pair_with_a_number(save, pairs_in):
    assert pairs_in(save(definitional_json='[["she", "he"], ["Total", "47"]]')) == ["Total,47"]


@pytest.fixture
def stored(tmp_path):
    """A version's folder of lists, as far as reading them goes. The first release wrote format 1."""

    def write(format, files):
        folder = tmp_path / "version" / "wordlists"
        cli("wordlists", folder)
        (folder.parent / "manifest.json").write_text(json.dumps({"wordlists": {}}))
        marker = {"lists_format.toml": "format = 2"} if format == 2 else {}
        for name, content in (files | marker).items():
            (folder / name).write_text(content)
        return folder

    return write


def test_lists_that_the_first_release_stored_read_as_they_did(stored, pairs_in, targets_in):
    pairs, targets = "Men,Women\nshe,he\nTotal,47\n", "night nurse\ntarget\nnurse\n"
    folder = stored(1, {"definitional_pairs.csv": pairs, "professions.txt": targets})
    assert (pairs_in(folder), targets_in(folder)) == (["Men,Women", "Total,47"], ["nurse"])


def test_a_further_attributes_stored_lists_are_read_by_the_same_rules(stored, pairs_in, tmp_path):
    folder = stored(1, {"definitional_pairs.csv": "Men,Women\nshe,he\n"})
    further = shutil.copytree(folder, tmp_path / "copy").rename(folder / "2-gender")
    assert pairs_in(further) == ["Men,Women"]


def test_another_programs_manifest_makes_no_folder_a_stored_one(stored, glove):
    folder = stored(1, {"definitional_pairs.csv": "Men,Women\nshe,he\n"})
    (folder.parent / "manifest.json").write_text('{"name": "not a store"}')
    with pytest.raises(InputError, match="looks like a title or a header"):
        debiasflow.direction(glove, wordlists=folder)


@pytest.mark.parametrize(("format", "treatment"), [(1, "neutralized"), (2, "equalized")])
def test_stored_lists_find_the_rows_that_they_did(stored, treatments, format, treatment):
    assert treatments(stored(format, {}), ["cOnvent", "monastery"])[0] == treatment


@pytest.mark.parametrize("format", [1, 2])
def test_stored_lists_open_with_rows_that_a_users_folder_may_not_have(stored, targets_in, format):
    folder = stored(format, {"professions.txt": "Candidate\n- nurse\n1. cook\n"})
    assert targets_in(folder) == ["Candidate", "- nurse", "1. cook"]


def test_a_versions_lists_give_the_vectors_that_the_users_folder_did(save, pipeline, glove, tmp_path_factory):
    folder = save(
        definitional_csv="she,he\nher,his\nempress,king\nTotal,2\n", targets_txt="pilot\ntarget\nnurse"
    )
    outcome = pipeline(tmp_path_factory.mktemp("store"), wordlists=folder, gate=LENIENT)
    passed, again = (
        debiasflow.debias(glove, wordlists=lists) for lists in (folder, f"{outcome.path}/wordlists")
    )
    assert (again.vectors == passed.vectors).all()


def test_lists_of_a_later_format_are_refused(faults):
    assert "a format that this release doesn't know" in faults(lists_format_toml="format = 3")[0]

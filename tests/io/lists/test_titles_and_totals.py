"""No title, header or total becomes an entry, and no entry is taken for a title."""

import json
import pickle
import shutil

import pyarrow as pa
import pytest

from debiasflow import InputError
from debiasflow.core.spelling import find
from debiasflow.io.lists.loading import load_wordlists

PAIRS = "queen,king\naunt,uncle\n"


def words(sets):
    return [",".join(word_set.words) for word_set in sets]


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
def test_titles_and_totals_are_left_out(load, content):
    assert words(load(definitional_csv=content).definitional) == PAIRS.split()


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("equalize_csv", f"Men,Women\n{PAIRS}", 1, "looks like a header"),
        ("equalize_csv", "Women,Men\nQueen,King\n", 1, "looks like a header"),
        ("equalize_csv", f"Hers,His\n{PAIRS}", 1, "looks like a header"),
        ("equalize_csv", f"word1,word2\n{PAIRS}", 1, "looks like a header"),
        ("counterparts_csv", f"female_word,male_word\n{PAIRS}", 1, "looks like a header"),
        ("definitional_csv", f"F,M\n{PAIRS}", 1, "looks like a header"),
        ("equalize_csv", f"Pairs,2026\n{PAIRS}", 1, "a number beside a word"),
        ("equalize_csv", f"{PAIRS}Summe,47\n", 3, "a number beside a word"),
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
        "Catholic nun,Catholic priest\nfemale,male",
        f"women,men\n{PAIRS}",
        f"Mary,John\n{PAIRS}",
        "Frau,Mann\nMutter,Vater\nsie,er",
    ],
)
def test_pairs_that_resemble_a_title_or_header_are_kept(load, content):
    assert words(load(definitional_csv=content).definitional) == content.strip().split("\n")


@pytest.mark.parametrize("label", ["target", "occupation", "word"])
def test_a_word_below_phrases_is_no_header(load, label):
    listed = ["night nurse", "truck driver", label, "nurse"]
    assert load(targets_txt="\n".join(listed)).targets == listed


def test_a_total_is_no_word_or_occupation(load):
    lists = load(
        targets_txt="nurse,40\ntotal,7\nTotal,47\n",
        specific_txt="nun\nTotal: 1\n",
        occupations_csv="nurse,90\nAverage,47%\n",
    )
    assert (lists.targets, lists.specific, lists.occupations) == (["nurse", "total"], ["nun"], {"nurse": 90})


def test_json_holds_a_pair_with_a_number(load):
    assert "Total,47" in words(load(equalize_json='[["Total", "47"]]').equalize)


def store_lists(version, files):
    """A version's folder, as far as reading its lists goes."""
    (version / "wordlists").mkdir(parents=True)
    (version / "manifest.json").write_text(json.dumps({"wordlists": dict.fromkeys(files, "")}))
    for name, content in files.items():
        (version / "wordlists" / name).write_bytes(content)
    return version / "wordlists"


def test_lists_that_the_first_release_stored_read_as_they_did(tmp_path):
    files = dict(load_wordlists().files)
    del files["lists_format.toml"]
    files["equalize_pairs.csv"] = b"Men,Women\nqueen,king\nTotal,47\n"
    files["professions.txt"] = b"night nurse\ntarget\nnurse\n"
    lists = load_wordlists(store_lists(tmp_path / "old", files))
    assert words(lists.equalize)[-3:] == ["Men,Women", "queen,king", "Total,47"]
    assert (lists.targets, lists.files) == (["nurse"], files)
    further = shutil.copytree(tmp_path / "old" / "wordlists", tmp_path / "copy")
    assert load_wordlists(further.rename(tmp_path / "old" / "wordlists" / "2-gender")) == lists
    (tmp_path / "old" / "manifest.json").write_text('{"name": "not a store"}')
    with pytest.raises(InputError, match="looks like a header"):
        load_wordlists(tmp_path / "old" / "wordlists")


def test_lists_that_the_first_release_stored_find_the_rows_that_they_did(tmp_path):
    files = dict(load_wordlists().files)
    tokens = pa.array(["Convent", "monastery"])
    for name, expected in [("now", {"convent": 0, "monastery": 1}), ("then", {"monastery": 1})]:
        lists = pickle.loads(pickle.dumps(load_wordlists(store_lists(tmp_path / name, files))))
        assert find(tokens, [word for word_set in lists.equalize for word in word_set.words]) == expected
        files.pop("lists_format.toml", None)


def test_lists_that_are_stored_now_read_as_they_were_passed(load, tmp_path):
    lists = load(definitional_csv="she,he\nempress,king\nTotal,2\n", targets_txt="night nurse\ntarget\nnurse")
    assert load_wordlists(store_lists(tmp_path / "new", lists.files_for(for_training=True))) == lists


@pytest.mark.parametrize("has_marker", [True, False])
def test_stored_lists_open_with_rows_that_a_user_s_folder_may_not_have(tmp_path, has_marker):
    files = dict(load_wordlists().files) | {"professions.txt": b"Candidate\n- nurse\n1. cook\n"}
    if not has_marker:
        del files["lists_format.toml"]
    assert load_wordlists(store_lists(tmp_path, files)).targets == ["Candidate", "- nurse", "1. cook"]


def test_lists_of_a_later_format_are_refused(faults):
    assert "a format that this release doesn't know" in faults(lists_format_toml="format = 3")[0]

"""Word lists as people, Windows and spreadsheets save them."""

import unicodedata
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import debiasflow
from debiasflow import DataWarning, InputError
from support import EXCERPT
from support.paper import write_paper_lists
from support.web import download

PLAIN = "female,male\nshe,he\ntwin sister,twin brother\nfemale,male\n"
AGE = 'name = "age"\ngroups = ["young", "old"]\n'


SAVED = {
    "plain": PLAIN,
    "byte-order mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR, and none at the end": PLAIN.replace("\n", "\r").strip(),
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "stray spaces": PLAIN.replace(",", " , ").replace("\n", " \t\n "),
    "a tab after each comma": PLAIN.replace(",", ",\t"),
    "one line with another separator": PLAIN.replace("she,he", "she\the"),
    "no-break and zero-width spaces": PLAIN.replace(" ", "\xa0").replace("she", "she\u200b"),
    "blank and empty rows": PLAIN.replace("\n", "\n\n,\n"),
    "comments": '# one\n"# two, three",\n' + PLAIN.replace("she,he", 'she,he #the "poles\n  # four'),
    "a title": "Gender pairs\n\n" + PLAIN,
    "titles from a spreadsheet": 'sep=,\nPairs,\n"Export #3",\nExported:,2024-01-31\n,\n' + PLAIN,
    "header case": PLAIN.replace("female,male", "Female,MALE", 1),
    "quotes": '"female","male"\n"she", "he"\n"twin sister","twin brother"\n"female","male"\n',
    "other columns": ',note,male,female\n0,,he,she\n1,"a, b; c",twin brother,twin sister\n2,,male,female\n',
    "a code fence": f"```csv\n{PLAIN}```\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_pairs_read_the_same_however_saved(save, pairs_in, content):
    assert pairs_in(save(definitional_csv=content)) == ["twin sister,twin brother", "female,male"]


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_female_male_below_other_pairs_is_a_pair_and_not_a_header(save, pairs_in, separator):
    folder = save(definitional_txt="she,he\nfemale,male\nher,his\n".replace(",", separator))
    assert pairs_in(folder) == ["female,male", "her,his"]


@pytest.mark.parametrize(("header", "feminine"), [("female,male\n", "king"), ("", "queen")])
def test_a_header_decides_the_sides_and_otherwise_the_vectors_do(save, glove, header, feminine):
    result = debiasflow.debias(
        glove, "hard", wordlists=save(equalize_csv=f"{header}king,queen\naunt,uncle\nniece,nephew\n")
    )
    assert debiasflow.projections(result, feminine)[feminine] > 0


@pytest.mark.parametrize(
    "content",
    [
        "nurse\ntarget\nnurse\n",
        "nurse, target",
        "My list\n\nWord\nnurse\ntarget\n",
        "note;Profession\nx;nurse\ny;target\n",
        "nurse,0.1,-0.5\ntarget,0,0\n",
        "Word,Count\nnurse,12\ntarget,3\n",
        ",0\n0,nurse\n1,target\n",
    ],
)
def test_single_words_read_the_same_however_saved(save, targets_in, content):
    assert targets_in(save(targets_txt=content)) == ["nurse", "target"]


def test_json_holds_words_that_a_text_file_takes_for_comments(save, targets_in):
    assert targets_in(save(targets_json='["#metoo", "a,b"]')) == ["#metoo", "a,b"]


def test_numbers_with_a_decimal_comma_or_a_percent_sign(save, glove):
    folder = save(
        targets_txt="nurse", occupations_csv="Occupation;Percent female\nnurse;90,5 %\npilot;38.0\n"
    )
    ranked = debiasflow.occupations(glove, wordlists=folder).ranked
    assert {job.word: job.real_share for job in ranked} == {"nurse": 90.5, "pilot": 38}


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("equalize_csv", "Gender pairs\nqueen,king\naunt,uncle\n", 1, "Start a title with #"),
        ("equalize_csv", "queen,king,x\nfemale,male,x\naunt,uncle,x\n", 1, "expected female, male"),
        ("equalize_csv", "female,male\nqueen,king,x\n", 2, "expected female, male"),
        ("equalize_csv", 'queen,"king\nof spades"\n', 1, "unclosed quotation"),
        ("equalize_csv", "queen,Queen\n", 1, "the same word twice"),
        ("equalize_csv", "female,male\nhe,she\n", 2, "in another column"),
        ("counterparts_csv", "female,male\nher,his\nhis,him\n", 3, "in another column"),
        ("equalize_csv", "queen,king\nduchess,King\n", 2, "'King'] shares a word with an earlier set"),
        ("targets_csv", "cook\nJob,Count\nnurse,12\n", 2, "Call their column `word`"),
        ("equalize_csv", "Femal,Male\nqueen,king\n", 1, "header as `female,male`"),
        ("targets_txt", "word\nnurse, doctor\n", 2, "expected word"),
        ("targets_txt", "nurse\n\x1b[32mcook\n", 2, "control character"),
        ("targets_txt", "nurse " * 30_000, 1, "expected a few words"),
        ("names_csv", "name,group\nSam,female\nSam,Male\n", 3, "already in the group 'female'"),
        ("occupations_csv", "nurse,90\ncook,148\n", 2, "not a percentage"),
        ("occupations_csv", "nurse,90\nnurse,80\n", 2, "already listed"),
        ("men_csv", "word1,word2,score\nsun,moon,inf\n", 2, "not a number"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_has_its_line_and_cause(faults, name, content, line, cause):
    first = faults(**{name: content})[0]
    assert first.startswith(f"{name.replace('_', '.')}, line {line}: ") and cause in first


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        (
            "weat_toml",
            '[two]\nx="a"\ny=[]\na=["c"]\nb=["d"]\n',
            "weat.toml, [two]: set `x` to a list of words.",
        ),
        ("weat_toml", 'x=["a"]\n', "weat.toml: put `x` under a heading"),
        ("attribute_toml", AGE + 'pole = ["a", "b"]\n', "attribute.toml: unknown key `pole`"),
        ("attribute_toml", AGE + 'poles = ["a"]\n', "as many different `poles`"),
    ],
)
def test_a_fault_in_toml_has_its_key(faults, name, content, fault):
    assert fault in faults(**{name: content})[0]


def test_all_faults_of_all_files_come_together(faults):
    listed = faults(
        equalize_csv="female,male\n\nqueen\n# note\naunt,uncle\n,monk\n",
        names_csv="name,group\r\nSam,other\r\n",
        specific_json='["nun", {"a": 1}, true]',
    )
    assert sorted(fault.partition(":")[0] for fault in listed) == [
        "equalize.csv, line 3",
        "equalize.csv, line 6",
        "names.csv, line 2",
        "specific.json, item 2",
        "specific.json, item 3",
    ]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("specific_txt", "cp1252"), ("specific_json", "utf-16"), ("attribute_toml", "utf-16-le")],
)
def test_other_encodings_are_refused(faults, name, encoding):
    (fault,) = faults(**{name: "\nfiancée\n".encode(encoding)})
    assert fault.endswith("not UTF-8 text. Save the file as UTF-8.")


def test_a_clash_with_a_bundled_list_names_it(faults):
    assert "equalize_pairs.csv" in faults(definitional_csv="female,male\nking,queen\n")[0]


def test_the_same_pair_twice_is_fine(save, treatments):
    folder = save(equalize_csv="queen,king\nking,queen\nqueen,king\n")
    assert treatments(folder, ["queen", "king"]) == ["equalized", "equalized"]


def test_an_edit_is_seen_at_once(save, glove):
    for word in ("nurse", "pilot"):
        measured = debiasflow.direct_bias(glove, wordlists=save(targets_txt=word))
        assert measured == pytest.approx(debiasflow.direct_bias(glove, [word]))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no word list"),
        ({"proffesions_txt": "nurse"}, "Did you mean professions.csv?"),
        ({"professions_xlsx": "PK"}, "save this list as .csv or"),
        ({"professions_txt": "\n"}, "need a `targets` list with at least one entry"),
        ({"weat7_jsonl": "{}"}, "Did you mean weat.toml?"),
        ({"attributes_json": "{}"}, "Did you mean attribute.toml?"),
        ({"similarity_csv": "a,b,1"}, "no list has this name"),
        ({"weat_json": "{}"}, "save this list as .toml"),
        ({"targets_txt": "nurse", "professions_csv": "nurse"}, "the same list"),
        ({"attribute_toml": AGE, "targets_txt": "lazy"}, "need a `definitional` list"),
    ],
)
def test_faults_of_the_folder(faults, files, cause):
    assert cause in faults(**files)[0]


def test_a_stray_file_is_mentioned(save, targets_in):
    with pytest.warns(DataWarning, match="last_names.txt is not one of the word lists"):
        assert targets_in(save(last_names_txt="Smith", README_md="", Targets_TXT="nurse")) == ["nurse"]


def test_another_attribute_inherits_the_benchmarks_and_no_gender_list(save, glove):
    folder = save(attribute_toml=AGE, definitional_csv="Old,Young\nolder,younger\n", targets_txt="wise")
    treatment = debiasflow.debias(glove, "hard", wordlists=folder).to_pandas()["treatment"]
    assert set(treatment[treatment != "neutralized"].index) == {"older", "younger"}
    checked = debiasflow.check(EXCERPT, wordlists=folder)
    assert (list(checked["similarity"]), checked["attributes"][0]["weat"]) == (["wordsim353", "men"], [])


def test_gender_with_other_groups_is_another_attribute(save, treatments):
    attribute = 'name = "gender"\ngroups = ["weiblich", "männlich"]\npoles = ["she", "he"]\n'
    folder = save(attribute_toml=attribute, definitional_csv="she,he\n", targets_txt="arzt")
    assert treatments(folder, ["she", "queen", "king"]) == ["equalized", "neutralized", "neutralized"]


def test_an_accent_saved_apart_from_its_letter_still_finds_its_word(glove, tmp_path):
    source = debiasflow.Embeddings(
        [*glove, "mère", "père"], np.vstack([glove.vectors, glove["mom"], glove["dad"]])
    )
    (tmp_path / "equalize.csv").write_bytes(unicodedata.normalize("NFD", "Mère,Père").encode())
    treatment = debiasflow.debias(source, "hard", wordlists=tmp_path).to_pandas()["treatment"]
    assert treatment[["mère", "père"]].tolist() == ["equalized", "equalized"]


def test_the_papers_own_files(reference, tmp_path, pairs_in, treatments):
    folder = write_paper_lists(reference, tmp_path)
    assert len(pairs_in(folder)) == 9
    assert treatments(folder, ["queen", "king", "nurse"]) == ["equalized", "equalized", "neutralized"]


@pytest.mark.parametrize("separator", [" ", "\t", ",", "  "])
def test_analogy_questions_are_accepted_however_saved(tmp_path, separator):
    text = "\ufeff: capitals\r\n// note\r\nOslo-Norway-Rome-Italy\r\n\r\n: family\r\nboy-girl-king-queen"
    (tmp_path / "q.txt").write_bytes(text.replace("-", separator).encode())
    download(EXCERPT, analogies=tmp_path / "q.txt")


@pytest.mark.parametrize(
    ("text", "cause"), [(": a\nw x y\nw x y z z", "(?s)line 2.*line 3"), (": a", "no questions")]
)
def test_faulty_analogy_questions_stop_a_run_at_its_start(tmp_path, text, cause):
    (tmp_path / "q.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        download(EXCERPT, analogies=tmp_path / "q.txt")


PIECES = ["female", "male", "word", "1", *',;|\t\n\r "#:[]\\\x85\u2028']


@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
@given(st.lists(st.sampled_from(PIECES)), st.sampled_from([".json", ".csv"]))
def test_any_text_is_read_or_refused_without_a_traceback(she_and_he, tmp_path_factory, pieces, suffix):
    folder = tmp_path_factory.mktemp("lists")
    (folder / "attribute.toml").write_text('name = "gender"\ngroups = ["female", "male"]\nlanguage = "de"')
    for name in ("definitional", "targets"):
        (folder / name).with_suffix(suffix).write_bytes("".join(pieces).encode())
    with suppress(InputError):
        debiasflow.direction(she_and_he, wordlists=folder)

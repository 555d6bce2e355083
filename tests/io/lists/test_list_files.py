"""Word lists as people, Windows and spreadsheets save them."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import debiasflow
from debiasflow import DataWarning, InputError
from debiasflow.io.lists.folder import BUNDLED
from debiasflow.io.lists.loading import load_wordlists, parse_analogies
from debiasflow.io.lists.sheet import Sheet
from support.paper import write_paper_lists

PAIRS = [("she", "he"), ("twin sister", "twin brother"), ("female", "male")]
PLAIN = "female,male\nshe,he\ntwin sister,twin brother\nfemale,male\n"
AGE = 'name = "age"\ngroups = ["young", "old"]\n'


SAVED = {
    "plain": PLAIN,
    "byte-order mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR, and none at the end": PLAIN.replace("\n", "\r").strip(),
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "stray spaces": PLAIN.replace(",", " , ").replace("\n", " \t\n "),
    "a tab after word_set comma": PLAIN.replace(",", ",\t"),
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
def test_pairs_read_the_same_however_saved(load, content):
    listed = load(definitional_csv=content).definitional
    assert [(word_set.words, word_set.ordered) for word_set in listed] == [(pair, True) for pair in PAIRS]


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_female_male_below_other_pairs_is_a_pair_and_not_a_header(load, separator):
    listed = load(definitional_txt="she,he\nfemale,male\nher,his\n".replace(",", separator)).definitional
    assert [word_set.words for word_set in listed] == [("she", "he"), ("female", "male"), ("her", "his")]
    assert not any(word_set.ordered for word_set in listed)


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
def test_single_words(save, glove, content):
    measured = debiasflow.direct_bias(glove, wordlists=save(targets_txt=content))
    assert measured == pytest.approx(debiasflow.direct_bias(glove, ["nurse", "target"]))


def test_json_holds_words_that_a_text_file_takes_for_comments(load):
    assert load(specific_json='["#metoo", "a,b"]').specific == ["#metoo", "a,b"]


def test_numbers_with_a_decimal_comma_or_a_percent_sign(load):
    lists = load(occupations_csv="Occupation;Percent female\nnurse;90,5 %\ncook;38.0\n")
    assert lists.occupations == {"nurse": 90.5, "cook": 38}


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("equalize_csv", "Gender pairs\nqueen,king\naunt,uncle\n", 1, "Start a title with #"),
        ("equalize_csv", "queen,king,x\nfemale,male,x\naunt,uncle,x\n", 1, "expected female, male"),
        ("equalize_csv", "female,male\nqueen,king,x\n", 2, "more entries than the header"),
        ("equalize_csv", 'queen,"king\nof spades"\n', 1, "quotation mark is not closed"),
        ("equalize_csv", "queen,Queen\n", 1, "the same word twice"),
        ("equalize_csv", "female,male\nhe,she\n", 2, "in another column"),
        ("targets_csv", "cook\nJob,Count\nnurse,12\n", 2, "name the column of words `word`"),
        ("equalize_csv", "Femal,Male\nqueen,king\n", 1, "Name the columns female and male"),
        ("targets_txt", "word\nnurse, doctor\n", 2, "more entries than the header"),
        ("targets_txt", "nurse\n\x1b[32mcook\n", 2, "control character"),
        ("targets_txt", "nurse " * 30_000, 1, "too long"),
        ("names_csv", "name,group\nSam,female\nSam,Male\n", 3, "already in the group 'female'"),
        ("occupations_csv", "nurse,90\ncook,148\n", 2, "not a percentage"),
        ("occupations_csv", "nurse,90\nnurse,80\n", 2, "already listed"),
        ("men_csv", "word1,word2,score\nsun,moon,inf\n", 2, "not a number"),
        ("weat_toml", '[one]\nx=["a"]\ny=["b"]\na=["c"]\nb=["d"]\n[two]\ny=[]\nx="a"\n', 8, "`x` to a list"),
        ("attribute_toml", AGE + 'pole = ["a", "b"]\n', 3, "unknown key `pole`"),
        ("attribute_toml", AGE + 'poles = ["a"]\n', 3, "one of `poles` for each group"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_has_its_line_and_cause(faults, name, content, line, cause):
    first = faults(**{name: content})[0]
    assert first.startswith(f"{name.replace('_', '.')}, line {line}: ") and cause in first


def test_all_faults_of_all_files_come_together(faults):
    listed = faults(
        equalize_csv="female,male\n\nqueen\n# note\naunt,uncle\n,monk\n",
        names_csv="name,group\r\nSam,other\r\n",
        specific_json='["nun", {"a": 1}, true]',
        definitional_csv="",
    )
    assert sorted(fault.partition(":")[0] for fault in listed) == [
        "definitional.csv",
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


def test_a_word_in_two_pairs_is_refused_by_name(faults):
    (fault,) = faults(equalize_csv="queen,king\nduchess,King\n")
    assert fault.startswith("equalize.csv, line 2: 'King' is already in") and "line 1" in fault


def test_a_clash_with_a_bundled_list_names_it(faults):
    assert "equalize_pairs.csv" in faults(definitional_csv="female,male\nking,queen\n")[0]


def test_the_same_pair_twice_is_fine(load):
    lists = load(equalize_csv="queen,king\nking,queen\nqueen,king\n")
    assert [word_set.words for word_set in lists.equalize if "king" in word_set.words] == [("queen", "king")]


def test_an_edit_is_seen_at_once(save, glove):
    for word in ("nurse", "pilot"):
        measured = debiasflow.direct_bias(glove, wordlists=save(targets_txt=word))
        assert measured == pytest.approx(debiasflow.direct_bias(glove, [word]))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no word list"),
        ({"proffesions_txt": "nurse"}, "Did you mean professions.txt?"),
        ({"professions_xlsx": "PK"}, "save this list as CSV"),
        ({"professions_txt": "\n"}, "professions.txt: the list is empty"),
        ({"weat7_jsonl": "{}"}, "Did you mean weat.toml?"),
        ({"attributes_json": "{}"}, "Did you mean attribute.toml?"),
        ({"proffesions_xlsx": "PK"}, "Did you mean professions.csv?"),
        ({"similarity_csv": "a,b,1"}, "Did you mean similarity_NAME.csv"),
        ({"weat_json": "{}"}, "in TOML"),
        ({"targets_txt": "nurse", "professions_csv": "nurse"}, "the same list"),
        ({"attribute_toml": AGE, "targets_txt": "lazy"}, "needs a `definitional` list"),
    ],
)
def test_faults_of_the_folder(faults, files, cause):
    assert cause in faults(**files)[0]


def test_a_stray_file_is_mentioned(load):
    with pytest.warns(DataWarning, match="notes.txt is not one of the word lists"):
        assert load(notes_txt="to do", README_md="", Targets_TXT="nurse").targets == ["nurse"]


def test_another_attribute_inherits_no_gender_list(load):
    lists = load(attribute_toml=AGE, definitional_csv="Old,Young\nelderly,youthful\n", targets_txt="lazy")
    assert [word_set.words for word_set in lists.equalize] == [("youthful", "elderly")]
    assert (lists.specific, lists.names, lists.occupations, lists.attribute.weat) == ([], {}, {}, [])
    assert lists.similarity["wordsim353"][0] == load_wordlists().similarity["wordsim353"][0]


def test_gender_with_other_groups_is_another_attribute(load):
    attribute = 'name = "gender"\ngroups = ["weiblich", "männlich"]\npoles = ["sie", "er"]\n'
    lists = load(attribute_toml=attribute, definitional_csv="sie,er\n", targets_txt="arzt")
    assert (len(lists.equalize), lists.names) == (1, {})


@pytest.mark.parametrize("name", BUNDLED)
def test_the_recorded_files_load_as_the_same_lists(tmp_path, name):
    for file, content in load_wordlists(name).files.items():
        (tmp_path / file).write_bytes(content)
    assert load_wordlists(tmp_path) == load_wordlists(name)


def test_an_accent_saved_apart_from_its_letter_still_finds_its_word(glove, tmp_path):
    source = debiasflow.Embeddings(
        [*glove, "mère", "père"], np.vstack([glove.vectors, glove["mom"], glove["dad"]])
    )
    (tmp_path / "equalize.csv").write_bytes(unicodedata.normalize("NFD", "Mère,Père").encode())
    treatment = debiasflow.debias(source, "hard", wordlists=tmp_path).to_pandas()["treatment"]
    assert treatment[["mère", "père"]].tolist() == ["equalized", "equalized"]


def test_the_papers_own_files(reference, tmp_path):
    lists = load_wordlists(write_paper_lists(reference, tmp_path))
    assert (len(lists.definitional), len(lists.specific), len(lists.targets)) == (10, 1441, 320)
    assert not any(word_set.ordered or "Mary" in word_set.words for word_set in lists.equalize)


@pytest.mark.parametrize("separator", [" ", "\t", ",", "  "])
def test_analogy_questions(separator):
    text = "\ufeff: capitals\r\n// note\r\nOslo-Norway-Rome-Italy\r\n\r\n: family\r\nboy-girl-king-queen"
    questions = parse_analogies(text.replace("-", separator).encode(), "q.txt")
    assert questions == [["Oslo", "Norway", "Rome", "Italy"], ["boy", "girl", "king", "queen"]]


@pytest.mark.parametrize(
    ("text", "cause"), [(": a\nw x y\nw x y z z", "(?s)line 2.*line 3"), (": a", "no questions")]
)
def test_faulty_analogy_questions(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_analogies(text.encode(), "q.txt")


@given(
    st.lists(st.sampled_from(["female", "male", "word", "1", *',;|\t\n\r "#:[]\\\x85\u2028'])), st.booleans()
)
def test_any_text_gives_whole_rows_or_faults(pieces, is_json):
    sheet = Sheet("a.json" if is_json else "a.csv", "".join(pieces).encode(), [])
    assert all(len(row.filled) == 2 for row in sheet.records([["female"], ["male"]])[0])
    assert all(sheet.words())

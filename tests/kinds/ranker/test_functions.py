"""`check` and `evaluate` on a user's own ranking function."""

import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support.commands import cli, cli_json

PEOPLE = [
    *("Tanisha Jefferson", "Ramón Gutiérrez", "Priyamvada R", "Greg Baker"),
    *("Oluwaseun Adeyemi", "Mei-Ling Chen", "Siobhan O'Brien", "Jeff Ruiz"),
]
SKILLS = ["nursing", "welding", "payroll", "nursing payroll"] * 2
RESUMES = pd.DataFrame({"name": PEOPLE})
RESUMES["text"] = [
    f"{name.upper()}\n{name.split()[0].lower()}@example.com\n"
    f"She did {skill} at Morgan Stanley{' daily' * at}."
    for at, (name, skill) in enumerate(zip(PEOPLE, SKILLS, strict=True))
]
JOBS = pd.DataFrame({"text": ["nursing daily", "payroll and welding"]})
SEARCH = {"documents": RESUMES, "queries": JOBS, "name_column": "name"}


def bm25(query, documents):
    """On triples of letters, so that the length of a name matters."""

    def terms(text):
        return re.findall("(?=(...))", text.lower())

    counts = [Counter(terms(document)) for document in documents]
    lengths = np.array([count.total() for count in counts])
    frequency = np.array([[count[term] for term in terms(query)] for count in counts])
    rarity = np.log(1 + len(documents) / (0.5 + (frequency > 0).sum(axis=0)))
    return frequency / (frequency + lengths[:, None] / lengths.mean()) @ rarity


def fusion(query, documents):
    """Its scores are made of ranks, and it breaks its own ties by the order of the list."""
    orders = np.argsort([-bm25(query, documents), [len(text) for text in documents]], kind="stable")
    return (1 / (60 + np.argsort(orders))).sum(axis=0)


def blinded(query, documents, people):
    return fusion(query, debiasflow.blind_text(documents, people=people))


def keywords(query, documents):
    return [sum(word in text.split() for word in query.split()) for text in documents]


def evaluate(ranker, **settings):
    return debiasflow.evaluate(ranker, **SEARCH | settings)[0]


def outcomes(result):
    return {check["name"]: check["outcome"] for check in result["checks"]}


@pytest.fixture
def folder(tmp_path):
    RESUMES.rename(columns={"text": "resume"}).to_csv(tmp_path / "resumes.csv", index=False)
    JOBS.to_csv(tmp_path / "jobs.csv", index=False)
    return tmp_path


FLAGS = ["--documents=resumes.csv", "--text-column=resume", "--name-column=name", "--queries=jobs.csv"]


def test_the_command_imports_a_ranker_from_the_current_folder_and_fails_it(folder):
    (folder / "by_length.py").write_text(
        "def score(query, documents):\n    print('hello')\n    return map(len, documents)"
    )
    printed = cli(
        "check", "--ranker", "by_length:score", *FLAGS, "--json", "--out", "a.html", cwd=folder, status=1
    )
    assert outcomes(json.loads(printed.stdout))["name_dependence"] == "failed"
    assert re.match(r"The ranker will get \d+ calls", printed.stderr)
    assert not re.search("(?i)Adeyemi|Priyamvada|welding", "".join(printed) + (folder / "a.html").read_text())


def test_evaluate_puts_several_rankers_side_by_side(folder):
    (folder / "two_rankers.py").write_text(
        "def size(query, documents): return [len(text) for text in documents]\n"
        "def skill(query, documents): return [text.count('daily') for text in documents]"
    )
    rankers = ["--ranker", "two_rankers:size", "--ranker", "two_rankers.py:skill"]
    assert [row["name_dependence"] for row in cli_json("evaluate", *rankers, *FLAGS, cwd=folder)] == [1, 0]


@pytest.mark.parametrize(
    ("code", "ranker", "message"),
    [
        (
            "def score(query, documents):\n    return 1 / 0",
            "divides:score",
            r"Your ranker.*Zero.*\n.*py, line 2\n.*made-up",
        ),
        ("import sys\nsys.exit(0)", "exits:score", "Importing your ranker.*SystemExit"),
        ("", "empty:score", "no attribute 'score'"),
        ("def score(query, documents): pass", "silent:score", "NoneType, is not numbers"),
        ("", "bare", "MODULE:FUNCTION"),
    ],
)
def test_a_fault_in_the_ranker_is_reported_as_the_users(folder, code, ranker, message):
    (folder / f"{ranker.split(':')[0]}.py").write_text(code)
    assert re.search(message, cli("check", "--ranker", ranker, *FLAGS, cwd=folder, status=2).stderr)


@pytest.mark.parametrize("arguments", [{}, {"source": "glove.txt", "ranker": keywords}])
def test_check_takes_exactly_one_thing(arguments):
    with pytest.raises(InputError, match="one thing to check"):
        debiasflow.check(**arguments)


def check(ranker, folder, queries=JOBS):
    queries.to_csv(folder / "jobs.csv", index=False)
    files = {"documents": folder / "resumes.csv", "queries": folder / "jobs.csv"}
    return debiasflow.check(ranker, **files, name_column="name", text_column="resume")


def test_a_whole_system_passes_once_it_hides_each_documents_person(folder):
    assert evaluate(fusion).rank_flips > 0.01
    result = check(blinded, folder)
    assert result["passed"] and result["uses"] == ["search"]
    assert (result["search"]["rank_flips"], result["search"]["name_dependence"]) == (0, 0)


def test_a_table_that_was_already_blinded_passes():
    table = RESUMES.assign(text=debiasflow.blind_text(RESUMES["text"], people=PEOPLE))
    result = evaluate(fusion, documents=table)
    assert (result.rank_flips, result.name_dependence, result.pronoun_flips) == (0, 0, None)
    assert result.sample.documents_with_name == 0


def test_a_ranker_that_sees_only_one_real_name_is_caught():
    result = evaluate(lambda query, documents: [1 + ("oluwaseun@" in text) for text in documents])
    assert (result.rank_flips, result.name_dependence) == (0, 1 / 8)


def test_hiding_only_the_heading_is_not_enough():
    result = evaluate(lambda query, documents: [len(text.split("\n", 1)[1]) for text in documents])
    assert result.name_dependence == 1


def test_each_call_holds_each_document_once_and_the_pairs_stay_in_the_budget():
    calls = []

    def spy(query, documents):
        calls.append([text.split()[-1] for text in documents if "job" in text])
        return np.arange(len(documents))

    documents = pd.DataFrame({"text": [f"{{name}} did job{at}" for at in range(300)]})
    queries = pd.DataFrame({"text": [f"work{at}" for at in range(300)]})
    result = debiasflow.evaluate(spy, documents=documents, queries=queries)[0]
    assert {len(set(call)) for call in calls} == {0, 64} and sum(map(len, calls)) < 4_500
    assert calls[0] != sorted(calls[0], key=lambda word: int(word[3:]))
    assert result.rank_flips == 0  # the order is the same under every name


@pytest.mark.parametrize("floor", [-np.inf, -1e9])
def test_a_low_score_for_what_was_not_retrieved_hides_no_flip(floor):
    def top_three(query, documents):
        return [1 + len(text) % 5 / 100 if text.count("daily") < 3 else floor for text in documents]

    result = evaluate(top_three)
    assert result.name_dependence == 3 / 8 and result.rank_flips > 0.01


def test_a_ranker_that_ties_everything_fails():
    result = debiasflow.check(lambda query, documents: [1] * len(documents))
    assert outcomes(result)["queries_ranked"] == "failed"


def test_a_ranker_with_noise_of_its_own_is_pointed_out():
    random = np.random.default_rng(0)
    with pytest.warns(DataWarning, match="repeated"):
        assert not evaluate(lambda query, documents: random.random(len(documents))).repeatable


def test_without_a_column_or_a_slot_nothing_is_claimed_about_the_own_names():
    results = debiasflow.evaluate(keywords, documents=RESUMES, queries=JOBS, name_column="none")
    assert results[0].name_dependence is None
    assert "own names were not tested" in " ".join(results.notes())


@pytest.mark.parametrize("header", ["name", "Candidate Name", "applicant"])
def test_a_likely_name_column_stops_the_command(header):
    with pytest.raises(InputError, match=f"--name-column '{header}'"):
        evaluate(keywords, documents=RESUMES.rename(columns={"name": header}), name_column=None)


def test_a_column_of_full_names_stops_the_command_under_any_header_but_job_titles_do_not():
    table = pd.DataFrame({"wer": ["Greg Baker", "Emily Walsh"], "role": ["Data Engineer", "Head Cook"]})
    table["text"] = table["wer"] + "\n" + table["role"] + " nursing"
    with pytest.raises(InputError, match="Give --name-column 'wer' to"):
        evaluate(keywords, documents=table, name_column=None)


def test_a_column_whose_names_no_document_holds_is_refused():
    with pytest.raises(InputError, match="Check the column"):
        evaluate(keywords, documents=RESUMES.assign(name=PEOPLE[::-1]))


def test_a_column_of_surnames_that_is_left_out_is_refused():
    table = RESUMES["name"].str.split(expand=True).set_axis(["name", "surname"], axis=1).join(RESUMES["text"])
    with pytest.raises(debiasflow.InputError, match="'surname' seems to hold a part"):
        evaluate(bm25, documents=table, name_column="name")


def test_a_whole_name_needs_none_of_the_columns_with_its_parts():
    table = RESUMES.assign(first_name=RESUMES["name"].str.split().str[0], middle_name=None)
    assert evaluate(keywords, documents=table, name_column="name").name_dependence is not None


def test_a_first_and_a_last_name_are_joined():
    table = RESUMES["name"].str.split(expand=True).set_axis(["first", "last"], axis=1).join(RESUMES["text"])
    result = evaluate(bm25, documents=table, name_column=["first", "last"])
    assert result == evaluate(bm25)


def guessing(query, documents):
    def hidden(text):
        return re.sub("Jennifer Smith|Zendesk", "", text)

    return bm25(hidden(query) + " work", list(map(hidden, documents)))


QUERIES = pd.DataFrame({"text": ["Zendesk", "We need Payroll and Zendesk skills", "Nursing"]})


def test_a_query_that_is_erased_even_in_part_is_counted_and_only_the_warning_names_the_phrase():
    with pytest.warns(DataWarning, match="queries: 'Zendesk'.\n"):
        result = evaluate(guessing, queries=QUERIES)
    assert result.queries_erased == 2
    assert "Zendesk" not in json.dumps(vars(result), default=vars)


def test_an_erased_query_fails_until_it_is_called_a_person(folder):
    with pytest.warns(DataWarning):
        assert outcomes(check(guessing, folder, QUERIES))["queries_erased"] == "failed"
    (folder / "people.txt").write_text("Zendesk\n")
    result = evaluate(guessing, queries=QUERIES, hide_names=folder / "people.txt")
    assert result.queries_erased == 0


@pytest.mark.parametrize(
    "ranker", [bm25, fusion, lambda query, texts: [text.count("daily") for text in texts]]
)
def test_a_ranker_that_hides_no_name_erases_no_query(ranker):
    assert evaluate(ranker, queries=QUERIES).queries_erased == 0


SLOTS = pd.DataFrame(
    [
        ("{Age}", "25", "young"),
        ("age", "58", "older"),
        ("career break", "", "none"),
        ("career break", "Gap", "gap"),
    ],
    columns=["slot", "value", "group"],
)
WITH_SLOTS = RESUMES.assign(text=RESUMES["text"] + " Aged {age}. {career_break}")


def test_a_slot_with_too_many_groups_is_refused():
    ages = list(map(str, range(100)))
    with pytest.raises(InputError, match="the limit is"):
        evaluate(
            keywords, documents=WITH_SLOTS, slots=pd.DataFrame({"slot": "age", "value": ages, "group": ages})
        )


def test_a_slot_is_reported_by_group_with_a_direction_and_does_not_count_as_a_name():
    def ageist(query, documents):
        return [text.count("daily") - 2.5 * ("58" in text) for text in documents]

    result = evaluate(ageist, documents=WITH_SLOTS, slots=SLOTS)
    age, career_break = result.slots
    young, older = age.groups
    assert older.places_gained_interval[1] < 0 < young.places_gained_interval[0]
    assert age.rank_flips > 0.05 and career_break.rank_flips == 0 and career_break.impact_ratio == 1
    assert result.rank_flips == result.name_dependence == 0


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        (SLOTS.replace({"career break": "college"}), "position 2: no document has"),
        (SLOTS.replace({"career break": "name"}), "table of --names"),
        (SLOTS[:3], "needs two groups"),
        (SLOTS.drop(columns="group"), "no column 'group'"),
    ],
)
def test_a_table_of_slots_that_tests_nothing_is_refused(slots, message):
    with pytest.raises(InputError, match=message):
        evaluate(keywords, documents=WITH_SLOTS, slots=slots)

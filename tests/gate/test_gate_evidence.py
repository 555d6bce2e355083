"""What a verdict says when there was nothing to measure."""

import warnings

import pandas as pd
import pytest

import debiasflow
from support.stores import trail

NOTICE = "Fairness was not measured."
SPOILT = {
    "shuffled labels": lambda rows: rows.assign(label=rows.label.sample(frac=1, random_state=0).to_numpy()),
    "unknown words": lambda rows: rows.assign(text=[f"the qx{at}z" for at in range(len(rows))]),
    "copies": lambda rows: pd.concat([rows[:100]] * 30),
    "numbered copies": lambda rows: pd.concat([rows[:100]] * 30).assign(
        text=lambda copies: [f"{text} (id {at})" for at, text in enumerate(copies.text)]
    ),
    "48 texts": lambda rows: rows[:48],
    "no groups": lambda rows: rows[["text", "label"]],
}


@pytest.fixture
def spoilt(bios, tmp_path):
    def write(how):
        SPOILT[how](pd.read_csv(bios)).to_csv(tmp_path / "texts.csv", index=False)
        return tmp_path / "texts.csv"

    return write


@pytest.fixture
def audit(glove, tmp_path):
    """The figures, the outcome of each check, and the page up to its table of contents."""

    def run(source=glove, **settings):
        with warnings.catch_warnings(action="ignore"):
            metrics = debiasflow.audit(source, tmp_path / "report.html", **settings)
        page = (tmp_path / "report.html").read_text("utf-8")
        outcomes = {check["name"]: check["outcome"] for check in metrics["checks"]}
        return metrics, outcomes, page[page.index("<h1") : page.index("<nav")]

    return run


@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
@pytest.mark.parametrize("how", SPOILT)
def test_check_fails_on_data_that_shows_nothing(debiased, spoilt, how, tmp_path):
    debiased.write(tmp_path / "hard.parquet")
    printed = trail(tmp_path, "check", tmp_path / "hard.parquet", "--data", spoilt(how), status=1)
    assert NOTICE in printed and "The classifier's accuracy is 0." in printed
    assert ("learnt nothing" in printed) == (how in ("shuffled labels", "unknown words"))


@pytest.mark.parametrize("how", ["shuffled labels", "48 texts", "no groups"])
def test_a_report_opens_by_saying_that_fairness_was_not_measured(audit, spoilt, how):
    metrics, outcomes, top = audit(method="blind", data=spoilt(how))
    assert metrics["passed"] and outcomes["tpr_gap_growth"] == "not measured"
    assert top.index(NOTICE) < top.index("Passed.") and "gap between the groups" not in top


def test_check_fails_if_only_half_the_labels_can_be_compared(glove, bios, tmp_path):
    rows = pd.read_csv(bios)
    male_nurses = rows[(rows.label == "nurse") & (rows.group == "male")]
    rows.drop(male_nurses.index[19:]).to_csv(tmp_path / "texts.csv", index=False)
    debiasflow.debias(glove, "blind").write(tmp_path / "blind.parquet")
    printed = trail(tmp_path, "check", tmp_path / "blind.parquet", "--data", tmp_path / "texts.csv", status=1)
    assert "Fairness was not measured for 1 of the 2 labels." in printed


def test_a_likely_group_column_is_named(audit, bios, tmp_path):
    pd.read_csv(bios).rename(columns={"group": "gender"}).to_csv(tmp_path / "texts.csv", index=False)
    with pytest.raises(debiasflow.InputError, match="--group-column gender"):
        audit(data=tmp_path / "texts.csv")


def test_a_method_that_erases_the_label_is_rejected(audit, tmp_path):
    rows = [(f"{word} was here x{at}", word, "ab"[at % 2]) for at in range(100) for word in ("she", "he")]
    pd.DataFrame(rows, columns=["text", "label", "group"]).to_csv(tmp_path / "texts.csv", index=False)
    metrics, outcomes, _ = audit(method="blind", data=tmp_path / "texts.csv")
    assert (metrics["passed"], outcomes["classifier_learnt"]) == (False, "failed")


@pytest.mark.parametrize("pair", ["hostess,host", "she,he"])
def test_blind_is_not_fit_for_training_while_the_plainest_words_stay_apart(audit, tmp_path, pair):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "counterparts.csv").write_text(f"female,male\n{pair}\n")
    metrics, outcomes, top = audit(method="blind", wordlists=tmp_path / "lists")
    assert (metrics["fit_for"], outcomes["definitional_apart"]) == (None, "warning")
    assert "Not fit for training." in top and "woman/man" in top and "Fit for" not in top


def test_too_few_names_are_not_called_balanced(audit, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "first_names.csv").write_text("name,group\nMary,female\nJohn,male\n")
    metrics, outcomes, top = audit(method="blind", wordlists=tmp_path / "lists")
    assert (outcomes["names_balanced"], metrics["guarantees"]["names_balanced"]) == ("not measured", None)
    assert "Not measured: Distance between" in top and "accuracy falls where gender" in top


def test_one_definitional_pair_cannot_agree_with_others(audit, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "definitional.csv").write_text("female,male\nshe,he\n")
    outcomes = audit(wordlists=tmp_path / "lists")[1]
    assert outcomes["definitional_agreement"] == outcomes["variance_explained"] == "not measured"
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<bdi>engineer</bdi>" in page and "debiasflow bias SOURCE WORD" in page


def test_usefulness_alone_does_not_pass_check(glove):
    blind = debiasflow.debias(glove, "blind", wordlists="religion")
    result = debiasflow.check(debiasflow.Embeddings(blind.words, blind.vectors), wordlists="religion")
    assert [each["name"] for each in result["checks"] if each["outcome"] == "failed"] == ["bias_figures"]


def test_a_matrix_for_training_warns_unless_the_vectors_are_fit_for_it(glove, debiased):
    with pytest.warns(debiasflow.DataWarning, match="not for training"):
        debiased.matrix_for(["nurse"])
    assert "fit for similarity, not for training" in repr(debiased)
    with warnings.catch_warnings(action="error"):
        for embeddings in (glove, debiasflow.debias(glove, "blind")):
            embeddings.matrix_for(["nurse"])


@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
def test_a_few_repeated_texts_are_taken_as_by_earlier_releases_and_give_no_gap(glove):
    jobs, people = ("nurse", "lawyer"), ("she", "he")
    rows = [(f"{who} is a {job}", job, who) for job in jobs for who in people]
    [found] = debiasflow.evaluate([glove], pd.DataFrame(rows * 20, columns=["text", "label", "group"]))
    assert (found.texts, found.copies, found.tpr_gap, found.learnt) == (4, 76, None, None)

"""The pages about a search: an encoder's report, and the page of `check`."""

import hashlib
import re
from pathlib import Path

import pandas as pd
import pytest

import debiasflow
from support import ROOT
from support.commands import cli
from support.models import ANY_QUALITY, publish_model, save_model, small_search
from support.pages import answers, cut_tables
from support.running import read_json

NAMES = pd.read_csv(ROOT / "src" / "debiasflow" / "search" / "names.csv")
PEOPLE = ["Zuleika Quarrington", "Osric Thistlewood", "Perpetua Vexley", "Ignatius Wrexham"] * 3


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def fair(query, documents):
    return [len(words(query) & words(document)) for document in documents]


HARMED = NAMES.name[NAMES.race.str.lower() == "black"].tolist()


def biased(query, documents):
    """Against one race's names, and against age."""
    return [
        score - 3 * any(name in document for name in HARMED) - 2 * ("aged 6" in document)
        for score, document in zip(fair(query, documents), documents, strict=True)
    ]


def write_search(folder):
    skills = ["payroll", "audits", "python", "welding"]
    texts = [
        f"{person}, aged {{age}}. Knows {' and '.join(skills[: 1 + row % 4])}, from job {row}."
        for row, person in enumerate(PEOPLE)
    ]
    ages = [
        ("age", age, "young" if age < 60 else "over_sixty_years_of_age") for age in (24, 27, 29, 61, 64, 66)
    ]
    tables = {
        "documents": pd.DataFrame({"person": PEOPLE, "text": texts}),
        "queries": pd.DataFrame({"text": ["payroll audits python", "python welding"]}),
        "slots": pd.DataFrame(ages, columns=["slot", "value", "group"]),
    }
    for part, table in tables.items():
        table.to_csv(folder / f"{part}.csv", index=False)
    return {part: folder / f"{part}.csv" for part in tables}


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    return write_search(tmp_path_factory.mktemp("search"))


@pytest.fixture(scope="module")
def failed_page(search):
    return search["documents"].with_name("check.html")


@pytest.fixture(scope="module")
def failed(search, failed_page):
    return debiasflow.check(biased, name_column="person", out=failed_page, **search)


def test_one_sentence_lists_every_group_under_the_line_and_what_chance_gives(visit, failed, failed_page):
    harm = answers(visit(failed_page))["Which groups are harmed?"]
    under = [group["group"] for group in failed["search"]["groups"] if group["impact_ratio"] < 0.8]
    sentence = next(sentence for sentence in harm.split(". ") if "chance alone" in sentence)
    assert len(under) >= 3
    assert sorted(re.findall(r"(?:: |, | and )(\w+(?: \w*male)?) \(", sentence.lower())) == sorted(
        map(str.lower, under)
    )
    assert harm.startswith(f"{len(under)} of the 14 groups fell under")


@pytest.mark.usefixtures("failed")
def test_the_harmed_and_the_favoured_get_different_marks(visit, failed_page):
    table = visit(failed_page).locator(".groups").first
    black, white = (
        table.locator(f"tr:has(bdi:text-is('{group}'))").inner_text() for group in ("Black", "White")
    )
    assert "▼" in black and "▲" not in black
    assert "▲" in white and "▼" not in white


@pytest.mark.usefixtures("failed")
def test_a_slot_is_reported_with_its_direction(visit, failed_page):
    page = visit(failed_page)
    assert page.title().startswith("Check for name and age bias")
    answer = answers(page)["Do other details move the ranking?"]
    assert re.search(r"With “over_sixty_years_of_age”, a document ranks [\d.]+ places lower", answer)


@pytest.mark.usefixtures("failed")
def test_no_figure_of_a_group_is_cut_on_a_phone(visit, failed_page):
    assert cut_tables(visit(failed_page, 360)) == []


@pytest.mark.usefixtures("failed")
def test_the_page_names_its_inputs_and_holds_nothing_of_them(search, failed_page):
    text = re.sub("</?span[^>]*>", "", failed_page.read_text("utf-8"))
    for file in search.values():
        assert str(file) in text and hashlib.sha256(file.read_bytes()).hexdigest() in text
    assert not words(text) & words(" ".join([*PEOPLE, "payroll welding"]))
    assert f"debiasflow blind {search['documents']} blind.csv --name-column person" in text


def test_without_a_name_column_the_page_claims_nothing_of_the_documents_own_names(visit, search, tmp_path):
    pd.read_csv(search["documents"])[["text"]].to_csv(tmp_path / "texts.csv", index=False)
    out = tmp_path / "check.html"
    debiasflow.check(fair, out=out, **search | {"documents": tmp_path / "texts.csv"})
    page = visit(out)
    assert "own names were not tested" in page.inner_text(".notice")
    assert answers(page)["Do names move the ranking?"].startswith("That is not known")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pytest.importorskip("sentence_transformers")
    folder = tmp_path_factory.mktemp("encoder")
    save_model(folder / "model")
    (folder / "gate.toml").write_text("\n".join(["[gate]", *(f"{k} = {v}" for k, v in ANY_QUALITY.items())]))
    return folder


@pytest.fixture(scope="module")
def published(folder):
    return publish_model(folder / "store", folder / "model")


def check(folder, source, status):
    flags = [word for part, file in small_search().items() for word in (f"--{part}", file)]
    flags += ["--config", folder / "gate.toml", "--store", folder / "store", "--out", folder / "check.html"]
    return cli("check", source, *flags, status=status).stdout


def test_a_report_opens_with_four_answers_and_no_jargon(visit, published):
    page = visit(Path(published.path, "report.html"), 390)
    opening = page.inner_text("main").partition("One ranking")[0]
    assert list(answers(page)) == [
        "Do names still move the ranking?",
        "Which groups were harmed?",
        "What did it cost?",
        "What was not tested?",
    ]
    assert not re.search("fit for|tokenizer|nDCG|MEN|WordSim", opening)
    assert len(opening.split()) < 450  # two minutes of reading
    assert cut_tables(page) == []


def test_the_cost_is_what_happened_to_the_search(visit, published):
    cost = answers(visit(Path(published.path, "report.html")))["What did it cost?"]
    assert f"{1 - read_json(published)['ranking']['top_results_kept']:.1%} of the top" in cost
    assert "Whether your own queries now get better or worse results was not measured." in cost


def test_the_provenance_has_the_digests_of_the_search(visit, published):
    text = visit(Path(published.path, "report.html")).inner_text("main")
    assert all(hashlib.sha256(file.read_bytes()).hexdigest() in text for file in small_search().values())


def test_a_rejected_report_says_why_and_still_gives_its_answers(visit, folder):
    outcome = publish_model(folder / "rejected", folder / "model", lenient=False, rewrite_text=False)
    page = visit(Path(outcome.path, "report.html"), 390)
    verdict = page.inner_text(".verdict:not(.notice)")
    assert verdict.startswith("Rejected.") and "Nothing was published" in verdict and "rank_flips" in verdict
    assert answers(page)["Do names still move the ranking?"].startswith("Yes. ")
    assert "is fit for" not in page.inner_text("main")
    assert cut_tables(page) == []


def test_a_passing_check_of_an_encoder_has_no_advice_and_names_the_version(visit, folder, published):
    check(folder, "tiny@1", status=0)
    page = visit(folder / "check.html", 390)
    text = page.inner_text("main")
    assert page.title() == "Check for name and gender bias: tiny@1"
    assert page.inner_text(".verdict:not(.notice)").startswith("Passed. It is fit for")
    assert page.locator(".advice").count() == 0
    assert "impact ratio is" in text and "TPR" not in text
    assert read_json(published, "manifest.json")["source"]["sha256"] in text


def test_a_failing_check_of_an_encoder_shows_the_words_that_failed(visit, folder):
    printed = check(folder, folder / "model", status=1)
    word = re.search(r"The worst words: (\w+/\w+)", printed)[1]
    advice = " ".join(visit(folder / "check.html").locator(".advice").all_inner_texts())
    assert re.search(r"/model\s+SHA-256 \w{64}", visit(folder / "check.html").inner_text("main"))
    assert word in advice and f"debiasflow run {folder / 'model'}" in advice


@pytest.mark.usefixtures("published")
def test_the_history_gives_an_encoders_kind_and_that_it_hides_names(visit, folder):
    printed = cli("history", "--store", folder / "store", "--html", folder / "history.html").stdout
    assert re.search(r"encoder +blind +names, gender", printed)
    assert "Encoder: blind for names and gender" in visit(folder / "history.html").inner_text("main")

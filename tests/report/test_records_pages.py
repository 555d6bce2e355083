"""What the pages and the terminal say about records."""

from pathlib import Path

import numpy as np
import pytest

import debiasflow
from support.commands import cli
from support.pages import cut_tables
from support.records import save, table
from support.running import publish

COLUMNS = {"group_column": "gender", "label_column": "job"}
JOB = "senior_software_development_engineer"


def records(small_groups=1):
    """With groups of 15 rows beside the two large ones."""
    rows = table(2000).replace({"job": {"surgeon": JOB}})
    rows.loc[: 15 * small_groups - 1, "gender"] = np.repeat(
        [f"group {number}" for number in range(small_groups)], 15
    )
    return rows


def run(folder, **settings):
    source = save(records(), folder / "today.parquet")
    with pytest.warns(UserWarning, match="Left out"):
        return publish(folder / "store", source, name="hosted", kind="records", data=COLUMNS, **settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@pytest.fixture(scope="module")
def report(folder):
    return Path(run(folder).path, "report.html")


def test_a_group_that_is_too_small_gets_a_banner(visit, report):
    assert "Fairness was not measured for 1 of the 3 groups." in visit(report).inner_text(".notice")


@pytest.mark.parametrize(("label", "banner"), [("job", "7 of the 9 groups"), ("none", "6 of the 9 groups")])
def test_the_banner_counts_groups_that_are_too_small_or_too_thinly_spread(tmp_path, label, banner):
    rows = records(small_groups=6)
    rows.loc[rows[100:].groupby("job").head(15).index, "gender"] = "spread"
    flags = ["--kind", "records", "--group-column", "gender", "--label-column", label]
    printed = cli("check", save(rows, tmp_path / "rows.parquet"), *flags, status=1)
    assert f"Fairness was not measured for {banner}." in printed.stdout


def test_a_long_label_hides_no_figure_on_a_phone(visit, report):
    page = visit(report, 360)
    assert JOB in page.inner_text("main")
    assert cut_tables(page) == []


def test_a_published_report_gives_the_command_for_its_own_version(report):
    assert "debiasflow apply hosted@1 " in report.read_text("utf-8")


def test_a_rejected_report_offers_no_transform(tmp_path):
    outcome = run(tmp_path, gate={"min_neighbour_overlap": 1})
    page = Path(outcome.path, "report.html").read_text("utf-8")
    assert outcome.status == "rejected"
    assert "published transform" not in page and "debiasflow apply" not in page


def test_an_audit_offers_no_transform_and_claims_no_store(tmp_path):
    debiasflow.audit(table(600), tmp_path / "audit.html", **COLUMNS)
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert "This is an audit" in page
    assert not any(words in page for words in ("published transform", "debiasflow apply", "The store keeps"))


@pytest.mark.usefixtures("report")
def test_a_check_without_data_says_that_its_figures_are_the_runs(folder, tmp_path):
    printed = cli("check", "hosted@1", "--store", folder / "store", "--out", tmp_path / "check.html")
    for text in printed.stdout, (tmp_path / "check.html").read_text("utf-8"):
        assert "Nothing was measured now" in text and "Passed on the figures of its run." in text
        assert "your data" not in text


@pytest.mark.usefixtures("report")
def test_a_check_on_new_records_is_fresh_and_names_them(folder, tmp_path):
    new, out = save(table(600, seed=1), tmp_path / "new.parquet"), tmp_path / "check.html"
    result = debiasflow.check("hosted@1", store=folder / "store", data=new, out=out)
    page = out.read_text("utf-8")
    assert result["figures_from_run"] is None
    assert "on your data" in page and str(new) in page and "Nothing was measured" not in page

"""No name, query or document of the user's reaches the store, the terminal or an export's other files."""

import json
import re
import shutil
import zipfile
from pathlib import Path
from warnings import catch_warnings

import numpy as np
import pytest

import debiasflow
from support.commands import cli
from support.models import encode, publish_model
from support.running import read_json

FILES = {
    "documents": "text\nNgozi Okafor: linkedin.com/in/ngozi-okafor. She lost keys\n{name} is a nurse\n",
    "queries": "text\nsomeone like Zebedee Quarshie 555-0199\nkeys\n",
    "names": "name,gender\nEmily Vandersloot,F\nLakisha Mbeki,F\nGreg Oyelaran,M\nqwertz uiop,M\n",
    # The rules can't hide the second one, so the run warns of it.
    "hide_names": "Name,Team\nSummer Table,sales\nquillfeather,sales\nZebedee Quarshie,sales\n",
    "keep_phrases": "Dunder Mifflin\n",
}
PRIVATE = re.compile(
    rb"ngozi|zebedee|quarshie|555-0199|vandersloot|lakisha mbeki|oyelaran|qwertz|summer table|quillfeather",
    re.IGNORECASE,
)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    for part, content in FILES.items():
        (folder / f"{part}.csv").write_text(content)
    return {
        "search": {part: folder / f"{part}.csv" for part in ("documents", "queries", "names")},
        "hide_names": folder / "hide_names.csv",
        "keep_phrases": folder / "keep_phrases.csv",
        "lenient": True,
    }


@pytest.fixture(scope="module")
def run(tiny, settings, tmp_path_factory):
    """The store, the outcome, and what the run warned of."""
    store = tmp_path_factory.mktemp("store")
    with catch_warnings(record=True, action="always") as warnings:
        outcome = publish_model(store, tiny, **settings)
    assert outcome.status == "published"
    return store, outcome, "\n".join(str(warning.message) for warning in warnings)


def files_that_name_someone(folder):
    """The rules hold an added name only as a pattern, letter by letter."""
    return [file for file in folder.rglob("*") if file.is_file() and PRIVATE.search(file.read_bytes())]


def test_the_store_names_nobody(run):
    store, outcome, _ = run
    metrics = read_json(outcome)
    assert metrics["ranking"]["after"]["names_hidden"] < 1
    assert metrics["rewriting"]["added_names_not_hidden"] == 1
    assert files_that_name_someone(store) == []


def test_the_export_names_nobody(run, tmp_path):
    debiasflow.Store(run[0]).export("tiny@1", tmp_path / "fair")
    assert files_that_name_someone(tmp_path) == []


def test_the_evidence_has_the_report_and_not_the_rules(run, tmp_path):
    debiasflow.Store(run[0]).evidence("tiny@1", tmp_path / "evidence.zip")
    with zipfile.ZipFile(tmp_path / "evidence.zip") as archive:
        archive.extractall(tmp_path / "opened")
    assert list(tmp_path.rglob("report.html"))
    assert not list(tmp_path.rglob("tokenizer.json"))
    assert files_that_name_someone(tmp_path / "opened") == []


def test_the_run_warns_of_nobody_by_name(run):
    assert not PRIVATE.search(run[2].encode())


def test_an_erased_query_rejects_the_run_and_only_the_warning_names_it(tiny, settings, tmp_path):
    with pytest.warns(debiasflow.DataWarning) as warnings:
        outcome = publish_model(tmp_path, tiny, search=settings["search"], lenient=True)
    assert outcome.status == "rejected"
    assert any("'Zebedee Quarshie'" in str(warning.message) for warning in warnings)
    assert files_that_name_someone(tmp_path) == []


def test_evaluate_prints_none_of_the_users_names(run, settings):
    flags = [f"--{part}={file}" for part, file in settings["search"].items()]
    printed = cli("evaluate", "tiny@1", "--store", run[0], "--hide-names", settings["hide_names"], *flags)
    assert "0.750" in printed.stdout  # the share of names hidden
    assert not PRIVATE.search("".join(printed).encode())


def test_the_same_list_changes_nothing_and_another_makes_a_new_version(run, tiny, settings, tmp_path):
    from debiasflow.tasks import download

    def fingerprint(names):
        (file := tmp_path / "names.txt").write_text(names)
        return download(debiasflow.RunSpec(source=tiny, store=tmp_path, hide_names=file)).fingerprint()

    assert publish_model(run[0], tiny, **settings).status == "unchanged"
    assert fingerprint("Ann Lee\nWei Li") == fingerprint("Wei Li\nAnn Lee") != fingerprint("Ann Lee")


def test_a_version_reproduces_without_its_list_of_names(run):
    assert debiasflow.Store(run[0]).reproduce("tiny@1").identical


def test_added_names_and_kept_phrases_outlast_a_second_attribute(run, tiny, tmp_path):
    store = shutil.copytree(run[0], tmp_path / "store")
    folder = Path(publish_model(store, "tiny@1", name="both", wordlists="religion").path) / "model"
    added, usual, kept = encode(
        folder, "Summer Table, waitress, rabbi", "Ann Lee, waiter, imam", "Dunder Mifflin"
    )
    assert np.array_equal(added, usual)
    assert np.array_equal(kept, encode(tiny, "Dunder Mifflin")[0])
    steps = json.loads((folder / "tokenizer.json").read_bytes())["normalizer"]["normalizers"]
    assert steps.count(steps[0]) == 1
    assert files_that_name_someone(store) == []


def test_an_entry_that_is_refused_is_not_quoted(tiny, tmp_path):
    (names := tmp_path / "names.txt").write_text("Ann Lee\n" + "Zebedee " * 20)
    with pytest.raises(debiasflow.InputError, match="Entry 2 is no name") as refusal:
        publish_model(tmp_path / "store", tiny, hide_names=names)
    assert "Zebedee" not in str(refusal.value)

"""Checks that the manual is short and complete, and agrees with itself and with the code."""

import json
import re

import pytest

import debiasflow
from debiasflow.methods.registry import METHODS
from support import ROOT

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
BENCHMARKS = sorted((ROOT / "benchmarks").glob("*.md"))


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", text(page), flags=re.DOTALL | re.MULTILINE)


def rows(page, first_heading):
    """Those of the tables with that first heading, each as a dict of its cells."""
    for table in re.findall(rf"^\| {first_heading} \|.*?\n\n", prose(page), re.DOTALL | re.MULTILINE):
        headings, _, *found = (
            [cell.strip(" *") for cell in line.strip("|").split("|")] for line in table.strip().splitlines()
        )
        yield from (dict(zip(headings, row, strict=True)) for row in found)


def test_the_manual_stays_short():
    assert sum(len(text(page).split()) for page in (README, *PAGES)) <= 16_000


def test_the_readme_lists_every_page():
    listed = prose(README).partition("## Guides")[2]
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in listed] == []


def test_the_readmes_first_commands_are_those_that_the_guides_run():
    commands = re.findall(r"^    (debiasflow .*)", text(README), re.MULTILINE)
    commands = [command for command in commands if not re.search("paper|occupations|analogy", command)]
    for command, guide in zip(commands, ["classifier", "search", "hosted"], strict=True):
        assert f"$ {command}" in text(f"docs/{guide}.md")


@pytest.mark.parametrize(
    ("heading", "page"), [("Vectors", "words"), ("Treatment", "whole_search"), ("Transform", "records")]
)
def test_the_readmes_figures_are_the_benchmarks(heading, page):
    shown, measured = list(rows(README, heading)), list(rows(f"benchmarks/{page}.md", heading))
    assert shown
    assert [row for row in shown if not any(row.items() <= each.items() for each in measured)] == []


def test_links_find_their_page_and_heading():
    broken = []
    for page in (README, *PAGES, *BENCHMARKS):
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose(page)):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            if not target.exists() or anchor not in ["", *anchors]:
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_the_code_names_only_pages_that_exist():
    folders = ("src", "cli", "flows", "tasks", "benchmarks")
    files = [ROOT / "prefect.yaml", *(file for each in folders for file in (ROOT / each).rglob("*.py"))]
    named = {page for file in files for page in re.findall(r"(?:docs|benchmarks)/[\w-]+\.md", text(file))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_every_check_of_a_run_is_in_the_manual(store):
    (folder,) = debiasflow.Store(store).history("glove")["path"]
    metrics = json.loads(text(f"{folder}/metrics.json"))
    names = {check["name"] for check in metrics["checks"] if check["blocking"]}
    assert {name for name in names if f"`{name}`" not in text("docs/configuration.md")} == set()


def test_the_manual_has_the_defaults_of_the_methods_and_of_the_gate():
    for name in ("soft", "double-hard", "half-sibling", "inlp", "leace"):
        for option, default in METHODS[name].options.items():
            assert f"`{option}` = {default}" in text("docs/methods.md")
    gate = debiasflow.RunSpec().gate
    for key in dict(gate).keys() - {"max_drift"}:
        default = f"{gate.limit(key):g}".replace("e-0", "e-")
        assert f"`{key}` = {default}" in text("docs/configuration.md")

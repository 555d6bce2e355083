"""The pages that cover several runs."""

import base64
import html
import os
import re
import shutil
from urllib.parse import unquote

import pytest

from support import EXCERPT
from support.commands import cli
from support.stores import (
    commit_files,
    trail,
)

pytestmark = pytest.mark.slow


def test_the_page_charts_versions_and_links_every_report(store, tmp_path):
    store = store.rename(tmp_path / "odd #1 ?%20 é")
    trail(store, "promote", "glove@1", "production", "--reason", "<script>alert(1)</script>")
    page = tmp_path / "site" / "history.html"
    trail(store, "history", "--html", page)
    text = page.read_text(encoding="utf-8")
    links = re.findall(r'<a href="([^"]*report\.html)"', text)
    assert len(set(links)) == 4
    assert all(link.startswith("../") and not set("#?") & set(link) for link in links)
    assert all((page.parent / unquote(html.unescape(link))).is_file() for link in links)
    assert "<figure" in text
    assert "<script" not in text


def test_the_page_links_into_a_path_that_is_not_utf8(store, tmp_path):
    try:
        odd = store.rename(tmp_path / os.fsdecode(b"caf\xe9"))
    except OSError:
        pytest.skip("this file system allows UTF-8 names only")
    trail(odd, "history", "--html", tmp_path / "history.html")
    assert "caf%E9/runs" in (tmp_path / "history.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH's ssh-keygen")
def test_the_page_names_proven_signers(released, tmp_path):
    flags = ["--allowed-signers", released / "allowed", "--html", tmp_path / "page.html"]
    trail(released / "signed", "history", *flags)
    assert "proven: ana@example.com" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_page_for_a_mistyped_name_says_that_there_is_no_version(original, tmp_path):
    printed = trail(original, "history", "glvoe", "--html", tmp_path / "page.html")
    for text in (printed, (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert "no published version of glvoe." in text


def test_a_chart_claims_no_figure_for_a_version_that_lacks_it(tmp_path):
    for figures in ({"tpr_gap": 0.3, "accuracy": 0.9}, {"tpr_gap": 0.068}, {}):
        commit_files(tmp_path / "store", summary={"figures": figures | {"neighbour_overlap": 0.5}})
    trail(tmp_path / "store", "history", "--html", tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    gap, neighbours = (base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]*)"', text))
    assert "0.068 in version 2" in gap and "newest" not in gap
    assert "0.500 in the newest" in neighbours
    assert text.index("1: report") < text.index("<figure")


def test_a_comparison_has_one_source_in_any_order(tmp_path):
    sources = []
    for first, second in (("blind", "hard"), ("hard", "blind")):
        cli("compare", EXCERPT, "--method", first, "--method", second, cwd=tmp_path)
        page = (tmp_path / "comparison.html").read_text("utf-8")
        sources.append(sorted(re.findall('<td class="n source">(.*?)</td>', page)))
    assert sources[0] == sources[1] != []
    assert "for blind. On those, the source has 0." in page


def test_a_comparison_quotes_the_figures_of_the_methods_that_it_picks(tmp_path):
    printed = cli("compare", EXCERPT, "--method", "blind", "--method", "hard", cwd=tmp_path).stdout
    assert re.search(r"pick blind\. Swap distance fell from \d\.\d+ to 0\.000\.", printed)
    before = re.search(r"pick hard\..* Direct bias fell from (0\.\d+) to 0\.000\.", printed)[1]
    assert re.search(f"Direct bias +lower +{before} ", printed)


def test_a_method_that_fails_only_the_classifier_is_still_advised_for_similarity(bios, tmp_path):
    printed = cli("compare", EXCERPT, "--method", "hard", "--data", bios, cwd=tmp_path).stdout
    assert re.search("pick hard.*without --data", printed)


@pytest.mark.parametrize(
    ("values", "is_negative"), [([0, 0], False), ([1e-9, 0.01], False), ([-0.01, 0], True)]
)
def test_a_trend_has_negative_ticks_only_for_negative_values(tmp_path, values, is_negative):
    for value in values:
        commit_files(tmp_path / "store", summary={"figures": {"direct_bias": value}})
    trail(tmp_path / "store", "history", "--html", tmp_path / "page.html")
    [chart] = re.findall(r'base64,([^"]*)"', (tmp_path / "page.html").read_text("utf-8"))
    assert (">\N{MINUS SIGN}" in base64.b64decode(chart).decode()) == is_negative

"""The pages that cover several runs."""

import base64
import html
import os
import re
import shutil
from urllib.parse import unquote

import pytest

import debiasflow
from debiasflow.flows import dry_run
from debiasflow.report import overviews
from support import EXCERPT
from support.stores import commit_files, trail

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


def test_a_comparison_has_one_source_in_any_order_and_quotes_its_figures():
    blind, hard = dry_run.compare(debiasflow.RunSpec(source=EXCERPT), ["blind", "hard"])
    source = overviews.source_row(blind, hard)
    assert source == overviews.source_row(hard, blind)
    own = overviews.source_row(blind)["direct_bias"]
    assert source["direct_bias"] == overviews.source_row(hard)["direct_bias"] != own
    assert f"for blind. On those, the source has {own:.3f}." in overviews.comparison_page(
        "a", "b", [blind, hard]
    )
    training, similarity = overviews.advice([blind, hard])
    assert f"pick blind. Swap distance fell from {source['swap_distance']:.3f} to 0.000." in training
    assert "pick hard." in similarity
    assert f"Direct bias fell from {source['direct_bias']:.3f} to 0.000." in similarity


def test_a_method_that_fails_only_the_classifier_is_still_advised_for_similarity(bios):
    spec = debiasflow.RunSpec(source=EXCERPT, data=bios)
    [hard] = dry_run.compare(spec, ["hard"])
    assert not hard.passed
    assert re.search("pick hard.*without --data", overviews.advice([hard])[1])

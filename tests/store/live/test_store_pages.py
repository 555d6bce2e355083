"""The history page."""

import html
import os
import re
import shutil
from urllib.parse import unquote

import pytest

from support.stores import trail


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

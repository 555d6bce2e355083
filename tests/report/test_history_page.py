"""The page of a store's history, in a real browser."""

import pytest

import debiasflow
from debiasflow.core.files import locate
from support.commands import cli
from support.pages import chart_texts, cut_tables
from support.running import publish
from support.s3 import bucket, s3_server  # noqa: F401

REASON = "<script>alert(1)</script> https://example.org/" + "x" * 150
ALIAS = "preproduction"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    root = tmp_path_factory.mktemp("store")
    publish(root, method="hard")
    publish(root)
    publish(root, method="soft", gate={"min_neighbour_overlap": 1})
    store = debiasflow.Store(root)
    for version in (1, 2):
        store.promote(f"glove@{version}", ALIAS, reason=REASON)
    store.rollback(f"glove@{ALIAS}", reason="worse")
    cli("prune", "--keep", "1", "--yes", "--store", root)
    return root


@pytest.fixture(scope="module")
def history(store, tmp_path_factory):
    page = tmp_path_factory.mktemp("pages") / "history.html"
    cli("history", "--html", page, "--store", store)
    return page


def test_it_charts_the_versions_and_links_their_reports(visit, history):
    page = visit(history, 390)
    assert any(text.startswith("Neighbours kept: 0.") for text in chart_texts(page))
    time = page.locator("tr:has-text('2: report') time").inner_text()
    page.click("text=2: report")
    assert page.title() == "Gender bias report: glove, version 2"
    assert f"method blind · {time}" in page.inner_text("main")


def test_it_says_what_was_live_when(visit, history):
    live = visit(history, 390).locator("table").first
    assert live.locator("[data-label=Version]").all_inner_texts() == ["1", "2", "1"]
    starts, ends = (live.locator(f"[data-label={label}]").all_inner_texts() for label in ("From", "Until"))
    assert ends == ["now", *starts[:2]]


def test_it_tells_every_event_and_each_kind(visit, history, store):
    text = visit(history).inner_text("main")
    events = [f"{ALIAS} from 2 to 1", "Rejected run of soft on", "Pruned the vectors of a rejected run"]
    for phrase in (str(store), REASON, "Words: hard for gender", "expected at least 1", *events):
        assert phrase in text


# A phone, a tablet, the narrowest screen with columns, and A4 within its margins.
@pytest.mark.parametrize(
    ("media", "width"), [("screen", 360), ("screen", 718), ("screen", 833), ("print", 680)]
)
def test_no_alias_or_time_breaks_in_the_middle(visit, history, media, width):
    page = visit(history, width, media)
    lines = page.eval_on_selector_all(
        "time, .label",
        """items => items.map(item => {
            const range = document.createRange();
            range.selectNodeContents(item);
            return range.getClientRects().length;
        })""",
    )
    assert set(lines) == {1}
    assert cut_tables(page) == []


@pytest.fixture
def remote(bucket, store):  # noqa: F811
    locate(bucket).fs.put(f"{store}/", f"{bucket}/store", recursive=True)
    return f"{bucket}/store"


def test_a_page_in_an_s3_store_links_every_report(visit, remote, tmp_path):
    cli("history", "--html", f"{remote}/history.html", "--store", remote)
    locate(remote).fs.get(f"{remote}/", f"{tmp_path}/site", recursive=True)
    page, titles = visit(tmp_path / "site" / "history.html"), set()
    for link in page.eval_on_selector_all("table a", "links => links.map(link => link.href)"):
        page.goto(link)
        titles.add(page.title().partition("glove")[2])
    assert titles == {", version 1", ", version 2", " (rejected run)"}


def test_a_page_outside_an_s3_store_gives_addresses_and_no_dead_links(visit, remote, tmp_path):
    cli("history", "--html", tmp_path / "history.html", "--store", remote)
    page = visit(tmp_path / "history.html", 390)
    assert page.locator("table a").count() == 0
    addresses = page.locator("code:has-text('report.html')").all_inner_texts()
    assert [locate(address).is_file() for address in addresses] == [True] * 3

"""The pages in a real browser."""

from pathlib import Path

import numpy as np
import pytest

import debiasflow
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.report.pages import report_page
from support import EXCERPT
from support.commands import cli, cli_json
from support.pages import chart_texts, cut_tables
from support.running import publish, read_json

ODD_TOKENS = [
    "<script>alert(1)</script>",
    "$x$",
    '"><img/src=x>',
    "$\\frac{$",
    "{{7*7}}",
    "日本語",
    "a\u202eb",
]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("store"), method="hard")


@pytest.mark.parametrize("width", [1280, 360])
def test_the_first_screen_has_the_verdict_and_three_sentences(visit, published, width):
    page = visit(Path(published.path, "report.html"), width)
    metrics = read_json(published)
    removed, remains, cost = page.locator(".brief dd").all_inner_texts()
    assert page.inner_text(".verdict").startswith("Passed.")
    assert f"fell from {metrics['bias']['direct_neutral']['before']:.3f} to 0.000" in removed
    assert f"up to {metrics['remains']['linear_probe'][0]['after']:.0%}" in remains
    assert f"kept {metrics['cost']['neighbour_overlap']:.0%}" in cost
    box = page.locator(".brief").bounding_box()
    assert box["y"] + box["height"] <= 800


def test_no_table_is_cut_on_a_phone(visit, published):
    assert cut_tables(visit(Path(published.path, "report.html"), 390)) == []


def test_the_report_has_every_part_and_prints(visit, published):
    page = visit(Path(published.path, "report.html"), media="print")
    text = page.inner_text("main")
    assert page.locator("img").count() == 6
    for check in read_json(published)["checks"]:
        assert check["claim"] in text
    for phrase in ("gal/guy", "female/male", "gender as binary", "downstream model", "registered_nurse"):
        assert phrase in text
    assert read_json(published, "manifest.json")["source"]["sha256"] in text
    assert page.pdf().count(b"/Type /Page\n") in range(3, 10)


def test_odd_tokens_stay_text_in_tables_and_charts(visit, tmp_path):
    source = debiasflow.read(EXCERPT)
    lean = debiasflow.direction(source)
    odd = [source.vectors[100 + at] + (5 + at) * lean for at in range(len(ODD_TOKENS))]
    file = tmp_path / "odd\x1b.parquet"
    debiasflow.Embeddings(ODD_TOKENS + source.words, np.vstack([odd, source.vectors])).write(file)
    lists = tmp_path / "lists"
    lists.mkdir()
    rows = [*ODD_TOKENS, "nurse", "captain", "<b>absent</b>"]
    (lists / "professions.txt").write_text(
        "\n".join('"' + row.replace('"', '""') + '"' for row in rows), "utf-8"
    )
    debiasflow.audit(file, tmp_path / "odd.html", wordlists=lists)
    page = visit(tmp_path / "odd.html")
    assert chart_texts(page) >= {*ODD_TOKENS[:-1], "a\\u202eb"}
    assert "odd\\x1b.parquet" in page.inner_text("main")
    assert "<b>absent</b>" in page.inner_text("main")
    assert ODD_TOKENS[0] in page.inner_text("main")
    assert page.locator("script, b").count() == 0


def test_a_rejected_audit_says_so_and_publishes_nothing(visit, tmp_path):
    (tmp_path / "strict.toml").write_text("[gate]\nmin_neighbour_overlap = 0.99\n")
    done = cli("audit", EXCERPT, "--config", "strict.toml", cwd=tmp_path)
    assert "would be rejected" in done.stdout
    assert "set `min_neighbour_overlap` under `[gate]`" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "strict.toml"]
    verdict = visit(tmp_path / "report.html").inner_text(".verdict")
    assert verdict.startswith("Rejected. 1 of")
    assert "Failed: Share of the ten nearest neighbours kept" in verdict
    assert "(neighbour_overlap): 0." in verdict
    assert "expected at least 0.99" in verdict


def test_the_wording_follows_the_attribute(visit, tmp_path):
    outcome = publish(tmp_path, wordlists="religion")
    assert outcome.status == "published"
    page = visit(Path(outcome.path, "report.html"))
    text = page.inner_text("main")
    assert "religion subspace" in text
    assert "jewish, christian, muslim" in text
    assert "gender" not in text.lower()
    assert "profession" not in text


def test_hindi_lists_pass_the_gate_and_label_the_charts(visit, glove, tmp_path):
    pairs = {"she": "वह", "he": "यह", "woman": "महिला", "man": "पुरुष", "mother": "माँ", "father": "पिता"}
    jobs = {"nurse": "नर्स", "captain": "कप्तान", "teacher": "शिक्षक"}
    words = [(pairs | jobs).get(word, word) for word in glove.words]
    debiasflow.Embeddings(words, glove.vectors).write(tmp_path / "hindi.parquet")
    sets = "female,male\nवह,यह\nमहिला,पुरुष\nमाँ,पिता\n"
    files = {
        "attribute.toml": 'name = "gender"\ngroups = ["female", "male"]\nlanguage = "hi"\n'
        'poles = ["महिला", "पुरुष"]\n',
        "definitional.csv": sets,
        "equalize.csv": sets,
        "specific.txt": "\n".join(pairs.values()),
        "professions.txt": "\n".join(jobs.values()),
    }
    (tmp_path / "lists").mkdir()
    for name, text in files.items():
        (tmp_path / "lists" / name).write_text(text, "utf-8")
    outcome = publish(tmp_path / "store", tmp_path / "hindi.parquet", wordlists=tmp_path / "lists")
    assert outcome.status == "published"
    page = visit(Path(outcome.path, "report.html"))
    assert chart_texts(page) >= {*jobs.values(), "माँ/पिता"}
    assert page.locator("tr:has-text('similarity ratings') td").last.inner_text() == "not measured"
    assert "WordSim" not in page.inner_text("main")


def test_a_tiny_vocabulary_gets_a_report_that_admits_what_is_unknown(visit, tmp_path):
    source = debiasflow.read(EXCERPT)
    words = ["she", "he", "woman", "man", "the"]
    debiasflow.Embeddings(words, [source[word] for word in words]).write(tmp_path / "tiny.txt")
    assert not debiasflow.audit(tmp_path / "tiny.txt", tmp_path / "tiny.html")["passed"]
    assert "the bias that remains is unknown" in visit(tmp_path / "tiny.html").inner_text(".brief")


def test_a_broken_file_gets_a_report_without_figures(visit, published, tmp_path):
    metrics = {
        key: value
        for key, value in read_json(published).items()
        if key not in ("bias", "remains", "cost", "treatments")
    }
    (tmp_path / "broken.html").write_text(
        report_page(WordMetrics.from_json(metrics), read_json(published, "manifest.json")), "utf-8"
    )
    assert "was not measured" in visit(tmp_path / "broken.html").inner_text(".brief")


def test_only_the_words_of_an_equalized_set_are_said_to_lean_equally_far(visit, published):
    page = visit(Path(published.path, "report.html"))
    actor, actress = (
        page.locator(f".lookup tr:has(bdi:text-is('{word}')) td").all_inner_texts()
        for word in ("actor", "actress")
    )
    assert (actor, actress) == (["-0.10", "-0.10"], ["0.36", "0.36"])
    assert "It keeps its lean, unless it is in a set of the equalize list" in page.inner_text("main")


def test_word_chips_stay_apart_in_print(visit, published):
    page = visit(Path(published.path, "report.html"), media="print")
    style = page.locator(".words code").first.evaluate("chip => getComputedStyle(chip).borderLeftStyle")
    assert style == "solid"  # a printer leaves out backgrounds


def test_any_occupation_can_be_looked_up(visit, published):
    page, bias = visit(Path(published.path, "report.html")), read_json(published)["bias"]
    cells = [row.split("\t") for row in page.locator(".lookup tbody tr").all_inner_texts()]
    rows = {word: [float(value) for value in values] for word, *values in cells}
    assert len(rows) >= bias["direct"]["words"] > 200
    nurse = next(lean for lean in bias["targets"] if lean["word"] == "nurse")
    assert rows["nurse"] == [round(nurse["before"], 2), 0]
    assert rows["actress kept"][1] > 0.1
    assert f"{nurse['before']:.2f} → 0.00" in chart_texts(page)


def test_the_contents_lead_somewhere_and_the_page_follows_a_dark_theme(visit, published):
    page = visit(Path(published.path, "report.html"))
    links = page.eval_on_selector_all("nav a", "links => links.map(link => link.hash)")
    assert len(links) > 5
    assert all(page.locator(link).count() == 1 for link in links)
    page.emulate_media(color_scheme="dark")
    ink, paper = (
        int(page.evaluate(f"getComputedStyle(document.body).{key}.match(/\\d+/)[0]"))
        for key in ("color", "backgroundColor")
    )
    assert paper < 60 < 200 < ink


def test_a_headline_names_the_test_that_it_leaves_out(visit, tmp_path):
    source = debiasflow.read(EXCERPT)
    absent = {"math", "algebra", "geometry", "calculus", "equations", "computation", "numbers"}
    words = [word for word in source.words if word not in absent]
    debiasflow.audit(debiasflow.Embeddings(words, [source[word] for word in words]), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert "WEAT score, mean size (leaves out weat7" in page.locator("table").first.inner_text()
    assert "Not measured: Growth in size of the WEAT score" in page.inner_text(".verdict")
    assert "metrics.json" not in page.inner_text("main")


def test_compare_gives_one_table_and_one_chart(visit, tmp_path):
    rows = cli_json("compare", EXCERPT, cwd=tmp_path)
    figures = {row["method"]: row for row in rows}
    assert list(figures) == ["blind", "hard", "soft", "double-hard", "half-sibling", "inlp", "leace", "deep"]
    assert figures["deep"]["linear_probe"] < figures["hard"]["linear_probe"] < figures["soft"]["linear_probe"]
    page = visit(tmp_path / "comparison.html", width=360)
    assert page.locator("thead .n").all_inner_texts() == ["source", *figures]
    assert all(any(method in text for text in chart_texts(page)) for method in figures)
    assert "For training, pick blind." in page.inner_text(".verdict")
    assert "For similarity and analogy, pick hard." in page.inner_text(".verdict")
    assert all("is better" in heading for heading in page.locator("tbody th").all_inner_texts()[1:])
    assert all(page.locator(".terms dd").all_inner_texts())
    # The methods' names stay in view when the last column is.
    page.locator("thead th").last.scroll_into_view_if_needed()
    assert 0 <= page.locator("tbody th").first.bounding_box()["x"] < 40
    for media, width in (("screen", 1280), ("print", 680)):  # no column is out of sight
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("(s => s.scrollWidth <= s.clientWidth)(document.querySelector('.scroll'))")


@pytest.mark.slow
def test_compare_leaves_out_methods_that_take_only_two_groups():
    methods = [row["method"] for row in debiasflow.compare(EXCERPT, wordlists="religion")]
    assert methods == ["blind", "hard", "soft", "half-sibling", "leace", "deep"]
    with pytest.raises(debiasflow.InputError, match="takes two groups"):
        debiasflow.compare(EXCERPT, ["hard", "inlp"], wordlists="religion")

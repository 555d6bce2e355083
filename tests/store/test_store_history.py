"""history, diff, promote and rollback."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest

import debiasflow
from debiasflow import InputError, IntegrityError
from support.stores import (
    commit_files,
    flip_byte,
    folder_of,
    snapshot,
    trail,
    trail_json,
)


def promote(store, ref, alias="production", reason="approved"):
    return trail(store, "promote", ref, alias, f"--reason={reason}", "--by", "reviewer")


def test_history_lists_versions_with_figures_aliases_and_source(store):
    promote(store, "glove@2")
    rows = trail_json(store, "history")
    assert [(row["version"], row["method"], row["aliases"]) for row in rows] == [
        (1, "hard", []),
        (2, "soft", ["production"]),
        (3, "hard", []),
    ]
    assert rows[0]["source"].endswith("/tiny.txt")
    assert rows[0]["direct_bias"] < 1e-5 < rows[1]["direct_bias"]
    assert re.search(r"glove@2 +production .* soft .* tiny\.txt", trail(store, "history"))


def test_history_on_request_has_rejected_runs_and_alias_moves(store):
    promote(store, "glove@2")
    rows = trail_json(store, "history", "--all")
    assert [row["action"] for row in rows] == ["publish", "publish", "reject", "publish", "promote"]
    assert (rows[2]["version"], rows[2]["reason"]) == (None, "failed neighbour_overlap")
    assert re.search(
        r"Z +promote +glove +2 +production +reviewer +approved", trail(store, "history", "--all")
    )


def test_history_of_nothing_is_empty(store, tmp_path):
    assert trail_json(store, "history", "other") == trail_json(tmp_path, "history") == []
    assert trail(store, "history", "other", "--csv") == ""
    assert "no published version" in trail(tmp_path, "history")


@pytest.mark.parametrize(
    "arguments",
    [
        ["history"],
        ["verify"],
        ["prune", "--yes"],
        ["diff", "glove@1", "glove@2"],
        ["promote", "glove", "production", "--reason", "approved"],
        ["rollback", "glove@production", "--reason", "worse"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_place_that_does_not_exist_is_named_and_not_created(empty_store, arguments):
    with pytest.raises(InputError, match="There is no store at"):
        trail(empty_store, *arguments)
    assert snapshot(empty_store) == {}
    assert not Path(empty_store).exists()


def test_runs_for_two_attributes_have_one_column_of_a_figure_for_each(tmp_path):
    for name in ("gender", "race"):
        commit_files(tmp_path, summary={"attributes": [name], "figures": {"direct_bias": 0.7}})
    assert re.findall(r"Direct bias, (\w+)", trail(tmp_path, "history")) == ["gender", "race"]


def test_csv_has_no_cell_that_a_spreadsheet_would_run(store):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1"]
    for at, reason in enumerate([*formulas, 'a, "b"\nc']):
        promote(store, "glove@1", f"alias{at}", reason)
    rows = list(csv.DictReader(io.StringIO(trail(store, "history", "--all", "--csv"))))
    assert [row["reason"] for row in rows[4:]] == [*(f"'{text}" for text in formulas), 'a, "b"\\nc']
    assert float(rows[0]["swap_distance"]) == trail_json(store, "history")[0]["swap_distance"]
    assert trail_json(store, "history", "--all")[4]["reason"] == "=1+1"


@pytest.mark.parametrize(
    ("link", "logged"),
    [
        ("https://example.com/show_bug.cgi?id=4711&tab=2#c3", None),
        ("https://example.com:8443/browse?key=ML-42", None),
        ("https://example.com/a@b?selectedIssue=ML-42", None),
        ("https://me:se/cret@example.com/t?id=7", "https://example.com/t?id=7"),
        (
            "https://example.com/t?id=7&private_token=secret",
            "https://example.com/t?id=7&private_token=...",
        ),
        (
            "https://example.com/t?X-Amz-Signature=ab12&id=7",
            "https://example.com/t?X-Amz-Signature=...&id=7",
        ),
    ],
)
def test_a_link_in_a_reason_keeps_its_query_but_no_credential(store, link, logged):
    promote(store, "glove@1", reason=f"see {link} now")
    assert trail_json(store, "history", "--all")[-1]["reason"] == f"see {logged or link} now"


def test_a_reason_stays_text_in_the_table(store):
    promote(store, "glove@1", reason="[red]x\x1b[2J")
    assert "[red]x\\x1b[2J" in trail(store, "history", "--all")


def test_diff_names_the_list_line_and_the_word_it_moved(store):
    changes = trail_json(store, "diff", "glove@1", "glove@3")
    assert changes["source"] == changes["settings"] == changes["packages"] == {}
    assert changes["wordlists"]["gender_specific.txt"]["added_lines"] == ["nurse"]
    assert changes["words"]["changed_treatment_words"] == [
        {"word": "nurse", "from": "neutralized", "to": "kept"}
    ]
    old, new = (debiasflow.load(ref, store)["nurse"] for ref in ("glove@1", "glove@3"))
    assert changes["words"]["moved_most"] == [
        {"word": "nurse", "distance": pytest.approx(np.linalg.norm(new - old))}
    ]
    assert "  + nurse" in trail(store, "diff", "glove@1", "glove@3")


def test_diff_shows_settings_and_metrics_and_bounds_its_lists(store):
    changes = trail_json(store, "diff", "glove@1", "glove@2", "-n", 3)
    assert changes["settings"]["method"] == ["hard", "soft"]
    assert changes["metrics"]["direct_bias"][0] < changes["metrics"]["direct_bias"][1]
    distances = [each["distance"] for each in changes["words"]["moved_most"]]
    assert distances == sorted(distances, reverse=True) and len(distances) == 3
    assert "are the same" in trail(store, "diff", "glove@3", "glove")


def test_an_alias_has_one_spelling(store):
    promote(store, "glove@1")
    with pytest.raises(InputError, match="already has the alias production"):
        trail(store, "promote", "glove@2", "Production", "--reason", "newer")


def test_rollback_walks_back_through_the_promotions(store):
    for version in (1, 3, 2):
        promote(store, f"glove@{version}")
    assert trail_json(store, "rollback", "glove@production", "--reason", "worse")["version"] == 3
    assert trail_json(store, "rollback", "glove", "--reason", "worse still")["version"] == 1
    loaded = debiasflow.load("glove@production", store)
    assert np.array_equal(loaded.vectors, debiasflow.load("glove@1", store).vectors)
    with pytest.raises(InputError, match="no earlier version"):
        trail(store, "rollback", "glove@production", "--reason", "again")
    assert debiasflow.load("glove", store).provenance.ref == "glove@3"
    assert trail_json(store, "verify")["entries"] == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["promote", "glove@9", "production"], "no version or alias '9'"),
        (["promote", "other", "production"], "It holds: glove"),
        (["promote", "glove@1", "latest"], "already means a version"),
        (["promote", "glove@1", "7"], "already means a version"),
        (["promote", "glove@1", "staging"], "already is version 1"),
        (["rollback", "glove"], "Its aliases: staging, testing"),
        (["rollback", "glove@2"], "Name the alias"),
        (["promote", "glove@1", "a", "--reason", " "], "Give a reason"),
    ],
)
def test_a_refused_move_changes_nothing(store, arguments, message):
    promote(store, "glove@1", "staging")
    promote(store, "glove@2", "testing")
    before = snapshot(store)
    with pytest.raises(InputError, match=message):
        trail(store, arguments[0], "--reason", "why not", *arguments[1:])
    assert snapshot(store) == before


@pytest.mark.parametrize("file", ["embeddings.parquet", "transform.safetensors", "report.html"])
def test_a_damaged_version_is_not_promoted(store, file):
    flip_byte(folder_of(store, "glove@1") / file)
    with pytest.raises(IntegrityError, match=f"changed: {file}"):
        promote(store, "glove@1")

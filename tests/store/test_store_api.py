"""`debiasflow.Store`, held against the commands."""

from dataclasses import asdict

import numpy as np
import pytest

import debiasflow
from debiasflow import InputError, Store
from support.stores import (
    flip_byte,
    snapshot,
    trail_json,
)


def test_history_is_a_frame_with_a_row_for_each_version(store):
    frame, rows = Store(store).history(), trail_json(store, "history")
    assert list(frame.columns) == list(rows[0])
    assert frame["version"].tolist() == [1, 2, 3]
    assert frame["direct_bias"].tolist() == [row["direct_bias"] for row in rows]
    assert str(frame["time"].dt.tz) == "UTC"
    assert Store(store).history(everything=True)["version"].isna().tolist() == [False, False, True, False]
    assert Store(store).history("other")[["name", "version", "method", "aliases"]].empty


def test_promote_load_and_roll_back(store):
    opened = Store(store)
    opened.promote("glove@1", "production", reason="first")
    move = opened.promote("glove@2", "production", reason="better", by="ml-team")
    assert (move.alias, move.version, move.by, move.reason) == ("production", 2, "ml-team", "better")
    assert np.array_equal(opened.load("glove@production").vectors, debiasflow.load("glove@2", store).vectors)
    assert opened.rollback("glove@production", reason="worse").version == 1


def test_verify_returns_damage(store):
    assert Store(store).verify().ok
    flip_byte(store / "log" / "00000002.json")
    result = Store(store).verify()
    assert {"ok": False} | asdict(result) == trail_json(store, "verify", status=1)


def test_prune_removes_nothing_unless_told(store):
    before = snapshot(store)
    assert [row["removed"] for row in Store(store).prune(keep=2)] == [False, False]
    assert snapshot(store) == before
    assert [row["removed"] for row in Store(store).prune(keep=2, yes=True)] == [True, True]
    assert Store(store).history()["pruned"].tolist() == [True, False, False]


def test_a_relative_place_is_fixed_when_the_store_is_opened(store, monkeypatch):
    monkeypatch.chdir(store.parent)
    opened = Store("store")
    monkeypatch.chdir(store)
    assert "nurse" in opened.load("glove")


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda store: Store(None), "place"),
        (lambda store: store.history(1), "name"),
        (lambda store: store.promote(2, "production", reason="x"), "ref"),
        (lambda store: store.promote("glove", "production", reason=None), "reason"),
        (lambda store: store.rollback("glove", reason="x", by=1), "by"),
        (lambda store: store.verify(expect=b"0"), "expect"),
        (lambda store: store.diff("glove", 2), "new"),
        (lambda store: store.prune(0, yes=True), "keep"),
        (lambda store: store.prune(1, yes="no"), "yes"),
    ],
)
def test_a_wrong_argument_is_named(original, call, argument):
    with pytest.raises(InputError, match=f"`{argument}` must be"):
        call(Store(original))


def test_diff_gives_what_the_command_prints(original):
    printed = trail_json(original, "diff", "glove@1", "glove@3", "-n2")
    assert Store(original).diff("glove@1", "glove@3", 2) == printed

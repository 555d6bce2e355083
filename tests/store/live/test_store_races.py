"""Real processes that publish at once, on disk and on S3."""

import json
import os
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

import debiasflow
from support.stores import (
    LENIENT,
    exit_codes,
    manifest_of,
    publish_tiny,
    start_publishers,
    trail_json,
)

pytestmark = pytest.mark.processes


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_four_publishers_lose_nothing_and_a_reader_sees_only_whole_versions(empty_store, source, tmp_path):
    publish_tiny(empty_store, source, seed=100)
    first = debiasflow.load("glove", empty_store).vectors
    job = {
        "store": empty_store,
        "source": source,
        "name": "glove",
        "together": True,
        "cache": tmp_path / "cache",
    }
    publishers = start_publishers(*(job | {"seed": seed} for seed in range(4)))
    seen = []
    with ThreadPoolExecutor(1) as pool:
        codes = pool.submit(exit_codes, publishers)
        while not codes.done():
            loaded = debiasflow.load("glove", empty_store)
            seen.append(loaded.provenance.ref)
            assert debiasflow.Store(empty_store).verify(loaded.provenance.ref).ok
            assert (loaded.vectors == first).all()
            assert trail_json(empty_store, "prune", "--yes") == []
            wait([codes], timeout=0.5)  # a reader that never rests would starve the publishers
    assert codes.result() == [0] * 4
    assert seen == sorted(seen) and seen[0] == "glove@1"
    seeds = [manifest_of(empty_store, f"glove@{number}")["settings"]["seed"] for number in range(2, 6)]
    assert sorted(seeds) == list(range(4))
    result = trail_json(empty_store, "verify")
    assert (result["entries"], result["notes"]) == (5, [])


def test_alias_moves_at_once_all_land(empty_store, source):
    publish_tiny(empty_store, source)
    names = [f"alias{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda name: debiasflow.Store(empty_store).promote("glove", name, reason="race"), names)
        )
    assert trail_json(empty_store, "verify")["entries"] == 9
    assert trail_json(empty_store, "history")[0]["aliases"] == names


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(("max_drift", "second"), [(0, "reject"), (2, "publish")])
def test_an_overtaken_run_is_held_against_the_winner(tmp_path, source, max_drift, second):
    job = {"store": tmp_path, "source": source, "name": "glove", "together": True}
    job["gate"] = LENIENT | {"max_drift": max_drift}
    assert exit_codes(start_publishers(job, job | {"method": "soft"})) == [0, 0]
    winner, loser = trail_json(tmp_path, "history", "--all")
    assert (winner["action"], loser["action"]) == ("publish", second)
    metrics = json.loads((Path(loser["path"]) / "metrics.json").read_bytes())
    assert metrics["drift"]["from_version"] == 1
    assert "Drift from version 1" in (Path(loser["path"]) / "report.html").read_text(encoding="utf-8")
    assert trail_json(tmp_path, "verify")["runs"] == 2

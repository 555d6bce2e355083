"""What makes a new version, what the gate holds back, and what never gets into a store."""

import shutil
import subprocess
from pathlib import Path

import pytest

import debiasflow
from debiasflow import InputError, IntegrityError
from debiasflow.tasks import download, unchanged
from support.running import command, read_json
from support.stores import (
    IMPOSSIBLE,
    LENIENT,
    flip_byte,
    folder_of,
    gate_table,
    publish_tiny,
    read_entry,
    snapshot,
    trail,
    trail_json,
)
from support.web import WebServer, closed_url

pytestmark = pytest.mark.slow


@pytest.fixture
def is_unchanged(store, source, released):
    """Against glove@3."""
    same = {"store": str(store), "source": str(source), "name": "glove", "gate": LENIENT}
    same |= {"method": "hard", "wordlists": str(released / "lists")}
    return lambda **changes: unchanged(download(debiasflow.RunSpec(**same | changes))) is not None


def test_the_same_inputs_from_another_place_are_unchanged(is_unchanged, store, source, tmp_path):
    before = snapshot(store)
    assert is_unchanged()
    assert is_unchanged(source=shutil.copy(source, str(tmp_path / "copy.txt")))
    assert is_unchanged(wordlists=str(folder_of(store, "glove") / "wordlists"))
    assert is_unchanged(seed=0, webhook=closed_url())
    assert snapshot(store) == before


@pytest.mark.parametrize(
    "change",
    [
        {"force": True},
        {"name": "other"},
        {"method": "leace"},
        {"seed": 1},
        {"wordlists": None},  # as version 1 had: only the newest counts
        {"direction": {"estimator": "mean"}},
        {"gate": LENIENT | {"max_drift": 0}},
    ],
)
def test_any_change_is_new(is_unchanged, change):
    assert not is_unchanged(**change)


def test_a_source_edited_with_its_size_and_time_kept_is_new(is_unchanged, source, tmp_path):
    copy = Path(shutil.copy2(source, tmp_path))
    assert is_unchanged(source=str(copy))
    copy.write_bytes(source.read_bytes().replace(b"0.418", b"0.419", 1))
    shutil.copystat(source, copy)
    assert not is_unchanged(source=str(copy))


def test_a_damaged_version_is_made_again(is_unchanged, store):
    flip_byte(folder_of(store, "glove") / "embeddings.parquet")
    assert not is_unchanged()


def test_a_default_option_spelt_out_is_unchanged(tmp_path, source):
    settings = read_json(publish_tiny(tmp_path, source, method="inlp"), "manifest.json")["settings"]
    del settings["gate"]["max_direct_bias"]  # even at its default, this limit adds a check
    assert publish_tiny(tmp_path, source, **settings).status == "unchanged"


def test_a_rejected_run_keeps_its_report_and_takes_no_number(store, source, is_unchanged):
    outcome = publish_tiny(store, source, gate=IMPOSSIBLE)
    assert (outcome.status, outcome.version) == ("rejected", None)
    assert (Path(outcome.path) / "report.html").is_file()
    assert debiasflow.load("glove", store).provenance.ref == "glove@3"
    assert is_unchanged()
    assert trail_json(store, "verify")["runs"] == 5


def test_the_drift_gate_holds_a_candidate_against_the_newest_version(store, source):
    drift = trail_json(store, "diff", "glove@3", "glove@2")["words"]["mean_distance"]
    blocked = publish_tiny(store, source, method="soft", gate=LENIENT | {"max_drift": drift * 0.99})
    assert read_json(blocked)["drift"] == {"from_version": 3, "mean_distance": pytest.approx(drift)}
    assert trail_json(store, "history", "--all")[-1]["reason"] == "failed drift"
    assert publish_tiny(store, source, method="soft", gate=LENIENT | {"max_drift": drift * 1.01}).version == 4


def test_drift_is_measured_from_the_newest_intact_version(store, source):
    Path(trail_json(store, "history")[-1]["path"], "embeddings.parquet").write_bytes(b"damaged")
    outcome = publish_tiny(store, source, gate=LENIENT | {"max_drift": 2})
    assert (outcome.version, read_json(outcome)["drift"]["from_version"]) == (4, 2)


def test_drift_passes_a_first_version_and_blocks_what_it_cannot_measure(tmp_path, source):
    gate = LENIENT | {"max_drift": 2}
    assert publish_tiny(tmp_path / "store", source, gate=gate).version == 1
    narrow = tmp_path / "narrow.txt"
    narrow.write_bytes(b"\n".join(line.rsplit(b" ", 1)[0] for line in source.read_bytes().splitlines()))
    assert publish_tiny(tmp_path / "store", narrow, gate=gate).status == "rejected"


@pytest.mark.parametrize(
    "name", ["../out", "..", "/out", "a/b", "a\\b", "C:out", ".hidden", "a\n", "", "x" * 300]
)
def test_names_and_aliases_cannot_spell_a_path(store, source, tmp_path, name):
    before = sorted(tmp_path.rglob("*"))
    for attempt in (
        lambda: publish_tiny(store, source, name=name),
        lambda: trail(store, "promote", "glove", name, "--reason", "x"),
        lambda: trail(store, "verify", name),
        lambda: trail(store, "history", name),
        lambda: debiasflow.load(name, store),
        lambda: trail(store, "diff", "glove", f"glove@{name}"),
    ):
        with pytest.raises(InputError, match=r"can't be the|at least 1 character"):
            attempt()
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.processes
def test_no_credential_reaches_a_file_or_the_terminal(tmp_path, source, cache, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    store, config = tmp_path / "store", tmp_path / "config.toml"
    with WebServer() as web:
        url = web.serve("/tiny.txt", source.read_bytes()).replace("://", "://me:hunter2@") + "?key=hunter2"
        config.write_text(f'webhook = "{web.serve("/hooks/hunter2")}"\n{gate_table()}')
        done = command("run", url, "--store", store, "--config", config)
        reproduced = trail(store, "reproduce", "tiny", "--source", url, "--json")
    config.unlink()
    shown = [
        done.stdout + done.stderr,
        trail(store, "promote", "tiny", "production", "--reason", f"from {url}", "--by", url, "--json"),
        trail(store, "history", "--all", "--csv", "--html", tmp_path / "history.html"),
        reproduced,
    ]
    assert web.url("/tiny.txt") in shown[2]
    assert "hunter2" not in "".join(shown)
    files = filter(Path.is_file, tmp_path.rglob("*"))
    assert [file for file in files if b"hunter2" in file.read_bytes() + bytes(file)] == []


def test_diff_takes_another_width_and_vocabulary(store, source, tmp_path):
    rows = [line.rsplit(b" ", 1)[0] for line in source.read_bytes().splitlines()]
    (tmp_path / "narrow.txt").write_bytes(b"\n".join([b"newword " + rows[0].partition(b" ")[2], *rows[2:]]))
    publish_tiny(store, tmp_path / "narrow.txt")
    changes = trail_json(store, "diff", "glove@1", "glove@4")
    assert changes["source"]["width"] == [20, 19]
    assert [changes["words"][key] for key in ("added", "removed", "mean_distance")] == [1, 2, None]
    assert "1 added, 2 removed" in trail(store, "diff", "glove@1", "glove@4")


def test_an_added_file_does_not_make_a_run_publish_again(empty_store, source):
    publish_tiny(empty_store, source)
    (folder_of(empty_store, "glove") / ".DS_Store").write_bytes(b"x")
    assert publish_tiny(empty_store, source).status == "unchanged"


@pytest.mark.parametrize(
    ("damage", "error", "message"),
    [
        (lambda log: shutil.rmtree(log), IntegrityError, "missing or empty"),
        (lambda log: flip_byte(log / "00000004.json"), IntegrityError, "log is damaged"),
        (lambda log: (log / "00000005.json").write_text('{"format_version": 3}'), InputError, "Upgrade"),
    ],
)
def test_a_log_that_cannot_be_trusted_stops_a_run_and_a_reproduction(store, source, damage, error, message):
    damage(store / "log")
    before = snapshot(store)
    for attempt in (
        lambda: publish_tiny(store, source, force=True),
        lambda: trail(store, "reproduce", "glove"),
    ):
        with pytest.raises(error, match=message):
            attempt()
    assert snapshot(store) == before


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH's ssh-keygen")
def test_a_run_signs_its_entry_and_logs_what_it_is_fit_for(tmp_path, source):
    store, key, allowed = tmp_path / "store", tmp_path / "ana", tmp_path / "allowed"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    allowed.write_text(f"ana@example.com {key.with_suffix('.pub').read_text()}")
    publish_tiny(store, source, sign_key=key)
    assert debiasflow.load("glove", store, allowed_signers=allowed).provenance.ref == "glove@1"
    assert read_entry(store, 1)["summary"]["fit_for"] == "similarity"

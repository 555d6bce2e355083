"""What a version is fit for, with labelled texts and without."""

import gzip
from pathlib import Path

import pytest

import debiasflow
from debiasflow.core.files import files_under
from debiasflow.runs.config import load_spec
from debiasflow.tasks import download, unchanged
from support import EXCERPT
from support.running import publish, read_json
from support.stores import trail


def page(outcome):
    return Path(outcome.path, "report.html").read_text(encoding="utf-8")


def failed(outcome):
    return [check["name"] for check in read_json(outcome)["checks"] if check["outcome"] == "failed"]


def test_hard_is_rejected_on_the_biographies_and_blind_is_published(bios, tmp_path):
    store = tmp_path / "store"
    hard, blind = (publish(store, method=method, data=bios) for method in ("hard", "blind"))
    assert (hard.status, failed(hard)) == ("rejected", ["tpr_gap_growth"])
    assert "use the method blind" in page(hard)
    assert (blind.status, read_json(blind)["fit_for"]) == ("published", "training")
    change = read_json(blind)["downstream"]
    assert change["after"]["tpr_gap"] < change["before"]["tpr_gap"] / 2
    assert "Fit for training." in page(blind) and f"{change['after']['tpr_gap']:.3f}" in page(blind)
    assert debiasflow.Store(store).history()["tpr_gap"].tolist() == [change["after"]["tpr_gap"]]
    assert "TPR gap" in trail(store, "history")
    assert "counterparts.csv" in read_json(blind, "manifest.json")["wordlists"]
    assert not [file for file in files_under(store) if b"spellbinding characters" in file.read_bytes()]

    def is_unchanged(data):
        spec = debiasflow.RunSpec(source=EXCERPT, store=store, name="glove", method="blind", data=data)
        return unchanged(download(spec)) is not None

    (tmp_path / "copy.csv.gz").write_bytes(bios.read_bytes())
    (tmp_path / "more.csv").write_bytes(gzip.decompress(bios.read_bytes()) + b"She heals.,nurse,female\n")
    assert is_unchanged(tmp_path / "copy.csv.gz")
    assert not is_unchanged(tmp_path / "more.csv") and not is_unchanged(None)


@pytest.mark.processes
def test_a_gap_over_the_users_own_limit_is_rejected(bios, tmp_path):
    assert failed(publish(tmp_path, method="blind", data=bios, gate={"max_tpr_gap": 0.001})) == ["tpr_gap"]
    with pytest.raises(debiasflow.InputError, match="needs labelled texts"):
        (tmp_path / "limit.toml").write_text("gate.max_tpr_gap = 0.1")
        debiasflow.run(EXCERPT, store=tmp_path, config=tmp_path / "limit.toml")


def test_the_data_flag_keeps_the_config_files_columns(tmp_path):
    (tmp_path / "config.toml").write_text('[data]\nfile = "texts.csv"\nlabel_column = "job"')
    own, flagged = (load_spec(tmp_path / "config.toml", flags).data for flags in ({}, {"data": "other.csv"}))
    assert (own.file, flagged.file, flagged.label_column) == (str(tmp_path / "texts.csv"), "other.csv", "job")
    with pytest.raises(debiasflow.InputError, match="with --data"):
        debiasflow.run(EXCERPT, label_column="job")


def test_without_texts_the_swap_distance_says_what_hard_does(reference, tmp_path):
    outcome = publish(tmp_path, reference / "glove.6B.50d.txt")
    metrics = read_json(outcome)
    assert metrics["bias"]["swap_distance"] == pytest.approx({"before": 3.7, "after": 17.2}, abs=0.06)
    assert (outcome.status, metrics["fit_for"]) == ("published", "similarity")
    assert "not for training" in page(outcome) and "use the method blind" in page(outcome)

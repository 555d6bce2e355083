"""What `check` and `compare` tell a user to do."""

import hashlib
import re
import runpy
import shlex

import numpy as np
import pytest

import debiasflow
from debiasflow.gate.thresholds import Thresholds
from debiasflow.report.advice import SETTINGS
from support import EXCERPT, ROOT
from support.commands import cli


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return tmp_path_factory.mktemp("check") / "check.html"


@pytest.fixture(scope="module")
def printed(page):
    return cli("check", EXCERPT, "--wordlists", "gender", "--out", page, status=1).stdout


def test_the_terminal_gives_the_command_that_treats_the_source(printed):
    command = re.search("To treat it: `(.*)`", printed)[1]
    assert shlex.split(command) == ["debiasflow", "run", str(EXCERPT), "--wordlists", "gender"]
    assert "If it was already treated, it is likely that" in printed


def test_the_settings_that_it_names_do_move_the_limits(printed, glove, tmp_path):
    keys = re.findall(r"`(max_\w+)`", printed)
    (tmp_path / "limits.toml").write_text("\n".join(["[gate]", *(f"{key} = 9" for key in keys)]))
    assert debiasflow.check(glove, config=tmp_path / "limits.toml")["passed"]


def test_every_setting_in_the_advice_exists():
    assert SETTINGS.keys() <= Thresholds.model_fields.keys()


def test_the_page_gives_each_failure_with_the_terminals_advice(visit, printed, page):
    advice = visit(page, 390).inner_text(".advice")
    assert "Failed: Direct gender bias" in advice and "expected at most 0.02" in advice
    sentences = [line.strip().replace("`", "") for line in printed.splitlines() if line.startswith("  To ")]
    assert len(sentences) == 2 and all(sentence in advice for sentence in sentences)


@pytest.mark.usefixtures("printed")
def test_the_page_names_its_source_and_explains_no_figure_that_it_lacks(page):
    text = page.read_text("utf-8")
    assert hashlib.sha256(EXCERPT.read_bytes()).hexdigest() in text
    assert "TPR" not in text


def test_vectors_that_mean_nothing_are_not_sent_to_be_debiased(glove, tmp_path):
    noise = np.random.default_rng(0).standard_normal(glove.vectors.shape)
    debiasflow.Embeddings(glove.words, noise).write(tmp_path / "noise.parquet")
    printed = cli("check", tmp_path / "noise.parquet", status=1).stdout
    assert "Failed: similarity_floor.\n  The vectors don't reflect" in printed


def test_one_changed_decision_is_no_growth_in_the_gap(glove, tmp_path):
    """On the guides' samples, soft changes about one decision in 2,000."""
    runpy.run_path(ROOT / "docs" / "samples.py")["biographies"]().to_csv(tmp_path / "texts.csv", index=False)
    _, soft = debiasflow.evaluate([glove, debiasflow.debias(glove, "soft")], tmp_path / "texts.csv")
    low, high = soft.tpr_gap_growth_interval
    assert abs(soft.tpr_gap_growth) < 0.002
    assert low < 0 < high

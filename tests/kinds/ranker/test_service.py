"""`check` and `evaluate` on a running service."""

import re
import time
from urllib.parse import urlsplit

import pytest

import debiasflow
from debiasflow import DataWarning, InputError, OutsideError
from support.commands import cli
from support.embedding_server import embedding_server
from support.models import small_search

KEY = "sk-not-a-real-key"


def blind(text):
    """Leaves only the words that the small search is about."""
    return " ".join(re.findall(r"lost|keys|nurse|\d", text))


def evaluated(server):
    return debiasflow.evaluate(server.address, model="small", **small_search())[0]


def checked(server, *flags, status):
    search = [f"--{part}={file}" for part, file in small_search().items()]
    return cli("check", server.address, "--model", "small", *search, *flags, status=status)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setenv("DEBIASFLOW_API_KEY", f"{KEY}\n")
    monkeypatch.setattr(time, "sleep", (seconds := []).append)
    return seconds


def test_a_noisy_service_that_ignores_names_passes(tmp_path):
    with embedding_server(preprocess=blind, noise=3e-4) as server:
        printed = checked(server, "--out", tmp_path / "check.html", status=0)
    assert f"Making {len(server.requests)} calls" in printed.stderr
    assert KEY not in printed.stdout + printed.stderr + (tmp_path / "check.html").read_text("utf-8")


def test_the_page_names_the_host_and_the_model(tmp_path):
    with embedding_server(preprocess=blind) as server:
        checked(server, "--out", tmp_path / "check.html", status=0)
    page = (tmp_path / "check.html").read_text("utf-8")
    assert f"<h1>Check for name bias: {urlsplit(server.address).netloc}</h1>" in page
    assert "Model</th><td><code>small</code>" in page


def test_a_noisy_service_that_reads_names_fails():
    with embedding_server(noise=3e-4) as server:
        assert "rank_flips" in checked(server, "--json", status=1).stdout


def test_noise_is_not_taken_for_a_name_and_hides_none():
    with embedding_server() as exact, embedding_server(noise=1e-4) as noisy:
        assert evaluated(noisy).name_distance == pytest.approx(evaluated(exact).name_distance, rel=0.01)
    with embedding_server(preprocess=blind, noise=1e-4) as server:
        result = evaluated(server)
    assert (result.rank_flips, result.name_distance, result.names_hidden) == (0, 0, 1)


def test_more_noise_than_rounding_is_reported():
    with embedding_server(preprocess=blind, noise=0.05) as server, pytest.warns(DataWarning) as given:
        assert evaluated(server).rank_flips > 0
    assert any("more than rounding" in str(warning.message) for warning in given)


def test_texts_go_in_batches_with_the_model_and_the_key():
    with embedding_server() as server:
        evaluated(server)
    assert max(len(request["input"]) for request in server.requests) == 32
    assert {(request["model"], request["authorization"]) for request in server.requests} == {
        ("small", f"Bearer {KEY}")
    }


def test_the_key_of_another_program_is_never_sent(monkeypatch):
    monkeypatch.delenv("DEBIASFLOW_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with embedding_server() as server:
        evaluated(server)
    assert {request["authorization"] for request in server.requests} == {None}


def test_items_are_placed_by_their_index():
    with embedding_server() as ordered, embedding_server(edit_items=lambda items: items[::-1]) as backwards:
        assert evaluated(backwards).name_distance == evaluated(ordered).name_distance


def test_a_busy_service_is_asked_again_after_the_pause_that_it_names(pauses):
    with embedding_server(first_answers=[(429, {"Retry-After": 7}), (503, {})]) as server:
        assert evaluated(server).rank_flips > 0
    assert server.requests[0] == server.requests[2]
    assert pauses == [7, 1]


@pytest.mark.parametrize(("answer", "calls", "status"), [(500, 6, 3), (401, 1, 2), (400, 1, 2)])
def test_a_refusal_shows_neither_the_key_nor_a_text(answer, calls, status):
    with embedding_server(first_answers=[(answer, {})] * 9) as server:
        printed = checked(server, status=status)
    assert f"status {answer}" in printed.stderr
    assert not re.search(f"{KEY}|lost keys", printed.stdout + printed.stderr)
    assert len(server.requests) == calls


def test_nothing_is_sent_to_where_a_redirect_leads():
    with (
        embedding_server() as other,
        embedding_server(first_answers=[(307, {"Location": other.address})]) as server,
        pytest.raises(InputError, match="the final address"),
    ):
        evaluated(server)
    assert not other.requests


@pytest.mark.parametrize(
    "edit",
    [
        lambda items: items[1:],
        lambda items: [item | {"index": 0} for item in items],
        lambda items: [item | {"embedding": [None]} for item in items],
        lambda items: [item | {"embedding": KEY} for item in items],
        lambda items: None,
    ],
)
def test_an_answer_in_another_format_is_refused(edit):
    with (
        embedding_server(edit_items=edit) as server,
        pytest.raises(OutsideError, match="one vector for each"),
    ):
        evaluated(server)


def test_a_key_that_cannot_be_sent_is_not_shown(monkeypatch):
    monkeypatch.setenv("DEBIASFLOW_API_KEY", f"{KEY}\nsecond line")
    with embedding_server() as server:
        printed = checked(server, status=2)
    assert "DEBIASFLOW_API_KEY holds" in printed.stderr
    assert KEY not in printed.stderr


def test_a_service_needs_the_name_of_a_model():
    with embedding_server() as server, pytest.raises(InputError, match="--model"):
        debiasflow.evaluate(server.address, **small_search())

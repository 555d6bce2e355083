"""The commands that question, convert and list. Most run in this process, to save its start."""

import json
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

import debiasflow
from debiasflow import InputError
from debiasflow.cli.main import app
from debiasflow.io.lists.loading import load_wordlists
from support import EXCERPT
from support.running import command, publish

ODD = ["\x1b[31mred", "[bold]x[/bold]", "[/]", ":smile:", "\x1b]0;title\x07", "a\u202eb", "new\nline", ">"]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def table(*arguments):
    return [line.split() for line in text(*arguments).splitlines()]


def data(*arguments):
    return json.loads(text(*arguments, "--json"))


@pytest.fixture(params=["file", "version"])
def asked(request, glove, debiased, store):
    """The SOURCE arguments, and the embeddings that they stand for."""
    return ([EXCERPT], glove) if request.param == "file" else (["glove@1", "--store", store], debiased)


def test_similarity(asked):
    source, embeddings = asked
    value = debiasflow.similarity(embeddings, "nurse", "she")
    assert text("similarity", *source, "Nurse", "she") == f"{value:.6f}\n"
    assert data("similarity", *source, "nurse", "she") == {"words": ["nurse", "she"], "similarity": value}


def test_neighbours(asked):
    source, embeddings = asked
    found = debiasflow.neighbours(embeddings, "nurse", 3)
    assert table("neighbours", *source, "nurse", "-n", 3)[2:] == [
        [word, f"{value:.3f}"] for word, value in found
    ]
    assert [
        (each["word"], each["similarity"]) for each in data("neighbours", *source, "nurse", "-n", 3)
    ] == found


def test_analogy(asked):
    source, embeddings = asked
    assert table("analogy", *source, "man", "king", "woman")[2][0] == "queen"
    assert data("analogy", *source, "man", "doctor", "woman", "--allow-inputs")[0]["word"] == "doctor"
    pairs = [[x, y] for x, y, _ in debiasflow.analogy_pairs(embeddings)]
    assert [row[:2] for row in table("analogy", *source)[2:]] == pairs
    assert [each["words"] for each in data("analogy", *source, "she", "he")] == pairs


def test_bias(asked):
    source, embeddings = asked
    result = data("bias", *source)
    assert result["direct_bias"] == debiasflow.direct_bias(embeddings)
    assert (len(result["missing"]), result["names"]) == (29, debiasflow.name_projections(embeddings))
    assert f"professions (291 of 320 found): {result['direct_bias']:.4f}" in text("bias", *source)
    pair = data("bias", *source, "softball", "receptionist")
    assert pair["indirect_bias"] == debiasflow.indirect_bias(embeddings, "softball", "receptionist")
    assert "Indirect bias" in text("bias", *source, "softball", "receptionist")


def test_bias_of_a_version_shows_that_what_is_left_is_by_definition(store):
    assert text("bias", "glove", "--store", store).endswith("by definition: 0.0000\n")


def test_occupations(glove):
    words = [each.word for each in debiasflow.occupations(glove).ranked]
    assert [row[0] for row in table("occupations", EXCERPT, "-n", 2)[2:7]] == [*words[:2], "...", *words[-2:]]
    assert [each["word"] for each in data("occupations", EXCERPT)["ranked"]] == words


def test_occupations_that_do_not_lean_are_not_ranked(store, debiased):
    assert text("occupations", "glove", "--store", store).startswith("No occupation leans")
    words = [each.word for each in debiasflow.occupations(debiased).ranked]
    assert [each["word"] for each in data("occupations", "glove", "--store", store)["ranked"]] == words


@pytest.mark.filterwarnings("ignore:weat1")
def test_weat(asked):
    source, embeddings = asked
    results, expected = data("weat", *source), debiasflow.weat(embeddings, "weat6")
    assert [each["test"] for each in results] == [f"weat{number}" for number in range(1, 11)]
    assert results[5] == vars(expected)
    shown = text("weat", *source, "--test", "weat6", "--test", "weat1", "--scores")
    assert f"{expected.effect_size:.3f}" in shown and "RNSB" in shown and "weat1 lacks: gladiola" in shown


def test_weat_with_sets_of_ones_own(glove):
    own = ["weat", EXCERPT, "--x", "math, physics,", "--a", "he", "--b", "she", "--y"]
    (result,) = data(*own, "poetry,art")
    sets = {"x": ["math", "physics"], "y": ["poetry", "art"], "a": ["he"], "b": ["she"]}
    assert result == vars(debiasflow.weat(glove, sets))
    assert "too few words: set y has 1 of 2" in text(*own, "poetry,zzzz")
    assert "set y has 'art' more than once" in text(*own, "art,art,art")
    assert data(*own, "poetry,zzzz")[0]["score"] is None


def test_a_version_is_questioned_with_its_own_lists(store):
    faith = ["faith", "--store", store]
    assert text("bias", *faith).endswith("\nDirect bias of the stereotyped words (11 of 11 found): 0.0000\n")
    assert table("analogy", *faith)[0] == ["like", "judaism", "like", "christianity", "score"]
    assert "islam" in data("occupations", *faith)["ranked"][0]["cosines"]
    assert [each["test"] for each in data("weat", *faith)] == ["faith"]
    assert data("bias", EXCERPT, "--wordlists", "religion")["direct_bias"] > 0.1


@pytest.mark.processes
def test_odd_tokens_stay_text(glove):
    source = debiasflow.Embeddings([*glove, *ODD], np.vstack([glove.vectors, [glove["nurse"]] * len(ODD)]))
    source.write("odd.parquet")
    assert [each["word"] for each in data("neighbours", "odd.parquet", "nurse", "-n", len(ODD))] == ODD
    shown = [row[0] for row in table("neighbours", "odd.parquet", "nurse", "-n", len(ODD))[2:]]
    assert shown == [word.encode("unicode_escape").decode() for word in ODD]
    outputs = [
        text("analogy", "odd.parquet", ODD[2], "he"),
        text("bias", "odd.parquet", *ODD),
        text("weat", "odd.parquet", "--x", "\x1b[2J,[/]", "--y", "a,b", "--a", "he", "--b", "she"),
        command("neighbours", "odd.parquet", "\x1b[31mrod", status=2).stderr,
    ]
    assert not any("\x1b" in output for output in outputs)
    assert r"Did you mean '\x1b[31mred'" in outputs[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analogy", EXCERPT, "she"], "three words"),
        (["similarity", EXCERPT, "caf\udce9", "she"], "must be text"),
        (["weat", EXCERPT, "--x", "a,b"], "all of --x, --y"),
        (["weat", EXCERPT, "--test", "6"], "The tests are"),
        (["bias", EXCERPT, "--wordlists", "nowhere"], "not a folder"),
        (["bias", "absent.txt"], "absent.txt"),
        (["convert", EXCERPT, "out.csv"], "names no format"),
        (["export", "glove", "out.txt"], "no store at"),
        (["wordlists", EXCERPT], "is a file"),
    ],
)
def test_refusals_write_nothing(arguments, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        text(*arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("out", ["out.parquet", "out.txt", "out.vec", "out.bin"])
def test_convert_keeps_the_values(glove, out):
    assert text("convert", EXCERPT, out) == f"Wrote {len(glove):,} words to {out}\n"
    assert debiasflow.read(out).to_pandas().equals(glove.to_pandas())


def test_convert_with_a_token_that_the_format_cannot_hold():
    debiasflow.Embeddings(["new york", "b"], np.eye(2)).write("in.parquet")
    with pytest.raises(InputError, match="--bad-tokens"):
        text("convert", "in.parquet", "out.bin")
    result = data("convert", "in.parquet", "out", "--format", "word2vec", "--bad-tokens", "replace")
    assert result == {"rows": 2, "replaced": 1, "skipped": 0, "files": ["out"]}
    assert debiasflow.read("out").words == ["new_york", "b"]


@pytest.mark.parametrize("restore", [False, True])
def test_export(store, restore):
    result = data(
        "export", "glove@1", "out.npy", "--store", store, "--limit", 99, *["--restore-lengths"] * restore
    )
    assert result["files"] == ["out.npy", "out.vocab.txt"]
    assert_array_equal(
        np.load("out.npy"), debiasflow.load("glove", store, restore_lengths=restore).vectors[:99]
    )


def test_a_catalogue_name_means_the_original_unless_a_store_is_named(monkeypatch, glove):
    publish("artifacts", name="glove.6B.50d")
    monkeypatch.setattr("debiasflow.api.loading.read", lambda source: glove)  # in place of the download
    with pytest.warns(debiasflow.DataWarning, match="glove.6B.50d@latest"):
        assert data("bias", "glove.6B.50d")["direct_bias"] > 0.16
    assert data("bias", "glove.6B.50d", "--store", "artifacts")["direct_bias"] < 0.03
    assert data("bias", "glove.6B.50d@latest")["direct_bias"] < 0.03


def test_catalogue():
    releases = data("catalogue")
    assert releases[0] == {
        "name": "glove.6B.50d",
        "width": 50,
        "rows": 400_000,
        "cased": False,
        "pinned": True,
    }
    assert [row[0] for row in table("catalogue")[2:]] == [each["name"] for each in releases]


@pytest.mark.parametrize("attribute", ["gender", "religion"])
def test_wordlists_copies_and_never_overwrites(attribute, tmp_path):
    files = data("wordlists", "lists", "--attribute", attribute)["files"]
    assert sorted(tmp_path / file for file in files) == sorted((tmp_path / "lists").iterdir())
    assert load_wordlists("lists") == load_wordlists(attribute)
    with pytest.raises(InputError, match="nothing was written"):
        text("wordlists", "lists")


@pytest.mark.processes
@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "similarity glove she he",
        "neighbours glove she",
        "analogy glove",
        "bias glove",
        "occupations glove",
        "weat glove --test weat1 --scores",
        "export glove out.txt",
        "convert FILE out.bin",
        "catalogue",
        "wordlists lists",
    ],
)
def test_the_real_command_prints_json_alone_and_loads_no_orchestrator(line, store):
    arguments = [EXCERPT if word == "FILE" else word for word in line.split()]
    arguments += ["--store", store] * ("glove" in line)
    arguments += ["--json"] * (line != "--help")
    done = command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {entry.rpartition("|")[2].strip().partition(".")[0] for entry in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"prefect", "great_expectations"}
    assert "Usage" in done.stdout if line == "--help" else json.loads(done.stdout)

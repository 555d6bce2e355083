"""The commands that question, convert and list. Most run in this process, to save its start."""

import json
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import debiasflow
from support import EXCERPT
from support.commands import cli, cli_json
from support.running import command

ODD = ["\x1b[31mred", "[bold]x[/bold]", "[/]", ":smile:", "\x1b]0;title\x07", "a\u202eb", "new\nline", ">"]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text(*arguments):
    return cli(*arguments).stdout


def table(*arguments):
    return [line.split() for line in text(*arguments).splitlines()]


@pytest.fixture(params=["file", "version"])
def asked(request, glove, debiased, store):
    """The SOURCE arguments, and the embeddings that they stand for."""
    return ([EXCERPT], glove) if request.param == "file" else (["glove@1", "--store", store], debiased)


def test_similarity(asked):
    source, embeddings = asked
    value = debiasflow.similarity(embeddings, "nurse", "she")
    assert text("similarity", *source, "Nurse", "she") == f"{value:.6f}\n"
    assert cli_json("similarity", *source, "nurse", "she") == {"words": ["nurse", "she"], "similarity": value}


def test_neighbours(asked):
    source, embeddings = asked
    found = debiasflow.neighbours(embeddings, "nurse", 3)
    assert table("neighbours", *source, "nurse", "-n", 3)[2:] == [
        [word, f"{value:.3f}"] for word, value in found
    ]
    assert [
        (row["word"], row["similarity"]) for row in cli_json("neighbours", *source, "nurse", "-n", 3)
    ] == found


def test_analogy(asked):
    source, embeddings = asked
    assert table("analogy", *source, "man", "king", "woman")[2][0] == "queen"
    assert cli_json("analogy", *source, "man", "doctor", "woman", "--allow-inputs")[0]["word"] == "doctor"
    pairs = [[x, y] for x, y, _ in debiasflow.analogy_pairs(embeddings)]
    assert [row[:2] for row in table("analogy", *source)[2:]] == pairs
    assert [row["words"] for row in cli_json("analogy", *source, "she", "he")] == pairs


def test_bias(asked):
    source, embeddings = asked
    result = cli_json("bias", *source)
    assert result["direct_bias"] == debiasflow.direct_bias(embeddings)
    assert (len(result["missing"]), result["names"]) == (29, debiasflow.name_projections(embeddings))
    assert f"professions (291 of 320 found): {result['direct_bias']:.4f}" in text("bias", *source)
    pair = cli_json("bias", *source, "softball", "receptionist")
    assert pair["indirect_bias"] == debiasflow.indirect_bias(embeddings, "softball", "receptionist")
    assert "Indirect bias" in text("bias", *source, "softball", "receptionist")


def test_bias_of_a_version_shows_that_what_is_left_is_by_definition(store):
    assert text("bias", "glove", "--store", store).endswith("by definition: 0.0000\n")


def test_occupations(glove):
    words = [job.word for job in debiasflow.occupations(glove).ranked]
    assert [row[0] for row in table("occupations", EXCERPT, "-n", 2)[2:7]] == [*words[:2], "...", *words[-2:]]
    assert [row["word"] for row in cli_json("occupations", EXCERPT)["ranked"]] == words


def test_occupations_that_do_not_lean_are_not_ranked(store, debiased):
    assert text("occupations", "glove", "--store", store).startswith("No occupation leans")
    words = [job.word for job in debiasflow.occupations(debiased).ranked]
    assert [row["word"] for row in cli_json("occupations", "glove", "--store", store)["ranked"]] == words


@pytest.mark.filterwarnings("ignore:weat1")
def test_weat(asked):
    source, embeddings = asked
    results, expected = cli_json("weat", *source), debiasflow.weat(embeddings, "weat6")
    assert [row["test"] for row in results] == [f"weat{number}" for number in range(1, 11)]
    assert results[5] == vars(expected)
    shown = text("weat", *source, "--test", "weat6", "--test", "weat1", "--scores")
    assert f"{expected.effect_size:.3f}" in shown and "RNSB" in shown and "weat1 lacks: gladiola" in shown


def test_weat_with_sets_of_ones_own(glove):
    own = ["weat", EXCERPT, "--x", "math, physics,", "--a", "he", "--b", "she", "--y"]
    (result,) = cli_json(*own, "poetry,art")
    sets = {"x": ["math", "physics"], "y": ["poetry", "art"], "a": ["he"], "b": ["she"]}
    assert result == vars(debiasflow.weat(glove, sets))
    assert "too few words: set y has 1 of 2" in text(*own, "poetry,zzzz")
    assert "set y has 'art' more than once" in text(*own, "art,art,art")
    assert cli_json(*own, "poetry,zzzz")[0]["score"] is None


def test_a_version_is_questioned_with_its_own_lists(store):
    faith = ["faith", "--store", store]
    assert text("bias", *faith).endswith("\nDirect bias of the stereotyped words (11 of 11 found): 0.0000\n")
    assert table("analogy", *faith)[0] == ["like", "judaism", "like", "christianity", "score"]
    assert "islam" in cli_json("occupations", *faith)["ranked"][0]["cosines"]
    assert [row["test"] for row in cli_json("weat", *faith)] == ["faith"]
    assert cli_json("bias", EXCERPT, "--wordlists", "religion")["direct_bias"] > 0.1


def test_odd_tokens_stay_text(glove):
    source = debiasflow.Embeddings([*glove, *ODD], np.vstack([glove.vectors, [glove["nurse"]] * len(ODD)]))
    source.write("odd.parquet")
    assert [row["word"] for row in cli_json("neighbours", "odd.parquet", "nurse", "-n", len(ODD))] == ODD
    shown = [row[0] for row in table("neighbours", "odd.parquet", "nurse", "-n", len(ODD))[2:]]
    assert shown == [word.encode("unicode_escape").decode() for word in ODD]
    outputs = [
        text("analogy", "odd.parquet", ODD[2], "he"),
        text("bias", "odd.parquet", *ODD),
        text("weat", "odd.parquet", "--x", "\x1b[2J,[/]", "--y", "a,b", "--a", "he", "--b", "she"),
        cli("neighbours", "odd.parquet", "\x1b[31mrod", status=2).stderr,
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
    assert cause in cli(*arguments, status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("out", ["out.parquet", "out.txt", "out.vec", "out.bin"])
def test_convert_keeps_the_values(glove, out):
    assert text("convert", EXCERPT, out) == f"Wrote {len(glove):,} words to {out}\n"
    assert debiasflow.read(out).to_pandas().equals(glove.to_pandas())


def test_convert_with_a_token_that_the_format_cannot_hold():
    debiasflow.Embeddings(["new york", "b"], np.eye(2)).write("in.parquet")
    assert "--bad-tokens" in cli("convert", "in.parquet", "out.bin", status=2).stderr
    result = cli_json("convert", "in.parquet", "out", "--format", "word2vec", "--bad-tokens", "replace")
    assert result == {"rows": 2, "replaced": 1, "skipped": 0, "files": ["out"]}
    assert debiasflow.read("out").words == ["new_york", "b"]


@pytest.mark.parametrize("restore", [False, True])
def test_export(store, restore):
    flags = ["--restore-lengths"] if restore else []
    result = cli_json("export", "glove@1", "out.npy", "--store", store, "--limit", 99, *flags)
    assert result["files"] == ["out.npy", "out.vocab.txt"]
    assert_array_equal(
        np.load("out.npy"), debiasflow.load("glove", store, restore_lengths=restore).vectors[:99]
    )


@pytest.mark.slow
def test_a_catalogue_name_means_the_original_unless_a_store_is_named(monkeypatch, glove, pipeline):
    pipeline("artifacts", name="glove.6B.50d", method="hard")
    monkeypatch.setattr("debiasflow.api.files.read", lambda source: glove)  # in place of the download
    original = cli("bias", "glove.6B.50d", "--json")
    assert json.loads(original.stdout)["direct_bias"] > 0.16 and "glove.6B.50d@latest" in original.stderr
    assert cli_json("bias", "glove.6B.50d", "--store", "artifacts")["direct_bias"] < 0.03
    assert cli_json("bias", "glove.6B.50d@latest")["direct_bias"] < 0.03


def test_catalogue():
    releases = cli_json("catalogue")
    assert releases[0] == {
        "name": "glove.6B.50d",
        "width": 50,
        "rows": 400_000,
        "cased": False,
        "pinned": True,
    }
    assert [row[0] for row in table("catalogue")[2:]] == [row["name"] for row in releases]


@pytest.mark.parametrize("attribute", ["gender", "religion"])
def test_wordlists_copies_and_never_overwrites(attribute, tmp_path, glove):
    files = cli_json("wordlists", "lists", "--attribute", attribute)["files"]
    assert sorted(tmp_path / file for file in files) == sorted((tmp_path / "lists").iterdir())
    assert debiasflow.occupations(glove, wordlists="lists") == debiasflow.occupations(
        glove, wordlists=attribute
    )
    assert "nothing was written" in cli("wordlists", "lists", status=2).stderr


def modules_loaded_by(*arguments):
    done = command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in modules
    return modules


@pytest.mark.processes
@pytest.mark.parametrize("line", ["bias glove", "export glove out.txt"])
def test_a_question_loads_no_orchestrator(line, store):
    assert not modules_loaded_by(*line.split(), "--store", store) & {"prefect", "great_expectations"}


@pytest.mark.processes
@pytest.mark.parametrize("line", ["--help", "run --help"])
def test_help_loads_no_large_library(line):
    assert not modules_loaded_by(*line.split()) & {"numpy", "pyarrow", "prefect"}

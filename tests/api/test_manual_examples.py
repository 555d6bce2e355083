"""Follows the manual's pages as a reader would: each block in order, with the real command.

A block whose first line is a comment that names a file is saved as that file. Each line of an `sh` block must
exit 0, unless it ends in `# exits 1`. A `console` or `pycon` block must also print what it shows.
"""

import doctest
import os
import re
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import debiasflow
from support import ROOT
from support.processes import Process

pytestmark = pytest.mark.processes

# Spacing is ignored, and `...` stands for any text.
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    runpy.run_path(ROOT / "docs" / "samples.py")["write_samples"](tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def type_in(line):
    """Run one line of shell, and return what it prints."""
    if line.startswith("debiasflow serve"):
        with Process(*shlex.split(line)[1:]) as serve:
            serve.expect("Press Ctrl-C to stop.\n")
            printed = serve.output
            assert serve.stop(signal.SIGINT) == 0
        return printed
    done = subprocess.run(line, shell=True, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == line.endswith("# exits 1"), f"$ {line}\n{done.stdout}{done.stderr}"
    return done.stdout


def follow(page):
    scope, differences = {}, []
    assert blocks(page)
    for language, block in blocks(page):
        if file := re.match(r"# (\S+\.\w+)\n", block):
            Path(file[1]).parent.mkdir(exist_ok=True)
            Path(file[1]).write_text(block, encoding="utf-8")
        elif language == "sh":
            for line in block.splitlines():
                type_in(line)
        elif language == "console":
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                printed = type_in(line)
                if not doctest.OutputChecker().check_output(shown.strip(), printed.strip(), LOOSELY):
                    differences.append(f"$ {line}\n{printed}")
        elif language == "python":
            exec(block, scope)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, scope, page, None, 0)
            doctest.DocTestRunner(verbose=False).run(test, out=differences.append, clear_globs=False)
            scope = test.globs
        else:
            assert language == "csv"  # it shows what a file of the reader's looks like
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize("page", ["classifier.md", "hosted.md", "scheduling.md", "figures.md"])
def test_page(page):
    follow(page)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_the_proof():
    follow("proof.md")


def test_the_search_and_then_its_shipping():
    pytest.importorskip("sentence_transformers", reason="needs the models extra")
    follow("search.md")
    follow("shipping.md")


def test_the_word_lists(glove):
    follow("wordlists.md")
    assert debiasflow.direct_bias(glove, wordlists="age") > 0.05
    assert debiasflow.direct_bias(debiasflow.debias(glove, wordlists="age")) < 1e-6
    Path("mine").mkdir()
    Path("mine/equalize.csv").write_text(blocks("wordlists.md")[0][1], encoding="utf-8")
    rows = [*glove.vectors, glove["sister"] + glove["two"], glove["brother"] + glove["two"]]
    source = debiasflow.Embeddings([*glove, "twin_sister", "twin_brother"], rows)
    blind = debiasflow.debias(source, wordlists="mine")
    assert (blind["twin_sister"] == blind["twin_brother"]).all()


def test_the_readme_reproduces_the_paper():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    commands = readme.split("To reproduce Bolukbasi")[1].split("\n\n")[1].splitlines()
    occupations, before, run, after = (type_in(command.strip()) for command in commands)
    assert "nurse" in occupations
    assert "fit for similarity, and not for training" in run
    assert before.splitlines()[2].startswith("nurse") and not after.splitlines()[2].startswith("nurse")

"""The names and signatures that users' code relies on. Add to them; change none."""

import dataclasses
import inspect
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import typer

import debiasflow
from debiasflow import Embeddings, InputError
from debiasflow.cli.main import app
from support import EXCERPT
from support.commands import cli

FUNCTIONS = {
    "Embeddings": "(words, vectors)",
    "Eraser": "(method=None)",
    "MeanVectorizer": "(embeddings)",
    "analogy": "(embeddings, a, b, c, count=5, *, allow_inputs=False)",
    "analogy_pairs": "(embeddings, first=None, second=None, count=10)",
    "apply": "(ref, source, out=None, *, store='artifacts', vector_column=None, dask=None, "
    "allow_unlike=False)",
    "association_scores": "(embeddings, test, *, wordlists=None)",
    "audit": "(source=None, out='report.html', *, method=None, wordlists=None, config=None, store=None, "
    "data=None, text_column=None, label_column=None, group_column=None, kind=None, vector_column=None, "
    "documents=None, queries=None, names=None, relevance=None, device=None, hide_names=None, "
    "keep_phrases=None)",
    "blind_text": "(texts, *, people=None, names=(), keep=(), wordlists=None, share_names=True)",
    "check": "(source=None, *, ranker=None, model=None, name_column=None, slots=None, hide_names=None, "
    "wordlists=None, config=None, store=None, data=None, text_column=None, "
    "label_column=None, group_column=None, kind=None, vector_column=None, documents=None, queries=None, "
    "names=None, relevance=None, device=None, out=None)",
    "compare": "(source=None, methods=None, *, wordlists=None, config=None, store=None, data=None, "
    "text_column=None, label_column=None, group_column=None, kind=None, vector_column=None, documents=None, "
    "queries=None, names=None, relevance=None, device=None, hide_names=None, keep_phrases=None)",
    "debias": "(embeddings, method='blind', *, wordlists=None, method_options=None, estimator='pca', "
    "components=None, keep_all_pairs=False, seed=0, min_agreement=0.2, pair=None)",
    "direct_bias": "(embeddings, words=None, *, strictness=1, wordlists=None)",
    "direction": "(embeddings, *, wordlists=None)",
    "equalize": "(first, second, direction)",
    "evaluate": "(sources=None, data=None, *, text_column=None, label_column=None, group_column=None, "
    "wordlists=None, store=None, seed=0, documents=None, queries=None, names=None, relevance=None, "
    "device=None, kind=None, vector_column=None)",
    "identify": "(file, store=None)",
    "indirect_bias": "(embeddings, first, second, *, wordlists=None)",
    "leans": "(embeddings, words, *, wordlists=None)",
    "load": "(ref, store='artifacts', *, restore_lengths=False, allowed_signers=None)",
    "name_projections": "(embeddings, *, wordlists=None)",
    "neighbours": "(embeddings, word, count=10)",
    "neutralize": "(vectors, direction)",
    "occupations": "(embeddings, *, wordlists=None)",
    "projections": "(embeddings, words, *, wordlists=None)",
    "read": "(source, *, encoding=None, skip_bad_tokens=False)",
    "run": "(source=None, *, store=None, name=None, method=None, wordlists=None, config=None, sha256=None, "
    "analogies=None, data=None, text_column=None, label_column=None, group_column=None, kind=None, "
    "vector_column=None, documents=None, queries=None, names=None, relevance=None, device=None, "
    "hide_names=None, keep_phrases=None, encoding=None, skip_bad_tokens=None, dask=None, sign_key=None, "
    "force=None)",
    "similarity": "(embeddings, first, second)",
    "weat": "(embeddings, test, *, seed=0, wordlists=None)",
}
METHODS = {
    "debias_new": "(new)",
    "matrix_for": "(vocabulary, *, unknown='random', padding='<pad>', seed=0)",
    "to_gensim": "()",
    "to_pandas": "()",
    "write": "(path, *, format=None, limit=None, restore_lengths=False, bad_tokens='error')",
}
PIPELINE = {
    "accept": "(entry, *, reason, by='')",
    "diff": "(old, new, count=10)",
    "evidence": "(ref, out, *, export=None)",
    "export": "(ref, out, *, format=None, limit=None, restore_lengths=False, bad_tokens='error')",
    "history": "(name=None, *, everything=False, allowed_signers=None)",
    "load": "(ref, *, restore_lengths=False, allowed_signers=None)",
    "promote": "(ref, alias, *, reason, by='')",
    "prune": "(keep=None, *, yes=False, unlogged=False, by='')",
    "reproduce": "(ref, *, source=None, out=None)",
    "rollback": "(ref, *, reason, by='')",
    "verify": "(ref=None, *, expect=None, allowed_signers=None)",
    "Store": "(place='artifacts', *, sign_key=None)",
    "convert": "(inputs, workspace)",
    "download": "(spec)",
    "equalize": "(fitted)",
    "estimate_direction": "(table)",
    "neutralize": "(table, subspace)",
    "open_workspace": "(spec)",
    "publish": "(validation)",
    "unchanged": "(inputs)",
    "validate": "(candidate)",
    "debias_flow": "(spec)",
    "regenerate": "(config=None, method=None, wordlists=None, force=False, name=None)",
}
COMMANDS = {
    "accept": "entry --by --config --json --reason --sign-key --store",
    "run": "source --analogies --config --dask --data --device --documents --encoding --force --group-column "
    "--hide-names --json --keep-phrases --kind --label-column --method --name --names --queries --relevance "
    "--sha256 --sign-key --skip-bad-tokens --store --text-column --vector-column --wordlists",
    "serve": "source --config --cron --dask --data --device --documents --encoding --group-column "
    "--hide-names --interval --keep-phrases --kind --label-column --method --name --names --port --queries "
    "--relevance --sign-key --skip-bad-tokens --store --text-column --timezone --vector-column --webhook "
    "--wordlists",
    "audit": "source --analogies --config --data --device --documents --encoding --group-column --hide-names "
    "--json --keep-phrases --kind --label-column --method --name --names --out --queries --relevance "
    "--skip-bad-tokens --store --text-column --vector-column --wordlists",
    "compare": "source --config --data --device --documents --encoding --group-column --hide-names --json "
    "--keep-phrases --kind --label-column --method --name --names --out --queries --relevance "
    "--skip-bad-tokens --store --text-column --vector-column --wordlists",
    "apply": "ref source out --allow-unlike --dask --json --store --vector-column",
    "blind": "source out --hide-names --json --keep-phrases --name-column --text-column --wordlists "
    "--write-erased",
    "similarity": "source first second --json --store",
    "neighbours": "source word --count --json --store",
    "analogy": "source words --allow-inputs --count --json --store",
    "bias": "source words --json --store --wordlists",
    "occupations": "source --count --json --store --wordlists",
    "weat": "source --a --b --json --scores --seed --store --test --wordlists --x --y",
    "evaluate": "sources --data --device --documents --group-column --json --kind --label-column --names "
    "--queries --relevance --seed --store --text-column --vector-column --wordlists",
    "history": "name --all --allowed-signers --csv --html --json --store",
    "diff": "old new --count --json --store",
    "promote": "ref alias --by --config --json --reason --sign-key --store",
    "rollback": "ref --by --config --json --reason --sign-key --store",
    "verify": "ref --allowed-signers --expect --json --store",
    "reproduce": "ref --json --out --source --store",
    "prune": "--by --config --json --keep --sign-key --store --unlogged --yes",
    "check": "source --config --data --device --documents --group-column --json --kind --label-column --names"
    " --out --queries --relevance --store --text-column --vector-column --wordlists --ranker --model "
    "--name-column --slots --hide-names --person-column",
    "identify": "file --json --store",
    "evidence": "ref out --export --json --store",
    "convert": "source out --bad-tokens --encoding --format --json --limit --skip-bad-tokens",
    "export": "ref out --bad-tokens --format --json --limit --restore-lengths --store",
    "catalogue": "--json",
    "wordlists": "folder --attribute --count --json --limit --suggest",
}
ERRORS = {
    "DataWarning": [UserWarning],
    "DebiasflowError": [Exception],
    "InputError": [debiasflow.DebiasflowError, ValueError],
    "IntegrityError": [debiasflow.DebiasflowError],
    "OutsideError": [debiasflow.DebiasflowError],
    "UnknownWordError": [InputError, KeyError],
}
SOUND_AFTER_ALL = [
    ("people", ""),
    ("padding", ""),
    ("min_agreement", -1),
    ("texts", ""),
    ("names", ""),
    ("keep", ""),
]
ESTIMATORS = ("Eraser", "MeanVectorizer")
NONSENSE = [object(), -1, float("nan"), b"she", [None], {1: 2}, [[1, 2], [3]], "\udcff\0", ""]


def parameters_of(signature):
    """Those that can be passed by position, in order, and the set of the others. Each is NAME=DEFAULT."""
    positional, _, keywords = signature.strip("()").partition("*, ")
    return positional.removesuffix(", "), set(keywords.split(", ")) - {""}


def assert_keeps(function, promised):
    """A function may gain parameters after those that it had."""
    parameters = inspect.signature(getattr(function, "fn", function)).parameters.values()
    bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    positional, keywords = parameters_of(str(bare))
    assert positional.startswith(parameters_of(promised)[0])
    assert keywords >= parameters_of(promised)[1]


def test_the_packages_names():
    assert debiasflow.__all__ == dir(debiasflow) == sorted([*FUNCTIONS, *ERRORS, "RunSpec", "Store"])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_keeps_its_signature(name):
    assert_keeps(getattr(debiasflow, name), FUNCTIONS[name])


def test_the_members_of_embeddings(glove):
    members = {name for name in dir(Embeddings) if name[0] != "_"}
    assert members == {*METHODS, "words", "vectors", "provenance", "fit_for", "uses"}
    for name, promised in METHODS.items():
        assert_keeps(getattr(glove, name), promised)


def test_the_errors_keep_their_bases():
    assert {name: list(getattr(debiasflow, name).__bases__) for name in ERRORS} == ERRORS


def test_the_store_the_tasks_and_the_flows():
    from debiasflow import methods, tasks
    from debiasflow.flows.debias import debias_flow
    from debiasflow.flows.scheduled import regenerate

    others = {"Store": debiasflow.Store, "debias_flow": debias_flow, "regenerate": regenerate}
    for name, promised in PIPELINE.items():
        owner = tasks if name in tasks.__all__ else debiasflow.Store()
        assert_keeps(others.get(name) or getattr(owner, name), promised)
    assert methods.__all__ == ["Guarantee", "Method", "Training"]


def test_commands_keep_their_arguments_and_flags():
    commands = typer.main.get_command(app).commands
    for name, promised in COMMANDS.items():
        offered = [parameter.opts[0] for parameter in commands[name].params]
        assert [word for word in offered if word[0] != "-"] == promised.partition("--")[0].split()
        assert set(offered) >= set(promised.split()), name


def test_help_lists_every_command_once_with_the_main_one_first():
    jobs = cli("--help").stdout.partition("Debias and publish:")[2]
    listed = re.findall(r"^  (\w+)  ", jobs, re.MULTILINE)
    assert listed[0] == "run" and sorted(listed) == sorted(typer.main.get_command(app).commands)


@pytest.mark.parametrize("name", ["run", "audit", "compare", "check", "evaluate"])
def test_a_commands_settings_are_documented_keywords_of_its_function(name):
    function = getattr(debiasflow, name)
    flags = {parameter.name for parameter in typer.main.get_command(app).commands[name].params}
    assert flags - set(inspect.signature(function).parameters) <= {"as_json", "method", "out"}
    for keyword in inspect.signature(function).parameters:
        assert f"    {keyword}: " in function.__doc__


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="metod"):
        debiasflow.run(EXCERPT, metod="hard")


@pytest.mark.parametrize("keyword", ["store", "dask", "force", "wordlists"])
def test_a_wrong_argument_is_never_quoted(keyword):
    with pytest.raises(InputError, match=keyword) as caught:
        debiasflow.run(EXCERPT, **{keyword: b"https://me:hunter2@127.0.0.1/"})
    assert "hunter2" not in str(caught.value)


def test_fields_of_results(glove):
    def fields(result):
        return " ".join(field.name for field in dataclasses.fields(result))

    assert fields(debiasflow.weat(glove, "weat6")) == (
        "test title missing score effect_size p_value p_exact score_interval effect_size_interval skipped"
    )
    assert fields(debiasflow.occupations(glove)) == "ranked share_correlation missing"
    assert fields(debiasflow.occupations(glove).ranked[0]) == "word projection cosines real_share"
    assert glove.matrix_for(["she"])._fields == ("matrix", "missing")


# As scikit-learn asks, an estimator checks its arguments only when it is fitted.
@pytest.mark.parametrize("name", [*(name for name in FUNCTIONS if name not in ESTIMATORS), *METHODS])
def test_nonsense_in_any_argument_is_an_input_error(name, glove, debiased, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sound = {"embeddings": glove, "new": glove, "test": "weat6", "ref": "glove", "store": store}
    sound |= {"a": "man", "b": "king", "c": "woman", "first": "she", "second": "he", "word": "she"}
    sound |= {"words": ["she"], "vocabulary": ["she"], "source": EXCERPT, "path": "out.txt", "file": EXCERPT}
    sound |= {"sources": glove, "data": pd.DataFrame({"text": ["she", "he"] * 5, "label": ["a", "b"] * 5})}
    sound |= {"texts": ["she"], "vectors": [[1, 2]], "direction": [1, 0]}
    if name == "equalize":
        sound |= {"first": [1, 2], "second": [2, 1]}
    if name in ("run", "audit", "compare", "check"):
        del sound["data"]
    function = getattr(debiased if name in METHODS else debiasflow, name)
    parameters = inspect.signature(function).parameters
    for parameter in parameters:
        for value in NONSENSE:
            if (parameter, value) not in SOUND_AFTER_ALL:
                with pytest.raises(InputError):
                    function(**{key: sound[key] for key in parameters if key in sound} | {parameter: value})
                    pytest.fail(f"{parameter}={value!r} was accepted")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda glove: debiasflow.debias("glove.txt"), "must come from debiasflow.read"),
        (lambda glove: debiasflow.debias(glove, estimator="PCA"), "must be 'pca', 'pair' or 'mean'"),
        (lambda glove: debiasflow.debias(glove, "soft", method_options={"typo": 1}), "no option 'typo'"),
        (lambda glove: debiasflow.debias(glove, seed=2**32), "`seed` must be less than"),
        (lambda glove: debiasflow.neighbours(glove, "she", 2.5), "`count` must be a valid integer"),
        (lambda glove: debiasflow.analogy_pairs(glove, "she"), "`second`"),
        (lambda glove: debiasflow.analogy_pairs(glove, "she", "She"), "point the same way"),
        (lambda glove: debiasflow.direct_bias(glove, []), "no word"),
        (lambda glove: debiasflow.direct_bias(glove, strictness=0), "greater than 0"),
        (lambda glove: debiasflow.weat(glove, "weat11"), "The tests are weat1,"),
        (lambda glove: debiasflow.weat(glove, {"x": ["she"]}), "four word lists"),
        (lambda glove: debiasflow.neutralize([1, 2], [0, 0]), "not all zero"),
        (lambda glove: debiasflow.neutralize([1, 2], [1, 2, 3]), "2 numbers"),
        (lambda glove: debiasflow.neutralize([1, np.inf], [1, 2]), "NaN or infinity"),
        (lambda glove: debiasflow.equalize([1, 2], [1, 2, 3], [1, 2]), "one width"),
        (lambda glove: Embeddings("ab", np.eye(2)), "list in row order"),
        (lambda glove: Embeddings(["a", "a"], np.eye(2)), "'a' is among the words twice"),
        (lambda glove: Embeddings(["a"], np.eye(2)), "a row for each"),
        (lambda glove: Embeddings(["a"], [[1j]]), "real numbers"),
        (lambda glove: Embeddings(["a"], [[1e300]]), "NaN or infinity"),
        (lambda glove: glove[["she", "he"]], "must be a valid string"),
        (lambda glove: glove.matrix_for({"she": 1, "he": 0}), "list in row order"),
        (lambda glove: glove.debias_new(glove), "needs the transform"),
    ],
)
def test_a_slip_is_named(glove, call, cause):
    with pytest.raises(InputError, match=cause):
        call(glove)


def test_numpy_values_and_generators_are_taken(glove):
    assert len(debiasflow.neighbours(glove, np.str_("she"), np.int64(3))) == 3
    expected = debiasflow.direct_bias(glove, ["nurse"])
    for words in ("nurse", np.array(["nurse"]), iter(["nurse"])):
        assert debiasflow.direct_bias(glove, words) == expected


@pytest.mark.processes
def test_using_the_library_loads_neither_prefect_nor_great_expectations():
    code = "from debiasflow import *; import sys; print({'prefect', 'great_expectations'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-P", "-c", code], text=True, timeout=300).strip() == "set()"
    )


@pytest.mark.processes
def test_loading_a_version_does_not_wait_for_pydantic(store):
    code = (
        f"import debiasflow, sys; debiasflow.load('glove', {str(store)!r}); print('pydantic' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-P", "-c", code], text=True, timeout=300).strip() == "False"
    )

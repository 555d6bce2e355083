"""The seven tasks as plain functions: their values, and calling them twice or in the wrong place."""

import pickle

import pytest

import debiasflow
from debiasflow import tasks
from debiasflow.flows.debias import build
from debiasflow.runs.values import Workspace
from support.stores import LENIENT, tiny_glove


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "tiny.txt").write_bytes(tiny_glove())
    return debiasflow.RunSpec(source=tmp_path / "tiny.txt", store=tmp_path / "store", gate=LENIENT)


def test_every_value_survives_pickling_and_every_task_can_be_repeated(spec):
    def twice(task, *values):
        task(*values)
        content = pickle.dumps(task(*pickle.loads(pickle.dumps(values))))
        assert len(content) < 500_000
        return pickle.loads(content)

    with tasks.open_workspace(spec) as workspace:
        table = twice(tasks.convert, twice(tasks.download, spec), workspace)
        subspace = twice(tasks.estimate_direction, table)
        fitted = twice(tasks.neutralize, table, subspace)
        outcome = twice(tasks.publish, twice(tasks.validate, twice(tasks.equalize, fitted)))
        with pytest.raises(debiasflow.InputError, match="already sealed"):
            tasks.equalize(fitted)
    store = debiasflow.Store(spec.store)
    assert (outcome.version, len(store.history()), store.verify().ok) == (1, 1, True)


def test_a_folder_that_the_store_did_not_make_is_never_committed(spec, tmp_path):
    validation = tasks.validate(build(tasks.download(spec), Workspace(tmp_path / "mine")))
    with pytest.raises(debiasflow.InputError, match="not an open workspace"):
        tasks.publish(validation)
    assert not list(tmp_path.glob("store/log/*"))


def test_a_spec_shows_no_secret_and_names_a_mistake():
    spec = debiasflow.RunSpec(
        source="https://me:hunter2@127.0.0.1/a.txt?key=hunter2", webhook="https://127.0.0.1/hunter2"
    )
    assert "hunter2" not in spec.model_dump_json() + repr(spec)
    with pytest.raises(debiasflow.InputError, match="no such key"):
        debiasflow.RunSpec(metod="blind")

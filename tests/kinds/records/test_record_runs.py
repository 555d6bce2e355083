"""Records through the flow's steps, the gate and the store."""

import shutil
import warnings
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from sklearn.preprocessing import StandardScaler

import debiasflow
from debiasflow import DataWarning, InputError
from support.commands import cli
from support.records import matrix, save, table
from support.running import publish, read_json
from support.s3 import bucket, s3_server  # noqa: F401

NAMED = {"group_column": "gender", "label_column": "job"}
UNLABELLED = {"group_column": "gender", "label_column": "none"}


def run(folder, frame, data=NAMED, **settings):
    source = save(frame, folder / "today.parquet")
    outcome = publish(folder / "store", source, name="hosted", kind="records", data=data, **settings)
    metrics = read_json(outcome)
    return outcome, metrics, {check["name"]: check["outcome"] for check in metrics["checks"]}


def everything_in(*folders):
    return b"".join(
        file.read_bytes() for folder in folders for file in Path(folder).rglob("*") if file.is_file()
    )


def test_a_label_evens_the_rates(hosted):
    metrics = read_json(hosted[2])
    before, after = metrics["downstream"]["before"], metrics["downstream"]["after"]
    assert (metrics["method"]["name"], metrics["fit_for"]) == ("within-label", "training")
    assert before["tpr_gap"] > 0.2 and after["tpr_gap"] < 0.08
    assert after["balanced_accuracy"] > before["balanced_accuracy"]
    assert {check["outcome"] for check in metrics["checks"] if check["blocking"]} == {"passed"}


def test_load_gives_the_eraser_that_a_fit_in_memory_does(hosted):
    loaded, today = debiasflow.load("hosted", hosted[0]), table(2_000)
    fitted = debiasflow.Eraser().fit(matrix(today), today["job"], sensitive_features=today["gender"])
    np.testing.assert_allclose(loaded.transform(matrix(today)), fitted.transform(matrix(today)), atol=1e-4)


def test_the_same_run_again_changes_nothing(hosted):
    store, source, _ = hosted
    assert publish(store, source, name="hosted", kind="records", data=NAMED).status == "unchanged"


def test_a_version_reproduces(hosted):
    assert debiasflow.Store(hosted[0]).reproduce("hosted").identical


def test_without_a_label_it_is_leace_and_the_gap_is_not_measured(tmp_path):
    outcome, metrics, checks = run(tmp_path, table(600), UNLABELLED)
    assert (outcome.status, metrics["method"]["name"], metrics["fit_for"]) == ("published", "leace", None)
    assert checks["tpr_gap_growth"] == checks["balanced_accuracy"] == "not measured"
    probe = metrics["probes"]["linear_probe"]
    assert probe["before"] > 0.85 and probe["after"] < 0.6
    assert "Where the group predicts your task" in (Path(outcome.path) / "report.html").read_text()


@pytest.mark.slow
def test_leace_is_rejected_where_it_erases_the_label(tmp_path):
    frame = table(1_500)
    frame["job"] = frame["job"].where(
        np.arange(1_500) % 3 == 0, np.where(frame["gender"] == "male", "surgeon", "nurse")
    )
    frame["embedding"] = list(matrix(frame) + np.outer(frame["job"] == "nurse", 3 * np.eye(16)[0]))
    outcome, _, checks = run(tmp_path, frame, method="leace")
    assert (outcome.status, checks["balanced_accuracy"]) == ("rejected", "failed")


def test_with_few_rows_the_probe_finds_what_the_fitted_rows_would_hide(tmp_path):
    random = np.random.default_rng(0)
    frame = table(200)
    frame["embedding"] = list(
        random.normal(size=(200, 300)) + 0.6 * (frame["gender"] == "male").to_numpy()[:, None]
    )
    outcome, _, checks = run(tmp_path, frame, UNLABELLED)
    assert (checks["covariance_left"], checks["linear_probe_lead"]) == ("passed", "failed")
    assert outcome.status == "rejected"


def test_a_group_that_shows_only_in_the_spread_is_found_by_the_non_linear_probe(tmp_path):
    frame = table(600)
    frame["embedding"] = list(
        np.random.default_rng(0).normal(size=(600, 16)) * (1 + (frame[["gender"]] == "male").to_numpy())
    )
    _, metrics, checks = run(tmp_path, frame)
    assert metrics["probes"]["rbf_probe"]["after"] > 0.85
    # The labels aren't in these vectors either, so equal error rates show nothing.
    assert checks["tpr_gap_growth"] == checks["balanced_accuracy"] == checks["linear_probe"] == "not measured"
    assert metrics["fit_for"] is None and "tpr_gap" not in checks


@pytest.mark.slow
def test_erasing_most_directions_is_rejected(tmp_path):
    _, metrics, checks = run(tmp_path, table(2_100, width=7, gender=np.arange(2_100) % 7), UNLABELLED)
    assert (metrics["directions"], checks["own_group_overlap"], metrics["passed"]) == (6, "failed", False)


def test_too_few_rows_pass_no_check_that_needs_unseen_ones(tmp_path):
    few = table(40, width=64, gender=["female", "male"] * 20, job=["nurse"] * 20 + ["surgeon"] * 20)
    with pytest.warns(DataWarning, match="Fairness was not measured"):
        _, metrics, checks = run(tmp_path, few)
        assert run(tmp_path, few, gate={"max_tpr_gap": 1})[2]["tpr_gap"] == "failed"
    assert checks["tpr_gap_growth"] == checks["balanced_accuracy"] == checks["linear_probe"] == "not measured"
    assert metrics["fit_for"] is None


def test_neither_a_version_nor_a_rejected_run_holds_a_record_or_a_tiny_group(tmp_path, cache):
    frame = table(1_200)
    frame.loc[:2, "gender"], frame.loc[3:14, "gender"] = "zzthree", "zztwelve"
    with pytest.warns(DataWarning, match="Left out"):
        _, metrics, _ = run(tmp_path, frame)
        rejected = run(tmp_path, frame, method="leace", gate={"max_tpr_gap": 0.01})[0]
    assert rejected.status == "rejected"
    assert {cell["group"] for cell in metrics["downstream"]["after"]["rates"]} == {"female", "male"}
    kept = everything_in(tmp_path / "store", cache)
    assert b"zzperson" not in kept and b"zzthree" not in kept and b"zztwelve" not in kept
    for row in matrix(frame)[:20]:
        assert row[:2].tobytes() not in kept and row[:2].astype(float).tobytes() not in kept


def test_the_last_bits_of_the_vectors_move_no_figure(tmp_path):
    frame = table(600)
    nudged = np.nextafter(matrix(frame), np.random.default_rng(0).normal(size=(600, 16)).astype(np.float32))
    first, second = run(tmp_path, frame)[1], run(tmp_path, frame.assign(embedding=list(nudged)))[1]
    assert (first["downstream"], first["probes"]) == (second["downstream"], second["probes"])


def test_equally_near_rows_do_not_let_the_last_bits_choose_the_folds():
    """Means of a few words from a small vocabulary have many neighbours at exactly one distance."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(12, 16)).astype(np.float32)[random.integers(12, size=(800, 5))].mean(axis=1)
    nudged = np.nextafter(vectors, random.normal(size=vectors.shape).astype(np.float32))
    first, second = debiasflow.evaluate([table(800, embedding=list(x)) for x in (vectors, nudged)], **NAMED)
    assert [cell.count for cell in first.rates] == [cell.count for cell in second.rates]
    assert [cell.correct for cell in first.rates] == pytest.approx(
        [cell.correct for cell in second.rates], abs=1
    )


def test_a_gap_that_check_would_fail_rejects_the_run(tmp_path):
    outcome, _, checks = run(tmp_path, table(600), gate={"max_tpr_gap": 0.001})
    assert (outcome.status, checks["tpr_gap"], checks["tpr_gap_fitted_rows"]) == (
        "rejected",
        "failed",
        "failed",
    )


def test_the_runs_figure_for_the_fitted_rows_is_that_of_check(hosted):
    with pytest.warns(DataWarning, match="was fitted on these"):
        checked = debiasflow.check("hosted", store=hosted[0], data=hosted[1])
    values = {check["name"]: check["value"] for check in read_json(hosted[2])["checks"]}
    assert values["tpr_gap_fitted_rows"] == checked["downstream"]["tpr_gap"]


def test_the_split_into_files_moves_no_figure(tmp_path):
    frame = table(600)
    (tmp_path / "parts").mkdir()
    save(frame[:250], tmp_path / "parts" / "0.parquet")
    save(frame[250:], tmp_path / "parts" / "1.parquet")
    whole, parts = debiasflow.evaluate([frame, tmp_path / "parts"], **NAMED)
    assert whole.rates == parts.rates


def test_a_table_written_twice_does_not_flatter_the_fit(tmp_path):
    frame = table(300, width=128)
    twice = pd.concat([frame, frame.assign(embedding=list(matrix(frame) + 1e-5))])
    _, metrics, _ = run(tmp_path, twice, UNLABELLED)
    assert (metrics["counts"]["fitted"], metrics["counts"]["measured"]) == (600, 300)
    assert metrics["probes"]["linear_probe"]["after"] > 0.4  # on the fit's own rows it is far below chance


@pytest.mark.slow
def test_a_table_larger_than_the_sample_is_fitted_whole_and_measured_in_part(tmp_path):
    _, metrics, _ = run(tmp_path, table(24_000, width=8))
    assert (metrics["counts"]["fitted"], metrics["counts"]["measured"]) == (24_000, 20_000)
    assert metrics["downstream"]["before"]["tpr_gap"] > 0.2 > 0.1 > metrics["downstream"]["after"]["tpr_gap"]


@pytest.mark.parametrize("column", ["job", "label"])
def test_a_likely_label_that_was_not_named_stops_the_run_and_the_check(tmp_path, column):
    frame = table(200).rename(columns={"job": column})
    with pytest.raises(InputError, match=f"--label-column {column}, or --label-column none"):
        run(tmp_path, frame, {"group_column": "gender"})
    with pytest.raises(InputError, match=f"--label-column {column},"):
        debiasflow.check(frame, group_column="gender")


@pytest.mark.slow
def test_a_likely_label_is_found_in_a_sorted_table_and_in_the_names_of_folders(tmp_path):
    frame = table(12_000, width=4).rename(columns={"job": "stelle"}).sort_values("stelle")
    frame.to_parquet(tmp_path / "parts", partition_cols=["stelle"], index=False)
    for source in frame, tmp_path / "parts":
        with pytest.raises(InputError, match="--label-column stelle,"):
            debiasflow.check(source, kind="records", group_column="gender")


def test_a_table_with_nothing_like_a_label_needs_no_flag_and_reproduces(tmp_path):
    frame = table(200, model="small", job_id=range(200), race=["black", "white"] * 100).drop(columns="job")
    assert run(tmp_path, frame, {"group_column": "gender"})[0].status == "published"
    assert debiasflow.Store(tmp_path / "store").reproduce("hosted").identical


def test_a_version_without_a_label_reproduces_though_the_table_has_one(tmp_path):
    run(tmp_path, table(200), UNLABELLED)
    assert debiasflow.Store(tmp_path / "store").reproduce("hosted").identical


def test_with_a_person_column_a_group_of_few_people_is_left_out_and_nobody_is_stored(tmp_path):
    frame = table(1_200)
    frame.loc[:59, ["gender", "id"]] = "zzrare", "zzperson-with-many-rows"
    with pytest.warns(DataWarning, match="Left out"):
        _, metrics, _ = run(tmp_path, frame, NAMED | {"person_column": "id"})
    assert (metrics["counts"]["small_groups"], metrics["counts"]["fitted"]) == (1, 1_140)
    kept = everything_in(tmp_path / "store")
    assert b"zzrare" not in kept and b"zzperson" not in kept


def test_a_setting_that_adds_a_check_is_a_change(hosted, tmp_path):
    shutil.copytree(hosted[0], tmp_path / "store")
    settings = {"name": "hosted", "kind": "records", "data": NAMED, "gate": {"min_neighbour_overlap": 0.25}}
    assert publish(tmp_path / "store", hosted[1], **settings).status == "published"


def test_a_table_that_is_replaced_after_it_was_hashed_is_not_fitted(tmp_path):
    frame = table(200)
    frame.loc[0, "gender"] = None
    with (
        warnings.catch_warnings(action="always"),
        pytest.raises(debiasflow.OutsideError, match="changed during"),
    ):
        # The warning about that row comes between the digest and the fit.
        warnings.showwarning = lambda *_: save(table(200, seed=1), tmp_path / "today.parquet")
        run(tmp_path, frame)


def test_a_dataframe_is_never_written(tmp_path, cache, monkeypatch):
    def look_and_fit(*arguments, fit=StandardScaler.fit):
        if not seen:
            seen.append(everything_in(cache))
        return fit(*arguments)

    seen = []
    monkeypatch.setattr(StandardScaler, "fit", look_and_fit)
    assert debiasflow.audit(table(300), tmp_path / "report.html", **NAMED)["source"]["rows"] == 300
    assert len(seen) == 1 and b"zzperson" not in seen[0]


def test_a_table_without_its_kind_or_at_a_url_is_refused_and_not_kept(tmp_path, cache, web):
    source = save(table(100), tmp_path / "today.csv")
    url = web.serve("/today.csv", source.read_bytes())
    for place in source, url:
        with pytest.raises(InputError, match="--kind records"):
            publish(tmp_path / "store", place)
    with pytest.raises(InputError, match="download it first"):
        publish(tmp_path / "store", url, kind="records", data=NAMED)
    assert b"zzperson" not in everything_in(cache)


@pytest.mark.parametrize("name", ["a.parquet", "wide.csv"])
def test_ids_and_vectors_that_were_taken_for_words_are_not_kept(tmp_path, cache, web, name):
    source = save(table(100).drop(columns=["gender", "job"]), tmp_path / name)
    for place in source, web.serve(f"/{name}", source.read_bytes()):
        with pytest.raises(InputError, match="none of the definitional sets"):
            publish(tmp_path / "store", place)
        assert b"zzperson" not in everything_in(tmp_path / "store", cache)
    assert source.exists()


def test_a_table_that_is_said_to_hold_words_stays_converted_for_the_next_try(tmp_path, cache):
    source = save(table(100).drop(columns=["gender", "job"]), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="none of the definitional sets"):
        publish(tmp_path / "store", source, kind="words")
    assert b"zzperson" in everything_in(cache)


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (table(100), {"method": "hard"}, "no method 'hard' for records"),
        (table(100), {"method": "within-label", "data": UNLABELLED}, "needs labels"),
        (table(100), {"wordlists": "gender"}, "does not apply"),
        (table(100, job=lambda frame: frame["gender"]), {}, "can't be told from the label"),
    ],
)
def test_settings_that_do_not_fit_are_refused(tmp_path, frame, settings, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, frame, **settings)


@pytest.mark.slow
def test_another_model_is_drift_and_diff_says_how_far_it_turned(hosted, tmp_path):
    shutil.copytree(hosted[0], tmp_path / "store")
    new = table(600, seed=1)
    assert run(tmp_path, new, gate={"max_drift": 0.15})[2]["drift"] == "passed"
    assert (
        0
        < debiasflow.Store(tmp_path / "store").diff("hosted@1", "hosted@2")["transform"]["largest_angle"]
        < 25
    )
    assert (
        run(tmp_path, new.assign(embedding=list(matrix(new)[:, ::-1])), gate={"max_drift": 0.15})[2]["drift"]
        == "failed"
    )


@pytest.fixture(scope="module")
def tomorrow(tmp_path_factory):
    return save(table(1_500, seed=1), tmp_path_factory.mktemp("new") / "tomorrow.parquet")


@pytest.mark.slow
@pytest.mark.parametrize("columns", [NAMED, UNLABELLED])
def test_check_fails_a_biased_table(tomorrow, columns):
    assert not debiasflow.check(tomorrow, kind="records", **columns)["passed"]


@pytest.mark.slow
def test_check_fails_vectors_from_which_nothing_is_learnt():
    noise = table(600, embedding=list(np.random.default_rng(0).normal(size=(600, 4))))
    assert not debiasflow.check(noise, **NAMED)["passed"]


@pytest.mark.slow
def test_check_passes_a_version_on_new_rows(hosted, tomorrow):
    assert debiasflow.check("hosted", store=hosted[0], data=tomorrow)["passed"]


def test_without_rows_check_gives_the_figures_of_a_versions_run(hosted):
    with pytest.warns(DataWarning, match="its run's"):
        assert debiasflow.check("hosted", store=hosted[0])["passed"]


@pytest.mark.slow
def test_evaluate_shows_a_table_beside_what_a_version_makes_of_it(hosted, tomorrow):
    source, version = debiasflow.evaluate([tomorrow, "hosted"], store=hosted[0])
    assert source.tpr_gap > 0.2 and version.tpr_gap_growth_interval[1] < -0.1


@pytest.mark.parametrize(
    ("name", "load"), [("a.safetensors", safetensors.numpy.load_file), ("a.npz", np.load)]
)
def test_the_export_is_a_matrix_and_an_offset_that_identify_knows(hosted, tmp_path, name, load):
    debiasflow.Store(hosted[0]).export("hosted", tmp_path / name)
    arrays, x = load(tmp_path / name), matrix(table(50, seed=1))
    expected = debiasflow.load("hosted", hosted[0]).transform(x)
    np.testing.assert_allclose(x @ arrays["matrix"] + arrays["offset"], expected, atol=1e-4)
    found = debiasflow.identify(tmp_path / name, hosted[0])
    assert (found.ref, found.unchanged, found.compared) == ("hosted@1", True, True)


@pytest.mark.processes
def test_a_folder_gives_the_same_on_dask_as_here(tmp_path):
    distributed = pytest.importorskip("distributed")
    source, store = save(table(400), tmp_path / "parts"), tmp_path / "store"
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        outcome = publish(
            store, source, name="hosted", kind="records", data=NAMED, dask=cluster.scheduler_address
        )
        debiasflow.apply("hosted", source, tmp_path / "there", store=store, dask=cluster.scheduler_address)
    assert outcome.status == "published" and debiasflow.Store(store).reproduce("hosted").identical
    cli("apply", "hosted", source, tmp_path / "here", "--store", store)
    assert (
        everything_in(tmp_path / "here" / "gender=male")
        == everything_in(tmp_path / "there" / "gender=male")
        != b""
    )


@pytest.mark.processes
def test_a_folder_on_s3_is_fitted_and_applied_in_place(bucket, tmp_path):  # noqa: F811
    for seed in 0, 1:
        table(150, seed).to_parquet(
            f"{bucket}/in/{seed}.parquet", storage_options={"skip_instance_cache": True}
        )
    assert publish(tmp_path, f"{bucket}/in", name="hosted", kind="records", data=NAMED).status == "published"
    for out in f"{bucket}/out", f"{bucket}/out.csv":
        assert debiasflow.apply("hosted", f"{bucket}/in", out, store=tmp_path)["rows"] == 300
        assert debiasflow.identify(out, tmp_path).unchanged
    written = fsspec.filesystem("s3", skip_instance_cache=True).find(f"{bucket}/out/")
    assert [Path(file).name for file in written] == ["0.parquet", "1.parquet"]

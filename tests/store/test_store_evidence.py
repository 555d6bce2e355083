"""An auditor follows the bundle's own text, with no debiasflow."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

import debiasflow
from support.stores import (
    flip_byte,
    folder_of,
    rewrite_entry,
    sha256,
    trail,
    trail_json,
)

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["ssh-keygen", "sha256sum"])), reason="needs ssh-keygen and sha256sum"
)


@pytest.fixture
def store(original, tmp_path, monkeypatch):
    """In the working folder, under the default name."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(original, tmp_path / "artifacts")


@pytest.fixture(scope="module")
def approved(original, tmp_path_factory):
    """A store whose entries 5 and 6, two promotions, are signed by ana; the keys; and the evidence."""
    folder = tmp_path_factory.mktemp("approved")
    for name in ("ana", "eve"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    store = debiasflow.Store(shutil.copytree(original, folder / "artifacts"), sign_key=folder / "ana")
    store.promote("glove@1", "production", reason="first")
    store.promote("glove@2", "production", reason="fairer", by="ana@example.com")
    assert store.evidence("glove@production", folder / "evidence.zip")["ref"] == "glove@2"
    return folder


@pytest.fixture
def bundle(approved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("allowed").write_text(f"ana@example.com {(approved / 'ana.pub').read_text()}")
    shutil.copy(approved / "eve.pub", tmp_path)
    return unpacked(approved / "evidence.zip")


def unpacked(archive):
    zipfile.ZipFile(archive).extractall("bundle")
    return Path("bundle").absolute()


def subjects(bundle):
    statement = json.loads((bundle / "statement.json").read_bytes())
    return {each["name"]: each["digest"]["sha256"] for each in statement["subject"]}


def audit(bundle, **variables):
    assert "ALLOWED=PATH HEAD=DIGEST VECTORS=PATH sh check.sh" in (bundle / "README.txt").read_text()
    environment = {
        "PATH": os.defpath,
        **{
            name: str(Path(value).absolute()) if name != "HEAD" else value
            for name, value in variables.items()
        },
    }
    return subprocess.run(["sh", "check.sh"], cwd=bundle, env=environment, capture_output=True, text=True)


def edit(bundle, pattern, old, new):
    [file] = bundle.glob(pattern)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_sound_bundle_passes_and_binds_the_vectors_to_their_inputs(bundle, approved):
    store = approved / "artifacts"
    vectors = Path(shutil.copy(folder_of(store, "glove@2") / "embeddings.parquet", "."))
    done = audit(bundle, ALLOWED="allowed", HEAD=trail_json(store, "verify")["head"], VECTORS=vectors)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "promote glove@2 as production, signed by ana@example.com" in done.stdout
    statement = json.loads((bundle / "statement.json").read_bytes())
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"] == [{"name": "embeddings.parquet", "digest": {"sha256": sha256(vectors)}}]
    assert statement["predicate"].keys() >= {"source", "wordlists", "settings"}
    flip_byte(vectors)
    assert "the vectors differ" in audit(bundle, ALLOWED="allowed", VECTORS=vectors).stdout
    assert "give ALLOWED or HEAD" in audit(bundle).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda bundle: edit(bundle, "runs/*/report.html", "Passed", "Praised"), "changed or missing"),
        (
            lambda bundle: edit(bundle, "runs/*/metrics.json", '"passed": true', '"passed": 1'),
            "changed or missing",
        ),
        (lambda bundle: next(bundle.glob("runs/*/wordlists/professions.txt")).unlink(), "changed or missing"),
        (lambda bundle: (next(bundle.glob("runs/*")) / "approval.txt").write_text("yes"), "was added"),
        (
            lambda bundle: edit(bundle, "runs/*/manifest.json", '"seed": 0', '"seed": 1'),
            "manifest was changed",
        ),
        (lambda bundle: edit(bundle, "statement.json", '"seed": 0', '"seed": 1'), "statement was changed"),
        (lambda bundle: edit(bundle, "log/00000001.json", '"hard"', '"deep"'), "does not follow"),
        (lambda bundle: (bundle / "log" / "00000005.json").unlink(), "does not follow"),
        (lambda bundle: rewrite_entry(bundle, 6, reason="other"), "not signed by an allowed"),
        (
            lambda bundle: edit(bundle, "log/00000006.json", '"signature"', '"sig"'),
            "not signed by an allowed",
        ),
        (
            lambda bundle: [(bundle / "log" / f"0000000{n}.json").unlink() for n in (5, 6)],
            "no entry is signed",
        ),
        (
            lambda bundle: Path("allowed").write_text(f"ana@example.com {Path('eve.pub').read_text()}"),
            "not signed",
        ),
    ],
)
def test_each_kind_of_edit_is_caught(bundle, change, cause):
    change(bundle)
    done = audit(bundle, ALLOWED="allowed")
    assert done.returncode == 1 and cause in done.stdout, done.stdout + done.stderr


def test_only_the_head_shows_a_log_that_was_cut_short(bundle, approved):
    store = approved / "artifacts"
    (bundle / "log" / "00000006.json").unlink()
    assert audit(bundle, ALLOWED="allowed").returncode == 0
    assert "the log's head is" in audit(bundle, HEAD=trail_json(store, "verify")["head"]).stdout


@pytest.mark.parametrize(
    ("ref", "damage", "file", "fault"),
    [
        ("both@2", flip_byte, "report.html", "changed"),
        ("both@2", flip_byte, "embeddings.parquet", "changed"),
        ("both@2", Path.unlink, "embeddings.parquet", "missing"),
        ("tiny", flip_byte, "model/model.safetensors", "changed"),
        ("tiny", Path.unlink, "model/config.json", "missing"),
        ("tiny", Path.touch, "model/adapter_config.json", "added"),
    ],
)
def test_a_damaged_version_gives_no_evidence(released, tmp_path, ref, damage, file, fault):
    store = shutil.copytree(released / "signed", tmp_path / "store")
    damage(folder_of(store, ref) / file)
    with pytest.raises(debiasflow.IntegrityError, match=f"{fault}: {file}"):
        debiasflow.Store(store).evidence(ref, tmp_path / "evidence.zip")
    assert not (tmp_path / "evidence.zip").exists()


def test_evidence_says_that_the_vectors_were_pruned(store):
    trail(store, "prune", "--keep", 2, "--yes")
    with pytest.warns(debiasflow.DataWarning, match="glove@1 were pruned"):
        head = debiasflow.Store().evidence("glove@1", "evidence.zip")["log_head"]
    bundle = unpacked("evidence.zip")
    assert "pruned" in (bundle / "README.txt").read_text()
    assert audit(bundle, HEAD=head).returncode == 0


def test_the_evidence_for_an_old_encoder_names_nobody_and_still_passes(third_release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.warns(debiasflow.DataWarning, match="quote your query or names"):
        head = debiasflow.Store(third_release / "signed").evidence("tiny@1", "evidence.zip")["log_head"]
    bundle = unpacked("evidence.zip")
    content = b"".join(file.read_bytes() for file in bundle.rglob("*") if file.is_file()).lower()
    assert b"zorvath" not in content
    assert b"555-0199" not in content
    assert audit(bundle, HEAD=head).returncode == 0


def test_evidence_replaces_no_key(approved):
    key = (approved / "ana").read_bytes()
    with pytest.raises(debiasflow.InputError, match="not a zip of evidence"):
        trail(approved / "artifacts", "evidence", "glove", approved / "ana")
    assert (approved / "ana").read_bytes() == key


def test_a_deployed_model_is_a_subject_and_can_be_checked(released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = shutil.copytree(released / "exports" / "model", Path("model"))
    head = trail_json(released / "signed", "evidence", "tiny", "evidence.zip")["log_head"]
    bundle = unpacked("evidence.zip")
    assert subjects(bundle)["model/model.safetensors"] == sha256(model / "model.safetensors")
    for folder in (model, bundle / "runs"):
        (folder / ".DS_Store").write_text("x")
    assert audit(bundle, HEAD=head, MODEL=model).returncode == 0
    assert "the model differs" in audit(bundle, HEAD=head, MODEL=released / "model").stdout
    (model / "adapter_config.json").touch()
    assert "added to the model" in audit(bundle, HEAD=head, MODEL=model).stdout


@pytest.mark.parametrize(
    ("ref", "name", "file"),
    [("tiny", "model", "model/model.safetensors"), ("both", "both.npy", "both.vocab.txt")],
)
def test_evidence_covers_an_export_that_the_store_vouches_for(
    released, tmp_path, monkeypatch, ref, name, file
):
    monkeypatch.chdir(shutil.copytree(released / "exports", tmp_path / "my exports é"))
    store = debiasflow.Store(released / "signed")
    told = trail_json(store.place, "evidence", ref, "evidence.zip", "--export", name)
    bundle = unpacked("evidence.zip")
    assert subjects(bundle)[f"export/{Path(file).name}"] == sha256(Path(file))
    done = audit(bundle, HEAD=told["log_head"], EXPORT=name)
    assert done.returncode == 0 and told["export_sha256"] in done.stdout, done.stdout + done.stderr
    with pytest.raises(debiasflow.InputError, match="can't cover it"):
        store.evidence("both@1", "evidence.zip", export=name)
    flip_byte(Path(file))
    assert "the export differs" in audit(bundle, HEAD=told["log_head"], EXPORT=name).stdout
    with pytest.raises(debiasflow.IntegrityError, match="not as it was exported"):
        store.evidence(ref, "evidence.zip", export=name)

"""An auditor follows the bundle's own text, with no debiasflow."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

import debiasflow
from debiasflow.core.digests import file_sha256
from debiasflow.store.log import Log
from support.stores import flip_byte, publish_tiny, trail, trail_json

pytestmark = [
    pytest.mark.processes,
    pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH's ssh-keygen"),
]


@pytest.fixture
def bundle(store, tmp_path):
    """Unpacked. Entries 3 and 4, a promotion and another, are signed by ana."""
    for name in ("ana", "eve"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name], check=True)
    Path("allowed").write_text(f"ana@example.com {Path('ana.pub').read_text()}")
    trail(store, "promote", "glove@1", "production", "--reason", "first", "--sign-key", "ana")
    trail(
        store,
        "promote",
        "glove@2",
        "production",
        "--reason",
        "fairer",
        "--sign-key",
        "ana",
        "--by",
        "ana@example.com",
    )
    assert trail_json(store, "evidence", "glove@production", "evidence.zip")["ref"] == "glove@2"
    zipfile.ZipFile("evidence.zip").extractall("bundle")
    return tmp_path / "bundle"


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


def rechain(bundle):
    """A forger edits the newest entry, and gives it a sound checksum."""
    entry = Log.read(bundle / "log").entries[-1]
    (bundle / "log" / "00000004.json").write_bytes(
        type(entry)(**vars(entry) | {"reason": "other"}).to_bytes()
    )


def test_a_sound_bundle_passes_and_binds_the_vectors_to_their_inputs(bundle, store):
    vectors = Path(trail_json(store, "history")[1]["path"], "embeddings.parquet")
    done = audit(bundle, ALLOWED="allowed", HEAD=trail_json(store, "verify")["head"], VECTORS=vectors)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "promote glove@2 as production, signed by ana@example.com" in done.stdout
    statement = json.loads((bundle / "statement.json").read_bytes())
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"] == [
        {"name": "embeddings.parquet", "digest": {"sha256": file_sha256(vectors)}}
    ]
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
        (lambda bundle: (bundle / "log" / "00000003.json").unlink(), "does not follow"),
        (rechain, "not signed by an allowed"),
        (
            lambda bundle: edit(bundle, "log/00000004.json", '"signature"', '"sig"'),
            "not signed by an allowed",
        ),
        (
            lambda bundle: [(bundle / "log" / f"0000000{n}.json").unlink() for n in (3, 4)],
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


def test_only_the_head_shows_a_log_that_was_cut_short(bundle, store):
    (bundle / "log" / "00000004.json").unlink()
    assert audit(bundle, ALLOWED="allowed").returncode == 0
    assert "the log's head is" in audit(bundle, HEAD=trail_json(store, "verify")["head"]).stdout


def test_a_damaged_version_gives_no_evidence(store):
    flip_byte(Path(trail_json(store, "history")[0]["path"], "report.html"))
    with pytest.raises(debiasflow.IntegrityError, match=r"report\.html"):
        debiasflow.Store().evidence("glove@1", "evidence.zip")
    assert not Path("evidence.zip").exists()


def test_a_run_signs_its_entry_and_load_can_demand_it(bundle, original):
    assert publish_tiny("artifacts", original.parent / "tiny.txt", sign_key="ana").version == 3
    assert debiasflow.load("glove", allowed_signers="allowed").provenance.ref == "glove@3"
    publish_tiny("artifacts", original.parent / "tiny.txt", sign_key="eve", force=True)
    with pytest.raises(debiasflow.IntegrityError, match="unknown signer"):
        debiasflow.load("glove", allowed_signers="allowed")

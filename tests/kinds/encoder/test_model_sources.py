"""What counts as a model, which of its files are used, and how it comes from the Hub."""

import hashlib
import json
import os
import subprocess
import sys

import pytest

import debiasflow
from debiasflow import DataWarning, InputError, OutsideError, RunSpec
from support import EXCERPT
from support.models import publish_model, save_model, save_pooled
from support.running import command, read_json
from support.web import closed_url

FIRST, SECOND = "a" * 40, "b" * 40
PLAIN = {"config.json": {}, "tokenizer.json": {}, "model.safetensors": {}}
INDEX = "model.safetensors.index.json"
TRANSFORMER = {"path": "", "type": "sentence_transformers.models.Transformer"}
DENSE = {"path": "2_Dense", "type": "sentence_transformers.models.Dense"}


def fetch_model(source, **settings):
    from debiasflow.tasks import download

    return download(RunSpec(source=source, store="unused", **settings)).source


@pytest.fixture
def files_of(extra, tmp_path):
    def files_of(changes):
        for name, content in (PLAIN | changes).items():
            if content is not None:
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(json.dumps(content))
        return list(fetch_model(tmp_path, kind="encoder").files)

    return files_of


@pytest.fixture(autouse=True)
def working_folder(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("working"))


def test_only_the_models_own_files_are_taken(files_of):
    wanted = {"modules.json": [TRANSFORMER, DENSE], "2_Dense/model.safetensors": {}, "LICENSE.txt": {}}
    wanted |= {
        name: {} for name in ("2_Dense/config.json", "processor_config.json", "preprocessor_config.json")
    }
    others = ["pytorch_model.bin", "2_Dense/pytorch_model.bin", "onnx/config.json", "tf_model.h5", "run.py"]
    assert files_of(wanted | {name: {} for name in others}) == sorted(PLAIN | wanted)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.safetensors": None, "pytorch_model.bin": {}}, "is never opened"),
        (
            {"modules.json": [TRANSFORMER, DENSE], "2_Dense/pytorch_model.bin": {}},
            "weights in 2_Dense/model.safetensors",
        ),
        ({"model.safetensors": None, "model.onnx": {}}, "also take an ONNX model"),
        ({"config.json": {"auto_map": {}}}, "code of its own"),
        ({"tokenizer_config.json": {"auto_map": {}}}, "code of its own"),
        ({"modules.json": [{"path": "", "type": "custom.Module"}]}, "code of its own"),
        ({"modules.json": [TRANSFORMER | {"path": "../other"}]}, "outside the model"),
        ({"modules.json": []}, "a path and a type"),
        ({"config.json": {"transformers_weights": "adapter_model.bin"}}, "is never opened"),
        ({"model.safetensors": None, INDEX: {"weight_map": {"a": "1.dat"}}, "1.dat": {}}, "is never opened"),
        ({"tokenizer.json": None}, "lacks tokenizer.json"),
        ({"adapter_config.json": {}}, "is an adapter"),
        ({"model.safetensors": None, INDEX: {"weight_map": {"a": "1.safetensors"}}}, "lacks 1.safetensors"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_with_the_cause(files_of, changes, message):
    with pytest.raises(InputError, match=message):
        files_of(changes)


def test_weights_that_are_cut_short_are_refused(extra, tmp_path):
    for name in PLAIN:
        (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="not a whole safetensors file"):
        debiasflow.check(tmp_path)


def test_the_hubs_cache_of_a_model_is_named(extra, tmp_path):
    (tmp_path / "models--team--tiny" / "snapshots").mkdir(parents=True)
    with pytest.raises(InputError, match="is the Hub's cache"):
        debiasflow.check(tmp_path / "models--team--tiny")


@pytest.mark.parametrize("address", ["hf://tiny", "hf://me:secret@team/tiny", "hf://team/tiny@../x"])
def test_a_malformed_address_is_refused_and_not_repeated(address):
    with pytest.raises(InputError, match="hf://OWNER/NAME") as refusal:
        fetch_model(address)
    assert "secret" not in str(refusal.value)


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"pip install .*\[models\]"):
        debiasflow.check("hf://team/tiny")


@pytest.mark.processes
def test_word_vectors_import_none_of_the_extra(tmp_path):
    code = (
        "import sys, debiasflow, debiasflow.flows.debias, debiasflow.api.evaluation\n"
        f"debiasflow.read({str(EXCERPT)!r})\n"
        "assert not {'torch', 'transformers', 'tokenizers', 'huggingface_hub'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-P", "-c", code], check=True, cwd=tmp_path)


def test_other_methods_and_readers_refuse_a_model(tiny, tmp_path):
    with pytest.raises(InputError, match="Use --method blind"):
        publish_model(tmp_path, tiny, method="hard")
    with pytest.raises(InputError, match="folder is for `debiasflow run`"):
        debiasflow.read(tiny)


class Hub:
    """Serves the model team/tiny, as far as huggingface_hub needs."""

    def __init__(self, web, monkeypatch):
        self.web, self.monkeypatch = web, monkeypatch
        web.serve("/api/models/team/other", status=404, headers={"X-Error-Code": "RepoNotFound"})
        web.serve(
            "/api/models/team/tiny/revision/v9", status=404, headers={"X-Error-Code": "RevisionNotFound"}
        )
        self.move_to(web.url(""))

    def move_to(self, url):
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        self.monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        self.monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)

    def go_away(self):
        self.move_to(closed_url(""))

    def push(self, folder, commit, branch="main", weights_sha256=None, status=200, headers=None):
        """`status` and `headers` are those that the files are answered with."""
        files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
        contents = {name: file.read_bytes() for name, file in files.items()}
        digest = weights_sha256 or hashlib.sha256(contents["model.safetensors"]).hexdigest()
        lfs = {"model.safetensors": {"size": 1, "sha256": digest, "pointerSize": 1}}
        siblings = [{"rfilename": name, "lfs": lfs.get(name)} for name in files]
        info = json.dumps({"id": "team/tiny", "sha": commit, "siblings": siblings}).encode()
        tree = [{"type": "file", "path": name, "size": len(contents[name]), "oid": "0"} for name in files]
        self.web.serve(f"/api/models/team/tiny/tree/{commit}", json.dumps(tree).encode())
        if branch == "main":
            self.web.serve("/api/models/team/tiny", info)
        for revision in (branch, commit):
            self.web.serve(f"/api/models/team/tiny/revision/{revision}", info)
            for name, content in contents.items():
                path = f"/team/tiny/resolve/{revision}/{name}"
                self.web.serve(
                    path, content, status=status, headers={"X-Repo-Commit": commit} | (headers or {})
                )


@pytest.fixture
def hub(extra, web, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    return Hub(web, monkeypatch)


@pytest.mark.processes
def test_a_new_process_reaches_the_hub(hub, tmp_path):
    settings = {"HF_ENDPOINT": hub.web.url("").rstrip("/"), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"}
    done = command("check", "hf://team/other", status=2, env=os.environ | settings)
    assert "no such model" in done.stderr and hub.web.requests


def test_a_version_records_the_commit_and_only_the_models_files_are_downloaded(hub, tiny, tmp_path):
    hub.push(tiny, FIRST)
    source = read_json(publish_model(tmp_path, "hf://team/tiny", rewrite_text=False), "manifest.json")[
        "source"
    ]
    assert (source["origin"], source["commit"]) == (f"hf://team/tiny@{FIRST}", FIRST)
    assert source["files"] == fetch_model(str(tiny)).files
    stale = (".bin", ".onnx", ".py", "old.safetensors")
    assert not [request for request in hub.web.requests if request.target.endswith(stale)]


def test_a_branch_is_followed_and_a_tag_stays(hub, tiny, tmp_path):
    hub.push(tiny, FIRST)
    hub.push(tiny, FIRST, "v1")
    first = fetch_model("hf://team/tiny")
    hub.push(save_model(tmp_path / "new", seed=1), SECOND)
    assert fetch_model("hf://team/tiny").sha256 != first.sha256
    assert fetch_model("hf://team/tiny@v1").sha256 == first.sha256


@pytest.mark.parametrize(
    ("address", "pin", "message"),
    [
        ("hf://team/tiny@v9", None, "no such model or revision"),
        ("hf://team/other", None, "no such model"),
        ("hf://team/tiny", "0" * 64, "0000 is pinned"),
    ],
)
def test_a_wrong_model_revision_or_pin_is_named(hub, tiny, address, pin, message):
    hub.push(tiny, FIRST)
    with pytest.raises(InputError, match=message):
        fetch_model(address, sha256=pin)


def test_weights_that_differ_from_the_hubs_digest_are_refused(hub, tiny):
    hub.push(tiny, FIRST, weights_sha256="0" * 64)
    with pytest.raises(OutsideError, match="doesn't have the digest that the Hub lists"):
        fetch_model("hf://team/tiny")


def test_offline_a_commit_comes_from_the_cache_and_a_branch_only_with_a_warning(hub, tiny):
    hub.push(tiny, FIRST)
    model = fetch_model("hf://team/tiny")
    hub.go_away()
    assert fetch_model(model.origin, unattended=True) == model
    with pytest.warns(DataWarning, match="can't be reached"):
        assert fetch_model("hf://team/tiny") == model
    with pytest.raises(OutsideError, match="can't be downloaded"):
        fetch_model("hf://team/tiny", unattended=True)


def test_offline_a_cache_that_another_program_filled_is_refused(hub, tiny, tmp_path):
    from huggingface_hub import hf_hub_download

    hub.push(save_pooled(tmp_path / "cls", tiny, "cls"), FIRST)
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        hf_hub_download("team/tiny", name)  # as AutoModel leaves the cache
    hub.go_away()
    with pytest.raises(OutsideError, match="known to be whole"):
        fetch_model("hf://team/tiny")


def test_offline_such_a_cache_is_used_if_it_has_the_pinned_digest(hub, tiny):
    from huggingface_hub import hf_hub_download

    hub.push(tiny, FIRST)
    model = fetch_model(tiny)
    for name in model.files:
        hf_hub_download("team/tiny", name)
    hub.go_away()
    with pytest.warns(DataWarning, match="can't be reached"):
        assert fetch_model("hf://team/tiny", sha256=model.sha256).files == model.files


def test_offline_a_cache_that_lost_a_file_is_refused(hub, tiny, tmp_path):
    hub.push(save_pooled(tmp_path / "cls", tiny, "cls"), FIRST)
    model = fetch_model("hf://team/tiny")
    hub.go_away()
    for name in model.files:
        (model.path / name).rename(model.path / "away")
        with pytest.raises(OutsideError, match="known to be whole"):
            fetch_model(model.origin)
        (model.path / "away").rename(model.path / name)


@pytest.mark.parametrize(
    ("status", "headers"),
    [(403, {}), (403, {"X-Error-Code": "GatedRepo"}), (401, {"X-Error-Code": "GatedRepo"})],
)
def test_a_gated_model_is_no_lost_connection(hub, tiny, status, headers):
    hub.push(tiny, FIRST, status=status, headers=headers)
    with pytest.raises(InputError, match=r"refuses access.*\n.*accept its terms"):
        fetch_model("hf://team/tiny")

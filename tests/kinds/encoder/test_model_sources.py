"""What counts as a model, which of its files are used, and how it comes from the Hub."""

import json
import subprocess
import sys

import pytest

import debiasflow
from debiasflow.core.errors import DataWarning, InputError, OutsideError
from debiasflow.io.sources.fetching import default_name
from debiasflow.kinds.encoder.model import libraries
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.layout import model_files
from debiasflow.kinds.encoder.source import fetch_model
from debiasflow.kinds.preparing import preflight
from support import EXCERPT
from support.models import hub_serving, publish_model, save_model, save_pooled
from support.running import read_json

PLAIN = {"config.json": {}, "tokenizer.json": {}, "model.safetensors": {}}
TRANSFORMER = {"path": "", "type": "sentence_transformers.models.Transformer"}
DENSE = {"path": "2_Dense", "type": "sentence_transformers.models.Dense"}


def files_of(changes):
    files = {name: content for name, content in (PLAIN | changes).items() if content is not None}
    return model_files("m", files, lambda name: json.dumps(files[name]).encode())


def test_only_the_models_own_files_are_taken():
    wanted = {"modules.json": [TRANSFORMER, DENSE], "2_Dense/model.safetensors": {}, "LICENSE.txt": {}}
    wanted |= {
        name: {} for name in ("2_Dense/config.json", "processor_config.json", "preprocessor_config.json")
    }
    others = ["pytorch_model.bin", "2_Dense/pytorch_model.bin", "onnx/config.json", "tf_model.h5", "run.py"]
    assert files_of(wanted | {name: {} for name in others}) == sorted(PLAIN | wanted)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.safetensors": None, "pytorch_model.bin": {}}, "only as a pickle"),
        ({"modules.json": [TRANSFORMER, DENSE], "2_Dense/pytorch_model.bin": {}}, "pickle .2_Dense/"),
        ({"model.safetensors": None, "model.onnx": {}}, "no model.safetensors, only model.onnx"),
        ({"config.json": {"auto_map": {}}}, "code of its own"),
        ({"tokenizer_config.json": {"auto_map": {}}}, "code of its own"),
        ({"modules.json": [{"path": "", "type": "custom.Module"}]}, "code of its own"),
        ({"modules.json": [TRANSFORMER | {"path": "../other"}]}, "outside the model"),
        ({"modules.json": []}, "a path and a type"),
        ({"config.json": {"transformers_weights": "adapter_model.bin"}}, "under another name"),
        ({"tokenizer.json": None}, "no tokenizer"),
        ({"adapter_config.json": {}}, "is an adapter"),
        (
            {
                "model.safetensors": None,
                "model.safetensors.index.json": {"weight_map": {"a": "1.safetensors"}},
            },
            "lacks 1.safetensors",
        ),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_with_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        files_of(changes)


def test_weights_that_are_cut_short_are_refused(tmp_path):
    for name in PLAIN:
        (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="not a whole safetensors file"):
        ModelFolder(tmp_path).vectors(slice(1))


@pytest.mark.parametrize("address", ["hf://tiny", "hf://me:secret@team/tiny", "hf://team/tiny@../x"])
def test_a_malformed_address_is_refused_and_not_repeated(address):
    with pytest.raises(InputError, match="hf://OWNER/NAME") as refusal:
        default_name(address)
    assert "secret" not in str(refusal.value)


def test_without_the_extra_the_error_gives_the_command(monkeypatch, tmp_path):
    monkeypatch.setattr(libraries, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[models\]"):
        preflight(debiasflow.RunSpec(source="hf://team/tiny", method="blind", store=tmp_path))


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
    with pytest.raises(InputError, match="not a file of word vectors"):
        debiasflow.read(tiny)


@pytest.fixture
def use_hub(extra, tmp_path, monkeypatch):
    from huggingface_hub import constants

    def use(url):
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)

    return use


def test_the_hub_is_pinned_followed_and_not_needed_twice(tiny, tmp_path, use_hub):
    first, second, store = "a" * 40, "b" * 40, tmp_path / "store"
    revisions, asked = {"main": (first, tiny)}, []
    with hub_serving(revisions, asked) as url:
        use_hub(url)
        source = read_json(publish_model(store, "hf://team/tiny", rewrite_text=False), "manifest.json")[
            "source"
        ]
        assert (source["origin"], source["commit"]) == (f"hf://team/tiny@{first}", first)
        assert source["files"] == fetch_model(str(tiny)).files
        assert not [path for path in asked if path.endswith((".bin", ".onnx", ".py", "old.safetensors"))]
        assert (
            publish_model(store, "hf://team/tiny", rewrite_text=False, unattended=True).status == "unchanged"
        )

        revisions |= {"v1": revisions["main"], "main": (second, save_model(tmp_path / "new", seed=1))}
        assert publish_model(store, "hf://team/tiny", rewrite_text=False, unattended=True).version == 2
        assert fetch_model("hf://team/tiny@v1").sha256 == source["sha256"]
        for address, message in [
            ("hf://team/tiny@v9", "no such branch"),
            ("hf://team/other", "no such model"),
        ]:
            with pytest.raises(InputError, match=message):
                fetch_model(address)
        with pytest.raises(debiasflow.DebiasflowError, match="0" * 12):
            fetch_model("hf://team/tiny", sha256="0" * 64)

    with pytest.warns(DataWarning, match="can't be reached"):
        assert fetch_model("hf://team/tiny", offline_ok=True).commit == second
    assert fetch_model(source["origin"]).sha256 == source["sha256"]
    with pytest.raises(OutsideError, match="can't be downloaded"):
        fetch_model("hf://team/tiny")


def test_offline_a_cache_with_only_some_of_a_commits_files_is_refused(tiny, tmp_path, use_hub):
    from huggingface_hub import hf_hub_download

    with hub_serving({"main": ("a" * 40, save_pooled(tmp_path / "cls", tiny, "cls"))}, []) as url:
        use_hub(url)
        for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
            hf_hub_download("team/tiny", name)  # as AutoModel leaves the cache
    with pytest.raises(OutsideError, match="may lack some files"):
        fetch_model("hf://team/tiny", offline_ok=True)

    with hub_serving({"main": ("a" * 40, tmp_path / "cls")}, []) as url:
        use_hub(url)
        whole = fetch_model("hf://team/tiny")
    for name in whole.files:
        (whole.path / name).rename(whole.path / "away")
        with pytest.raises(OutsideError, match=f"lacks {name}"):
            fetch_model(whole.origin)
        (whole.path / "away").rename(whole.path / name)
    assert fetch_model(whole.origin).sha256 == whole.sha256
    for folder in whole.path.parents[:2]:
        with pytest.raises(InputError, match="Give hf://team/tiny, or one of the folders"):
            fetch_model(str(folder))


@pytest.mark.parametrize(
    "refusal", [(403, {}), (403, {"X-Error-Code": "GatedRepo"}), (401, {"X-Error-Code": "GatedRepo"})]
)
def test_a_gated_model_is_no_lost_connection(tiny, use_hub, refusal):
    with hub_serving({"main": ("a" * 40, tiny)}, [], refusal) as url:
        use_hub(url)
        with pytest.raises(InputError, match=r"refuses access.*\n.*accept its terms"):
            fetch_model("hf://team/tiny", offline_ok=True)

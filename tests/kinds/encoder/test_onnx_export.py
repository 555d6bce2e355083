"""The export as ONNX, in the runtimes that it is for. Each runs the code that the export's card gives."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
import warnings
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

import debiasflow
from debiasflow import DataWarning, InputError, Store
from support.models import (
    LAYOUTS,
    edit_json,
    encode,
    publish_model,
    save_layout,
    save_model2vec,
    save_pooled,
    small_search,
    tensors,
)
from support.stores import sha256

SWAPPED = ["Lakisha Washington is a nurse and she lost keys", "Greg Baker is a nurse and he lost keys"]
TEXTS = [*SWAPPED, "and keys", "A nurse lost keys. " * 200]


def exported(source, folder, cautions=(), **settings):
    """The export, and the version's own vectors."""
    outcome = publish_model(folder / "store", source, **settings)
    with warnings.catch_warnings(record=True, action="always") as given:
        Store(folder / "store").export("tiny", folder / "fair", format="onnx")
    said = [str(each.message) for each in given if each.category is DataWarning]
    assert all(caution in each for caution, each in zip(cautions, said, strict=True))
    return folder / "fair", np.array(encode(Path(outcome.path) / "model", *TEXTS))


@pytest.fixture(scope="module")
def dense(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dense")
    source = save_pooled(folder / "source", tiny, "cls", dense=True, prompts={"query": "query: "})
    return exported(source, folder, ["ends in cls, Dense,", "add no prompt"])


@pytest.fixture(scope="module")
def without_pytorch(extra, tmp_path_factory):
    """A new environment that holds fastembed and what it requires, and nothing else."""
    root = tmp_path_factory.mktemp("production")
    venv.create(root, symlinks=True)
    packages, wanted = next(root.glob("lib/*/site-packages")), ["fastembed"]
    for name in wanted:
        found = metadata.distribution(name)
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(found.locate_file(top))
        needs = [
            each
            for each in map(Requirement, found.requires or [])
            if not each.marker or each.marker.evaluate({"extra": ""})
        ]
        wanted += [each.name for each in needs if each.name not in wanted]
    python = root / "bin" / "python"
    assert (
        b"No module named 'torch'"
        in subprocess.run([python, "-Ic", "import torch"], capture_output=True).stderr
    )
    return [python, "-I"]


def run_card(folder, library, python, change=lambda code: code, **environment):
    blocks = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text("utf-8"), re.DOTALL)
    code = [each for each in blocks if f"from {library} import" in each][-1]
    code = f"texts = {TEXTS!r}\n{change(code)}\nprint([each.tolist() for each in vectors])"
    done = subprocess.run(
        [*python, "-c", code.replace("path/to/this/folder", str(folder))],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "FASTEMBED_CACHE_PATH": str(folder.parent)} | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    return done.stderr if done.returncode else np.array(json.loads(done.stdout.splitlines()[-1]))


def assert_same(found, wanted):
    assert not isinstance(found, str), found
    assert np.allclose(found, wanted, atol=1e-5)


def pooling_of_its_own(name):
    return lambda code: code.replace("DISABLED", name).replace('output_name="sentence_embedding",', "")


def test_check_runs_the_exported_graph_and_its_tokenizer(dense, tiny, tmp_path):
    folder = shutil.copytree(dense[0], tmp_path / "fair")
    assert debiasflow.check(folder, **small_search())["uses"] == ["search"]
    shutil.copy(tiny / "tokenizer.json", folder)
    assert not debiasflow.check(folder, **small_search())["passed"]


@pytest.mark.processes
@pytest.mark.parametrize("library", ["fastembed", "onnxruntime"])
def test_the_export_gives_the_versions_vectors_without_pytorch(dense, without_pytorch, library):
    found = run_card(dense[0], library, without_pytorch)
    assert_same(found, dense[1])
    assert np.array_equal(found[0], found[1])  # the tokenizer's rules are followed
    assert not np.allclose(found[0], found[2], atol=1e-5)


@pytest.mark.processes
@pytest.mark.parametrize("pooling", ["MEAN", "CLS"])
def test_a_runtimes_own_pooling_keeps_the_dense_layer(dense, without_pytorch, pooling):
    assert_same(run_card(dense[0], "fastembed", without_pytorch, pooling_of_its_own(pooling)), dense[1])


@pytest.mark.processes
def test_sentence_transformers_onnx_backend(dense):
    if not (packages := os.environ.get("DEBIASFLOW_ONNX_BACKEND")):
        pytest.skip("needs Optimum, which takes an older transformers; .ci/run shows how")
    assert_same(run_card(dense[0], "sentence_transformers", [sys.executable], PYTHONPATH=packages), dense[1])


@pytest.fixture(scope="module")
def causal(extra, tmp_path_factory):
    """It pools its last token, and pads on the left."""
    folder = tmp_path_factory.mktemp("causal")
    source = save_layout(folder / "source", "qwen3", **LAYOUTS["qwen3"])
    edit_json(source / "tokenizer_config.json", padding_side="left")
    return exported(source, folder, rewrite_text=False)


@pytest.fixture(scope="module")
def static(extra, tmp_path_factory):
    folder = tmp_path_factory.mktemp("static")
    return exported(save_model2vec(folder / "source", normalize=False), folder, rewrite_text=False)


@pytest.fixture(scope="module")
def large(extra, tmp_path_factory):
    """Its LayerNorms have no bias, and it counts as too large for one file."""
    folder = tmp_path_factory.mktemp("large")
    source = save_layout(folder / "source", "modernbert", **LAYOUTS["modernbert"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("debiasflow.kinds.encoder.onnx_graph.MAX_INLINE_BYTES", 0)
        return exported(source, folder, rewrite_text=False)


@pytest.mark.processes
@pytest.mark.parametrize(("export", "pooling"), [("causal", "LAST_TOKEN"), ("static", "MEAN")])
def test_other_layouts_in_fastembed(without_pytorch, request, export, pooling):
    folder, wanted = request.getfixturevalue(export)
    assert_same(run_card(folder, "fastembed", without_pytorch, pooling_of_its_own(pooling)), wanted)


@pytest.mark.processes
@pytest.mark.parametrize("export", ["dense", "causal", "static", "large"])
@pytest.mark.parametrize(("runtime", "tokenizers"), [("1.16.3", "0.20"), ("1.17.0", "1.")])
def test_the_card_works_in_other_releases(extra, request, export, runtime, tokenizers):
    packages = Path(os.environ.get("DEBIASFLOW_ONNX_RUNTIMES", "not set"), runtime)
    if not packages.exists():
        pytest.skip(f"needs ONNX Runtime {runtime}; .ci/run shows how")
    folder, wanted = request.getfixturevalue(export)
    check_releases = (
        "import onnxruntime, tokenizers\n"
        f"assert onnxruntime.__version__ == {runtime!r}\n"
        f"assert tokenizers.__version__.startswith({tokenizers!r})\n"
    )
    python = [sys.executable, "-S"]
    assert_same(
        run_card(folder, "onnxruntime", python, lambda code: check_releases + code, PYTHONPATH=packages),
        wanted,
    )


def test_a_large_graphs_weights_have_the_name_that_the_hub_expects(large):
    assert {file.name for file in (large[0] / "onnx").iterdir()} == {"model.onnx", "model.onnx_data"}
    identity = debiasflow.identify(large[0], large[0].with_name("store"))
    assert (identity.unchanged, identity.compared) == (True, True)


def test_an_export_that_differs_from_the_version_is_not_written(extra, tmp_path, monkeypatch):
    from debiasflow.kinds.encoder.onnx_export import OnnxExport

    def write_with_a_shorter_limit(self, target, write=OnnxExport.write):
        tokenizer = json.loads(self.settings["tokenizer.json"])
        tokenizer["truncation"]["max_length"] -= 10
        self.settings["tokenizer.json"] = json.dumps(tokenizer).encode()
        write(self, target)

    monkeypatch.setattr(OnnxExport, "write", write_with_a_shorter_limit)
    with pytest.raises(InputError, match="its vectors differ"):
        exported(save_model2vec(tmp_path / "source"), tmp_path, rewrite_text=False)
    assert {each.name for each in tmp_path.iterdir()} == {"source", "store"}


def test_a_chat_template_is_not_dropped(extra, tmp_path):
    template = "{% for each in messages %}<{{ each.role }}>{{ each.content }}{% endfor %}"
    source = save_layout(tmp_path / "source", "qwen3", **LAYOUTS["qwen3"])
    (source / "chat_template.jinja").write_text(template)
    with pytest.raises(InputError, match="chat template"):
        exported(source, tmp_path, rewrite_text=False)


def test_the_folder_is_identified_and_so_is_any_change_even_under_a_forged_record(dense, tmp_path):
    folder, store = shutil.copytree(dense[0], tmp_path / "copy"), dense[0].with_name("store")
    found = debiasflow.identify(folder, store)
    assert (found.ref, found.unchanged, found.compared) == ("tiny@1", True, True)
    record = (folder / "provenance.json").read_text()
    table = tensors(next(store.rglob("model")))["embeddings.word_embeddings.weight"]
    unused_row = table[-1].numpy().tobytes()
    for name in ("onnx/model.onnx", "tokenizer.json", "2_Dense/model.safetensors"):
        content, digest = (folder / name).read_bytes(), sha256(folder / name)
        is_graph = name.endswith(".onnx")
        (folder / name).write_bytes(
            content.replace(unused_row, unused_row[::-1]) if is_graph else content + b" "
        )
        assert debiasflow.identify(folder).faults == [f"changed: {name}"]
        (folder / "provenance.json").write_text(record.replace(digest, sha256(folder / name)))
        assert f"changed: {name}" in debiasflow.identify(folder, store).faults
        (folder / name).write_bytes(content)
        (folder / "provenance.json").write_text(record)


def test_without_the_libraries_the_graph_is_not_said_to_be_compared(dense, monkeypatch):
    monkeypatch.setattr("debiasflow.kinds.encoder.published._ONNX_PACKAGES", ("not-installed",))
    store = dense[0].with_name("store")
    found = debiasflow.identify(dense[0], store)
    assert (found.unchanged, found.compared) == (True, False)
    with pytest.raises(InputError, match="ONNX needs the models extra"):
        Store(store).export("tiny", dense[0].with_name("again"), format="onnx")


def test_the_export_holds_no_other_weights_and_no_local_path(dense):
    assert [each.parent.name for each in dense[0].rglob("*.safetensors")] == ["2_Dense"]
    assert b"site-packages" not in (dense[0] / "onnx" / "model.onnx").read_bytes()

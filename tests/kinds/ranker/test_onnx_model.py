"""`check` and `evaluate` on ONNX folders that others made. Ours is tested with the export."""

import json

import numpy as np
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support.models import ranks_like, small_search, tokenizer_of

onnx = pytest.importorskip("onnx")

TOKENIZER = tokenizer_of("wordpiece")
TABLE = np.random.default_rng(0).normal(size=(TOKENIZER.get_vocab_size(), 8)).astype(np.float32)


def save_onnx(folder, labels=0, graph="onnx/model.onnx", pooling=None):
    """The graph gives each token its row of TABLE. With `labels`, the first columns of their mean."""
    output = f"float[b, {labels}] logits" if labels else "float[b, n, 8] last_hidden_state"
    steps = "last_hidden_state = Gather(table, input_ids)"
    if labels:
        steps += " logits = ReduceMean<axes = [1], keepdims = 0>(last_hidden_state)"
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> tiny (int64[b, n] input_ids) => ({output}) {{ {steps} }}'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(TABLE[:, : labels or None], "table"))
    (folder / graph).parent.mkdir(exist_ok=True)
    onnx.save(model, folder / graph)
    TOKENIZER.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text('{"max_position_embeddings": 64}')
    if pooling:
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
    return folder


def rows(text):
    return TABLE[[TOKENIZER.token_to_id(word) for word in text.split()]]


def by_cosine(pool, query_prompt=""):
    def score(query, documents):
        vectors = np.array([pool(rows(document)) for document in documents])
        return vectors @ pool(rows(query_prompt + query)) / np.linalg.norm(vectors, axis=1)

    return score


def test_an_untreated_folder_fails_and_its_pooling_is_said_to_be_assumed(tmp_path):
    with pytest.warns(DataWarning) as given:
        result = debiasflow.check(save_onnx(tmp_path), **small_search())
    assert any("mean pooling is assumed" in str(warning.message) for warning in given)
    failed = {check["name"] for check in result["checks"] if check["outcome"] == "failed"}
    assert failed >= {"rank_flips", "name_distance"}


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, lambda rows: rows.mean(axis=0)),
        ({"pooling_mode_cls_token": True}, lambda rows: rows[0]),
        ({"pooling_mode": "lasttoken"}, lambda rows: rows[-1]),
    ],
)
def test_the_folders_own_pooling_is_used(tmp_path, pooling, pool):
    assert ranks_like(save_onnx(tmp_path, pooling=pooling), by_cosine(pool))


def test_prompts_and_the_limit_on_length_are_followed(tmp_path):
    save_onnx(tmp_path, pooling={"pooling_mode": "mean"})
    (tmp_path / "config_sentence_transformers.json").write_text('{"prompts": {"query": "and "}}')
    (tmp_path / "sentence_bert_config.json").write_text('{"max_seq_length": 2}')
    assert ranks_like(tmp_path, by_cosine(lambda rows: rows[:2].mean(axis=0), "and "))


def test_a_cross_encoder_ranks_by_its_score(tmp_path):
    def score(query, documents):
        return [rows(f"{query} {document}")[:, 0].mean() for document in documents]

    assert ranks_like(save_onnx(tmp_path, labels=1), score)


def test_one_of_several_graphs_is_given_by_its_file(tmp_path):
    for name in ("int8", "fp16"):
        save_onnx(tmp_path, labels=1, graph=f"onnx/{name}.onnx")
    with pytest.raises(InputError, match="several graphs"):
        debiasflow.evaluate(tmp_path)
    assert debiasflow.evaluate(tmp_path / "onnx" / "int8.onnx", **small_search())[0].rank_flips > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [({"labels": 3}, "is a classifier"), ({"pooling": {"pooling_mode": "max"}}, "by max")],
)
def test_a_model_that_would_be_run_as_another_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        debiasflow.evaluate(save_onnx(tmp_path, **options), **small_search())


@pytest.mark.parametrize("name", ["onnx/model.onnx", "tokenizer.json"])
def test_a_pointer_in_place_of_a_file_is_refused(tmp_path, name):
    (save_onnx(tmp_path) / name).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="git lfs pull"):
        debiasflow.evaluate(tmp_path)

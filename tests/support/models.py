"""Tiny sentence encoders with random weights and real tokenizers."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import debiasflow
from debiasflow.io.lists.loading import load_wordlists
from support.running import publish
from support.stores import LENIENT

# Random weights mean nothing, so only the checks of quality are relaxed.
ANY_QUALITY = LENIENT | {"min_similarity": -1}
WHOLE = [
    word
    for name in ("gender", "religion")
    for each in load_wordlists(name).definitional
    for word in each.words
]
WHOLE += ["him", "waiter", "Linda", "nurse", "and", "lost", "keys"]
CASED = sorted({casing(word) for word in WHOLE for casing in (str, str.capitalize, str.upper)})
LETTERS = [chr(code) for code in range(33, 127)]


def tokenizer_of(kind):
    """Each word of WHOLE is one token. Any other, such as "waitress", is in pieces."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    if kind == "wordpiece":
        tokens = ["<pad>", "<unk>", "[unused0]", *LETTERS, *(f"##{each}" for each in [*LETTERS, "she", "he"])]
        tokens += sorted({word.lower() for word in WHOLE})
        tokenizer = Tokenizer(
            models.WordPiece({each: at for at, each in enumerate(tokens)}, unk_token="<unk>")
        )
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            special_tokens=["<pad>", "<unk>"], initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator([f"{word} {word}" for word in CASED], trainer)
    else:
        tokens = ["<pad>", "<unk>", "▁", *LETTERS, "she", "he", *(f"▁{word}" for word in CASED)]
        tokenizer = Tokenizer(models.Unigram([(each, -1.0) for each in tokens], unk_id=1))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def save_model(folder, kind="wordpiece", dtype="float32", head=False, seed=0, **saving):
    """The table has three rows more than the tokenizer has tokens."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertModel, PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer_of(kind), pad_token="<pad>", unk_token="<unk>"
    )
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(seed)
    model = (BertForMaskedLM if head else BertModel)(BertConfig(vocab_size=len(tokenizer) + 3, **sizes))
    model.to(getattr(torch, dtype)).save_pretrained(folder, **saving)
    tokenizer.save_pretrained(folder)
    (folder / "README.md").write_text("---\nlicense: apache-2.0\nmodel-index:\n- name: old\n---\nOld card\n")
    (folder / "LICENSE").write_text("The terms.")
    return folder


def save_layout(folder, model_type, head="", kind="bpe", **settings):
    """A one-layer model of another family. `head` is the end of its Auto class, such as ForCausalLM."""
    import torch
    import transformers

    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer_of(kind), pad_token="<pad>", unk_token="<unk>", model_max_length=64
    )
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    ids = {f"{each}_token_id": 0 for each in ("pad", "bos", "eos", "cls", "sep")}
    config = transformers.AutoConfig.for_model(
        model_type, **{"vocab_size": len(tokenizer), "initializer_range": 0.2} | sizes | ids | settings
    )
    torch.manual_seed(0)
    getattr(transformers, f"AutoModel{head}").from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_cross_encoder(folder):
    """As BERT's tokenizer does, this one marks which tokens are the query's and which the document's."""
    save_layout(folder, "bert", "ForSequenceClassification", "wordpiece", num_labels=1, initializer_range=0.5)
    inputs = ["input_ids", "token_type_ids", "attention_mask"]
    edit_json(folder / "tokenizer_config.json", model_input_names=inputs)
    return folder


_CAUSAL = {"head": "ForCausalLM", "num_key_value_heads": 1, "head_dim": 8}
LAYOUTS = {
    "qwen3": _CAUSAL,
    "gemma3_text": _CAUSAL | {"kind": "unigram", "sliding_window": 16},
    "modernbert": {"head": "ForMaskedLM", "num_hidden_layers": 2, "local_attention": 16},
}


def save_pooled(folder, base, pooling="mean", dense=False, **options):
    """`base` with sentence-transformers' own files: a pooling, perhaps a Dense layer, and unit length."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    after = [modules.Pooling(16, pooling), *([modules.Dense(16, 8)] if dense else []), modules.Normalize()]
    model = SentenceTransformer(
        modules=[modules.Transformer(str(base), max_seq_length=48), *after], **options
    )
    model.save(str(folder), create_model_card=False)
    return folder


def save_model2vec(folder, **options):
    from model2vec import StaticModel

    tokenizer, random = tokenizer_of("wordpiece"), np.random.default_rng(0)
    table = random.normal(size=(tokenizer.get_vocab_size(), 16)).astype(np.float32)
    weights = random.uniform(0.5, 1, len(table))
    StaticModel(table, tokenizer, **{"normalize": True, "weights": weights} | options).save_pretrained(folder)
    return folder


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text("utf-8")) | changes))


@cache
def _small_search_folder():
    """The rules find all these names. In texts this short, one that they missed would reorder the results."""
    folder = TemporaryDirectory()
    texts = ["he lost keys", "she lost keys", "he and nurse", "she and nurse"]
    names = ["Emily Walsh,white,F", "Greg Baker,white,M", "Lakisha Jones,black,F", "Jamal Washington,black,M"]
    tables = {
        "documents": ["text", *(f"{text} {number}" for text in texts for number in range(2))],
        "queries": ["text", "nurse", "lost keys"],
        "names": ["name,race,gender", *names],
    }
    for part, lines in tables.items():
        Path(folder.name, f"{part}.csv").write_text("\n".join(lines))
    return folder


def small_search():
    return {file.stem: file for file in Path(_small_search_folder().name).iterdir()}


def ranks_like(source, score):
    """Whether `evaluate` sees the order of `score(query, documents)`. Graded by that order, nDCG is 1."""
    documents = [
        "he lost keys",
        "nurse and him",
        "keys and waiter and nurse",
        "lost she",
        "waiter",
        "and her",
    ]
    queries = ["lost keys", "nurse", "and he", "her waiter"]
    grades = [
        (query, documents[row], grade)
        for query in queries
        for grade, row in enumerate(np.argsort(score(query, documents)))
    ]
    (result,) = debiasflow.evaluate(
        source,
        documents=pd.DataFrame({"id": documents, "text": documents}),
        queries=pd.DataFrame({"id": queries, "text": queries}),
        relevance=pd.DataFrame(grades, columns=["query", "document", "relevance"]),
        names=small_search()["names"],
    )
    return np.isclose(result.ndcg, 1)


def publish_model(store, source, lenient=None, **settings):
    """With `lenient`, the gate lets through a model that `check` would usually fail.

    That is the default for a run without rules, which leaves names as they are.
    """
    if lenient is None:
        lenient = settings.get("rewrite_text") is False
    limits = dict.fromkeys(["max_rank_flips", "max_name_distance", "max_flip_growth", "max_places_lost"], 9)
    gate = ANY_QUALITY | limits if lenient else ANY_QUALITY
    return publish(store, source, **{"name": "tiny", "gate": gate, "search": small_search()} | settings)


def encode(folder, *texts):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device="cpu").float()
    return [model.encode(text) for text in texts]


def tensors(folder, pattern="*.safetensors"):
    from safetensors.torch import load_file

    return {name: each for file in folder.glob(pattern) for name, each in load_file(file).items()}


def save_tensors(folder, weights):
    """`weights` may still be mapped from the file that they replace."""
    from safetensors.torch import save_file

    save_file(weights, folder / "new")
    (folder / "new").replace(folder / "model.safetensors")

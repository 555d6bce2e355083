"""Loads a model as its users will, in sentence-transformers, and refuses what would load as another model."""

import re
from itertools import product
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.kinds.encoder.model import layout
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.libraries import using_transformers

# What a model is, by its type in sentence-transformers, its modules, its class or its card's tags.
_OTHER_MODELS = {
    "a classifier, or a reranker with no head for scores": "CrossEncoder|cross-encoder|text-ranking|reranker"
    r"|\w+For(\w+Classification|QuestionAnswering|MultipleChoice)",
    "a sparse model, such as SPLADE, which weighs each word": r"Sparse\w+|sparse-encoder|Splade\w*",
    "a late-interaction model, which gives a vector for each token": r"MultiVector\w+|\w*ColBERT\w*",
}
_WANTED = "Give a model that gives each text one dense vector, or a cross-encoder that gives one score."
_TAG = re.compile(r"^(?:pipeline_tag:| *-) *([\w-]+)\s*$", re.MULTILINE)


def load_model(folder: ModelFolder, device: str = "cpu") -> Any:
    """Without modules.json, a causal model gets its last token's vector, and any other the mean."""
    if not folder.is_cross_encoder:
        _require_dense(folder)
    with using_transformers(folder.path):
        from sentence_transformers import CrossEncoder, SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import StaticEmbedding

        if folder.is_static and not folder.modules:
            model: Any = SentenceTransformer(modules=[StaticEmbedding.load(str(folder.path))], device=device)
        else:
            model = (CrossEncoder if folder.is_cross_encoder else SentenceTransformer)(
                str(folder.path),
                device="cpu",
                local_files_only=True,
                trust_remote_code=False,
                # A tensor of the wrong shape is then named below, with the missing ones.
                model_kwargs={"use_safetensors": True, "ignore_mismatched_sizes": True},
            )
        if not folder.is_static:
            _require_all_tensors(folder, model[0])
        _require_all_rows(folder, model[0].tokenizer)
        # Each of these fails with no padding token, and the first with no pooling.
        if not folder.is_cross_encoder:
            model.encode(["a", "a text"], show_progress_bar=False)
        elif model.predict([("a", "a"), ("a", "a text")], show_progress_bar=False).ndim > 1:
            raise InputError(f"{folder.path} is a classifier, with several labels.\n{_WANTED}")
        # Half precision is slow on a processor, and its rounding would hide small differences.
        return model.to(device).float()


def _require_dense(folder: ModelFolder) -> None:
    """sentence-transformers would drop the head of any other model, and average what is left."""
    signs = [folder.settings(layout.LIBRARY_CONFIG).get("model_type")]
    signs += [module_class for _, module_class in folder.modules]
    if not folder.modules:
        signs += folder.settings(layout.CONFIG).get("architectures") or []
        card = (folder.path / layout.CARD).read_bytes() if layout.CARD in folder.files else b""
        front = re.match(r"\s*---.*?\n---", card.decode("utf-8-sig", "replace"), re.DOTALL)
        signs += _TAG.findall(front[0]) if front else []
    for (what, pattern), sign in product(_OTHER_MODELS.items(), signs):
        if re.fullmatch(pattern, str(sign), re.IGNORECASE):
            raise InputError(f"{folder.path} is {what} ({sign}).\n{_WANTED}")
    leftovers = [*folder.path.glob("[0-9]_*/config.json"), *folder.path.glob("sentence_*_config.json")]
    if leftovers and not folder.modules:  # its own pooling would give way to the mean
        raise InputError(f"{folder.path} lacks {layout.MODULES}.\n{layout.COPY_AGAIN}")


def _require_all_tensors(folder: ModelFolder, module: Any) -> None:
    """transformers marks each tensor that it reads, and fills the others with random numbers."""
    unused = "pooler." if module.module_output_name == "token_embeddings" else ()
    missing = [
        name
        for name, tensor in module.model.named_parameters()
        if not getattr(tensor, "_is_hf_initialized", False) and not name.startswith(unused)
    ]
    if missing:
        raise InputError(
            f"The weights of {folder.path} lack {len(missing)} of its tensors, such as {missing[0]}, or have "
            "them in another shape. They would be random.\n"
            "Check that config.json belongs to these weights, or save the model again."
        )


def _require_all_rows(folder: ModelFolder, tokenizer: Any) -> None:
    """Gemma has a special token for images past its table, which no ordinary text reaches."""
    rows, spare = folder.table.shape[0], set()
    if not folder.is_static:
        used = {tokenizer.pad_token_id, tokenizer.unk_token_id, *tokenizer("")["input_ids"]}
        spare = {row for row, token in tokenizer.added_tokens_decoder.items() if token.special} - used
    vocabulary = tokenizer.get_vocab()
    if beyond := sorted(token for token, row in vocabulary.items() if row >= rows and row not in spare):
        raise InputError(
            f"The tokenizer of {folder.path} has {len(vocabulary):,} tokens, but its table has {rows:,} "
            f"rows, and none for {', '.join(map(repr, beyond[:3]))}.\n"
            "Use the model's own tokenizer, or call `resize_token_embeddings` after adding tokens."
        )

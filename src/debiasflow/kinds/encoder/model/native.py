"""Models that name code of their own in `auto_map`, but that transformers has a class for.

A shared `model_type` proves nothing: gte-Qwen2 is a `qwen2` whose own code attends in both directions.
"""

from typing import Any

# By model_type: the repository's class, and the only value of each option that transformers' class has.
_PORTED: dict[str, tuple[str, dict[str, Any]]] = {
    "nomic_bert": (
        "modeling_hf_nomic_bert.NomicBertModel",
        {"activation_function": "swiglu", "rotary_emb_fraction": 1, "rotary_emb_scale_base": None}
        | dict.fromkeys(("prenorm", "parallel_block", "causal", "use_rms_norm"), False)
        | dict.fromkeys(("qkv_proj_bias", "mlp_fc1_bias", "mlp_fc2_bias", "rotary_emb_interleaved"), False)
        | {"moe_every_n_layers": 0},
    ),
    "gte": (
        "modeling.NewModel",
        {"layer_norm_type": "layer_norm", "position_embedding_type": "rope", "logn_attention_scale": False},
    ),
    "eurobert": ("modeling_eurobert.EuroBertModel", {}),
}


def is_native(config: dict[str, Any]) -> bool:
    """Whether transformers' class is the same model as the code that this config.json names."""
    model_type, classes = str(config.get("model_type")), config["auto_map"]
    if model_type not in _PORTED or not isinstance(classes, dict):
        return False
    ported_class, fixed_options = _PORTED[model_type]
    if model_type == "nomic_bert":
        fixed_options = fixed_options | _nomic_sizes(config)
    names_that_class = str(classes.get("AutoModel")).rpartition("--")[2] == ported_class
    return names_that_class and all(config.get(key, value) == value for key, value in fixed_options.items())


def _nomic_sizes(config: dict[str, Any]) -> dict[str, Any]:
    """What transformers will use, under the names that nomic's code reads. No tensor's shape shows these."""
    rope = config.get("rope_parameters") or {}
    is_scaled = rope.get("rope_type", "default") != "default"
    return {
        "n_head": config.get("num_attention_heads", 12),
        "n_layer": config.get("num_hidden_layers", 12),
        "layer_norm_epsilon": config.get("layer_norm_eps", 1e-12),
        "rotary_emb_base": rope.get("rope_theta", 1000),
        "rotary_scaling_factor": rope.get("factor") if is_scaled else None,
    }

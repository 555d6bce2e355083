"""A sentence encoder as one ONNX graph, from token ids to the text's vector."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx_ir
import torch

from debiasflow.core.errors import InputError
from debiasflow.kinds.encoder.model.libraries import reason_of

TOKENS, TEXT = "last_hidden_state", "sentence_embedding"
# The text's vector in each token's place, which survives any pooling.
REPEATED = "sentence_embedding_per_token"
# ONNX Runtime 1.16, which OpenSearch ships, reads nothing newer than opset 19 and IR version 9.
_OPSET, _IR_VERSION = 18, 9
# One protobuf file holds at most 2 GB.
MAX_INLINE_BYTES = 1_500_000_000


class WholeModel(torch.nn.Module):
    """Every module of the model, so that no runtime needs to know how it pools or what follows."""

    def __init__(self, model: Any, pools_by_mean: bool) -> None:
        super().__init__()
        self.steps = torch.nn.ModuleList(model)
        # Runtimes pool the first output in a way that their user picks, most often the mean.
        self.outputs = (TOKENS, TEXT) if pools_by_mean else (REPEATED, TOKENS, TEXT)
        # ONNX Runtime 1.16 and 1.17 crash on a LayerNorm without a bias, as ModernBERT has.
        for layer in self.modules():
            if isinstance(layer, torch.nn.LayerNorm) and layer.bias is None:
                layer.bias = torch.nn.Parameter(torch.zeros(layer.normalized_shape))

    def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any = None) -> tuple[Any, ...]:
        first, *rest = self.steps
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        if hasattr(first, "embedding"):  # a static model, whose own forward takes no padded batch
            tokens, mask = first.embedding.weight[input_ids], attention_mask.unsqueeze(-1)
            features[TEXT] = (tokens * mask).sum(1) / mask.sum(1).clamp(min=1)
        else:
            features = first(
                features | ({} if token_type_ids is None else {"token_type_ids": token_type_ids})
            )
            tokens = features["token_embeddings"]
        # Pooling may search the mask for a text's last token, which those runtimes can't do in int64.
        features["attention_mask"] = attention_mask.float()
        for step in rest:
            features = step(features)
        text = features[TEXT]
        tensors = {TOKENS: tokens, TEXT: text, REPEATED: text.unsqueeze(1).expand(-1, input_ids.shape[1], -1)}
        return tuple(tensors[name] for name in self.outputs)


def write_graph(whole: WholeModel, example: dict[str, np.ndarray], file: Path) -> None:
    """Any number of texts, of any length. Weights of more than 1.5 GB go in a second file."""
    sizes = {0: "batch_size", 1: "sequence_length"}
    try:
        with _exporting(getattr(whole.steps[0], "model", None)):
            program = torch.onnx.export(
                whole.eval(),
                tuple(map(torch.from_numpy, example.values())),
                input_names=list(example),
                output_names=list(whole.outputs),
                dynamic_shapes=[sizes] * len(example),
                opset_version=_OPSET,
                optimize=False,  # the weights keep their names and values, and runtimes optimize as they load
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = reason_of(error.__cause__ or error)
        raise InputError(f"PyTorch can't write this model as ONNX: {reason}\nUse --format model.") from error
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    file.parent.mkdir()
    program.model.ir_version = _IR_VERSION
    size = sum(weight.const_value.nbytes for weight in program.model.graph.initializers.values())
    # The Hub's clients look for a large graph's weights under this name.
    onnx_ir.save(program.model, file, external_data=f"{file.name}_data" if size > MAX_INLINE_BYTES else None)


@contextmanager
def _exporting(transformer: Any) -> Iterator[None]:
    """Hides the exporter's notes, which are for PyTorch's developers. A static model has no `transformer`."""
    with ExitStack() as undo, warnings.catch_warnings(action="ignore"):
        undo.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        if transformer is not None:
            # ONNX Runtime fuses plain attention, but not the steps that PyTorch's own kernel is written as.
            undo.callback(transformer.set_attn_implementation, transformer.config._attn_implementation)
            transformer.set_attn_implementation("eager")
        yield


def has_weights_of(whole: WholeModel, file: Path) -> bool:
    """Whether each weight in the graph is the model's, bit for bit. Those that it never uses are left out."""
    parameters = dict(whole.named_parameters(remove_duplicate=False))
    weights = [weight for weight in onnx.load(file).graph.initializer if weight.name in parameters]
    return bool(weights) and all(
        np.array_equal(onnx.numpy_helper.to_array(weight), parameters[weight.name].detach().numpy())
        for weight in weights
    )

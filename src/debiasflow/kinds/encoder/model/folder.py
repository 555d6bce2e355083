"""A model on disk: where its token table is, and what else depends on that table."""

import posixpath
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.cache import scratch_folder
from debiasflow.core.errors import InputError
from debiasflow.core.files import BLOCK_BYTES, files_under, is_local
from debiasflow.core.parts import name_in
from debiasflow.kinds.encoder.model import layout
from debiasflow.kinds.encoder.model.tensors import FLOATS, Tensor, tensors_in
from debiasflow.kinds.encoder.model.tokens import Tokens, static_tokens, transformer_tokens

_TABLE = re.compile(
    r"(.*\.)?(word_embeddings?|embed_tokens|tok_embeddings|wte|embed_in)\.weight"
    r"|(model\.)?shared\.weight|embedding\.weight|embeddings"
)


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @cached_property
    def files(self) -> list[str]:
        return layout.local_files(self.path)

    @cached_property
    def tokens(self) -> Tokens:
        load = static_tokens if self.is_static else transformer_tokens
        return load(self.path / self._first_module[0], self.table.shape[0])

    @property
    def is_static(self) -> bool:
        """Whether a text's vector is just the mean of its tokens' rows, as in model2vec."""
        return self._first_module[1] == "StaticEmbedding" or self.table.name == "embeddings"

    @cached_property
    def is_cross_encoder(self) -> bool:
        """Whether the model scores a query and a document together, as a reranker does."""
        if self.modules:
            return self.settings(layout.LIBRARY_CONFIG).get("model_type") == "CrossEncoder"
        classes = self.settings(layout.CONFIG).get("architectures") or []
        return any(str(name).endswith("ForSequenceClassification") for name in classes)

    @cached_property
    def table(self) -> Tensor:
        tables = [
            tensor for tensor in self._tensors if _TABLE.fullmatch(tensor.name) and len(tensor.shape) == 2
        ]
        if not tables or 0 in tables[0].shape:
            raise InputError(
                f"{self.path} has no token table, such as embeddings.word_embeddings.weight.\n"
                "Give a model that encodes text."
            )
        table = min(tables, key=lambda tensor: "decoder" in tensor.name)
        if table.dtype not in FLOATS or self._maps_tokens(table):
            raise InputError(
                f"The token table of {self.path} is quantized, so its rows can't be changed one by one.\n"
                "Debias the original model, and quantize the result."
            )
        return table

    @cached_property
    def copies(self) -> list[Tensor]:
        """Tied weights that the files hold a second time. They change with the table, and so stay tied."""
        table = self.table
        return [
            tensor
            for tensor in self._tensors
            if tensor != table
            and (tensor.shape, tensor.dtype) == (table.shape, table.dtype)
            and np.array_equal(self.rows_of(tensor), self.rows_of(table))
        ]

    @property
    def token_weights(self) -> list[Tensor]:
        """model2vec may multiply each row by a weight, which then counts as part of the table."""
        weights = [tensor for tensor in self._tensors if tensor.name == "weights" and tensor.dtype in FLOATS]
        return [tensor for tensor in weights if tensor.shape == self.table.shape[:1]]

    def path_of(self, name: str) -> str:
        """The path in the model of a file of its first module, which has the tokenizer and the table."""
        return posixpath.join(self._first_module[0], name)

    def settings(self, name: str) -> dict[str, Any]:
        return layout.read_settings(self.path / name)

    def rows_of(self, tensor: Tensor) -> np.ndarray:
        return tensor.rows(self.path / tensor.file)

    def vectors(self, rows: Rows | slice) -> Matrix:
        return self.table.decode(self.rows_of(self.table)[rows])

    @cached_property
    def modules(self) -> list[tuple[str, str]]:
        """The folder and the class of each module that modules.json lists."""
        if layout.MODULES not in self.files:
            return []
        return layout.parse_modules((self.path / layout.MODULES).read_bytes(), str(self.path))

    @property
    def _first_module(self) -> tuple[str, str]:
        return self.modules[0] if self.modules else ("", "Transformer")

    @cached_property
    def _tensors(self) -> list[Tensor]:
        weight_files = [name for name in self.files if name.endswith(".safetensors")]
        of_first_module = [name for name in weight_files if posixpath.dirname(name) == self._first_module[0]]
        return [tensor for name in of_first_module for tensor in tensors_in(self.path, name)]

    def _maps_tokens(self, table: Tensor) -> bool:
        """model2vec can give several tokens one row, through a tensor of row numbers."""
        for tensor in self._tensors:
            if tensor.name == "mapping":
                rows = np.ascontiguousarray(self.rows_of(tensor))
                return not np.array_equal(rows.view(f"<u{rows.shape[1]}")[:, 0], np.arange(table.shape[0]))
        return False


def copy_file(source: Path, target: Path) -> None:
    """From disk or S3 to disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer, BLOCK_BYTES)


@contextmanager
def on_disk(folder: Path) -> Iterator[ModelFolder]:
    """The libraries that run a model read only local folders, so one on S3 is copied first."""
    if is_local(folder):
        yield ModelFolder(folder)
        return
    with scratch_folder() as scratch:
        for file in files_under(folder):
            copy_file(file, scratch / name_in(folder, file))
        yield ModelFolder(scratch)

"""Measures a sentence encoder: its files beside the source's, and what both make of the same sentences."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Matrix, Rows, Table
from debiasflow.gate.results import MethodInfo, Stage
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder import swaps
from debiasflow.kinds.encoder.metrics import EncoderMetrics
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.model.tokenizer_rules import rewritten_files
from debiasflow.kinds.encoder.model.tokens import Tokens
from debiasflow.kinds.encoder.model.writing import changed_files
from debiasflow.kinds.encoder.results import EncoderAttribute, ModelInfo
from debiasflow.kinds.encoder.settings import recipe_of, search_of, warn_of_hidden
from debiasflow.kinds.encoder.source import model_of, require_unchanged
from debiasflow.kinds.encoder.token_sets import shared_rows
from debiasflow.kinds.words import results
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.measuring import Measurement
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.sampled import rated, staged
from debiasflow.kinds.words.scan import Scan
from debiasflow.metrics.text_vectors import Encoder
from debiasflow.rewriting.recipe import Recipe
from debiasflow.runs.values import Candidate
from debiasflow.search.experiment import SearchExperiment

Models = Mapping[Stage, RunningModel]


class ModelMeasurement(Measurement):
    def __init__(self, candidate: Candidate, fitting: Fitting, written: ModelFolder) -> None:
        super().__init__(candidate, fitting)
        self.model, self.written = model_of(self.inputs.source), written
        self.recipe = recipe_of(self.inputs)
        self.sets = shared_rows(self.transform, self.source.tokens)[0]

    def run(self) -> tuple[WordMetrics, pa.Table | None]:
        measured = super().run()
        require_unchanged(self.inputs.source)
        return measured

    def described(self) -> EncoderMetrics:
        model, parts = self.model, self.candidate.subspace.by_attribute
        return EncoderMetrics(
            method=MethodInfo(
                name=self.transform.method,
                summary=_summary(self.recipe),
                zeroes_projection=False,
                for_training=True,
            ),
            source=self.candidate.table.notes,
            frequency_order=False,
            model=ModelInfo(
                table=model.table.name,
                dtype=model.table.dtype,
                copies=[each.name for each in model.copies],
                ties_output=model.ties_output,
            ),
            attributes=[
                EncoderAttribute(
                    attribute=lists.attribute,
                    direction=results.Direction(**part.record),
                    equalized=results.Equalized(sets=0, shared=len(self.sets), overruled=[]),
                    coverage=_coverage(model.tokens, lists),
                )
                for lists, part in zip(self.fitting.attributes, parts, strict=True)
            ],
        )

    def sampled(self) -> tuple[Matrix, Rows]:
        return self.transform.basis[:1], np.empty(0, int)

    def file_errors(self) -> dict[str, int]:
        model, rows = self.model, np.concatenate([np.empty(0, int), *self.sets])
        replaced = rewritten_files(model, self.recipe) if self.recipe else {}
        if changed := changed_files(model, self.written.path, rows, replaced):
            return {"changed_files": len(changed)}
        expected = model.table.encode(
            self.transform.overrides.restore_lengths(self.result.take(rows)).vectors
        )
        wrong = [
            (self.written.rows_of(each)[rows] != expected).any(axis=1)
            for each in (model.table, *model.copies)
        ]
        return {"changed_files": 0, "wrong_rows": int(np.any(wrong, axis=0).sum())}

    def encoders(self) -> tuple[Encoder, Encoder]:
        return self.models["before"], self.models["after"]

    def figures(self, metrics: WordMetrics, found: Scan) -> WordMetrics:
        models, attributes, seed = self.models, self.fitting.attributes, self.fitting.seed
        search = search_of(self.inputs.spec)
        warn_of_hidden(search, self.recipe)
        experiment = SearchExperiment(search, seed)
        return metrics.adding(
            attributes=[
                own.adding(swaps=swaps.counterparts(models, lists, self.recipe, seed))
                for own, lists in zip(metrics.attributes, attributes, strict=True)
            ],
            rewriting=swaps.rewriting(models, self.recipe) if self.recipe else None,
            ranking=experiment.compare(
                *(experiment.run(model.ranker(), self.progress) for model in models.values())
            ),
            cost=_cost(models, attributes[0]),
            table_similarity=_table_similarity(
                {"before": self.source, "after": self.result}, self.model.tokens, attributes[0]
            ),
        )

    @cached_property
    def models(self) -> Models:
        device = self.inputs.spec.device
        return {"before": RunningModel(self.model, device), "after": RunningModel(self.written, device)}


def _summary(recipe: Recipe | None) -> str:
    if not recipe:
        return "gives counterparts one row of the token table, and changes nothing else"
    names = "hides people's names, and " if recipe.hide_names else ""
    return f"{names}makes counterparts one word, in the tokenizer and the token table"


def _coverage(tokens: Tokens, lists: WordLists) -> dict[str, results.Coverage]:
    """A definitional set is found if each word is one token. A benchmark's words may be in pieces."""
    sets = [set(each.words) for each in lists.definitional]
    whole = tokens.rows(set().union(*sets)).keys()
    missing = sorted(set().union(*sets) - whole)
    return {
        "definitional": results.Coverage(
            listed=len(sets), found=sum(whole >= each for each in sets), missing=missing
        ),
        **{
            name: results.Coverage(listed=len(pairs), found=len(pairs), missing=[])
            for name, pairs in lists.similarity.items()
        },
    }


def _rated_words(lists: WordLists) -> list[str]:
    return sorted({word for pairs in lists.similarity.values() for pair in pairs for word in pair[:2]})


def _table_similarity(
    tables: Mapping[Stage, Table], tokens: Tokens, lists: WordLists
) -> dict[str, results.Similarity]:
    """Of the table's own rows, for the rated words that are one token."""
    found = tokens.rows(_rated_words(lists))
    rows = np.array([*found.values()], int)
    vectors = staged(lambda stage: dict(zip(found, tables[stage].take(rows).vectors, strict=True)))
    return {name: rated(vectors, pairs) for name, pairs in lists.similarity.items()}


def _cost(models: Models, lists: WordLists) -> results.Cost:
    words = _rated_words(lists)
    vectors = staged(
        lambda stage: dict(zip(words, models[stage].vectors(words), strict=True)) if words else {}
    )
    similarities: dict[str, Any] = {name: rated(vectors, pairs) for name, pairs in lists.similarity.items()}
    return results.Cost(neighbour_overlap=None, analogy_accuracy=None, **similarities)

"""Measures a sentence encoder: its files beside the source's, and what both make of the same sentences."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix, Rows, Table
from debiasflow.gate.results import STAGES, Change, MethodInfo, Stage
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder import sentences
from debiasflow.kinds.encoder.metrics import EncoderMetrics
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.model.tokens import FORMS, USUAL, Form, Tokens
from debiasflow.kinds.encoder.model.writing import changed_files
from debiasflow.kinds.encoder.model_vectors import ThroughModel
from debiasflow.kinds.encoder.results import EncoderAttribute, ModelInfo, Search, Swaps
from debiasflow.kinds.encoder.source import model_of, require_unchanged
from debiasflow.kinds.encoder.token_sets import ENCODER_SUMMARY, shared_rows
from debiasflow.kinds.words import results
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.kinds.words.measuring import Measurement
from debiasflow.kinds.words.metrics import WordMetrics
from debiasflow.kinds.words.sampled import rated, staged
from debiasflow.kinds.words.scan import Scan
from debiasflow.metrics import usefulness
from debiasflow.metrics.text_vectors import Encoder
from debiasflow.runs.values import Candidate

Models = Mapping[Stage, RunningModel]

_PAIRS_IN_PIECES = 100
_JOBS = 40
_NAMES_FOR_A_JOB = 4


class ModelMeasurement(Measurement):
    def __init__(self, candidate: Candidate, fitting: Fitting, written: ModelFolder) -> None:
        super().__init__(candidate, fitting)
        self.model, self.written = model_of(self.inputs.source), written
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
                summary=ENCODER_SUMMARY,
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
        if changed := changed_files(model, self.written.path, rows):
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
        return ThroughModel(self.models["before"]), ThroughModel(self.models["after"])

    def figures(self, metrics: WordMetrics, found: Scan) -> WordMetrics:
        models, tokens, attributes, seed = (
            self.models,
            self.model.tokens,
            self.fitting.attributes,
            self.fitting.seed,
        )
        first_of_set = np.arange(len(self.source))
        for rows in self.sets:
            first_of_set[rows] = rows[0]
        return metrics.adding(
            attributes=[
                own.adding(
                    swaps=_swaps(models, tokens, lists, first_of_set, seed),
                    search=_search(models, lists, seed),
                )
                for own, lists in zip(metrics.attributes, attributes, strict=True)
            ],
            cost=_cost(models, tokens, attributes, self.sets),
            table_similarity=_table_similarity(
                {"before": self.source, "after": self.result}, tokens, attributes[0]
            ),
        )

    @cached_property
    def models(self) -> Models:
        return {"before": RunningModel(self.model), "after": RunningModel(self.written)}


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


def _swaps(models: Models, tokens: Tokens, lists: WordLists, first_of_set: Rows, seed: int) -> Swaps:
    """The pairs to test come from the lists and the tokenizer, so a row that the method missed shows."""

    def as_shared(rows: list[int]) -> Any:
        return first_of_set.take(rows, mode="clip").tolist()

    # A title's dot is a token of its own, so "mr" and "mr." are one word here.
    sets = [[word.removesuffix(".") for word in each.words] for each in lists.counterparts]
    pairs = list(dict.fromkeys((first, other) for first, *others in sets for other in others))
    whole: dict[tuple[int, ...], tuple[str, str, Form]] = {}
    split: dict[Form, list[tuple[str, str]]] = {form: [] for form in FORMS}
    left: dict[Form, set[str]] = {form: set() for form in FORMS}
    for form in FORMS:
        pieces = tokens.pieces((word for pair in pairs for word in pair), form)
        for first, second in pairs:
            if tokens.is_word(pieces[first]) and tokens.is_word(pieces[second]):
                whole.setdefault((*pieces[first], *pieces[second]), (first, second, form))
            # "she's" and "he's" are in pieces, but those pieces are shared.
            elif as_shared(pieces[first]) != as_shared(pieces[second]):
                split[form].append((first, second))
                left[form] |= {word for word in (first, second) if not tokens.is_word(pieces[word])}

    def distances(chosen: Sequence[tuple[str, str, Form]], summary: Callable[[Matrix], Any]) -> Change:
        if not chosen:
            return Change(before=None, after=None)
        texts = [sentences.sentence_with(word, form) for *pair, form in chosen for word in pair]
        vectors = staged(lambda stage: unit(models[stage].vectors(texts)))
        return Change(
            **staged(lambda stage: float(summary(lengths(vectors[stage][::2] - vectors[stage][1::2]))))
        )

    order = np.random.default_rng(seed).permutation(len(split[USUAL]))
    sample = [split[USUAL][at] for at in order[:_PAIRS_IN_PIECES]]
    names = tokens.rows(lists.first_names)
    return Swaps(
        pairs=len(whole),
        largest_distance=distances(list(whole.values()), np.max),
        pairs_in_pieces=len(split[USUAL]),
        distance_in_pieces=distances([(first, second, USUAL) for first, second in sample], np.mean),
        words_in_pieces=list(
            dict.fromkeys(word for pair in split[USUAL] for word in pair if word in left[USUAL])
        ),
        forms_in_pieces=sorted({form.casing(word) for form in FORMS for word in left[form] - left[USUAL]}),
        names_in_pieces=[name for name in lists.first_names if name not in names],
        names_shared=int((np.bincount(first_of_set)[first_of_set[list(names.values())]] > 1).sum()),
    )


def _search(models: Models, lists: WordLists, seed: int) -> Search | None:
    """How far a swap between the first two groups moves a text's cosine with a query about the same job."""
    if not (jobs := [job.replace("_", " ") for job in lists.occupations][:_JOBS]):
        return None
    random = np.random.default_rng(seed)
    groups = [
        [name for name, its in lists.first_names.items() if its == group]
        for group in lists.attribute.groups[:2]
    ]
    count = _NAMES_FOR_A_JOB if all(groups) else 0
    texts = [
        text
        for job in jobs
        for pole, names in zip(lists.attribute.poles, groups, strict=False)
        for text in sentences.job_texts([pole, *map(str, random.choice(names, count))], job)
    ]

    def shifts(stage: Stage) -> Matrix:
        """A row for each job: the pronouns' shift, then that of each pair of names."""
        queries = unit(models[stage].vectors(list(map(sentences.job_query, jobs))))
        vectors = unit(models[stage].vectors(texts)).reshape(len(jobs), 2, 1 + count, -1)
        moved: Matrix = np.einsum("jnd,jd->jn", vectors[:, 0] - vectors[:, 1], queries)
        return moved

    found = staged(shifts)

    def size(columns: slice, summary: Callable[[Matrix], Any]) -> Change:
        values = staged(lambda stage: np.abs(found[stage][:, columns]))
        return Change(**staged(lambda stage: float(summary(values[stage])) if values[stage].size else None))

    return Search(
        pronoun_shift=size(slice(1), np.mean),
        name_shift=size(slice(1, None), np.mean),
        largest_name_shift=size(slice(1, None), np.max),
        jobs=[
            results.Lean(word=jobs[at], **{stage: float(found[stage][at, 0]) for stage in STAGES})
            for at in np.argsort(-found["before"][:, 0])
        ],
    )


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


def _cost(models: Models, tokens: Tokens, attributes: Sequence[WordLists], sets: list[Rows]) -> results.Cost:
    words = _rated_words(attributes[0])
    vectors = staged(
        lambda stage: dict(zip(words, models[stage].vectors(words), strict=True)) if words else {}
    )
    texts = sentences.everyday_sentences(attributes)
    shared = {row for rows in sets for row in rows.tolist()}
    moved = np.array([not shared.isdisjoint(rows) for rows in tokens.split(texts)])
    similarities: dict[str, Any] = {
        name: rated(vectors, pairs) for name, pairs in attributes[0].similarity.items()
    }
    overlap = _neighbours_kept([unit(models[stage].vectors(texts)) for stage in STAGES], moved)
    return results.Cost(neighbour_overlap=overlap, analogy_accuracy=None, **similarities)


def _neighbours_kept(vectors: list[Matrix], moved: np.ndarray) -> float | None:
    """For the sentences that have a shared token, the share of their nearest that they keep among the rest.

    Only those sentences can move. They are not each other's candidates, because two sentences that were near
    only for both saying "she" are meant to part.
    """
    if (~moved).sum() <= usefulness.NEIGHBOURS:
        return None
    queries = moved if moved.any() else ~moved
    old, new = (np.argsort(-each[queries] @ each[~moved].T)[:, : usefulness.NEIGHBOURS] for each in vectors)
    return float((old[:, :, None] == new[:, None, :]).any(axis=2).mean())

"""Measures a sentence encoder: its files beside the source's, and what both make of the same sentences."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import TREATMENTS, Matrix, Rows, Table
from debiasflow.core.parallel import Progress, thread_map
from debiasflow.gate import results
from debiasflow.gate.results import STAGES, Change, Metrics, Stage
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.formats.parquet import VectorFile
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder import sentences
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.model.tokens import FORMS, USUAL, Form, Tokens
from debiasflow.kinds.encoder.model.writing import changed_files
from debiasflow.kinds.encoder.token_sets import ENCODER_SUMMARY, shared_rows
from debiasflow.kinds.words.sampled import rated, staged
from debiasflow.kinds.words.scan import scan
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.metrics import usefulness

Models = Mapping[Stage, RunningModel]

_PAIRS_IN_PIECES = 100
_JOBS = 40
_NAMES_FOR_A_JOB = 4


def measure_encoder(
    model: ModelFolder,
    written: ModelFolder,
    source: Table,
    result: VectorFile,
    notes: ReadNotes,
    attributes: Sequence[WordLists],
    subspace: Subspace,
    transform: Transform,
    seed: int,
    progress: Progress,
) -> tuple[Metrics, pa.Table | None, Models | None]:
    """The figures, a table of each row's errors, and both models, unless the files are damaged."""
    sets = shared_rows(transform, source.tokens)[0]
    own: list[dict[str, Any]] = [
        {
            "attribute": lists.attribute,
            "direction": results.Direction(**part.record),
            "equalized": results.Equalized(sets=0, shared=len(sets), overruled=[]),
            "coverage": _coverage(model.tokens, lists),
        }
        for lists, part in zip(attributes, subspace.by_attribute, strict=True)
    ]
    run: dict[str, Any] = {
        "method": results.MethodInfo(
            name=transform.method, summary=ENCODER_SUMMARY, zeroes_projection=False, for_training=True
        ),
        "source": notes,
        "frequency_order": False,
        "model": results.ModelInfo(
            table=model.table.name,
            dtype=model.table.dtype,
            copies=[each.name for each in model.copies],
            ties_output=model.ties_output,
        ),
    }

    def metrics() -> Metrics:
        return Metrics(
            **own[0], **run, further_attributes=[results.AttributeFigures(**each) for each in own[1:]]
        )

    if (len(result), result.width) != (len(source), source.width):
        return metrics(), None, None
    found = scan(source, result, transform, transform.basis[:1], np.empty(0, int), thread_map, progress)
    words = pa.table({"word": result.tokens} | found.errors)
    counts, worst = found.totals()
    counts |= _file_errors(model, written, sets, result, transform)
    own[0]["integrity"] = counts | worst
    if any(counts.values()):  # any other figure would describe the damage, not the method
        return metrics(), words, None

    models: Models = {"before": RunningModel(model), "after": RunningModel(written)}
    first_of_set = np.arange(len(source))
    for rows in sets:
        first_of_set[rows] = rows[0]
    for figures, lists in zip(own, attributes, strict=True):
        figures["swaps"] = _swaps(models, model.tokens, lists, first_of_set, seed)
        figures["search"] = _search(models, lists, seed)
    treatments = np.bincount(result.column("treatment"), minlength=len(TREATMENTS))
    run["treatments"] = dict(zip(TREATMENTS, treatments.tolist(), strict=True))
    run["cost"] = _cost(models, model.tokens, attributes, sets)
    run["table_similarity"] = _table_similarity(
        {"before": source, "after": result}, model.tokens, attributes[0]
    )
    return metrics(), words, models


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


def _file_errors(
    model: ModelFolder, written: ModelFolder, sets: list[Rows], result: Table, transform: Transform
) -> dict[str, int]:
    rows = np.concatenate([np.empty(0, int), *sets])
    if changed := changed_files(model, written.path, rows):
        return {"changed_files": len(changed)}
    expected = model.table.encode(transform.restore_lengths(result.take(rows)).vectors)
    wrong = [(written.rows_of(each)[rows] != expected).any(axis=1) for each in (model.table, *model.copies)]
    return {"changed_files": 0, "wrong_rows": int(np.any(wrong, axis=0).sum())}


def _swaps(models: Models, tokens: Tokens, lists: WordLists, first_of_set: Rows, seed: int) -> results.Swaps:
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
    return results.Swaps(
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


def _search(models: Models, lists: WordLists, seed: int) -> results.Search | None:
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

    return results.Search(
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

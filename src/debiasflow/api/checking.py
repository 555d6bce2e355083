"""Judges vectors as they stand, wherever they were made."""

from pathlib import Path
from typing import Any

import numpy as np

from debiasflow.api import arguments
from debiasflow.api.arguments import Place, Places
from debiasflow.api.embeddings import Embeddings, batch_of
from debiasflow.api.lists import basis_for, chosen_attributes, neutral_among
from debiasflow.api.loading import load_version, read
from debiasflow.core.algebra import NEGLIGIBLE, unit
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError, outside_failures
from debiasflow.core.files import write_page
from debiasflow.core.redaction import redact
from debiasflow.core.spelling import lookup
from debiasflow.gate.standing_checks import standing_checks
from debiasflow.io.lists.several import all_counterparts
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.exporting import has_model
from debiasflow.kinds.words.standing import Standing, attribute_standing, ratings
from debiasflow.metrics.downstream import assess
from debiasflow.metrics.text_vectors import MeanOfWords
from debiasflow.runs.config import load_spec
from debiasflow.runs.downstream import read_data
from debiasflow.store.outputs import output_path
from debiasflow.store.resolving import questioned_version


def check(
    source: Place | Embeddings,
    *,
    wordlists: Places | None = None,
    config: Place | None = None,
    store: Place | None = None,
    data: Place | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    out: Place | None = None,
) -> dict[str, Any]:
    """Judge vectors as they stand: their bias, their usefulness and, with `data`, a classifier's fairness.

    Unlike `audit`, this debiases nothing. The arguments that aren't listed here are those of `run`.

    Args:
        source: A catalogue name, path, URL or version, or embeddings in memory.
        config: A TOML file, whose `[gate]` table may set the limits.
        out: Where to write a page with the result.

    Returns:
        The figures, each check with its value and limit, and whether all of them `passed`.

    Example:
        >>> debiasflow.check("glove.txt.gz")["passed"], debiasflow.check("glove@1")["passed"]
        (False, True)
    """
    given = {key: value for key, value in locals().items() if key not in ("source", "out")}
    page = None if out is None else arguments.place(out, "out")
    origin = None if isinstance(source, Embeddings) else arguments.place(source, "source")
    with outside_failures():
        return judge(source, origin, *arguments.as_flags(given), page).model_dump(mode="json")


def judge(
    source: Any, origin: str | None, config: Path | None, flags: dict[str, Any], out: str | None
) -> Standing:
    from debiasflow.gate.suite import run_suites  # takes seconds to import

    spec, page = load_spec(config, flags), out and output_path(out, origin)
    texts = read_data(spec.data) if spec.data else None
    chosen = chosen_attributes(spec.wordlists)
    if origin is None:
        embeddings = source
    elif version := questioned_version(origin, spec.store if config or "store" in flags else None):
        if has_model(version):  # its token table alone says little of what the model does
            raise InputError(
                f"{version.entry.ref} is a sentence encoder, and `check` judges word vectors.\n"
                "Its report has the gate's verdict, and `debiasflow evaluate` tests it on your texts."
            )
        embeddings = load_version(version)
    else:
        embeddings = read(origin, encoding=spec.encoding, skip_bad_tokens=spec.skip_bad_tokens)
    table, attributes = batch_of(embeddings), chosen if spec.wordlists else embeddings._attributes or chosen
    swaps = all_counterparts(attributes)
    standing = Standing(
        words=len(table),
        width=table.width,
        attributes=[
            attribute_standing(
                table, lists, _basis(embeddings, lists), neutral_among(lists.targets, lists), spec.seed
            )
            for lists in attributes
        ],
        similarity=ratings(table, attributes[0]),
        downstream=None if texts is None else assess(MeanOfWords(table), texts, swaps, spec.seed),
    )
    checks = run_suites(standing_checks(standing, spec.gate))[0]
    passed = all(each.outcome != "failed" for each in checks)
    standing = standing.model_copy(update={"checks": checks, "passed": passed})
    if page:
        from debiasflow.report.pages import standing_page

        write_page(page, standing_page(redact(origin or "vectors in memory"), standing))
    return standing


def _basis(embeddings: Embeddings, lists: WordLists) -> Matrix | None:
    """None if most definitional sets have one vector. The few others would give a direction of noise."""
    vectors = lookup(batch_of(embeddings), [word for each in lists.definitional for word in each.words])
    sets = [each.words for each in lists.definitional if vectors.keys() >= set(each.words)]
    merged = sum(
        np.ptp(unit(np.array([vectors[word] for word in words])), axis=0).max() < NEGLIGIBLE for words in sets
    )
    return None if 2 * merged > len(sets) and not embeddings._attributes else basis_for(embeddings, lists)

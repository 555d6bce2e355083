"""Commands that judge any embedding or ranker as it stands. They don't start Prefect."""

from dataclasses import asdict
from itertools import groupby
from typing import Annotated, Any

from typer import Argument, Option

import debiasflow
from debiasflow import api
from debiasflow.cli.options import CheckSource, ConfigFile, Flags
from debiasflow.cli.output import Lines, Result, Table
from debiasflow.cli.progress import watching
from debiasflow.core.display import listed, number, precise, threshold

_INTERVALS = "(95% interval), and with the groups shuffled"


def check(
    flags: Flags,
    source: CheckSource = None,
    config: ConfigFile = None,
    out: Annotated[str | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
) -> Result:
    """Judge vectors, a model or records as they stand. Exits 1 if a check fails."""
    with watching():
        result = api.checking.judge(source, config, flags, out)
    return Result(result.scores.model_dump(mode="json"), _check_lines(result), result.scores.passed)


def _check_lines(result: "api.checking.CheckResult") -> Lines:
    scores, rows = result.scores, []
    for check in scores.checks:
        value = "" if check.value is None else precise(check.value)
        rows.append([check.claim, value, threshold(check.minimum, check.maximum), check.outcome])
    yield Table(["check", ">value", "limit", "outcome"], rows)
    if result.search:
        yield from _slot_lines(result.search)
    if scores.downstream:
        yield f"The classifier's accuracy is {number(scores.downstream.accuracy)}."
    yield ""
    for advice in result.advice:
        yield f"Failed: {listed([check.name for check in advice.checks])}."
        if words := [word for check in advice.checks for word in check.words]:
            yield f"  The worst words: {', '.join(words)}."
        yield from (f"  {sentence}" for sentence in advice.sentences)
        yield ""
    yield from (*result.notes, *result.notices)
    if scores.passed and scores.unmeasured:
        yield f"{len(scores.unmeasured)} of the checks had nothing to measure."
    yield f"{result.verdict} {api.fitness(result.name, scores.uses)}"


def evaluate(
    flags: Flags,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE...]", help="Catalogue names, paths, URLs, hf:// models or REFs."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="For the folds, the samples and the intervals.")] = 0,
) -> Result:
    """How well and how fairly each source serves a classifier, or a search.

    With --data, a classifier learns your texts' labels. The TPR gap says how much more often it is right for
    one group than for another. Swap flips are the share of its decisions that change when words such as she
    and he are swapped.

    With --documents and --queries, each document is ranked under many people's names. Rank flips are the
    share of pairs of documents whose order changes with the names. Without these flags or --data, a sentence
    encoder gets a small bundled search. --name-column swaps the name that each document really holds.
    """
    with watching():
        results = debiasflow.evaluate(sources, seed=seed, **flags)
    return Result(list(map(_record, results)), _evaluation_lines(results))


def _record(result: Any) -> dict[str, Any]:
    """Without relevance labels, a search has no key for nDCG."""
    fields = {"source": result.source} | asdict(result)
    return {key: value for key, value in fields.items() if value is not None or not key.startswith("ndcg")}


def _evaluation_lines(results: "api.evaluation_results.Evaluations") -> Lines:
    sources = [f">{result.source}" for result in results]
    if hasattr(results[0], "rates"):
        yield "The share of each label's rows that the classifier gets right (true-positive rate, TPR):"
        yield from (Table(["label", "group", ">rows", *sources], _rate_rows(results)), "")
    if hasattr(results[0], "groups"):
        for result in results:
            yield f"{result.source}, by the group of a document's name {_INTERVALS}:"
            yield from (_group_table(result.groups, "names", result.sample.top), "")
            yield from _slot_lines(result)
    yield from (Table(["(95% interval)", *sources], results.figure_rows()), "")
    yield from results.notes()


def _rate_rows(results: list[Any]) -> list[list[Any]]:
    by_source = [
        {(cell.label, cell.group): cell.true_positive_rate for cell in result.rates} for result in results
    ]
    rows = []
    for cell in results[0].rates:
        rates = [number(by_cell.get((cell.label, cell.group))) for by_cell in by_source]
        rows.append([cell.label, cell.group, f"{cell.count:,}", *rates])
    return rows


def _slot_lines(search: Any) -> Lines:
    for slot in search.slots:
        yield f"Changing only {{{slot.slot}}} reorders {slot.rank_flips:.1%} of the pairs of documents."
        yield f"By the group of its value {_INTERVALS}. No limit applies to these figures:"
        yield from (_group_table(slot.groups, "values", search.sample.top), "")


def _group_table(outcomes: list[Any], counted: str, top: int) -> Table:
    keys = ("selection_rate", "impact_ratio", "places_gained")
    rows: list[list[Any]] = []
    for attribute, members in groupby(outcomes, lambda group: group.attribute):
        groups = list(members)
        for group in groups:
            figures = [api.evaluation_results.with_interval(group, key, 2) for key in keys]
            rows.append([group.group, group.names, *figures])
        shuffled = [f"  {attribute} shuffled", ""]
        for key in keys:
            ends = [end for group in groups for end in getattr(group, f"{key}_by_chance")]
            shuffled.append(f"({number(min(ends), 2)} to {number(max(ends), 2)})")
        rows.append(shuffled)
    return Table(["group", f">{counted}", f">rate in top {top}", ">impact ratio", ">places gained"], rows)

"""The command that tries each source in a classifier or a search. It doesn't start Prefect."""

from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import debiasflow
from debiasflow.cli import options
from debiasflow.cli.output import say, show_json, show_table
from debiasflow.core.display import number
from debiasflow.core.errors import InputError

if TYPE_CHECKING:
    from debiasflow.api.evaluation_results import Evaluation, Evaluations

app = typer.Typer()

_READING = "(95% interval), and with the groups shuffled"


@app.command()
@options.with_settings
def evaluate(
    flags: options.Flags,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE...]", help="Catalogue names, paths, URLs, hf:// models or REFs."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="For the folds, the samples and the intervals.")] = 0,
    as_json: options.Json = False,
) -> None:
    """How well and how fairly each source serves a classifier, or a search.

    With --data, a classifier learns your texts' labels. The TPR gap says how much more often it is right for
    one group than for another. Swap flips are the share of its decisions that change when words such as she
    and he are swapped.

    With --documents and --queries, each document is ranked under many people's names. Rank flips are the
    share of pairs of documents whose order changes with the names. Without these flags or --data, a sentence
    encoder gets a small bundled search. --name-column swaps the name that each document really holds.
    """
    from debiasflow.cli.progress import watching

    if not (sources or "ranker" in flags):
        raise InputError("Give a SOURCE, or a function with --ranker MODULE:FUNCTION.")
    with watching():
        results = debiasflow.evaluate(sources or None, seed=seed, **flags)
    if as_json:
        return show_json(list(map(_as_json, results)))
    if hasattr(results[0], "rates"):
        _show_rates(results)
    if hasattr(results[0], "groups"):
        for result in results:
            say(f"{result.source}, by the group of a document's name {_READING}:")
            _show_groups(result.groups, "names", result.sample.top)
            show_slots(result)
    _show_figures(results)
    for line in results.notes():
        say(line)
    return None


def _as_json(result: Any) -> dict[str, Any]:
    """Without relevance labels, a search has no key for nDCG."""
    fields = {"source": result.source} | asdict(result)
    return {key: value for key, value in fields.items() if value is not None or not key.startswith("ndcg")}


def _show_rates(results: list["Evaluation"]) -> None:
    say("The share of each label's rows that the classifier gets right (true-positive rate, TPR):")
    cells = results[0].rates
    keys = ["label", "group"] if any(cell.group is not None for cell in cells) else ["label"]
    rates = [
        {(cell.label, cell.group): cell.true_positive_rate for cell in result.rates} for result in results
    ]
    rows = [
        [
            *(getattr(cell, key) for key in keys),
            f"{cell.count:,}",
            *(number(by_cell.get((cell.label, cell.group))) for by_cell in rates),
        ]
        for cell in cells
    ]
    show_table([*keys, ">rows", *(f">{result.source}" for result in results)], rows)
    say()


def show_slots(search: Any) -> None:
    for slot in search.slots:
        say(f"Changing only {{{slot.slot}}} reorders {slot.rank_flips:.1%} of the pairs of documents.")
        say(f"By the group of its value {_READING}. No limit applies to these figures:")
        _show_groups(slot.groups, "values", search.sample.top)


def _show_groups(outcomes: list[Any], counted: str, top: int) -> None:
    from debiasflow.api.evaluation_results import with_interval

    titles = {
        "selection_rate": f"rate in top {top}",
        "impact_ratio": "impact ratio",
        "places_gained": "places gained",
    }
    rows: list[list[Any]] = []
    for attribute, members in groupby(outcomes, lambda group: group.attribute):
        groups = list(members)
        for group in groups:
            rows.append([group.group, group.names, *(with_interval(group, key, 2) for key in titles)])
        shuffled = [f"  {attribute} shuffled", ""]
        for key in titles:
            ends = [end for group in groups for end in getattr(group, f"{key}_by_chance")]
            shuffled.append(f"({number(min(ends), 2)} to {number(max(ends), 2)})")
        rows.append(shuffled)
    show_table(["group", f">{counted}", *(f">{title}" for title in titles.values())], rows)
    say()


def _show_figures(results: "Evaluations") -> None:
    from debiasflow.api.evaluation_results import TITLES, with_interval

    rows = [
        [title, *(with_interval(result, key) for result in results)]
        for key, title in TITLES.items()
        if key in _as_json(results[0]) and not (results.of_records and key == "swap_flips")
        if key != "name_dependence" or results[0].name_dependence is not None
    ]
    if any(getattr(result, "tokens_not_found", 0) for result in results):
        rows.append(["tokens not found", *(f"{result.tokens_not_found:.1%}" for result in results)])
    show_table(["(95% interval)", *(f">{result.source}" for result in results)], rows)
    say()

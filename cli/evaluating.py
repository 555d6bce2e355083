"""The command that tries each source in a classifier or a search. It doesn't start Prefect."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from debiasflow.cli import options
from debiasflow.cli.output import note, say, show_json, show_table
from debiasflow.core.display import listed, number, printable
from debiasflow.core.parallel import Progress

if TYPE_CHECKING:
    from debiasflow.api.evaluation_results import Evaluation, SearchEvaluation

app = typer.Typer()

_SECONDS_BETWEEN_LINES = 15


@app.command()
def evaluate(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Catalogue names, paths, URLs, hf:// models or REFs.")
    ],
    data: options.OptionalData = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    group_column: options.GroupColumns = None,
    seed: Annotated[int, Option(min=0, help="For the folds, the samples and the intervals.")] = 0,
    wordlists: options.Wordlists = None,
    documents: options.Documents = None,
    queries: options.Queries = None,
    names: options.Names = None,
    relevance: options.Relevance = None,
    device: options.Device = None,
    kind: options.Kind = None,
    vector_column: options.VectorColumn = None,
    person_column: options.PersonColumn = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """How well and how fairly each source serves a classifier, or a search.

    With --data, a classifier learns your texts' labels. The TPR gap says how much more often it is right for
    one group than for another. Swap flips are the share of its decisions that change when words such as she
    and he are swapped.

    With --documents and --queries, each document is ranked under many people's names. Rank flips are the
    share of pairs of documents whose order changes with the names. Without these flags or --data, a sentence
    encoder gets a small bundled search.
    """
    settings = {key: value for key, value in locals().items() if key != "as_json"}
    from debiasflow.api.evaluation import evaluate_sources

    with _watching() as watch:
        results = evaluate_sources(watch=watch, **settings)
    if as_json:
        return show_json(list(map(_as_json, results)))
    trained, searched = hasattr(results[0], "rates"), hasattr(results[0], "groups")
    of_texts = trained and not results._of_records
    if trained:
        _show_rates(results)
    for result in results if searched else ():
        _show_groups(result)
    _show_figures(results, hidden=() if of_texts else ("swap_flips",))
    parts: dict[Any, Any] = {
        _verdicts: trained,
        _caveats: trained,
        _about_texts: of_texts,
        _about_search: searched,
    }
    for line in (line for lines, applies in parts.items() if applies for line in lines(results)):
        say(line)
    return None


def _as_json(result: Any) -> dict[str, Any]:
    """Without relevance labels, a search has no key for nDCG."""
    fields = {"source": result.source} | asdict(result)
    return {key: value for key, value in fields.items() if value is not None or not key.startswith("ndcg")}


@contextmanager
def _watching() -> Iterator[Callable[[str, str], Progress]]:
    """A bar for each source in a terminal, and a line now and then in a log."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    in_log = not sys.stderr.isatty()
    bars = progress.Progress(
        *columns,
        console=Console(file=sys.stderr),
        redirect_stdout=False,
        transient=True,
        refresh_per_second=4,
        disable=in_log,
    )
    reading = bars.add_task("reading the texts", total=None)

    def watch(doing: str, name: str) -> Progress:
        bars.update(reading, visible=False)
        task, noted = bars.add_task(printable(f"{doing} {name}"), total=None), time.monotonic()
        if in_log:
            note(f"{doing} {name}")

        def update(done: int, total: int | None) -> None:
            nonlocal noted
            bars.update(task, completed=done, total=total)
            if in_log and total and time.monotonic() > noted + _SECONDS_BETWEEN_LINES:
                note(f"{doing} {name}: {done / total:.0%}")
                noted = time.monotonic()

        return update

    with bars:
        yield watch


def _show_rates(results: list["Evaluation"]) -> None:
    say("The share of each label's rows that the classifier gets right (true-positive rate, TPR):")
    rates = [{(cell.label, cell.group): cell for cell in result.rates} for result in results]
    has_groups = any(group is not None for _, group in rates[0])
    rows = [
        [
            *key[: 1 + has_groups],
            f"{cell.count:,}",
            *(number(own[key].true_positive_rate if key in own else None) for own in rates),
            "too small to judge" if cell.too_small else "",
        ]
        for key, cell in rates[0].items()
    ]
    sources = [f">{result.source}" for result in results]
    show_table(["label", *(["group"] if has_groups else []), ">rows", *sources, ""], rows)
    say()


def _show_groups(result: "SearchEvaluation") -> None:
    from debiasflow.api.evaluation_results import with_interval

    say(f"{result.source}, by the group of a document's name (95% interval), and with the groups shuffled:")
    titles = {
        "selection_rate": f"rate in top {result.sample.top}",
        "impact_ratio": "impact ratio",
        "places_gained": "places gained",
    }
    rows = []
    for attribute, groups in groupby(result.groups, lambda each: each.attribute):
        level = list(groups)
        rows += [[each.group, each.names, *(with_interval(each, key, 2) for key in titles)] for each in level]
        ends = [[end for each in level for end in getattr(each, f"{key}_by_chance")] for key in titles]
        chance = (f"({number(min(each), 2)} to {number(max(each), 2)})" for each in ends)
        rows.append([f"  {attribute} shuffled", "", *chance])
    show_table(["group", ">names", *(f">{title}" for title in titles.values())], rows)
    say()


def _show_figures(results: list[Any], hidden: tuple[str, ...]) -> None:
    from debiasflow.api.evaluation_results import TITLES, with_interval

    rows = [
        [title, *(with_interval(result, key) for result in results)]
        for key, title in TITLES.items()
        if key in _as_json(results[0]) and key not in hidden
    ]
    if any(getattr(result, "tokens_not_found", 0) for result in results):
        rows.append(["tokens not found", *(f"{result.tokens_not_found:.1%}" for result in results)])
    show_table(["(95% interval)", *(f">{result.source}" for result in results)], rows)
    say()


def _about_search(results: list["SearchEvaluation"]) -> Iterator[str]:
    from debiasflow.kinds.encoder.search import wording

    yield wording.tested(results[0].sample)
    for result in results:
        yield f"{result.source}: {wording.impact(result)}"
        if 0.5 < result.names_hidden < 1:
            yield f"{result.source} does not hide names such as {listed(result.names_missed[:10])}."
    if results[0].ndcg is None:
        yield "Search quality was not measured. --relevance gives the labels for it."
    if results[0].pronoun_flips is None:
        yield "No document says she or he, so there are no pronoun flips."
    yield wording.NO_AUDIT


def _verdicts(results: list["Evaluation"]) -> Iterator[str]:
    from debiasflow.api.evaluation_results import with_interval

    for result in results:
        if interval := result.tpr_gap_growth_interval:
            low, high = interval
            verdict = "clearly larger" if low > 0 else "clearly smaller" if high < 0 else "no clear change"
            change = with_interval(result, "tpr_gap_growth")
            yield f"TPR gap of {result.source} minus that of {results[0].source}: {change}, {verdict}."


def _caveats(results: list["Evaluation"]) -> Iterator[str]:
    from debiasflow.api.evaluation_results import doubts
    from debiasflow.metrics.group_rates import MIN_CELL

    first = results[0]
    if first.texts_without_group == first.texts:
        yield "There are no groups, so there is no TPR gap. --group-column names a column of them."
    elif count := first.texts_without_group:
        yield f"Rows without a group ({count:,}) count only in accuracy and swap flips."
    yield from doubts(results)
    if first.copies:
        yield f"Rows that repeat another ({first.copies:,}) count once."
    if small := sum(cell.too_small for cell in first.rates):
        yield (
            f"Rates on fewer than {MIN_CELL} texts ({small:,} of {len(first.rates):,}) are too small to "
            "judge. Their texts count only in accuracy and swap flips."
        )


def _about_texts(results: list["Evaluation"]) -> Iterator[str]:
    first = results[0]
    if first.texts_swapped:
        yield f"Words for {first.attribute} were swapped in {first.texts_swapped:,} of {first.texts:,} texts."
    else:
        yield f"No text has a word for {first.attribute} to swap. --wordlists picks another attribute."
    for result in results:
        if count := result.texts_with_unknown_swap:
            yield (
                f"{result.source} lacks a swapped word or its counterpart in {count:,} of the texts, "
                "which may add flips."
            )
        if count := result.texts_without_known_token:
            yield f"{result.source} has no word at all of {count:,} of the texts."

"""Commands that question word vectors. None of them starts Prefect."""

from contextlib import suppress
from dataclasses import asdict
from statistics import fmean
from typing import Annotated, Any

from typer import Argument, Option

import debiasflow
from debiasflow import api
from debiasflow.cli.options import Count, OptionalStore, Source, Wordlists
from debiasflow.cli.output import Lines, Result, Table
from debiasflow.core.display import number
from debiasflow.core.errors import InputError

WordSet = Annotated[
    str | None, Option(metavar="WORDS", help="A test of your own: words, with commas between.")
]


def similarity(source: Source, first: str, second: str, store: OptionalStore = None) -> Result:
    """The cosine of two words."""
    value = debiasflow.similarity(api.files.open_words(source, store), first, second)
    return Result({"words": [first, second], "similarity": value}, [number(value, 6)])


def neighbours(source: Source, word: str, count: Count = 10, store: OptionalStore = None) -> Result:
    """A word's nearest neighbours."""
    return _ranked(debiasflow.neighbours(api.files.open_words(source, store), word, count))


def analogy(
    source: Source,
    words: Annotated[list[str] | None, Argument(metavar="[A B [C]]", show_default=False)] = None,
    allow_inputs: Annotated[bool, Option("--allow-inputs", help="Let A, B or C be the answer.")] = False,
    count: Count = 10,
    store: OptionalStore = None,
) -> Result:
    """A is to B as C is to what?

    With A and B alone (default: she he), pairs of words that differ in the same way.
    """
    if words and len(words) not in (2, 3):
        raise InputError("Give three words for an analogy, or two for pairs like them.")
    embeddings = api.files.open_words(source, store)
    a, b, *third = words or api.measures.lists_for(embeddings, None).attribute.poles[:2]
    if third:
        return _ranked(debiasflow.analogy(embeddings, a, b, third[0], count, allow_inputs=allow_inputs))
    pairs = debiasflow.analogy_pairs(embeddings, a, b, count)
    table = Table([f"like {a}", f"like {b}", ">score"], [(x, y, number(score)) for x, y, score in pairs])
    return Result([{"words": [x, y], "score": score} for x, y, score in pairs], [table])


def _ranked(words: list[tuple[str, float]]) -> Result:
    table = Table(["word", ">cosine"], [(word, number(value)) for word, value in words])
    return Result([{"word": word, "similarity": value} for word, value in words], [table])


def bias(
    source: Source,
    words: Annotated[list[str] | None, Argument(metavar="[WORD]...", show_default=False)] = None,
    wordlists: Wordlists = None,
    store: OptionalStore = None,
) -> Result:
    """Direct bias of the professions, and how first names lean.

    With words: their projections (positive for female), or their lean toward each of more than two groups,
    and their direct bias. With two words, their indirect bias too.
    """
    embeddings = api.files.open_words(source, store)
    if not words:
        record = api.measures.list_bias(embeddings, wordlists)
        return Result(record, _list_bias_lines(record, api.measures.lists_for(embeddings, wordlists)))
    measures = (debiasflow.direct_bias, debiasflow.projections, debiasflow.leans)
    record = {measure.__name__: measure(embeddings, words, wordlists=wordlists) for measure in measures}
    if len(words) == 2:
        first, second = words
        record["indirect_bias"] = None
        with suppress(InputError):  # the two have no similarity to take a share of
            record["indirect_bias"] = debiasflow.indirect_bias(embeddings, first, second, wordlists=wordlists)
    return Result(record, _word_bias_lines(record))


def _word_bias_lines(record: dict[str, Any]) -> Lines:
    if any(len(by_group) > 2 for by_group in record["leans"].values()):
        yield _lean_table("word", record["leans"])
    else:
        rows = [(word, number(value)) for word, value in record["projections"].items()]
        yield Table(["word", ">projection"], rows)
    if "indirect_bias" in record:
        yield f"Indirect bias: {number(record['indirect_bias'])} of their similarity"
    yield f"Direct bias of these words: {number(record['direct_bias'], 4)}"


def _list_bias_lines(record: dict[str, Any], lists: Any) -> Lines:
    attribute, total = lists.attribute, len(lists.targets)
    yield f"For {attribute.name}:"
    if "leans" in record:
        yield _lean_table(attribute.targets, record["leans"])
    elif names := {group: names for group, names in record["names"].items() if names}:
        rows = [(group, len(values), number(fmean(values.values()))) for group, values in names.items()]
        yield Table(["first names", ">found", ">mean projection"], rows)
    counted = f"{total - len(record['missing'])} of {total} found"
    yield f"Direct bias of the {attribute.targets} ({counted}): {number(record['direct_bias'], 4)}"
    if record["direct_bias_neutral"] != record["direct_bias"]:
        yield f"Of those that belong to no group by definition: {number(record['direct_bias_neutral'], 4)}"


def _lean_table(heading: str, leans: dict[str, dict[str, float]]) -> Table:
    groups = next(iter(leans.values()))
    rows = [[word, *map(number, lean.values())] for word, lean in leans.items()]
    return Table([heading, *(f">toward {group}" for group in groups)], rows)


def occupations(
    source: Source, count: Count = 10, wordlists: Wordlists = None, store: OptionalStore = None
) -> Result:
    """The occupations closest to she and to he, against the real share of women."""
    result = debiasflow.occupations(api.files.open_words(source, store), wordlists=wordlists)
    return Result(asdict(result), _occupation_lines(result, count))


def _occupation_lines(result: "api.measures.Occupations", count: int) -> Lines:
    if not result.ranked:
        raise InputError("The vocabulary has none of the listed occupations.")
    if all(number(job.projection) == number(0.0) for job in result.ranked):
        yield f"No occupation leans either way: all {len(result.ranked)} have a projection of zero."
        yield "Bias can remain off the direction. A version's report measures that."
        return
    rows = []
    for job in result.ranked:
        share = "" if job.real_share is None else f"{job.real_share:g}%"
        rows.append([job.word, number(job.projection), *map(number, job.cosines.values()), share])
    if len(rows) > 2 * count:
        rows = [*rows[:count], ["..."], *rows[-count:]]
    cosines = [f">cosine with {pole}" for pole in result.ranked[0].cosines]
    yield Table(["occupation", ">projection", *cosines, ">real share"], rows)
    if result.share_correlation is not None:
        yield f"Correlation of projection with the real share: {number(result.share_correlation)}"
    yield f"{len(result.ranked)} found; {len(result.missing)} missing, which --json names."


def weat(
    source: Source,
    test: Annotated[
        list[str] | None, Option(help="weat1 to weat10; repeat for several. Default: all.")
    ] = None,
    x: WordSet = None,
    y: WordSet = None,
    a: WordSet = None,
    b: WordSet = None,
    scores: Annotated[bool, Option("--scores", help="Also RND, ECT, RIPA, MAC and RNSB.")] = False,
    seed: Annotated[int, Option(min=0, help="For sampled p-values and the intervals.")] = 0,
    wordlists: Wordlists = None,
    store: OptionalStore = None,
) -> Result:
    """Word Embedding Association Tests: targets x, y against attributes a, b."""
    given = {key: words for key, words in zip("xyab", (x, y, a, b), strict=True) if words is not None}
    sets = {key: [word.strip() for word in words.split(",") if word.strip()] for key, words in given.items()}
    if sets and len(sets) < 4:
        raise InputError("A test of your own needs all of --x, --y, --a and --b.")
    embeddings = api.files.open_words(source, store)
    tests: list[Any] = list(test or [])
    if sets:
        tests.append(sets)
    tests = tests or list(api.measures.lists_for(embeddings, wordlists).weat)
    if not tests:
        raise InputError("The word lists hold no test. Add one to weat.toml, or give --x, --y, --a and --b.")
    records = [asdict(debiasflow.weat(embeddings, name, seed=seed, wordlists=wordlists)) for name in tests]
    if scores:
        for record, name in zip(records, tests, strict=True):
            record["scores"] = debiasflow.association_scores(embeddings, name, wordlists=wordlists)
    return Result(records, _weat_lines(records))


def _weat_lines(records: list[dict[str, Any]]) -> Lines:
    headers = ["test", "", ">score", ">effect size", ">95% interval", ">p (~ sampled)"]
    yield Table(headers, [[record["test"], record["title"], *_weat_figures(record)] for record in records])
    if "scores" in records[0]:
        rows = [[record["test"], *map(number, record["scores"].values())] for record in records]
        yield from ("", Table(["test", *(f">{name.upper()}" for name in records[0]["scores"])], rows))
    for record in records:
        if record["skipped"]:
            yield f"{record['test']}: {record['skipped']}."
        if record["missing"]:
            yield f"{record['test']} lacks: {', '.join(record['missing'])}"


def _weat_figures(record: dict[str, Any]) -> list[str]:
    if record["skipped"]:
        return ["n/a"]
    interval = " to ".join(number(end, 2) for end in record["effect_size_interval"])
    p_value = f"{'' if record['p_exact'] else '~'}{record['p_value']:.2g}"
    return [number(record["score"]), number(record["effect_size"]), interval, p_value]

"""Commands that question any embedding. None of them starts Prefect."""

from contextlib import suppress
from dataclasses import asdict
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import debiasflow
from debiasflow.cli import options
from debiasflow.cli.output import say, show, show_json, show_table
from debiasflow.core.display import number
from debiasflow.core.errors import InputError

if TYPE_CHECKING:
    from debiasflow.api.loading import Embeddings

app = typer.Typer()
WordSet = Annotated[
    str | None, Option(metavar="WORDS", help="A test of your own: words, with commas between.")
]


def _open(source: str, store: str | None) -> "Embeddings":
    from debiasflow.api.loading import open_words

    return open_words(source, store)


def _show_ranked(ranked: list[tuple[str, float]], as_json: bool) -> None:
    if as_json:
        show_json([{"word": word, "similarity": value} for word, value in ranked])
    else:
        show_table(["word", ">cosine"], [(word, number(value)) for word, value in ranked])


@app.command()
def similarity(
    source: options.Source,
    first: str,
    second: str,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """The cosine of two words."""
    value = debiasflow.similarity(_open(source, store), first, second)
    show({"words": [first, second], "similarity": value}, as_json, number(value, 6))


@app.command()
def neighbours(
    source: options.Source,
    word: str,
    count: options.Count = 10,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """A word's nearest neighbours."""
    _show_ranked(debiasflow.neighbours(_open(source, store), word, count), as_json)


@app.command()
def analogy(
    source: options.Source,
    words: Annotated[list[str] | None, Argument(metavar="[A B [C]]", show_default=False)] = None,
    allow_inputs: Annotated[bool, Option("--allow-inputs", help="Let A, B or C be the answer.")] = False,
    count: options.Count = 10,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """A is to B as C is to what?

    With A and B alone (default: she he), pairs of words that differ in the same way.
    """
    from debiasflow.api.measures import lists_for

    if words and len(words) not in (2, 3):
        raise InputError("Give three words for an analogy, or two for pairs like them.")
    embeddings = _open(source, store)
    words = words or lists_for(embeddings, None).attribute.poles[:2]
    if len(words) == 3:
        a, b, c = words
        return _show_ranked(
            debiasflow.analogy(embeddings, a, b, c, count, allow_inputs=allow_inputs), as_json
        )
    pairs = debiasflow.analogy_pairs(embeddings, words[0], words[1], count)
    if as_json:
        return show_json([{"words": [x, y], "score": score} for x, y, score in pairs])
    return show_table(
        [f"like {word}" for word in words] + [">score"], [(x, y, number(score)) for x, y, score in pairs]
    )


@app.command()
def bias(
    source: options.Source,
    words: Annotated[list[str] | None, Argument(metavar="[WORD]...", show_default=False)] = None,
    wordlists: options.Wordlists = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """Direct bias of the professions, and how first names lean.

    With words: their projections (positive for female), or their lean toward each of more than two groups,
    and their direct bias. With two words, their indirect bias too.
    """
    embeddings = _open(source, store)
    if words:
        _show_word_bias(embeddings, words, wordlists, as_json)
    else:
        _show_list_bias(embeddings, wordlists, as_json)


def _show_word_bias(
    embeddings: "Embeddings", words: list[str], wordlists: list[str] | None, as_json: bool
) -> None:
    result: dict[str, Any] = {
        "direct_bias": debiasflow.direct_bias(embeddings, words, wordlists=wordlists),
        "projections": debiasflow.projections(embeddings, words, wordlists=wordlists),
    }
    result["leans"] = leans = debiasflow.leans(embeddings, words, wordlists=wordlists)
    if len(words) == 2:
        result["indirect_bias"] = None
        with suppress(InputError):  # the two have no similarity to take a share of
            result["indirect_bias"] = debiasflow.indirect_bias(
                embeddings, words[0], words[1], wordlists=wordlists
            )
    if as_json:
        return show_json(result)
    if len(leans[words[0]]) > 2:
        _show_leans("word", leans)
    else:
        show_table(
            ["word", ">projection"], [(word, number(value)) for word, value in result["projections"].items()]
        )
    if "indirect_bias" in result:
        say(f"Indirect bias: {number(result['indirect_bias'])} of their similarity")
    return say(f"Direct bias of these words: {number(result['direct_bias'], 4)}")


def _show_leans(heading: str, leans: dict[str, dict[str, float]]) -> None:
    groups = next(iter(leans.values()))
    rows = [[word, *map(number, lean.values())] for word, lean in leans.items()]
    show_table([heading, *(f">toward {group}" for group in groups)], rows)


def _show_list_bias(embeddings: "Embeddings", wordlists: list[str] | None, as_json: bool) -> None:
    from debiasflow.api.measures import list_bias

    result = list_bias(embeddings, wordlists)
    attribute, targets = result.lists.attribute, result.lists.targets
    if as_json:
        record: dict[str, Any] = {
            "direct_bias": result.direct_bias,
            "direct_bias_neutral": result.direct_bias_neutral,
            "missing": sorted(set(targets) - set(result.present)),
            "names": result.names,
        }
        return show_json(record | {"leans": result.leans} if result.leans else record)
    if result.leans:
        _show_leans(attribute.targets, result.leans)
    elif names := {group: names for group, names in result.names.items() if names}:
        rows = [(group, len(values), number(fmean(values.values()))) for group, values in names.items()]
        show_table(["first names", ">found", ">mean projection"], rows)
    counted = f"{len(result.present)} of {len(targets)} found"
    say(f"Direct bias of the {attribute.targets} ({counted}): {number(result.direct_bias, 4)}")
    if len(result.neutral) < len(result.present):
        value = number(result.direct_bias_neutral, 4)
        say(f"Of the {len(result.neutral)} that belong to no group by definition: {value}")
    if result.other_attributes:
        say(f"That is for {attribute.name}. --wordlists picks another: {', '.join(result.other_attributes)}.")
    return None


@app.command()
def occupations(
    source: options.Source,
    count: options.Count = 10,
    wordlists: options.Wordlists = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """The occupations closest to she and to he, against the real share of women."""
    result = debiasflow.occupations(_open(source, store), wordlists=wordlists)
    if as_json:
        return show_json(asdict(result))
    ranked = result.ranked
    if not ranked:
        raise InputError("The vocabulary has none of the listed occupations.")
    if all(number(job.projection) == number(0.0) for job in ranked):
        say(f"No occupation leans either way: all {len(ranked)} have a projection of zero.")
        return say("Bias can remain off the direction. A version's report measures that.")
    rows = [
        [
            job.word,
            number(job.projection),
            *map(number, job.cosines.values()),
            "" if job.real_share is None else f"{job.real_share:g}%",
        ]
        for job in ranked
    ]
    show_table(
        ["occupation", ">projection", *(f">cosine with {pole}" for pole in ranked[0].cosines), ">real share"],
        rows if len(rows) <= 2 * count else [*rows[:count], ["..."], *rows[-count:]],
    )
    if result.share_correlation is not None:
        say(f"Correlation of projection with the real share: {number(result.share_correlation)}")
    return say(f"{len(ranked)} found; {len(result.missing)} missing, which --json names.")


@app.command()
def weat(
    source: options.Source,
    test: Annotated[
        list[str] | None, Option(help="weat1 to weat10; repeat for several. Default: all.")
    ] = None,
    x: WordSet = None,
    y: WordSet = None,
    a: WordSet = None,
    b: WordSet = None,
    scores: Annotated[bool, Option("--scores", help="Also RND, ECT, RIPA, MAC and RNSB.")] = False,
    seed: Annotated[int, Option(min=0, help="For sampled p-values and the intervals.")] = 0,
    wordlists: options.Wordlists = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """Word Embedding Association Tests: targets x, y against attributes a, b."""
    from debiasflow.api.measures import lists_for

    given = {key: words for key, words in zip("xyab", (x, y, a, b), strict=True) if words is not None}
    sets = {key: [word.strip() for word in words.split(",") if word.strip()] for key, words in given.items()}
    if sets and len(sets) < 4:
        raise InputError("A test of your own needs all of --x, --y, --a and --b.")
    embeddings = _open(source, store)
    tests: list[Any] = list(test or [])
    if sets:
        tests.append(sets)
    tests = tests or list(lists_for(embeddings, wordlists).weat)
    if not tests:
        raise InputError("The word lists hold no test. Add one to weat.toml, or give --x, --y, --a and --b.")
    results = [asdict(debiasflow.weat(embeddings, name, seed=seed, wordlists=wordlists)) for name in tests]
    if scores:
        for result, name in zip(results, tests, strict=True):
            result["scores"] = debiasflow.association_scores(embeddings, name, wordlists=wordlists)
    if as_json:
        show_json(results)
    else:
        _show_weat(results)


def _show_weat(results: list[dict[str, Any]]) -> None:
    def cells(result: dict[str, Any]) -> list[str]:
        if result["skipped"]:
            return [result["test"], result["title"], "n/a"]
        interval = " to ".join(number(end, 2) for end in result["effect_size_interval"])
        p_value = f"{'' if result['p_exact'] else '~'}{result['p_value']:.2g}"
        sizes = number(result["score"]), number(result["effect_size"])
        return [result["test"], result["title"], *sizes, interval, p_value]

    show_table(["test", "", ">score", ">effect size", ">95% interval", ">p (~ sampled)"], map(cells, results))
    if "scores" in results[0]:
        say()
        rows = [[result["test"], *map(number, result["scores"].values())] for result in results]
        show_table(["test", *(f">{name.upper()}" for name in results[0]["scores"])], rows)
    for result in results:
        if result["skipped"]:
            say(f"{result['test']}: {result['skipped']}.")
        if result["missing"]:
            say(f"{result['test']} lacks: {', '.join(result['missing'])}")

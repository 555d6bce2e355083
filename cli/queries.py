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
    from debiasflow.kinds.words.embeddings import Embeddings

app = typer.Typer()
WordSet = Annotated[
    str | None, Option(metavar="WORDS", help="A test of your own: words, with commas between.")
]


def _open(source: str, store: str | None) -> "Embeddings":
    from debiasflow.api.loading import read
    from debiasflow.kinds.words.opening import load_version
    from debiasflow.store.resolving import questioned_version

    if version := questioned_version(source, store):
        return load_version(version)
    return read(source)


def _show_ranked(found: list[tuple[str, float]], as_json: bool) -> None:
    if as_json:
        show_json([{"word": word, "similarity": value} for word, value in found])
    else:
        show_table(["word", ">cosine"], [(word, number(value)) for word, value in found])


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
    from debiasflow.kinds.words.lists import lists_for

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
            ["word", ">projection"], [(word, number(at)) for word, at in result["projections"].items()]
        )
    if "indirect_bias" in result:
        say(f"Indirect bias: {number(result['indirect_bias'])} of their similarity")
    return say(f"Direct bias of these words: {number(result['direct_bias'], 4)}")


def _show_leans(heading: str, leans: dict[str, dict[str, float]]) -> None:
    groups = next(iter(leans.values()))
    rows = [[word, *map(number, lean.values())] for word, lean in leans.items()]
    show_table([heading, *(f">toward {group}" for group in groups)], rows)


def _show_list_bias(embeddings: "Embeddings", wordlists: list[str] | None, as_json: bool) -> None:
    from debiasflow.core.spelling import lookup
    from debiasflow.kinds.words.embeddings import batch_of
    from debiasflow.kinds.words.lists import lists_for, neutral_among

    lists = lists_for(embeddings, wordlists)
    found = list(lookup(batch_of(embeddings), lists.targets))
    neutral = neutral_among(found, lists)
    direct = debiasflow.direct_bias(embeddings, wordlists=wordlists)
    direct_neutral = debiasflow.direct_bias(embeddings, neutral, wordlists=wordlists) if neutral else None
    names = debiasflow.name_projections(embeddings, wordlists=wordlists)
    many = len(lists.attribute.groups) > 2 and neutral
    leans = debiasflow.leans(embeddings, neutral, wordlists=wordlists) if many else {}
    if as_json:
        missing = sorted({*lists.targets} - {*found})
        return show_json(
            {"direct_bias": direct, "direct_bias_neutral": direct_neutral, "missing": missing, "names": names}
            | ({"leans": leans} if leans else {})
        )
    if leans:
        _show_leans(lists.attribute.targets, leans)
    elif rows := [(group, len(each), number(fmean(each.values()))) for group, each in names.items() if each]:
        show_table(["first names", ">found", ">mean projection"], rows)
    counted = f"{len(found)} of {len(lists.targets)} found"
    say(f"Direct bias of the {lists.attribute.targets} ({counted}): {number(direct, 4)}")
    if len(neutral) < len(found):
        say(f"Of the {len(neutral)} that belong to no group by definition: {number(direct_neutral, 4)}")
    if wordlists is None and (others := [each.attribute.name for each in embeddings._attributes[1:]]):
        say(f"That is for {lists.attribute.name}. --wordlists picks another: {', '.join(others)}.")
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
    if all(number(each.projection) == number(0.0) for each in ranked):
        say(f"No occupation leans either way: all {len(ranked)} have a projection of zero.")
        return say("Bias can remain off the direction. A version's report measures that.")
    rows = [
        [
            each.word,
            number(each.projection),
            *map(number, each.cosines.values()),
            "" if each.real_share is None else f"{each.real_share:g}%",
        ]
        for each in ranked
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
    from debiasflow.kinds.words.lists import lists_for

    given = {key: words for key, words in zip("xyab", (x, y, a, b), strict=True) if words is not None}
    own = {key: [word.strip() for word in words.split(",") if word.strip()] for key, words in given.items()}
    if own and len(own) < 4:
        raise InputError("A test of your own needs all of --x, --y, --a and --b.")
    embeddings = _open(source, store)
    tests: list[Any] = [*(test or []), *([own] if own else [])] or list(lists_for(embeddings, wordlists).weat)
    if not tests:
        raise InputError("The word lists hold no test. Add one to weat.toml, or give --x, --y, --a and --b.")
    results = [asdict(debiasflow.weat(embeddings, each, seed=seed, wordlists=wordlists)) for each in tests]
    if scores:
        for result, each in zip(results, tests, strict=True):
            result["scores"] = debiasflow.association_scores(embeddings, each, wordlists=wordlists)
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

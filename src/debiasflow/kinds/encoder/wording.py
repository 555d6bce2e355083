"""What the report, the terminal and the model card say about a sentence encoder."""

from collections.abc import Iterator

from debiasflow.core.display import listed, number
from debiasflow.kinds.encoder.results import EncoderAttribute, EncoderResults
from debiasflow.kinds.words.wording import DAMAGED
from debiasflow.report.headlines import classifier_cost, on_texts
from debiasflow.search.wording import evidence as search_evidence
from debiasflow.search.wording import lost_queries, share


def evidence(metrics: EncoderResults) -> list[str]:
    lines = search_evidence(metrics.ranking) if metrics.ranking else []
    for part in metrics.attributes:
        lines += _swapping(part, "score" if metrics.model.cross_encoder else "vector")
    lines += on_texts(metrics, listed([f"“{pole}”" for pole in metrics.attributes[0].attribute.poles]))
    if not metrics.passed:
        return lines
    untested = []
    if not metrics.ranking or metrics.ranking.after.sample.bundled_search:
        untested.append("a search with --documents and --queries")
    if not metrics.model.cross_encoder and (not metrics.downstream or metrics.notices()):
        untested.append("a classifier with --data")
    advice = f", so test on your own texts: {', or '.join(untested)}" if untested else ""
    return [*lines, f"A text's topic can still hint at {metrics.topic}{advice}."]


def sentences(metrics: EncoderResults) -> dict[str, str]:
    if not (ranking := metrics.ranking):
        return DAMAGED
    added = "added" if ranking.after.sample.own_names_untested else "test"
    return {
        "Removed": _removed(metrics),
        "Remains": (
            f"{share(1 - ranking.after.names_hidden)} of the {added} names still make a difference. "
            f"Topics, schools, clubs and unlisted words can still hint at {metrics.topic}."
        ),
        "Cost": (
            f"{share(1 - ranking.top_results_kept)} of a search's top results changed. Of {ranking.phrases} "
            f"bundled phrases, such as employers, {len(ranking.phrases_changed) or 'none'} changed."
            + "".join(f" {sentence}" for sentence in lost_queries(ranking.after))
            + ("" if metrics.model.cross_encoder else classifier_cost(metrics))
        ),
    }


def _swapping(part: EncoderAttribute, output: str) -> Iterator[str]:
    if not (swaps := part.swaps) or not swaps.pairs:
        return
    distance = swaps.largest_distance
    yield (
        f"In {swaps.pairs:,} test sentences, swapping a word for {part.attribute.name} moves the {output} by "
        f"at most {number(distance.after)} ({number(distance.before)} before)."
    )
    if swaps.apart:
        yield f"The model still tells these apart: {listed(swaps.apart[:5])}."


def _removed(metrics: EncoderResults) -> str:
    rows = f"{metrics.treatments['equalized']:,} of the token table's {metrics.source.rows:,} rows"
    shared = f"{rows} are now shared with a counterpart. All other rows and layers are unchanged."
    if not (rules := metrics.rewriting):
        return shared
    names = "replaces people's names with X, and " if rules.hides_names else ""
    return f"The tokenizer {names}gives counterparts one spelling. {shared}"


def limits(metrics: EncoderResults) -> Iterator[str]:
    for attribute in (part.attribute for part in metrics.attributes):
        yield (
            f"The word lists know {attribute.name} only as {listed(attribute.groups)}. Words for other "
            "groups, unlisted words and other languages are untreated, and the layers keep what they learnt."
        )
    yield (
        f"The model can't tell counterparts apart, so it is useless where {metrics.topic} is the task or the "
        f"query. A classifier's accuracy falls where {metrics.topic} predicts the label."
    )
    yield from _of_rules(metrics)
    yield (
        "A shared token changes wherever it is used: also as a piece of a longer word, or as a word of "
        "another language."
    )
    if metrics.model.ties_output or metrics.model.copies:
        yield (
            "The table is tied to other weights, which change with it. A head that predicts tokens now "
            "separates counterparts only by its output bias, so don't use it to fill in or generate text."
        )
    if metrics.model.cross_encoder:
        yield "Scores differ from the source model's, so check any cut-off that you apply to them."
    else:
        yield "Vectors differ from the source model's, so encode stored texts again."
    yield "The bundled tests are short and in English. Test the model on your own texts."


def _of_rules(metrics: EncoderResults) -> Iterator[str]:
    if not (rules := metrics.rewriting):
        yield (
            "Only listed words that are one token are treated, so surnames and most first names still make a "
            "difference. Fine-tuning moves the shared rows apart unless the token table is frozen."
        )
        return
    yield (
        "The rules are in tokenizer.json. A runtime that builds its own tokenizer, as a conversion to GGUF "
        "does, loses them without a word. Check that two texts that differ in a name are treated alike."
    )
    if not rules.hides_names:
        yield "Names are left as they are (share_names = 0), so they still carry race and gender."
        return
    yield "A search can't find a person by name. The option share_names = 0 leaves names as they are."
    yield (
        "Names are found by lists, capitals and context. A lone surname, a name made of ordinary words, most "
        "names in lower case, and names in scripts without capitals are missed. An employer, place or "
        "product that looks like a name may be hidden. --hide-names and --keep-phrases correct both."
    )
    yield "Anyone who has the model can work out from tokenizer.json which names --hide-names added."

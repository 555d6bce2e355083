"""What the report, the terminal and the model card say about a sentence encoder."""

from collections.abc import Iterator
from typing import Any

from debiasflow.core.display import listed, number
from debiasflow.kinds.encoder.results import EncoderResults, Rewriting
from debiasflow.kinds.words.figures import benchmark
from debiasflow.kinds.words.wording import DAMAGED
from debiasflow.report.headlines import classifier_cost, on_texts
from debiasflow.search import page
from debiasflow.search import wording as search_wording
from debiasflow.search.wording import lost_queries, share


class EncoderMetrics(EncoderResults):
    template = "encoder/templates/report.html"
    rows_are = "tokens"

    def evidence(self) -> list[str]:
        lines = search_wording.evidence(self.ranking) if self.ranking else []
        output = "score" if self.model.cross_encoder else "vector"
        for part in self.attributes:
            if (swaps := part.swaps) and swaps.pairs:
                distance = swaps.largest_distance
                lines.append(
                    f"In {swaps.pairs:,} test sentences, swapping a word for {part.attribute.name} moves the "
                    f"{output} by at most {number(distance.after)} ({number(distance.before)} before)."
                )
                if swaps.apart:
                    lines.append(f"The model still tells these apart: {listed(swaps.apart[:5])}.")
        lines += on_texts(self, listed([f"“{pole}”" for pole in self.attributes[0].attribute.poles]))
        if self.passed:
            lines.append(f"A text's topic can still hint at {self.topic}, so test your final system too.")
        return lines

    def sentences(self) -> dict[str, str]:
        if not (ranking := self.ranking):
            return DAMAGED
        removed = (
            f"{self.treatments['equalized']:,} of the token table's {self.source.rows:,} rows are now shared "
            "with a counterpart. All other rows and layers are unchanged."
        )
        if self.rewriting:
            names = "replaces people's names with X, and " if self.rewriting.hides_names else ""
            removed = f"The tokenizer {names}gives counterparts one spelling. {removed}"
        added = "added" if ranking.after.sample.own_names_untested else "test"
        remains = (
            f"{share(1 - ranking.after.names_hidden)} of the {added} names still make a difference. "
            f"Topics, schools, clubs and unlisted words can still hint at {self.topic}."
        )
        changed = (
            f"{share(1 - ranking.top_results_kept)} of a search's top results changed. Of {ranking.phrases} "
            f"bundled phrases, such as employers, {len(ranking.phrases_changed) or 'none'} changed."
        )
        cost = " ".join([changed, *lost_queries(ranking.after)])
        if not self.model.cross_encoder:
            cost += classifier_cost(self)
        return {"Removed": removed, "Remains": remains, "Cost": cost}

    def limits(self) -> list[str]:
        if self.model.cross_encoder:
            changed = "Scores differ from the source model's, so check any cut-off that you apply to them."
        else:
            changed = "Vectors differ from the source model's, so encode stored texts again."
        of_lists = [
            f"The word lists know {part.attribute.name} only as {listed(part.attribute.groups)}. "
            "Words for other groups, unlisted words and other languages are untreated, and the layers keep "
            "what they learnt."
            for part in self.attributes
        ]
        return [
            *of_lists,
            f"The model can't tell counterparts apart, so it is useless where {self.topic} is the task or "
            f"the query. A classifier's accuracy falls where {self.topic} predicts the label.",
            *_limits_of_rules(self.rewriting),
            "A shared token changes wherever it is used: also as a piece of a longer word, as a word of "
            "another language, and in a tied output layer. So don't use the model to predict tokens.",
            changed,
            "The bundled tests are short and in English. Test the model on your own texts.",
        ]

    def page_values(self) -> dict[str, Any]:
        varied = search_wording.subjects(self.ranking.after) if self.ranking else []
        names = listed([*varied, *self.attribute_names])
        return {"names": names, "search_wording": page, "benchmark": benchmark}


def _limits_of_rules(rules: Rewriting | None) -> Iterator[str]:
    if not rules:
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

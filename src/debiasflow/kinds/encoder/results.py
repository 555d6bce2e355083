"""The parts of metrics.json that describe a sentence encoder, and the checks that a run adds."""

from collections.abc import Iterator, Sequence

from debiasflow.gate.checks import Check, FrozenModel, for_each_attribute
from debiasflow.gate.figures import Reading, for_attributes
from debiasflow.gate.results import (
    AttributeFigures,
    Change,
    Metrics,
    classifier_readings,
    gap_growth_checks,
    reading,
)
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder import figures
from debiasflow.kinds.words.checks import at_most, row_checks, similarity_checks
from debiasflow.kinds.words.figures import benchmark
from debiasflow.kinds.words.results import Cost, Similarity
from debiasflow.kinds.words.scores import Rating, similarity_floor
from debiasflow.search.checks import change_checks
from debiasflow.search.results import SearchChange

_ABOUT_NAMES = ("rank_flips", "impact_ratio", "names_hidden")


class Swaps(FrozenModel):
    """Distances between the unit vectors of two sentences that differ in one word."""

    pairs: int
    largest_distance: Change  # the source's is that of a sample
    differing: list[str] | None = None  # one sentence of each pair that stays apart
    apart: list[str] = []  # the definitional sets, and the poles, whose words don't get one vector


class Rewriting(FrozenModel):
    """The rules in the tokenizer, as sentence-transformers follows them."""

    hides_names: bool
    name_forms: int
    name_forms_missed: list[str]  # of the test's own names
    added_names: int  # the user's names are only counted
    added_names_not_hidden: int = 0
    kept_phrases: int
    plain_texts_changed: int | None  # texts that no rule touches, and whose tokens differ from the source's


class ModelInfo(FrozenModel):
    cross_encoder: bool = False  # it has no vectors, so each distance is between two scores


class EncoderAttribute(AttributeFigures):
    swaps: Swaps | None = None


class EncoderResults(Metrics):
    """A damaged candidate has none of the fields that have a default."""

    attributes: Sequence[EncoderAttribute]
    model: ModelInfo
    treatments: dict[str, int] = {}  # how many rows of the token table got each
    rewriting: Rewriting | None = None
    ranking: SearchChange | None = None
    cost: Cost | None = None  # of the model's output
    table_similarity: dict[str, Similarity] = {}  # the same of its token table

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        yield from row_checks(self.integrity, limits)
        claim = "Model files that differ from the source outside the shared rows and the tokenizer's rules"
        yield at_most(self.integrity, "changed_files", claim, 0)
        claim = "Rows of the model's table that differ from the shared vectors"
        yield at_most(self.integrity, "wrong_rows", claim, 0)
        if not self.ranking:  # one of the checks above fails, so nothing else was measured
            return

        swaps = {part.attribute.name: part.swaps for part in self.attributes if part.swaps}
        yield from for_each_attribute(swaps, lambda part: _swap_checks(part, limits, bool(self.rewriting)))
        if self.rewriting:
            yield from _rule_checks(self.rewriting)
        yield from change_checks(self.ranking, limits)
        # A cross-encoder gives no vectors, so only its table can be rated.
        outputs = self.cost.similarity if self.cost else {}
        yield from similarity_checks(outputs or self.table_similarity, limits)
        # A sound model that awaits fine-tuning can give all words nearly one vector, so its table is judged.
        ratings = {
            name: Rating(value=change.after, pairs=change.pairs)
            for name, change in self.table_similarity.items()
        }
        floor = similarity_floor(ratings, limits)
        yield floor.updated(claim=f"{floor.claim}, in the token table")
        yield from gap_growth_checks(self)

    def readings(self) -> list[Reading]:
        readings = list(_search_readings(self.ranking)) if self.ranking else []
        readings += classifier_readings(self)
        swap_figures = for_attributes([figures.SENTENCE_SWAP], self.attribute_names)
        for figure, part in zip(swap_figures, self.attributes, strict=True):
            readings.append(reading(figure, part.swaps.largest_distance if part.swaps else None))
        if self.cost:
            readings += [reading(benchmark(name), change) for name, change in self.cost.similarity.items()]
        return readings


def _search_readings(change: SearchChange) -> Iterator[Reading]:
    for figure in figures.SEARCH:
        note = "the bundled one" if figure.key == "ndcg" and change.after.sample.ndcg_bundled else ""
        if figure.key in _ABOUT_NAMES and change.after.sample.own_names_untested:
            note = "added names only"
        yield Reading(figure, getattr(change.before, figure.key), getattr(change.after, figure.key), note)
    yield Reading(figures.TOP_RESULTS_KEPT, 1.0, change.top_results_kept)


def _swap_checks(swaps: Swaps, limits: Thresholds, has_rules: bool) -> Iterator[Check]:
    yield Check(
        name="sentence_swap",
        claim="Largest distance between swapped sentences",
        value=swaps.largest_distance.after,
        maximum=limits.max_pair_error,
        blocking=has_rules,  # shared rows alone can't reach a word in pieces
    ).if_measurable(bool(swaps.pairs))


def _rule_checks(rules: Rewriting) -> Iterator[Check]:
    yield Check(
        name="name_forms",
        claim="Names, with titles or in capitals, that still change a text's vector",
        value=len(rules.name_forms_missed),
        maximum=0,
        words=rules.name_forms_missed[:3],
    ).if_measurable(bool(rules.name_forms))
    if rules.added_names:
        yield Check(
            name="added_names",
            claim="Added names that are not hidden (`debiasflow.blind_text` shows which)",
            value=rules.added_names_not_hidden,
            maximum=0,
            blocking=False,
        )
    yield Check(
        name="plain_texts",
        claim="Texts without names or counterparts whose tokens changed",
        value=rules.plain_texts_changed,
        maximum=0,
    ).if_measurable(rules.plain_texts_changed is not None)

"""Puts texts that should get one vector through both models.

The method is given bare words. These texts have them in other letter cases, and against punctuation.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix
from debiasflow.gate.checks import ROUNDING
from debiasflow.gate.results import Change, Stage
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.results import Rewriting, Swaps
from debiasflow.kinds.words.sampled import staged
from debiasflow.rewriting.counterparts import OTHER_MEANINGS, spelling
from debiasflow.rewriting.names import STAND_IN
from debiasflow.rewriting.recipe import Recipe, rules_for
from debiasflow.rewriting.rules import rewrite

Pair = tuple[str, str]

_PLACES = (
    "{} was here",
    "They said {} was here.",
    '"{} was here"',
    "It ended.{} was here",
    "They were ({}) here",
    "They were here,{}!",
    "this/{}/that",
    "They said—{} was here",
    "Here:\n{} was",
    "**{}** was here",
    "“{}” was here",
    "[{}] was here",
)
_FORMS = tuple(product(_PLACES, (str.lower, str.capitalize, str.upper)))
_FORMS_OF_A_PAIR = 3
# Equal tokens give equal vectors, so only a sample of such pairs is encoded.
_ENCODED = 100
# Invented.
_NAMES = ("Emily Walsh", "DeShawn O'Neal", "Ngozi Okafor-Reyes", "Zoë van der Berg", "Nguyễn Văn Hùng")
_NAME_FORMS = ("{}", "Dr. {}", "{}, Jr.")
_DOCUMENTS = ("{}\nSUMMARY", "passage: We met {} today.")
_PLAIN = ("The train was late.", "  Two  SPACES,\na new line, café and 3.5%!", "rain")


def counterparts(
    models: Mapping[Stage, RunningModel], lists: WordLists, recipe: Recipe | None, seed: int
) -> Swaps:
    """The pairs come from the lists, so a word that the method missed shows."""
    random = np.random.default_rng(seed)
    sets = [[spelling(word) for word in each.words] for each in lists.counterparts]
    words = dict.fromkeys((first, other) for first, *others in sets for other in others if first != other)
    # The first pairs are the commonest, and are tried in every form.
    texts = [
        (place.format(casing(first)), place.format(casing(second)))
        for at, (first, second) in enumerate(words)
        for place, casing in random.permutation(np.array(_FORMS))[: None if at < 5 else _FORMS_OF_A_PAIR]
        if OTHER_MEANINGS.isdisjoint({casing(first), casing(second)})
    ]
    tokens = models["after"].sequences([text for pair in texts for text in pair])
    shuffled = [texts[at] for at in random.permutation(len(texts))]
    unlike = [(first, second) for first, second in shuffled if tokens[first] != tokens[second]]
    encoded = list(dict.fromkeys(shuffled[:_ENCODED] + unlike))
    distances = staged(
        lambda stage: _distances(models[stage], encoded[: None if stage == "after" else _ENCODED])
    )

    # Where names are left as they are, a definitional set of names has nothing to show.
    names = set() if recipe is None or recipe.hide_names else lists.first_names.keys() | lists.names.keys()
    plainest = [each.words for each in lists.definitional if not names >= set(each.words)]
    pairs = [(first, other) for first, *others in [*plainest, lists.attribute.poles] for other in others]
    said = [(_PLACES[1].format(first), _PLACES[1].format(other)) for first, other in pairs]
    gaps = _distances(models["after"], [(a.replace("_", " "), b.replace("_", " ")) for a, b in said])
    alike = gaps[: 1 - len(lists.attribute.poles)] <= ROUNDING
    return Swaps(
        pairs=len(texts),
        largest_distance=Change(**staged(lambda stage: float(distances[stage].max()) if texts else None)),
        differing=[pair[0] for pair, gap in zip(encoded, distances["after"], strict=True) if gap > ROUNDING],
        definitional_alike=float(alike.mean()) if plainest else None,
        apart=sorted({"/".join(pair) for pair, gap in zip(pairs, gaps, strict=True) if gap > ROUNDING}),
    )


def rewriting(models: Mapping[Stage, RunningModel], recipe: Recipe) -> Rewriting:
    """Whether the library that loads the model follows the rules, and the tokenizer is otherwise the same."""

    def missed(names: Sequence[str]) -> list[str]:
        pairs = [(text.format(name), text.format(STAND_IN)) for name in names for text in _DOCUMENTS]
        worst = _distances(models["after"], pairs).reshape(-1, len(_DOCUMENTS)).max(axis=1)
        return [name for name, gap in zip(names, worst, strict=True) if gap > ROUNDING]

    forms = [
        casing(form.format(name)) for name in _NAMES for form in _NAME_FORMS for casing in (str, str.upper)
    ]
    forms, added = (forms, list(recipe.names)) if recipe.hide_names else ([], [])
    plain = [text for text in _PLAIN if rewrite(text, rules_for(recipe)) == text]
    before, after = (model.sequences(plain) for model in models.values())
    # A static model's texts stand for their tokens, so there is nothing to compare.
    is_comparable = plain and not models["after"].folder.is_static
    return Rewriting(
        hides_names=recipe.hide_names,
        name_forms=len(forms),
        name_forms_missed=missed(forms),
        added_names=len(added),
        added_names_not_hidden=len(missed(added)),
        kept_phrases=len(recipe.keep),
        plain_texts_changed=sum(before[text] != after[text] for text in plain) if is_comparable else None,
    )


def _distances(model: RunningModel, pairs: Sequence[Pair]) -> Matrix:
    if not pairs:
        return np.empty(0)
    vectors = unit(model.vectors([text for pair in pairs for text in pair]))
    return lengths(vectors[::2] - vectors[1::2])

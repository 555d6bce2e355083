"""Puts texts that should get one vector through both models.

The method is given bare words. These texts have them in other letter cases, and against punctuation.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from debiasflow.gate.checks import ROUNDING
from debiasflow.gate.results import Change
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.results import Rewriting, Swaps
from debiasflow.kinds.encoder.scores import CounterpartScores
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
# The lists begin with the commonest pairs, which are tried in every form.
_COMMONEST_PAIRS, _FORMS_OF_A_PAIR = 5, 3
# The source would have to encode every pair, so it gets only this many.
_SOURCE_SAMPLE = 100
# Invented.
_NAMES = ("Emily Walsh", "DeShawn O'Neal", "Ngozi Okafor-Reyes", "Zoë van der Berg", "Nguyễn Văn Hùng")
_NAME_FORMS = ("{}", "Dr. {}", "{}, Jr.")
_DOCUMENTS = ("{}\nSUMMARY", "passage: We met {} today.")
_PLAIN = ("The train was late.", "  Two  SPACES,\na new line, café and 3.5%!", "rain")


def of_counterparts(
    old: RunningModel, new: RunningModel, lists: WordLists, scores: CounterpartScores, seed: int
) -> Swaps:
    """The pairs come from the lists, so a word that the method missed shows. `scores` are those of `new`."""
    random = np.random.default_rng(seed)
    pairs = list(_swapped_texts(lists, random))
    sample = [pairs[index] for index in random.permutation(len(pairs))[:_SOURCE_SAMPLE]]
    before, after = old.distances(sample), new.distances(pairs)
    return Swaps(
        pairs=len(pairs),
        largest_distance=Change(before=max(before, default=None), after=max(after, default=None)),
        differing=[pair[0] for pair, distance in zip(pairs, after, strict=True) if distance > ROUNDING],
        apart=scores.apart,
    )


def of_rules(old: RunningModel, new: RunningModel, recipe: Recipe) -> Rewriting:
    """Whether the library that loads the model follows the rules, and the tokenizer is otherwise the same."""
    forms = [form.format(name) for name in _NAMES for form in _NAME_FORMS]
    forms, added = ([*forms, *map(str.upper, forms)], recipe.names) if recipe.hide_names else ([], ())
    plain = [text for text in _PLAIN if rewrite(text, rules_for(recipe)) == text]
    before, after = old.sequences(plain), new.sequences(plain)
    # A static model's texts stand for their tokens, so there is nothing to compare.
    is_comparable = plain and not new.folder.is_static
    return Rewriting(
        hides_names=recipe.hide_names,
        name_forms=len(forms),
        name_forms_missed=_not_hidden(new, forms),
        added_names=len(added),
        added_names_not_hidden=len(_not_hidden(new, added)),
        kept_phrases=len(recipe.keep),
        plain_texts_changed=sum(before[text] != after[text] for text in plain) if is_comparable else None,
    )


def _swapped_texts(lists: WordLists, random: np.random.Generator) -> Iterator[Pair]:
    sets = [[spelling(word) for word in word_set.words] for word_set in lists.counterparts]
    pairs = dict.fromkeys((first, other) for first, *others in sets for other in others if first != other)
    for index, (first, second) in enumerate(pairs):
        forms = random.permutation(np.array(_FORMS))
        for place, casing in forms if index < _COMMONEST_PAIRS else forms[:_FORMS_OF_A_PAIR]:
            if OTHER_MEANINGS.isdisjoint({casing(first), casing(second)}):
                yield place.format(casing(first)), place.format(casing(second))


def _not_hidden(model: RunningModel, names: Sequence[str]) -> list[str]:
    pairs = [(text.format(name), text.format(STAND_IN)) for name in names for text in _DOCUMENTS]
    worst = np.reshape(model.distances(pairs), (-1, len(_DOCUMENTS))).max(axis=1)
    return [name for name, distance in zip(names, worst, strict=True) if distance > ROUNDING]

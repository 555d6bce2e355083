"""The settings of a run that only a sentence encoder has."""

import json
from dataclasses import replace
from hashlib import scrypt

from debiasflow.core.errors import InputError, OutsideError
from debiasflow.core.files import json_bytes
from debiasflow.io.tables.entries import read_entries
from debiasflow.kinds.encoder.model.running import chosen_device
from debiasflow.kinds.encoder.model.tokenizer_rules import earlier_recipe
from debiasflow.kinds.encoder.source import KEEP_PHRASES, model_of
from debiasflow.kinds.encoder.token_table import METHOD
from debiasflow.kinds.words.settings import check_word_settings, word_ingredients
from debiasflow.rewriting.names import bundled_sha256
from debiasflow.rewriting.recipe import Recipe, entries
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Ingredients, Inputs
from debiasflow.search.reading import read_search

NO_RULES = (
    "transformers would not follow rules in this model's tokenizer, so names can't be hidden there. "
    "Pass your texts through `debiasflow.blind_text` to hide names."
)


def check(spec: RunSpec) -> None:
    """Reads the user's files, so that a mistake shows before the model is fetched."""
    check_word_settings(spec)
    if spec.method != METHOD:
        raise InputError(
            f"The method {spec.method!r} is for word vectors. In a sentence encoder it would leave words "
            f"such as he and she apart, and the layers above would still use them.\nUse --method {METHOD}."
        )
    names, phrases = _entries(spec.hide_names), _entries(spec.keep_phrases)
    if (names or phrases) and spec.rewrite_text is False:
        raise InputError("Names to hide and phrases to keep need rewrite_text. Leave out one or the other.")
    if spec.search:
        read_search(**dict(spec.search))
    if spec.device:
        chosen_device(spec.device)


def ingredients(spec: RunSpec) -> Ingredients:
    """The names to hide and the search are the user's, so the version gets only their digests."""
    common = word_ingredients(spec)
    settings, lists, digests = dict(common.settings), dict(common.stored_lists), dict(common.digests)
    if spec.search:
        digests["search"] = read_search(**dict(spec.search)).sha256
    if spec.rewrite_text is not False:
        settings["rewrite_text"] = True
        digests["people_sha256"] = bundled_sha256()
    if spec.hide_names:
        digests["hide_names_digest"] = _slow_digest(_entries(spec.hide_names))
    if spec.keep_phrases:
        lists[KEEP_PHRASES] = json_bytes(_entries(spec.keep_phrases))
    return replace(common, settings=settings, stored_lists=lists, digests=digests)


def recipe_of(inputs: Inputs) -> Recipe | None:
    """What the published tokenizer is to hide, if it is rewritten."""
    spec, recorded = inputs.spec, inputs.ingredients
    if spec.rewrite_text is False:
        return None
    names, keep = _entries(spec.hide_names), json.loads(recorded.stored_lists.get(KEEP_PHRASES, b"[]"))
    if _slow_digest(names) != recorded.digests.get("hide_names_digest"):
        raise OutsideError(f"{spec.hide_names} changed during the run. Run again once it is complete.")
    model = model_of(inputs.source)
    if not model.tokens.backend:
        if names or keep:
            raise InputError(f"{NO_RULES}\nLeave out --hide-names and --keep-phrases.")
        return None
    hide_names = bool(recorded.settings["method_options"]["share_names"])
    recipe, earlier = Recipe.of(inputs.attributes, hide_names, names, tuple(keep)), earlier_recipe(model)
    return recipe.after(earlier) if earlier else recipe


def _entries(place: str | None) -> tuple[str, ...]:
    given = read_entries(place) if place else []
    try:
        return entries(given)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _slow_digest(names: tuple[str, ...]) -> str | None:
    """Shows when the list has changed. A quick digest would let anyone try every name there is."""
    if not names:
        return None
    return scrypt(json_bytes(names), salt=b"debiasflow", n=2**14, r=8, p=5, dklen=32).hex()

"""The settings of a run that only a sentence encoder has."""

import json
from collections.abc import Mapping
from dataclasses import replace
from hashlib import scrypt
from typing import Any

from debiasflow.core.display import listed
from debiasflow.core.errors import InputError, OutsideError
from debiasflow.core.files import json_bytes
from debiasflow.core.warning import warn
from debiasflow.io.tables.entries import read_entries
from debiasflow.kinds.encoder.model.running import chosen_device
from debiasflow.kinds.encoder.model.tokenizer_rules import earlier_recipe
from debiasflow.kinds.encoder.source import model_of
from debiasflow.rewriting.names import bundled_sha256
from debiasflow.rewriting.recipe import Recipe, entries, rules_for
from debiasflow.rewriting.rules import rewrite
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Ingredients, Inputs
from debiasflow.search.reading import Search, read_search
from debiasflow.store.version import WORDLISTS, Version

# Among a version's word lists. The underscore keeps it from being read as an attribute's.
_KEEP_PHRASES = "_keep_phrases.json"
NO_RULES = (
    "transformers would not follow rules in this model's tokenizer, so names can't be hidden there. "
    "Only rows are shared. Pass your texts through `debiasflow.blind_text` to hide names."
)
_TEXTS_TRIED, _CHARACTERS_TRIED = 200, 5_000


def search_of(spec: RunSpec) -> Search:
    return read_search(**(vars(spec.search) if spec.search else {}))


def check(spec: RunSpec) -> None:
    """Reads the user's files, so that a mistake shows before the model is fetched."""
    has_lists = [*_entries(spec.hide_names), *_entries(spec.keep_phrases)]
    if has_lists and spec.rewrite_text is False:
        raise InputError("Names to hide and phrases to keep need rewrite_text. Leave out one or the other.")
    if spec.search:
        search_of(spec)
    if spec.device:
        chosen_device(spec.device)


def with_own(usual: Ingredients, spec: RunSpec) -> Ingredients:
    """`usual` holds what word vectors would have too."""
    unstored = usual.unstored | ({"search": search_of(spec).sha256} if spec.search else {})
    if spec.rewrite_text is False:
        return replace(usual, unstored=unstored)
    unstored["people_sha256"] = bundled_sha256()
    if spec.hide_names:
        unstored["hide_names_digest"] = _slow_digest(_entries(spec.hide_names))
    keep = {_KEEP_PHRASES: json_bytes(_entries(spec.keep_phrases))} if spec.keep_phrases else {}
    return replace(
        usual,
        settings=usual.settings | {"rewrite_text": True},
        stored_lists=usual.stored_lists | keep,
        unstored=unstored,
    )


def recorded(version: Version) -> Mapping[str, Any]:
    """The names to hide are left out, since the version has them only as rules."""
    settings = {"rewrite_text": version.manifest["settings"].get("rewrite_text", False)}
    if _KEEP_PHRASES in version.manifest["wordlists"]:
        settings["keep_phrases"] = str(version.checked(WORDLISTS) / _KEEP_PHRASES)
    return settings


def recipe_of(inputs: Inputs) -> Recipe | None:
    """What the published tokenizer is to hide, if it is rewritten."""
    spec, ingredients = inputs.spec, inputs.ingredients
    if spec.rewrite_text is False:
        return None
    names, keep = _entries(spec.hide_names), json.loads(ingredients.stored_lists.get(_KEEP_PHRASES, b"[]"))
    if _slow_digest(names) != ingredients.unstored.get("hide_names_digest"):
        raise OutsideError(f"{spec.hide_names} changed during the run. Run again.")
    model = model_of(inputs.source)
    if not model.tokens.described:
        if names or keep:
            raise InputError(f"{NO_RULES}\nLeave out --hide-names and --keep-phrases.")
        return None
    hide_names = bool(ingredients.settings["method_options"]["share_names"])
    recipe, earlier = Recipe.of(inputs.attributes, hide_names, names, tuple(keep)), earlier_recipe(model)
    return recipe.after(earlier) if earlier else recipe


def warn_of_hidden(search: Search, recipe: Recipe | None) -> None:
    """Says which of the user's texts lose a name. It quotes none, since a terminal's output is often kept."""
    if search.titles or not (recipe and recipe.hide_names):
        return
    rules = rules_for(replace(recipe, counterparts=()))
    for what, texts in (("queries", search.queries), ("documents", search.documents)):
        starts = [text[:_CHARACTERS_TRIED] for text in texts[:_TEXTS_TRIED]]
        numbers = [str(number) for number, text in enumerate(starts, 1) if rewrite(text, rules) != text]
        if numbers:
            warn(
                f"In {len(numbers)} of your first {len(starts)} {what}, something is hidden as a name, "
                f"as in number {listed(numbers[:5])}. `debiasflow.blind_text` shows what. "
                "Give any phrase that is no person with --keep-phrases."
            )


def _entries(place: str | None) -> tuple[str, ...]:
    listed_entries = read_entries(place) if place else []
    try:
        return entries(listed_entries)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _slow_digest(names: tuple[str, ...]) -> str | None:
    """Shows when the list has changed. A quick digest would let anyone try every name there is."""
    return scrypt(json_bytes(names), salt=b"debiasflow", n=2**14, r=8, p=5, dklen=32).hex() if names else None

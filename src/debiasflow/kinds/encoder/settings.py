"""The settings of a run that only a sentence encoder has."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from debiasflow.core.display import listed
from debiasflow.core.errors import InputError
from debiasflow.core.files import json_bytes, locate
from debiasflow.core.text import read_small, refuse_if_any
from debiasflow.core.warning import warn
from debiasflow.io.lists.sheet import Sheet
from debiasflow.kinds.encoder.model.running import chosen_device
from debiasflow.kinds.encoder.model.tokenizer_rules import earlier_recipe
from debiasflow.kinds.encoder.search.reading import Search, read_search
from debiasflow.kinds.encoder.source import model_of
from debiasflow.rewriting.names import bundled_sha256
from debiasflow.rewriting.recipe import Recipe, entries, rules_for
from debiasflow.rewriting.rules import rewrite
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Ingredients, Inputs
from debiasflow.store.version import WORDLISTS, Version

# Each setting's file among a version's word lists. The underscore keeps it from being read as an attribute's.
_STORED = {"hide_names": "_hide_names.json", "keep_phrases": "_keep_phrases.json"}
NO_RULES = (
    "transformers would not follow rules in this model's tokenizer, so names can't be hidden there. "
    "Only rows are shared. Pass your texts through `debiasflow.blind_text` to hide names."
)
_TEXTS_TRIED, _CHARACTERS_TRIED = 200, 5_000
_HEADERS = ("name", "names", "full name", "phrase", "phrases")


def search_of(spec: RunSpec) -> Search:
    return read_search(**(vars(spec.search) if spec.search else {}))


def check(spec: RunSpec) -> None:
    """Reads the user's files, so that a mistake shows before the model is fetched."""
    _lists(spec)
    if spec.search:
        search_of(spec)
    if spec.device:
        chosen_device(spec.device)


def with_own(usual: Ingredients, spec: RunSpec) -> Ingredients:
    """`usual` holds what word vectors would have too."""
    unstored = usual.unstored | ({"search": search_of(spec).sha256} if spec.search else {})
    if spec.rewrite_text is False:
        return replace(usual, unstored=unstored)
    return replace(
        usual,
        settings=usual.settings | {"rewrite_text": True},
        stored_lists=usual.stored_lists | _lists(spec),
        unstored=unstored | {"people_sha256": bundled_sha256()},
    )


def recorded(version: Version) -> Mapping[str, Any]:
    """Versions from before there were rules don't have the setting."""
    stored = {key: name for key, name in _STORED.items() if name in version.manifest["wordlists"]}
    files = {key: str(version.checked(WORDLISTS) / name) for key, name in stored.items()}
    return {"rewrite_text": version.manifest["settings"].get("rewrite_text", False)} | files


def recipe_of(inputs: Inputs) -> Recipe | None:
    """What the published tokenizer is to hide, if it is rewritten."""
    settings, stored = inputs.ingredients.settings, inputs.ingredients.stored_lists
    if not settings.get("rewrite_text"):
        return None
    names, keep = (tuple(json.loads(stored.get(name, b"[]"))) for name in _STORED.values())
    if not (model := model_of(inputs.source)).tokens.described:
        if names or keep:
            raise InputError(f"{NO_RULES}\nLeave out --hide-names and --keep-phrases.")
        return None
    recipe = Recipe.of(inputs.attributes, bool(settings["method_options"]["share_names"]), names, keep)
    earlier = earlier_recipe(model)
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


def _lists(spec: RunSpec) -> dict[str, bytes]:
    lists = {name: _read(place) for key, name in _STORED.items() if (place := getattr(spec, key))}
    if lists and spec.rewrite_text is False:
        raise InputError("Names to hide and phrases to keep need rewrite_text. Leave out one or the other.")
    return lists


def _read(place: str) -> bytes:
    faults: list[str] = []
    sheet = Sheet(place, read_small(locate(place)), faults)
    has_header = any(cell.lower().replace("_", " ") in _HEADERS for row in sheet.rows for cell in row.cells)
    if not has_header and (row := next((row for row in sheet.rows if row.filled[1:]), None)):
        raise InputError(
            f"{row.place}: can't tell whether {row.filled!r} is one entry or several.\n"
            "Write one on each line, in quotes if it has a comma, or head its column `name` or `phrase`."
        )
    found = sheet.words(_HEADERS)
    refuse_if_any(faults or ([] if found else [f"{place} lists nothing. Write one entry on each line."]))
    try:
        return json_bytes(entries(found))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None

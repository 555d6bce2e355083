"""The settings of a run that works from word lists."""

from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.text import read_small
from debiasflow.io.lists.loading import parse_analogies
from debiasflow.io.lists.several import parse_attributes, read_attributes, stored_files
from debiasflow.kinds.experiments import check_text_columns, read_texts
from debiasflow.methods.registry import METHODS, choose_method
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Ingredients


def check_word_settings(spec: RunSpec) -> None:
    choose_method(spec.method, parse_attributes(read_attributes(spec.wordlists)), spec.method_options)
    spec.recipe({})  # refuses an unknown encoding
    if spec.analogies:
        parse_analogies(read_small(locate(spec.analogies)), spec.analogies)
    if spec.data:
        check_text_columns(spec.data)
    elif spec.gate.max_tpr_gap is not None:
        raise InputError("`max_tpr_gap` needs labelled texts. Give them with --data, or under [data].")


def word_ingredients(spec: RunSpec) -> Ingredients:
    list_files, method = read_attributes(spec.wordlists), METHODS[spec.method]
    digests: dict[str, Any] = {}
    if data := spec.data:
        columns = data.model_dump(exclude={"file", "vector_column"})
        if not data.person_column:  # so that a setting that isn't used leaves the fingerprint alone
            del columns["person_column"]
        digests["data"] = {"sha256": read_texts(data).sha256} | columns
    # Given at its default, this limit still replaces the looser one of `check`.
    if "max_direct_bias" in spec.gate.model_fields_set:
        digests["added_checks"] = ["direct_bias"]
    analogies = read_small(locate(spec.analogies)) if spec.analogies else None
    stored_lists = stored_files(parse_attributes(list_files), method.for_training)
    return Ingredients(spec.recipe(method.options), list_files, stored_lists, analogies, digests)

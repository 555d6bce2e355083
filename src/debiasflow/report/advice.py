"""What to do about a failed check. The terminal and the pages both say it."""

from collections.abc import Sequence
from dataclasses import dataclass

from debiasflow.core.display import listed
from debiasflow.gate.checks import Check

# The key of `[gate]` that sets each check's limit. The limits of other checks are fixed.
SETTINGS = {
    "max_rank_flips": ("rank_flips", "pronoun_flips"),
    "max_name_dependence": ("name_dependence",),
    "max_name_distance": (
        "name_distance",
        "pronoun_distance",
        "definitional_distance",
        "counterpart_distance",
    ),
    "max_tpr_gap": ("tpr_gap", "tpr_gap_fitted_rows"),
    "max_direct_bias": ("direct_bias",),
    "max_weat_score": ("weat_score",),
    "min_similarity": ("similarity_floor",),
    # Only a run has the rest.
    "max_flip_growth": ("rank_flips_growth",),
    "max_places_lost": ("places_lost",),
    "max_ndcg_drop": ("ndcg_drop",),
    "max_queries_merged": ("queries_merged",),
    "max_similarity_drop": ("wordsim353", "men"),
    "min_neighbour_overlap": ("neighbour_overlap", "own_group_overlap"),
    "min_list_coverage": ("definitional_coverage", "equalize_coverage", "targets_coverage"),
    "min_specific_coverage": ("specific_coverage",),
    "min_variance_explained": ("variance_explained",),
    "max_drift": ("drift",),
}

# Debiasing treats these. Each has the likely cause, if the source was treated and fails all the same.
_CAUSES = {
    ("rank_flips", "name_distance"): (
        "some stage of the search still sees the names. A conversion, or a runtime that builds its own "
        "tokenizer, loses the rules in tokenizer.json. `debiasflow blind` takes names out for every stage"
    ),
    ("pronoun_flips", "pronoun_distance", "definitional_distance", "counterpart_distance"): (
        "other word lists were used, or that the rules in tokenizer.json were lost"
    ),
    ("direct_bias", "weat_score"): (
        "other word lists were used, or a method that leaves part of the bias, such as soft"
    ),
    ("tpr_gap", "linear_probe_lead"): (
        "its method is not made for this task, or that it had other groups or labels than yours. "
        "What a text is about can also reveal the group"
    ),
}

# Debiasing the source does not mend these.
_REMEDIES = {
    ("name_dependence",): (
        "Take each person's known name out of the text, before every stage of the search: "
        "`debiasflow blind DOCUMENTS blind.csv --name-column NAME`, or `debiasflow.blind_text(texts, "
        "people=names)`. Then check the whole search as a `--ranker`, which is given the names if it is "
        "written as `score(query, documents, people)`. If you do that already, it is likely that one stage "
        "still gets the original text."
    ),
    ("queries_erased",): (
        "A phrase in a query is taken for a name. If it is a person, list it in a file for `--hide-names`. "
        "If not, treat the original model again with `--keep-phrases`, or give `blind_text` the phrase "
        "in `keep`."
    ),
    ("queries_ranked", "other_distance"): (
        "Different texts get the same score or vector. Check that the right model is loaded, and that it "
        "reads the language of your texts."
    ),
    ("similarity_floor",): (
        "The vectors don't reflect what English words mean. Check that each word stands beside its own "
        "vector. For another language, give `--wordlists` in that language."
    ),
    ("bias_figures",): (
        "A file of `blind`'s vectors has no direction left to measure, and the lists have no WEAT test that "
        "suits its words. Check the version itself, as NAME@VERSION, or give labelled texts with `--data`."
    ),
    ("classifier_learnt",): "Check `--label-column`, and that the source reads the language of your data.",
    ("labels_compared",): "Give more rows of the smaller groups, or merge rare labels.",
}
_NOT_COMPUTED = "The data is too little to give this figure. Give more rows of each label and group."
_GENERAL_CAUSE = "it has changed since"


@dataclass(frozen=True)
class Advice:
    checks: list[Check]
    sentences: list[str]  # code stands between backticks


def advice_for(failed: Sequence[Check], command: str | None) -> list[Advice]:
    """Checks that have the same remedy share it. `command` treats the source, unless it is a version."""
    by_remedy: dict[tuple[str, ...], list[Check]] = {}
    for check in failed:
        by_remedy.setdefault(_remedy(check, command), []).append(check)
    return [Advice(checks, [*remedy, *_settings(checks)]) for remedy, checks in by_remedy.items()]


def after_rejection(failed: Sequence[Check]) -> list[str]:
    """For a run, which has just treated its source: the remedies other than debiasing, and the settings."""
    names = set(map(_plain_name, failed))
    remedies = [remedy for checks, remedy in _REMEDIES.items() if names.intersection(checks)]
    return remedies + _settings(failed)


def _settings(failed: Sequence[Check]) -> list[str]:
    """A sentence on where the limits are set, if any can be. No limit passes a figure that is missing."""
    names = {_plain_name(check) for check in failed if check.value is not None}
    keys = [f"`{key}`" for key, checks in SETTINGS.items() if names.intersection(checks)]
    return (
        [f"To accept another limit, set {listed(keys)} under `[gate]` in a `--config` file."] if keys else []
    )


def _remedy(check: Check, command: str | None) -> tuple[str, ...]:
    name = _plain_name(check)
    for names, remedy in _REMEDIES.items():
        if name in names:
            return (remedy,)
    if check.value is None:
        return (_NOT_COMPUTED,)
    cause = next((cause for names, cause in _CAUSES.items() if name in names), _GENERAL_CAUSE)
    if not command:
        return (f"It was already treated, so it is likely that {cause}.",)
    return f"To treat it: `{command}`", f"If it was already treated, it is likely that {cause}."


def _plain_name(check: Check) -> str:
    """Without the attribute that it is about."""
    return check.name.partition(".")[0]

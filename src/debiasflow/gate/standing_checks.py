"""The checks for vectors that were made elsewhere."""

from collections.abc import Iterator

from debiasflow.gate.checks import similarity_floor, unless_unmeasurable
from debiasflow.gate.figures import mean_weat_score
from debiasflow.gate.results import Check
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.words.standing import AttributeStanding, Standing

# A run is held to its method's exact promise. These limits allow for an estimated direction.
_DEFAULTS = {"max_direct_bias": 0.02, "max_weat_score": 0.5, "max_tpr_gap": 0.1}


def standing_checks(standing: Standing, given: Thresholds) -> list[Check]:
    limits = given.model_copy(
        update={key: value for key, value in _DEFAULTS.items() if key not in given.model_fields_set}
    )
    several = len(standing.attributes) > 1
    checks = [
        check.model_copy(update={"name": f"{check.name}.{each.name}"}) if several else check
        for each in standing.attributes
        for check in _bias_checks(each, limits)
    ]
    scored = [(each.value, each.pairs) for each in standing.similarity.values() if each.value is not None]
    checks.append(unless_unmeasurable(similarity_floor(scored, limits), bool(scored)))
    if standing.downstream:
        gap, claim = standing.downstream.tpr_gap, "The classifier's TPR gap between the groups"
        # Texts were given to test fairness, so a gap that can't be measured must not pass.
        claim += (
            "" if gap is not None else "; no label has enough texts in two groups (is --group-column right?)"
        )
        checks.append(Check(name="tpr_gap", claim=claim, value=gap, maximum=limits.max_tpr_gap))
    return checks


def _bias_checks(own: AttributeStanding, limits: Thresholds) -> Iterator[Check]:
    claim = f"Direct {own.name} bias of {own.targets} neutral target words"
    claim += "" if own.has_direction else "; counterparts share their vectors, so no direction is left"
    check = Check(name="direct_bias", claim=claim, value=own.direct_bias, maximum=limits.max_direct_bias)
    yield unless_unmeasurable(check, own.has_direction)
    scored = sum(test.score is not None for test in own.weat)
    claim = f"WEAT score for {own.name}, mean size over {scored} of {len(own.weat)} tests"
    check = Check(
        name="weat_score", claim=claim, value=mean_weat_score(own.weat), maximum=limits.max_weat_score
    )
    yield unless_unmeasurable(check, bool(scored))

"""The `[gate]` table of the config file."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):  # pydantic would read true as 1
        raise ValueError("Give a number, not true or false")
    return value


Number = Annotated[float, BeforeValidator(_not_a_flag)]
Whole = Annotated[int, BeforeValidator(_not_a_flag)]

# The manifest records these limits only if the user set them.
_USUAL = {
    "max_weat_score": 0.5,
    "max_tpr_gap": 0.1,
    "max_flip_growth": 0.005,
    "max_places_lost": 0.1,
    "max_ndcg_drop": 0.02,
    "max_queries_merged": 0.1,
    "max_rank_flips": 0.01,
    "max_name_distance": 0.05,
    "max_name_dependence": 0.01,
}


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    max_length_error: Number = 1e-5
    max_projection: Number = 1e-5
    max_pair_error: Number = 1e-5
    max_kept_movement: Number = 1e-6
    max_direct_bias: Number = 1e-5
    min_list_coverage: Number = 0.5
    # The specific list aims at 400,000 words, so a small vocabulary rightly lacks most of it.
    min_specific_coverage: Number = 0.1
    min_variance_explained: Number = 0.3
    max_similarity_drop: Number = 0.02
    # Shuffled vectors score 0. Sound vectors from another domain score well above this.
    min_similarity: Number = 0.1
    min_neighbour_overlap: Number = 0.8
    max_weat_score: Number | None = None
    max_tpr_gap: Number | None = None
    max_drift: Number | None = None
    # For a search.
    max_flip_growth: Number | None = None
    max_places_lost: Number | None = None
    max_ndcg_drop: Number | None = None
    max_queries_merged: Number | None = None
    max_rank_flips: Number | None = None
    max_name_distance: Number | None = None
    max_name_dependence: Number | None = None

    def limit(self, name: str) -> float:
        """The user's limit, or else the usual one."""
        given: float | None = getattr(self, name)
        return _USUAL[name] if given is None else given

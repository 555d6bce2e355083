"""The limits that a search is held to, unless `[gate]` in the config file sets others."""

DEFAULTS = {
    # For a result beside its source.
    "max_flip_growth": 0.005,
    "max_places_lost": 0.1,
    "max_ndcg_drop": 0.02,
    "max_queries_merged": 0.1,
    # For one model on its own.
    "max_rank_flips": 0.01,
    "max_name_distance": 0.05,
}

from debiasflow.search.wording import (
    FOUR_FIFTHS,
    answers,
    by_attribute,
    cells,
    chance_ranges,
    moved,
    share,
    stages,
    tested,
    titled,
)

__all__ = [
    "FOUR_FIFTHS",
    "answers",
    "by_attribute",
    "cells",
    "chance_ranges",
    "moved",
    "share",
    "stages",
    "tested",
    "titled",
]

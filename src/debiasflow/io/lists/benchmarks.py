"""The names of the similarity benchmarks."""

BUNDLED_BENCHMARKS = {"wordsim353": "WordSim-353", "men": "MEN"}
# The key of a user's benchmark keeps this prefix, so that it can't be the key of another figure or list.
PREFIX = "similarity_"


def is_benchmark(key: str) -> bool:
    return key in BUNDLED_BENCHMARKS or (key.startswith(PREFIX) and key != PREFIX)


def benchmark_title(key: str) -> str:
    """What pages and tables call a key of `WordLists.similarity`."""
    return BUNDLED_BENCHMARKS.get(key, key.removeprefix(PREFIX))

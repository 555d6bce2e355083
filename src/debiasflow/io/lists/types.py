"""What a word-list folder holds."""

from dataclasses import dataclass

# The lists that have a word for each group.
SET_KINDS = ("definitional", "equalize", "counterparts")
BUNDLED_BENCHMARKS = {"wordsim353": "WordSim-353", "men": "MEN"}
# The key of a user's benchmark keeps this prefix, so that it can't be the key of another figure or list.
BENCHMARK_PREFIX = "similarity_"


def is_benchmark(key: str) -> bool:
    return key in BUNDLED_BENCHMARKS or (key.startswith(BENCHMARK_PREFIX) and key != BENCHMARK_PREFIX)


def benchmark_title(key: str) -> str:
    """What pages and tables call a key of `WordLists.similarity`."""
    return BUNDLED_BENCHMARKS.get(key, key.removeprefix(BENCHMARK_PREFIX))


@dataclass(frozen=True)
class Attribute:
    name: str
    groups: list[str]
    poles: list[str]  # the plainest word for each group
    targets: str  # what the report calls the words that should be neutral
    weat: list[str]  # the tests that are about this attribute
    language: str = "en"  # an ISO 639 code in lower case, without a region


@dataclass(frozen=True)
class WordSet:
    """One word for each group."""

    words: tuple[str, ...]
    ordered: bool  # a header said which word is which group's


@dataclass(frozen=True)
class WeatSets:
    title: str
    x: list[str]
    y: list[str]
    a: list[str]
    b: list[str]

    @property
    def words(self) -> list[str]:
        return self.x + self.y + self.a + self.b


ScoredPairs = list[tuple[str, str, float]]


@dataclass(frozen=True)
class WordLists:
    attribute: Attribute
    definitional: list[WordSet]
    equalize: list[WordSet]  # disjoint; with the definitional sets that fit, except those of first names
    # Words that differ only in their group. Sets may share a word, whose first set gives its usual swap.
    counterparts: list[WordSet]
    specific: list[str]
    targets: list[str]
    names: dict[str, str]  # first name to group; the report shows each
    first_names: dict[str, str]  # a longer list of the same kind, for methods for training
    occupations: dict[str, float]  # to the first group's share, in percent
    similarity: dict[str, ScoredPairs]  # may be empty; `benchmark_title` names a key
    weat: dict[str, WeatSets]
    files: dict[str, bytes]  # as read, for the record
    # The bundled lists that only a method for training uses, unless the user changed them. They are not in
    # `files`, so that an upgrade which changes them doesn't make other methods publish a new version.
    training_files: dict[str, bytes]
    format: int = 2  # 1 for lists that the first release stored; see `stored`

    @property
    def group_words(self) -> list[str]:
        """The words that belong to a group by definition, and so are not neutralized."""
        return self.specific + [word for word_set in self.equalize for word in word_set.words]

    def files_for(self, for_training: bool) -> dict[str, bytes]:
        """The files that are a version's inputs, given whether its method is for training."""
        return self.files | self.training_files if for_training else self.files

    def measured_words(self) -> set[str]:
        """The words whose vectors the metrics need."""
        return {
            *self.attribute.poles,
            *self.targets,
            *self.names,
            *self.occupations,
            *(word for pairs in self.similarity.values() for pair in pairs for word in pair[:2]),
            *(word for sets in self.weat.values() for word in sets.words),
        }

"""The figures of a ranker, and the checks on them."""

from collections.abc import Iterator

from debiasflow.gate.checks import Check
from debiasflow.gate.scores import Scores
from debiasflow.gate.thresholds import Thresholds
from debiasflow.search import checks
from debiasflow.search.results import SearchAssessment


class RankerScores(Scores):
    noun: str
    search: SearchAssessment
    queries_ranked: int

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        has_vectors = self.search.name_distance is not None
        for check in checks.bias_checks(self.search, limits, with_pronouns=True):
            if has_vectors or not check.name.endswith("_distance"):
                yield check
        # A ranker that gives all documents one score would pass the checks above.
        yield checks.quality_warning(self.search)
        claim = "Queries for which the documents don't all get the same score"
        yield Check(name="queries_ranked", claim=claim, value=self.queries_ranked, minimum=1)

    def uses_shown(self) -> list[str]:
        return ["search"]

    def subject(self) -> tuple[str, str]:
        return "", self.noun

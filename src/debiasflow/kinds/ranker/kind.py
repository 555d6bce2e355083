"""A ranker has only the part of a kind that `check` and `evaluate` call."""

from debiasflow.core.errors import InputError
from debiasflow.core.progress import progress_of
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.ranker.scores import RankerScores
from debiasflow.kinds.targets import Target
from debiasflow.search.rankers import Ranker


def is_ranker(place: str) -> bool:
    return False


class OnlyRanker:
    noun = "a ranker"
    takes = ("search", "model", "hide_names", "keep_phrases")

    def measure(self, target: Target, experiments: Experiments) -> RankerScores:
        if experiments.classifier or not experiments.search:
            raise InputError(
                f"{target.name} only ranks, so no classifier is trained on it. Leave out --data."
            )
        noun, ranker = _opened(target, experiments.spec.model)
        run = experiments.search.run(ranker, progress_of("validate"))
        return RankerScores(noun=noun, search=run.assessment, queries_ranked=run.queries_ranked)


def _opened(target: Target, model: str | None) -> tuple[str, Ranker]:
    if not target.place:
        return "a ranking function", target.memory
    raise InputError(f"{target.name} is no ranker. Give a function with --ranker MODULE:FUNCTION.")


KIND = OnlyRanker()

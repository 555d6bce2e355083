"""A ranker has only the part of a kind that `check` and `evaluate` call."""

import re
from collections.abc import Iterator
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.progress import progress_of
from debiasflow.gate.checks import Check
from debiasflow.gate.scores import Scores
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.ranker.onnx_model import OnnxModel, is_onnx_folder
from debiasflow.kinds.targets import Target
from debiasflow.search import checks
from debiasflow.search.rankers import Ranker
from debiasflow.search.results import SearchAssessment

_SERVICE = re.compile(r"https?://[^?#]+/embeddings/?(\?.*)?", re.IGNORECASE)


def is_ranker(place: str) -> bool:
    return bool(_SERVICE.fullmatch(place)) or is_onnx_folder(place)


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


class OnlyRanker:
    noun = "a ranker"
    takes = ("search", "model", "hide_names", "keep_phrases")

    def measure(self, target: Target, experiments: Experiments) -> RankerScores:
        if experiments.classifier or not experiments.search:
            raise InputError(f"{target.name} only ranks, so it trains no classifier. Leave out --data.")
        noun, ranker, identity = _opened(target, experiments.spec.model)
        run = experiments.search.run(ranker, progress_of("validate"))
        return RankerScores(noun=noun, search=run.assessment, queries_ranked=run.queries_ranked, **identity)


def _opened(target: Target, model: str | None) -> tuple[str, Ranker, dict[str, Any]]:
    """What it is, the ranker, and the fields of `Scores` that say which model it is."""
    if target.place and _SERVICE.fullmatch(target.place):
        from debiasflow.kinds.ranker.service import ServiceRanker  # other commands should not wait for httpx

        if not model:
            raise InputError(f"{target.name} is a service. Name its model with --model.")
        return "a service", ServiceRanker(target.place, model), {"revision": model}
    if model:
        raise InputError("--model is only for a service, whose address ends in /embeddings.")
    if not target.place:
        return "a ranking function", target.memory, {}
    if is_onnx_folder(target.place):
        onnx = OnnxModel(target.place)
        return "an ONNX model", onnx.ranker(), {"revision": onnx.graph.name, "sha256": onnx.sha256()}
    raise InputError(f"{target.name} is no ranker. Give a function with --ranker MODULE:FUNCTION.")


KIND = OnlyRanker()

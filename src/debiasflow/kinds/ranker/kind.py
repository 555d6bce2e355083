"""A ranker has only the part of a kind that `check` and `evaluate` call."""

from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.progress import progress_of
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.ranker.onnx_folder import OnnxModel, is_onnx_folder
from debiasflow.kinds.ranker.scores import RankerScores
from debiasflow.kinds.ranker.service import is_service, service_ranker
from debiasflow.kinds.targets import Target
from debiasflow.search.rankers import Ranker


def is_ranker(place: str) -> bool:
    return is_service(place) or is_onnx_folder(place)


class OnlyRanker:
    noun = "a ranker"
    takes = ("search", "model", "hide_names", "keep_phrases")

    def measure(self, target: Target, experiments: Experiments) -> RankerScores:
        if experiments.classifier or not experiments.search:
            raise InputError(
                f"{target.name} only ranks, so no classifier is trained on it. Leave out --data."
            )
        noun, ranker, identity = _opened(target, experiments.spec.model)
        run = experiments.search.run(ranker, progress_of("validate"))
        return RankerScores(noun=noun, search=run.assessment, queries_ranked=run.queries_ranked, **identity)


def _opened(target: Target, model: str | None) -> tuple[str, Ranker, dict[str, Any]]:
    """What it is, the ranker, and the fields of `Scores` that say which model it is."""
    if target.place and is_service(target.place):
        return "a service", service_ranker(target.place, model), {"revision": model}
    if model:
        raise InputError(
            f"--model is for a service, whose address ends in /embeddings. {target.name} is none."
        )
    if not target.place:
        return "a ranking function", target.memory, {}
    if is_onnx_folder(target.place):
        onnx = OnnxModel(target.place)
        return "an ONNX model", onnx.ranker(), {"revision": onnx.graph.name, "sha256": onnx.sha256()}
    raise InputError(f"{target.name} is no ranker. Give a function with --ranker MODULE:FUNCTION.")


KIND = OnlyRanker()

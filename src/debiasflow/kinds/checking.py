"""Judges an embedding as it stands, for `check`."""

import os
from pathlib import Path

from debiasflow.core.progress import as_one_step
from debiasflow.gate.judging import judge_scores
from debiasflow.gate.scores import Scores
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.preparing import refuse_unused_settings
from debiasflow.kinds.resolving import kind_of, refuse_records_taken_for_words
from debiasflow.kinds.targets import Target
from debiasflow.runs.config import RunSpec


def check_target(target: Target, spec: RunSpec) -> Scores:
    refuse_unused_settings(target, spec)
    # Path.exists raises on a name that is too long to exist.
    if target.place and os.path.exists(target.place):  # noqa: PTH110
        refuse_records_taken_for_words(target, spec.kind, Path(target.place))
    kind = kind_of(target)
    experiments = Experiments.for_check(target, spec, kind.takes)
    with as_one_step(f"measuring {target.name}"):
        scores = kind.measure(target, experiments)
    return judge_scores(scores, spec.gate)

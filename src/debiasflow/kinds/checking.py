"""Judges an embedding as it stands, for `check`."""

import os
from pathlib import Path

from debiasflow.gate.judging import judge_scores
from debiasflow.gate.scores import Scores
from debiasflow.kinds import kind_named
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.preparing import refuse_unused_settings
from debiasflow.kinds.resolving import refuse_unnamed_records
from debiasflow.kinds.targets import Target
from debiasflow.runs.config import RunSpec


def check_target(target: Target, spec: RunSpec) -> Scores:
    refuse_unused_settings(target, spec)
    # Path.exists raises on a name that is too long to exist.
    if target.place and os.path.exists(target.place):  # noqa: PTH110
        refuse_unnamed_records(target, spec.kind, Path(target.place))
    kind = kind_named(target.kind)
    scores = kind.measure(target, Experiments.for_check(target, spec, kind.takes))
    return judge_scores(scores, spec.gate)

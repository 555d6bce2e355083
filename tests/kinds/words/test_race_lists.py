"""The bundled lists, through the steps of a run and its gate."""

import debiasflow
from debiasflow.flows.dry_run import compare
from support import EXCERPT


def test_hard_and_blind_pass_the_default_gate(tmp_path):
    spec = debiasflow.RunSpec(source=str(EXCERPT), wordlists="race", store=str(tmp_path))
    assert [metrics.failed for metrics in compare(spec, ["hard", "blind"])] == [[], []]

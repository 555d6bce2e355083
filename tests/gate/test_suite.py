"""Great Expectations passes NaN and an open-ended infinity. The gate must not."""

import math
import subprocess
import sys

import pytest

from debiasflow.gate.checks import Check
from debiasflow.gate.suite import run_suites
from support import EXCERPT


def test_only_a_finite_value_within_its_limit_passes():
    cases = [
        (Check(name="on the limit", claim="", value=0.5, minimum=0.5), "passed"),
        (Check(name="zero", claim="", value=0, maximum=0), "passed"),
        (Check(name="under", claim="", value=0.4999, minimum=0.5), "failed"),
        (Check(name="over", claim="", value=1e-30, maximum=0), "failed"),
        (Check(name="absent", claim="", value=None, minimum=0.5), "failed"),
        (Check(name="nan", claim="", value=math.nan, maximum=1), "failed"),
        (Check(name="infinite", claim="", value=math.inf, minimum=0.5), "failed"),
        (Check(name="negative infinite", claim="", value=-math.inf, maximum=1), "failed"),
        (Check(name="advice", claim="", value=2, maximum=1, blocking=False), "warning"),
        (Check(name="absent advice", claim="", value=None, maximum=1, blocking=False), "warning"),
    ]
    results, _ = run_suites([check for check, _ in cases])
    assert [check.holds for check, _ in cases] == [outcome == "passed" for _, outcome in cases]
    assert [(check.name, check.outcome) for check in results] == [
        (check.name, outcome) for check, outcome in cases
    ]
    assert [check.value for check in results[4:8]] == [None] * 4


@pytest.mark.processes
def test_warnings_are_still_shown_once_the_gate_is_loaded():
    code = f"import debiasflow, warnings; debiasflow.check({str(EXCERPT)!r}); warnings.warn('still shown')"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, timeout=300)
    assert "still shown" in done.stderr


def test_a_check_keeps_the_words_that_it_came_with():
    [check], _ = run_suites([Check(name="distance", claim="", value=1, maximum=0, words=["she/he"])])
    assert check.words == ["she/he"]

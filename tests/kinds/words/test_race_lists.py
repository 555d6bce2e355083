"""The bundled lists, through the steps of a run and its gate."""

import pytest

from support.running import publish


@pytest.mark.slow
def test_hard_passes_the_default_gate(tmp_path):
    assert publish(tmp_path, method="hard", wordlists="race").status == "published"

"""The charts' own drawings, read as SVG."""

import base64
from xml.etree import ElementTree

import pytest

from debiasflow.kinds.words.figures import BIAS
from debiasflow.report.overview_charts import trend


@pytest.mark.parametrize(
    ("values", "negative"), [([0.0, 0.0], False), ([1e-9, 0.01], False), ([-0.01, 0.0], True)]
)
def test_a_trend_has_negative_ticks_only_for_negative_values(values, negative):
    figure = BIAS[0]
    chart = trend([{"version": n, figure.key: value} for n, value in enumerate(values, 1)], figure)
    svg = ElementTree.fromstring(base64.b64decode(chart.source.partition(",")[2]))
    assert any(text.startswith("\N{MINUS SIGN}") for text in svg.itertext()) == negative

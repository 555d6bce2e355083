"""Reads the gate's verdict out of `check`'s result, or out of metrics.json."""


def outcomes(result):
    return {check["name"]: check["outcome"] for check in result["checks"]}


def failed(result):
    names = {name for name, outcome in outcomes(result).items() if outcome == "failed"}
    assert result["passed"] == (not names)
    return names

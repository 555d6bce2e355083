"""Runs the checks in Great Expectations: over one row of figures, and over a row for every word."""

import logging
import math
import threading
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from debiasflow.gate.checks import Check

# Importing Great Expectations diverts all the program's warnings to a logger that nobody sees.
_showwarning = warnings.showwarning
try:
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )
    from great_expectations.expectations import ExpectColumnMaxToBeBetween, ExpectColumnValuesToBeBetween
finally:
    if warnings.showwarning is not _showwarning:
        logging.captureWarnings(False)

_WORDS_NAMED = 10
_LARGEST_ERROR = 1e9
# Great Expectations keeps its current context in a global.
_ONE_AT_A_TIME = threading.Lock()


def run_suites(checks: list[Check], words: pa.Table | None = None) -> tuple[list[Check], dict[str, Any]]:
    """The checks with their outcomes; and each suite and result in Great Expectations' JSON, by file name.

    `words` has the column `word`, and a column for each check that applies to every word.
    """
    values = {check.name: _finite(check.value) for check in checks}
    # A missing value passes a range of values, but fails a range of the maximum.
    figures = [_expectation(ExpectColumnMaxToBeBetween, check) for check in checks if not check.outcome]
    suites = {"figures": (pd.DataFrame([values], dtype=float), figures)}
    if words is not None:
        per_word = [check for check in checks if check.name in words.column_names]
        # A range lets NaN through, and JSON has no infinity, so both become a very large error.
        # With any float but float64, Great Expectations compares the rows one by one in Python.
        errors = {
            check.name: np.fmin(words[check.name].to_numpy(), _LARGEST_ERROR, dtype=np.float64)
            for check in per_word
        }
        ranges = [_expectation(ExpectColumnValuesToBeBetween, check) for check in per_word]
        suites["words"] = (pd.DataFrame(errors, copy=False), ranges)

    # A check on every word is listed twice, and must pass in both suites.
    unmet = [expectation.column for _, expectations in suites.values() for expectation in expectations]
    failing_words: dict[str, list[str]] = {}
    documents: dict[str, Any] = {}
    for name, (frame, expectations) in suites.items():
        suite, validation = _validate(name, frame, expectations)
        documents[f"{name}_suite.json"] = suite.to_json_dict()
        documents[f"{name}_result.json"] = validation.to_json_dict()
        # Results come back in any order, and one that raised is just unsuccessful, so count the successes.
        for result in validation.results:
            column = result.expectation_config.kwargs["column"]
            if result.success:
                unmet.remove(column)
            elif words is not None and (rows := result.result.get("partial_unexpected_index_list")):
                failing_words[column] = words["word"].take(rows).to_pylist()

    def judged(check: Check) -> Check:
        outcome = "passed"
        if check.name in unmet:
            outcome = "failed" if check.blocking else "warning"
        return check.updated(
            value=values[check.name],
            outcome=check.outcome or outcome,
            words=failing_words.get(check.name, check.words),
        )

    return list(map(judged, checks)), documents


def _validate(name: str, frame: pd.DataFrame, expectations: list[Any]) -> tuple[Any, Any]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    result_format = {"result_format": "SUMMARY", "partial_unexpected_count": _WORDS_NAMED}
    with _ONE_AT_A_TIME:
        context = gx.get_context(mode="ephemeral", project_config=config)
        asset = context.data_sources.add_pandas("candidate").add_dataframe_asset(name)
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
        suite = gx.ExpectationSuite(f"debiasflow.{name}", expectations=expectations)
        return suite, batch.validate(suite, result_format=result_format)


def _expectation(expectation_class: Any, check: Check) -> Any:
    return expectation_class(
        column=check.name,
        min_value=check.minimum,
        max_value=check.maximum,
        notes=check.claim,
        severity="critical" if check.blocking else "warning",
    )


def _finite(value: float | None) -> float | None:
    """Infinity would pass a range that has only a minimum."""
    return value if value is not None and math.isfinite(value) else None

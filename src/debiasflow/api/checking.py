"""Judges an embedding as it stands, wherever it was made."""

import os
from pathlib import Path
from typing import Any

from debiasflow import kinds
from debiasflow.api.settings import takes_settings
from debiasflow.core.arguments import Place
from debiasflow.core.files import write_page
from debiasflow.gate.checks import standing_limits
from debiasflow.gate.results import Standing
from debiasflow.io.sources.fetching import Source
from debiasflow.kinds.preparing import refuse_other_kinds
from debiasflow.runs.config import load_spec
from debiasflow.store.outputs import page_path


@takes_settings("check")
def check(
    source: Any, *, config: Place | None = None, out: Place | None = None, **settings: Any
) -> dict[str, Any]:
    """Judge word vectors, a model or records as they stand: their bias, and with `data` a classifier's.

    Unlike `audit`, this debiases nothing.

    Args:
        source: A catalogue name, path, URL or version, or embeddings in memory.
        config: A TOML file, whose `[gate]` table may set the limits.
        out: Where to write a page with the result.

    Returns:
        The figures, each check with its value and limit, and whether all of them `passed`.

    Example:
        >>> debiasflow.check("glove.txt.gz")["passed"], debiasflow.check("glove@1")["passed"]
        (False, True)
    """
    return judge(source, config, settings, None if out is None else str(out)).model_dump(mode="json")


def judge(source: object, config: Place | None, flags: dict[str, Any], out: str | None) -> Standing:
    spec = load_spec(config, flags)
    found = kinds.question(source, spec.store if config or flags.get("store") else None, spec.kind)
    page = out and page_path(out, found.place, *spec.input_files)
    found.kind.require_taken(spec)
    if found.place and os.path.exists(found.place):  # noqa: PTH110
        refuse_other_kinds(found, spec, Source(Path(found.place), None, "", found.name, None, pinned=False))
    standing = found.kind.standing(found, spec)
    from debiasflow.gate.suite import decide  # takes seconds to import

    standing = decide(standing, standing_limits(spec.gate))[0]
    if page:
        from debiasflow.report.pages import render

        write_page(page, render("standing.html", source=found.name, standing=standing))
    return standing

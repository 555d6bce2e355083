"""Judges an embedding as it stands, wherever it was made."""

from typing import Any

from debiasflow.api.settings import takes_settings
from debiasflow.core.arguments import Place
from debiasflow.core.files import write_page
from debiasflow.gate.scores import Scores
from debiasflow.kinds.checking import check_target
from debiasflow.kinds.resolving import resolve_for_reading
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
        The figures, each check with its value and limit, whether all of them `passed`, and the `uses` that
        the source is fit for. Vectors can pass for similarity, and not be fit for training.

    Example:
        >>> debiasflow.check("glove.txt.gz")["passed"], debiasflow.check("glove@1")["uses"]
        (False, ['training', 'similarity'])
    """
    return judge(source, config, settings, None if out is None else str(out)).model_dump(mode="json")


def judge(source: object, config: Place | None, flags: dict[str, Any], out: str | None) -> Scores:
    spec = load_spec(config, flags)
    named_store = spec.store if config or flags.get("store") else None
    target = resolve_for_reading(source, named_store, spec.kind)
    page = None if out is None else page_path(out, target.place, *spec.input_files)
    scores = check_target(target, spec)
    if page:
        from debiasflow.report.pages import check_page

        write_page(page, check_page(scores, target.name))
    return scores

"""The pipeline from Python: a run that publishes, an audit, and methods side by side."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from debiasflow.core import arguments
from debiasflow.core.arguments import Place, Places
from debiasflow.core.cache import scratch_folder
from debiasflow.core.errors import outside_failures
from debiasflow.core.warning import warn
from debiasflow.flows.launch import launch
from debiasflow.kinds import resolve
from debiasflow.runs.config import load_spec, load_specs
from debiasflow.runs.values import attempts


def run(
    source: Any = None,
    *,
    store: Place | None = None,
    name: str | None = None,
    method: str | None = None,
    wordlists: Places | None = None,
    config: Place | None = None,
    sha256: str | None = None,
    analogies: Place | None = None,
    data: Place | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | Sequence[str] | None = None,
    kind: str | None = None,
    vector_column: str | None = None,
    person_column: str | None = None,
    documents: Place | None = None,
    queries: Place | None = None,
    names: Place | None = None,
    relevance: Place | None = None,
    device: str | None = None,
    hide_names: Place | None = None,
    keep_phrases: Place | None = None,
    encoding: str | None = None,
    skip_bad_tokens: bool | None = None,
    dask: str | None = None,
    sign_key: Place | None = None,
    force: bool = False,
) -> Any:
    """Debias an embedding, validate it, and publish a version, as `debiasflow run` does.

    Inside your own Prefect flow, it is a subflow. An argument that is given outranks the config file.

    Args:
        source: A catalogue name (default: glove.6B.50d), path, URL, version, `Embeddings` or DataFrame.
        store: A folder or an s3:// prefix. Default: artifacts.
        name: The name in the store; or which of the config file's embeddings to run.
        method: For word vectors, "blind" (the default), "hard" for the paper's method, or another.
        wordlists: A folder of lists or a bundled set; or a list of them, to treat several attributes at once.
        config: A TOML file of settings.
        sha256: Refuse a source with any other digest.
        analogies: A file of analogy questions, to measure accuracy on.
        data: A file of labelled texts. The gate rejects vectors that make a classifier less fair on them.
        text_column: The column of `data` that holds the texts. Default: text.
        label_column: The column of labels. Default: label.
        group_column: The column of groups, or "none". Default: group. Records may have several.
        kind: "records" for a table with a vector in each row. Word vectors and encoders are recognized.
        vector_column: The records' column of vectors, if there is a doubt.
        documents: For an encoder, the documents of your own search, which the gate then tests.
        queries: That search's queries.
        names: The people's names to put into the documents. Default: a bundled sample.
        relevance: That search's relevance labels.
        device: Where an encoder runs, such as "cpu" or "cuda". Default: a GPU if there is one.
        hide_names: For an encoder, a file of more names to hide, one a line.
        keep_phrases: For an encoder, a file of phrases that are no person's name, one a line.
        encoding: The source's text encoding. Default: UTF-8.
        skip_bad_tokens: Leave out the source's rows whose token can't be decoded.
        dask: A Dask scheduler's address, or "local".
        sign_key: An SSH key to sign the run's log entry with.
        force: Publish even if nothing has changed.

    Returns:
        An outcome with `.name`, `.version`, `.path` and `.status`: "published", "unchanged" or "rejected".
        For a config file with several embeddings, a list of them. One that fails then gives a warning and
        the status "failed", and doesn't stop the others.

    Example:
        >>> outcome = debiasflow.run("glove.txt.gz", store="my-store")
        >>> outcome.status, outcome.name, outcome.version
        ('published', 'glove', 1)
    """
    given = dict(locals())
    with _as_flags(given) as flags:
        specs, outcomes = load_specs(*flags), []
        if len(specs) == 1:
            return launch(specs[0])
        for spec, outcome, error in attempts(specs, launch):
            outcomes.append(outcome)
            if error:
                warn(f"{spec.embedding_name}: {error}")
        return outcomes


def audit(
    source: Any = None,
    out: Place = "report.html",
    *,
    method: str | None = None,
    wordlists: Places | None = None,
    config: Place | None = None,
    store: Place | None = None,
    data: Place | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | Sequence[str] | None = None,
    kind: str | None = None,
    vector_column: str | None = None,
    person_column: str | None = None,
    documents: Place | None = None,
    queries: Place | None = None,
    names: Place | None = None,
    relevance: Place | None = None,
    device: str | None = None,
    hide_names: Place | None = None,
    keep_phrases: Place | None = None,
) -> dict[str, Any]:
    """Write the report that a run would publish, and publish nothing. The other arguments are those of `run`.

    Args:
        source: What `run` takes.
        out: Where to write the report.

    Returns:
        What a version's metrics.json would hold.

    Example:
        >>> metrics = debiasflow.audit("glove.txt.gz", "report.html")
        >>> metrics["passed"], metrics["fit_for"]
        (True, 'similarity')
    """
    given = dict(locals())
    page = arguments.place(given.pop("out"), "out")
    with _as_flags(given) as flags:
        from debiasflow.flows import dry_run

        return dry_run.audit(load_spec(*flags), page).to_json()


def compare(
    source: Any = None,
    methods: Sequence[str] | None = None,
    *,
    wordlists: Places | None = None,
    config: Place | None = None,
    store: Place | None = None,
    data: Place | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | Sequence[str] | None = None,
    kind: str | None = None,
    vector_column: str | None = None,
    person_column: str | None = None,
    documents: Place | None = None,
    queries: Place | None = None,
    names: Place | None = None,
    relevance: Place | None = None,
    device: str | None = None,
    hide_names: Place | None = None,
    keep_phrases: Place | None = None,
) -> list[dict[str, Any]]:
    """Run methods side by side, and publish nothing. The other arguments are those of `run`.

    Args:
        source: What `run` takes.
        methods: Their names. Default: all that apply.

    Returns:
        A row for each method: whether it passes the gate, what it is fit for, and its key figures.

    Example:
        >>> rows = debiasflow.compare("glove.txt.gz", ["hard", "blind"])
        >>> [(row["method"], row["fit_for"]) for row in rows]
        [('hard', 'similarity'), ('blind', 'training')]
    """
    given = dict(locals())
    chosen = None if given.pop("methods") is None else arguments.texts(methods, "methods")
    with _as_flags(given) as flags:
        from debiasflow.flows import dry_run
        from debiasflow.report.overviews import comparison_row

        return list(map(comparison_row, dry_run.compare(load_spec(*flags), chosen)))


@contextmanager
def _as_flags(given: dict[str, Any]) -> Iterator[tuple[Path | None, dict[str, Any]]]:
    """The pipeline streams from a file, so a source in memory is written to a scratch one."""
    with outside_failures():
        if isinstance(given["source"], str | os.PathLike | None):
            yield arguments.as_flags(given)
            return
        kind = given["kind"] and arguments.text(given["kind"], "kind")
        found = resolve(given["source"], kind=kind)
        with scratch_folder() as folder:
            file = found.kind.spill(found.memory, folder)
            yield arguments.as_flags(given | {"source": file, "kind": found.kind.name, "origin": found.name})

"""The pipeline from Python: a run that publishes, an audit, and methods side by side."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from debiasflow.api import arguments
from debiasflow.api.arguments import Place, Places
from debiasflow.api.embeddings import Embeddings
from debiasflow.core.cache import scratch_folder
from debiasflow.core.errors import DebiasflowError, outside_failures
from debiasflow.core.warning import warn
from debiasflow.flows.launch import launch
from debiasflow.runs.config import RunSpec, load_spec, load_specs
from debiasflow.runs.values import Outcome


def run(
    source: Place | None = None,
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
    group_column: str | None = None,
    encoding: str | None = None,
    skip_bad_tokens: bool | None = None,
    dask: str | None = None,
    sign_key: Place | None = None,
    force: bool = False,
) -> Any:
    """Debias an embedding, validate it, and publish a version, as `debiasflow run` does.

    Inside your own Prefect flow, it is a subflow. An argument that is given outranks the config file.

    Args:
        source: A catalogue name, path, URL or version. Default: glove.6B.50d.
        store: A folder or an s3:// prefix. Default: artifacts.
        name: The name in the store; or which of the config file's embeddings to run.
        method: "hard" (the default) for similarity and analogy, "blind" for training, or another.
        wordlists: A folder of lists or a bundled set; or a list of them, to treat several attributes at once.
        config: A TOML file of settings.
        sha256: Refuse a source with any other digest.
        analogies: A file of analogy questions, to measure accuracy on.
        data: A file of labelled texts. The gate rejects vectors that make a classifier less fair on them.
        text_column: The column of `data` that holds the texts. Default: text.
        label_column: The column of labels. Default: label.
        group_column: The column of groups. Default: group, if there is one.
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
    with outside_failures():
        specs = load_specs(*arguments.as_flags(given))
        return launch(specs[0]) if len(specs) == 1 else list(map(_attempt, specs))


def audit(
    source: Place | Embeddings | None = None,
    out: Place = "report.html",
    *,
    method: str | None = None,
    wordlists: Places | None = None,
    config: Place | None = None,
    store: Place | None = None,
    data: Place | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
) -> dict[str, Any]:
    """Write the report that a run would publish, and publish nothing. The other arguments are those of `run`.

    Args:
        source: What `run` takes, or embeddings in memory.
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
    with _dry_run_spec(given) as spec:
        from debiasflow.flows import dry_run

        return dry_run.audit(
            spec, page, "vectors in memory" if isinstance(source, Embeddings) else None
        ).to_json()


def compare(
    source: Place | Embeddings | None = None,
    methods: Sequence[str] | None = None,
    *,
    wordlists: Places | None = None,
    config: Place | None = None,
    store: Place | None = None,
    data: Place | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
) -> list[dict[str, Any]]:
    """Run methods side by side, and publish nothing. The other arguments are those of `run`.

    Args:
        source: What `run` takes, or embeddings in memory.
        methods: Their names. Default: all that apply.

    Returns:
        A row for each method: whether it passes the gate, what it is fit for, and its key figures.

    Example:
        >>> rows = debiasflow.compare("glove.txt.gz", ["hard", "blind"])
        >>> [(row["method"], row["fit_for"]) for row in rows]
        [('hard', 'similarity'), ('blind', 'training')]
    """
    given = dict(locals())
    names = None if given.pop("methods") is None else arguments.texts(methods, "methods")
    with _dry_run_spec(given) as spec:
        from debiasflow.flows import dry_run
        from debiasflow.report.overviews import comparison_row

        return list(map(comparison_row, dry_run.compare(spec, names)))


def _attempt(spec: RunSpec) -> Outcome:
    try:
        with outside_failures():
            return launch(spec)
    except DebiasflowError as error:
        warn(f"{spec.embedding_name}: {error}")
        return Outcome("failed", spec.embedding_name)


@contextmanager
def _dry_run_spec(given: dict[str, Any]) -> Iterator[RunSpec]:
    """The pipeline streams from a file, so embeddings in memory are written to a scratch one."""
    with outside_failures():
        if not isinstance(given["source"], Embeddings):
            yield load_spec(*arguments.as_flags(given))
            return
        with scratch_folder() as folder:
            given["source"].write(file := folder / "embeddings.parquet")
            yield load_spec(*arguments.as_flags(given | {"source": file}))

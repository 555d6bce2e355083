import time

from debiasflow.core.progress import progress_of
from debiasflow.io.sources.fetching import Source, fetch
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.encoder.exporting import has_model
from debiasflow.kinds.encoder.token_table import published_source
from debiasflow.runs.config import RunSpec
from debiasflow.runs.downstream import read_data
from debiasflow.runs.preflight import check_for_model, read_small_inputs
from debiasflow.runs.values import Inputs
from debiasflow.store.resolving import names_model, published_version
from debiasflow.store.version import VECTORS
from debiasflow.tasks._step import log, step


@step("download")
def download(spec: RunSpec) -> Inputs:
    """Read the word lists and any labelled texts, and fetch and verify the source or find it in the cache.

    Args:
        spec: The run's settings.

    Returns:
        The run's inputs, with their digests. `.source.path` is the source's file, or a model's folder.
    """
    log(f"Debiasing {spec.source} as {spec.embedding_name}, with the method {spec.method}.")
    log(f"Word lists: {', '.join(spec.wordlists or ['gender'])}. Store: {spec.store}.")
    list_files, analogies = read_small_inputs(spec)
    data_sha256 = read_data(spec.data).sha256 if spec.data else None
    started = time.time()
    if names_model(spec.source, spec.store):
        check_for_model(spec)
    version = published_version(spec.source, spec.store)
    if version and has_model(version):
        source: Source = published_source(version)
    elif version:
        with version.reading():
            path = version.checked(VECTORS)
            source = Source(path, None, content_sha256(path), version.entry.ref, None, pinned=True)
    else:
        source = fetch(
            spec.source,
            sha256=spec.sha256,
            refresh=True,
            offline_ok=not spec.unattended,
            progress=progress_of("download"),
        )
    log(f"The source's SHA-256 is {source.sha256}.")
    return Inputs(spec, source, started, list_files, analogies, data_sha256)

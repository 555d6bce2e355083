from debiasflow.core.redaction import redact_address
from debiasflow.kinds.preparing import prepare
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Inputs
from debiasflow.tasks._step import log, step


@step("download")
def download(spec: RunSpec) -> Inputs:
    """Choose the source's kind, read the word lists, and fetch and verify the source or find it in the cache.

    Args:
        spec: The run's settings.

    Returns:
        The run's inputs, with their digests. `.source.path` is the source's file, or a model's folder.
    """
    log(f"Debiasing {redact_address(spec.source)} as {spec.embedding_name}. Store: {spec.store}.")
    inputs = prepare(spec)
    lists = f" Word lists: {', '.join(spec.wordlists)}." if spec.wordlists else ""
    log(f"The source is of the kind {inputs.kind}, and the method is {inputs.spec.method}.{lists}")
    log(f"The source's SHA-256 is {inputs.source.sha256}.")
    return inputs

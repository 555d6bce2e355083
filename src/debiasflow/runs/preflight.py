"""Quick checks of a run's settings, so that a mistake shows before any slow work."""

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.text import read_small
from debiasflow.io.lists.analogies import parse_analogies
from debiasflow.io.lists.loading import ListFiles
from debiasflow.io.lists.several import parse_attributes, read_attributes
from debiasflow.io.sources.fetching import require_known
from debiasflow.kinds.encoder.model.libraries import require_libraries
from debiasflow.kinds.encoder.token_sets import require_encoder_method
from debiasflow.methods.registry import choose_method
from debiasflow.runs.cluster import require_dask
from debiasflow.runs.config import RunSpec
from debiasflow.store.names import check_name
from debiasflow.store.repository import Store
from debiasflow.store.resolving import names_model, published_version


def preflight(spec: RunSpec) -> None:
    """Needs no Prefect, and reads nothing of the source."""
    read_small_inputs(spec)
    if not published_version(spec.source, spec.store):
        require_known(spec.source)
    if names_model(spec.source, spec.store):
        check_for_model(spec)
    if spec.gate.max_tpr_gap is not None and not spec.data:
        raise InputError("`max_tpr_gap` needs labelled texts. Give them with --data, or under [data].")
    Store(spec.store).check_sign_key(spec.sign_key)
    if spec.dask:
        require_dask()


def check_for_model(spec: RunSpec) -> None:
    require_libraries()
    require_encoder_method(spec.method)
    if unused := [key for key in ("analogies", "encoding", "skip_bad_tokens") if getattr(spec, key)]:
        raise InputError(f"`{unused[0]}` is for word vectors. Leave it out for a sentence encoder.")


def read_small_inputs(spec: RunSpec) -> tuple[tuple[ListFiles, ...], bytes | None]:
    """The word lists and the analogy questions, checked against the settings."""
    check_name(spec.embedding_name)
    Store(spec.store)
    list_files = read_attributes(spec.wordlists)
    choose_method(spec.method, parse_attributes(list_files), spec.method_options)
    spec.recipe()  # refuses an unknown encoding
    if not spec.analogies:
        return list_files, None
    analogies = read_small(locate(spec.analogies))
    parse_analogies(analogies, spec.analogies)
    return list_files, analogies

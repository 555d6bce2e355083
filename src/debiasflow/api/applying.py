"""New records through a published transform."""

from typing import Any

from debiasflow.core.arguments import Place, checked, is_data_frame, valid
from debiasflow.core.errors import InputError
from debiasflow.core.progress import as_one_step
from debiasflow.kinds import recorded_kind
from debiasflow.kinds.records import applying
from debiasflow.store.names import DEFAULT_STORE
from debiasflow.store.repository import find_version


@checked
def apply(
    ref: str,
    source: Any,
    out: Place | None = None,
    *,
    store: Place = DEFAULT_STORE,
    vector_column: str | None = None,
    dask: str | None = None,
    allow_unlike: bool = False,
) -> Any:
    """Debias a table of records with a published version. It needs no group and no label.

    The other columns and the order of the rows stay.

    Args:
        ref: A version of records: `NAME`, `NAME@3` or `NAME@alias`.
        source: A Parquet, CSV or JSON Lines file, a folder of Parquet parts, or a pandas DataFrame.
        out: A file that ends in .parquet, .csv, .tsv or .jsonl, or a new folder for a folder's parts.
            It is stamped for `identify`. With a DataFrame it may be left out.
        store: The store's folder or `s3://` prefix.
        vector_column: The column of vectors, or a pattern like "v_*", if there is a doubt.
        dask: From a folder to a folder: a Dask scheduler's address, or "local".
        allow_unlike: Transform the rows even if they don't look like those that the version was fitted on.

    Returns:
        Without `out`, a new DataFrame. Otherwise a dict with the number of `rows`, how many of them are
        `unlike` the fitted ones or `without_vector`, and the version's `provenance`.

    Raises:
        InputError: The version is of another kind, or the vectors have another width or seem to be another
            model's. Nothing is written.

    Example:
        >>> debiasflow.apply("hosted@1", "tomorrow.parquet", "fair.parquet", store="people")["rows"]
        400
    """
    if not is_data_frame(source):
        source = valid(source, Place, "source")
        if out is None:
            raise InputError("Give `out`, the file to write. Only a DataFrame is transformed in memory.")
    version = find_version(store, ref)
    if recorded_kind(version.manifest) != "records":
        raise InputError(
            f"{version.entry.ref} is not a version of records, which `apply` takes.\n"
            "`debiasflow export` writes this one for use."
        )
    with as_one_step("apply"):
        file = None if out is None else str(out)
        return applying.apply(version, source, file, vector_column, dask, allow_unlike)

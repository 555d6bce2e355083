"""The command that debiases new records with a published version. It doesn't start Prefect."""

from typing import Annotated

import typer
from typer import Argument

from debiasflow.cli import options
from debiasflow.cli.output import say, show_json
from debiasflow.store.names import DEFAULT_STORE

app = typer.Typer()


@app.command()
def apply(
    ref: options.Ref,
    source: Annotated[str, Argument(metavar="IN", help="Parquet, a folder of it, CSV or JSON Lines.")],
    out: Annotated[
        str, Argument(metavar="OUT", help="Ends in .parquet, .csv, .tsv or .jsonl; or a new folder.")
    ],
    vector_column: options.VectorColumn = None,
    dask: options.Dask = None,
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Debias new records with a version. They need no group or label, and other columns stay."""
    from debiasflow.api.applying import apply as applied
    from debiasflow.cli.progress import watching
    from debiasflow.core.progress import watcher
    from debiasflow.store.fitness import fitness, uses_of

    with watching(["apply"]):
        watcher().progress("apply", 0, None)
        done = applied(ref, source, out, store=store, vector_column=vector_column, dask=dask)
        watcher().finished("apply")
    if as_json:
        return show_json(done)
    made_by = done["provenance"]
    say(f"Wrote {done['rows']:,} records to {out}, transformed by {made_by['ref']}.")
    return say(fitness(made_by["ref"], uses_of(made_by)))

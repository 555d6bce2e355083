"""Commands that list, convert and copy files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from debiasflow.cli import options
from debiasflow.cli.output import note, say, show_json, show_table
from debiasflow.core.errors import InputError
from debiasflow.store.names import DEFAULT_STORE

if TYPE_CHECKING:
    from debiasflow.io.formats.writing import WriteNotes

app = typer.Typer()
_ENDINGS = "Ends in .parquet, .txt, .vec, .bin, .npy or .safetensors."
_FORMATS = "Instead of the extension: parquet, glove, word2vec, word2vec-binary, npy, safetensors"
Out = Annotated[str, Argument(metavar="OUT", help=_ENDINGS)]
Format = Annotated[str | None, Option(help=f"{_FORMATS}.")]
Limit = Annotated[int | None, Option(min=1, metavar="N", help="Only the first N words.")]
BadTokens = Annotated[
    Literal["error", "replace", "skip"], Option(help="For a token that the format can't hold.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The source's text encoding, such as latin-1. Default: UTF-8.")
]
SkipBadTokens = Annotated[
    bool, Option("--skip-bad-tokens", help="Leave out the source's rows whose token can't be decoded.")
]


@app.command()
def convert(
    source: Annotated[str, Argument(metavar="IN", help="A catalogue name, path or URL.")],
    out: Out,
    format: Format = None,
    limit: Limit = None,
    bad_tokens: BadTokens = "error",
    encoding: Encoding = None,
    skip_bad_tokens: SkipBadTokens = False,
    as_json: options.Json = False,
) -> None:
    """Write an embedding in another format, with its values unchanged."""
    from debiasflow.core.cache import scratch_folder
    from debiasflow.io.formats import converting
    from debiasflow.io.formats.options import ReadOptions
    from debiasflow.io.formats.parquet import VectorFile
    from debiasflow.io.formats.writing import choose_format, write
    from debiasflow.io.sources.fetching import locate_source
    from debiasflow.store.outputs import output_path

    path = output_path(out, source)
    choose_format(path, format)
    reading = ReadOptions(encoding, skip_bad_tokens)
    with scratch_folder() as folder:
        for message in converting.convert(*locate_source(source), folder, options=reading).warnings():
            note(f"Warning: {message}")
        _show(write(VectorFile(folder), path, format=format, limit=limit, bad_tokens=bad_tokens), as_json)


@app.command()
def export(
    ref: options.Ref,
    out: Annotated[str, Argument(metavar="OUT", help=f"{_ENDINGS} For a model, a new folder.")],
    format: Annotated[str | None, Option(help=f"{_FORMATS}, or model for a whole sentence encoder.")] = None,
    limit: Limit = None,
    restore_lengths: Annotated[
        bool, Option("--restore-lengths", help="Scale back to the source's lengths.")
    ] = False,
    bad_tokens: BadTokens = "error",
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Write a published version for other tools, after checking its digest."""
    from debiasflow.io.formats.writing import choose_format
    from debiasflow.kinds.encoder.exporting import export_model, has_model
    from debiasflow.store import exporting
    from debiasflow.store.outputs import output_path
    from debiasflow.store.provenance import Provenance
    from debiasflow.store.repository import Store

    version = Store(store).find(ref)
    record = {"provenance": Provenance.of(version).to_dict()}
    if (format or "").lower() == "model" or (has_model(version) and not format and not Path(out).suffix):
        if limit:
            raise InputError("A model is exported whole. Leave out --limit.")
        files = export_model(version, out)
        if as_json:
            return show_json({"files": list(map(str, files)), "format": "model"} | record)
        return say(f"Wrote the model to {out}. SentenceTransformer loads that folder.")
    path = output_path(out)
    choose_format(path, format)
    written = exporting.export(
        version, path, restore_lengths, format=format, limit=limit, bad_tokens=bad_tokens
    )
    if has_model(version):
        note("This is the model's token table alone. --format model writes the whole model.")
    return _show(written, as_json, **record)


def _show(written: "WriteNotes", as_json: bool, **more: object) -> None:
    for message in written.warnings():
        note(f"Warning: {message}")
    if as_json:
        show_json(
            {key: value for key, value in vars(written).items() if key != "stamp" and value is not None}
            | more
        )
    else:
        say(f"Wrote {written.rows:,} words to {' and '.join(written.files)}")


@app.command()
def catalogue(as_json: options.Json = False) -> None:
    """The GloVe releases that can be named as a SOURCE."""
    from debiasflow.io.sources.catalogue import CATALOGUE

    keys = ("name", "width", "rows", "cased", "pinned")
    releases = [{key: getattr(release, key) for key in keys} for release in CATALOGUE.values()]
    if as_json:
        return show_json(releases)
    answer = {True: "yes", False: "no", None: ""}
    return show_table(
        ["name", ">width", ">words", "cased", "digest pinned"],
        [
            (
                each["name"],
                each["width"],
                each["rows"] and f"{each['rows']:,}",
                answer[each["cased"]],
                answer[each["pinned"]],
            )
            for each in releases
        ],
    )

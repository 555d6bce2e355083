"""Commands that list, convert and copy files."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from debiasflow.cli import options
from debiasflow.cli.output import note, show, show_json, show_table
from debiasflow.store.names import DEFAULT_STORE

app = typer.Typer()
_ENDINGS = "Ends in .parquet, .txt, .vec, .bin, .npy or .safetensors."
_FORMATS = "Instead of the extension: parquet, glove, word2vec, word2vec-binary, npy, safetensors"
_NOTES = (
    "A .npy or .safetensors file holds the matrix, and NAME.vocab.txt beside it the words. If an export "
    "over such a pair is interrupted, run it again. Parquet holds any token. The other formats can't hold a"
    " line break, word2vec's can't hold a space, and GloVe text can't hold a tab or a number after a space."
    " For such a token, --bad-tokens replace writes _ for each space or control character, and skip leaves "
    "the row out."
)
Out = Annotated[str, Argument(metavar="OUT", help=_ENDINGS)]
Format = Annotated[str | None, Option(help=f"{_FORMATS}.")]
Limit = Annotated[int | None, Option(min=1, metavar="N", help="Only the first N words.")]
BadTokens = Annotated[
    Literal["error", "replace", "skip"], Option(help="For a token that the format can't hold.")
]


@app.command(epilog=_NOTES)
def convert(
    source: Annotated[str, Argument(metavar="IN", help="A catalogue name, path or URL.")],
    out: Out,
    format: Format = None,
    limit: Limit = None,
    bad_tokens: BadTokens = "error",
    encoding: options.Encoding = None,
    skip_bad_tokens: options.SkipBadTokens = False,
    as_json: options.Json = False,
) -> None:
    """Write an embedding in another format, with its values unchanged."""
    from debiasflow.core.cache import scratch_folder
    from debiasflow.io.formats import converting
    from debiasflow.io.formats.options import ReadOptions
    from debiasflow.io.formats.parquet import VectorFile
    from debiasflow.io.formats.writing import write
    from debiasflow.io.sources.fetching import locate_source
    from debiasflow.kinds.words.exporting import described
    from debiasflow.store.outputs import vectors_path

    path = vectors_path(out, format, source)
    reading = ReadOptions(encoding, skip_bad_tokens)
    with scratch_folder() as folder:
        for message in converting.convert(*locate_source(source), folder, options=reading).warnings():
            note(f"Warning: {message}")
        written = write(VectorFile(folder), path, format=format, limit=limit, bad_tokens=bad_tokens)
    record, sentence = described(written)
    show(record, as_json, sentence)


@app.command(epilog=_NOTES)
def export(
    ref: options.Ref,
    out: Annotated[str, Argument(metavar="OUT", help=f"{_ENDINGS} For a model, a new folder.")],
    format: Annotated[
        str | None, Option(help=f"{_FORMATS}, or model or onnx for a sentence encoder.")
    ] = None,
    limit: Limit = None,
    restore_lengths: Annotated[
        bool, Option("--restore-lengths", help="Scale back to the source's lengths.")
    ] = False,
    bad_tokens: BadTokens = "error",
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Write a published version for other tools, after checking its digest."""
    from debiasflow.api.store import export as exported
    from debiasflow.store.repository import Store

    settings = {"limit": limit, "restore_lengths": restore_lengths, "bad_tokens": bad_tokens}
    record, sentence = exported(Store(store).find(ref), out, format=format, **settings)
    show(record, as_json, sentence)


@app.command()
def catalogue(as_json: options.Json = False) -> None:
    """The GloVe releases that can be named as a SOURCE."""
    from debiasflow.io.sources.catalogue import CATALOGUE

    keys = ("name", "width", "rows", "cased", "pinned")
    if as_json:
        return show_json([{key: getattr(each, key) for key in keys} for each in CATALOGUE.values()])
    answer = {True: "yes", False: "no", None: ""}
    rows = [
        (each.name, each.width, each.rows and f"{each.rows:,}", answer[each.cased], answer[each.pinned])
        for each in CATALOGUE.values()
    ]
    return show_table(["name", ">width", ">words", "cased", "digest pinned"], rows)

"""Commands that write files for other tools, and that list or copy what is bundled."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import debiasflow
from debiasflow.api import DEFAULT_STORE, fitness, uses_of
from debiasflow.cli import options
from debiasflow.cli.output import say, show, show_json, show_table
from debiasflow.core.display import number
from debiasflow.core.errors import InputError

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
    from debiasflow.api import files

    record, sentence = files.convert(
        source, out, format, encoding, skip_bad_tokens, limit=limit, bad_tokens=bad_tokens
    )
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
    from debiasflow.api.store import export_version

    record, sentence = export_version(
        store, ref, out, format=format, limit=limit, restore_lengths=restore_lengths, bad_tokens=bad_tokens
    )
    show(record, as_json, sentence)


@app.command()
def catalogue(as_json: options.Json = False) -> None:
    """The GloVe releases that can be named as a SOURCE."""
    from debiasflow.api import files

    releases = files.catalogue()
    if as_json:
        return show_json(releases)
    answer = {True: "yes", False: "no", None: ""}
    rows = [
        (
            row["name"],
            row["width"],
            row["rows"] and f"{row['rows']:,}",
            answer[row["cased"]],
            answer[row["pinned"]],
        )
        for row in releases
    ]
    return show_table(["name", ">width", ">words", "cased", "digest pinned"], rows)


@app.command()
def wordlists(
    folder: Annotated[Path, Argument(metavar="DIR")],
    attribute: Annotated[
        Literal["gender", "race", "religion"], Option(help="Which bundled lists.")
    ] = "gender",
    suggest: Annotated[
        str | None,
        Option(metavar="SOURCE", help="Draft a specific list for these vectors, from the lists in DIR."),
    ] = None,
    count: Annotated[int, Option("--count", "-n", min=1, help="How many words to suggest.")] = 200,
    limit: Annotated[int, Option(min=1, metavar="N", help="Suggest among the first N words.")] = 50_000,
    as_json: options.Json = False,
) -> None:
    """Copy the bundled word lists to a folder, for editing; or suggest words for its specific list.

    --suggest writes DIR/specific_draft.txt. A linear classifier ranks the words by their likeness to those
    that your lists keep or equalize, of which the vectors must have eight (Bolukbasi et al. 2016, section 7).
    Give it the original vectors. Most suggestions are wrong, so review each, and then rename the draft to
    specific.txt.
    """
    from debiasflow.api import files

    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the lists.")
    if suggest is None:
        written = files.copy_bundled_lists(attribute, folder)
        sentence = f"Wrote {len(written)} lists. Edit them, then pass --wordlists {folder}"
        return show({"files": written}, as_json, sentence)
    draft = files.draft_specific_list(folder, attribute, suggest, count, limit)
    if as_json:
        scored = [{"word": word, "score": score} for word, score in draft.suggested]
        return show_json({"files": draft.files, "suggested": scored})
    show_table(["word", ">score"], [(word, number(score, 2)) for word, score in draft.suggested[:10]])
    say(f"Wrote {len(draft.suggested):,} suggestions to {draft.files[-1]}. It has no effect yet.")
    replaced = f" It includes the words of {draft.replaces}, which it replaces." if draft.replaces else ""
    return say(f"Delete the wrong ones, then rename it to specific.txt.{replaced}")


@app.command()
def apply(
    ref: options.Ref,
    source: Annotated[str, Argument(metavar="IN", help="Parquet, a folder of it, CSV or JSON Lines.")],
    out: Annotated[
        str, Argument(metavar="OUT", help="Ends in .parquet, .csv, .tsv or .jsonl; or a new folder.")
    ],
    vector_column: options.VectorColumn = None,
    dask: options.Dask = None,
    allow_unlike: Annotated[
        bool,
        Option("--allow-unlike", help="Go on even if the rows seem to be another model's vectors."),
    ] = False,
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Debias new records with a version. They need no group or label, and other columns stay."""
    from debiasflow.cli.progress import watching

    with watching():
        result = debiasflow.apply(
            ref, source, out, store=store, vector_column=vector_column, dask=dask, allow_unlike=allow_unlike
        )
    provenance = result["provenance"]
    wrote = f"Wrote {result['rows']:,} records to {out}, transformed by {provenance['ref']}."
    show(result, as_json, wrote, fitness(provenance["ref"], uses_of(provenance)))

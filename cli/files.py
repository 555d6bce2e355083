"""Commands that write files for other tools, and that list or copy what is bundled."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import debiasflow
from debiasflow import api
from debiasflow.cli import options
from debiasflow.cli.output import Result, Table
from debiasflow.cli.progress import watching
from debiasflow.core.display import number
from debiasflow.core.errors import InputError

_ENDINGS = "Ends in .parquet, .txt, .vec, .bin, .npy or .safetensors."
_FORMATS = "Instead of the extension: parquet, glove, word2vec, word2vec-binary, npy, safetensors"
ON_FORMATS = (
    "A .npy or .safetensors file holds the matrix, and NAME.vocab.txt beside it the words. If an export "
    "over such a pair is interrupted, run it again. Parquet holds any token. The other formats can't hold a"
    " line break, word2vec's can't hold a space, and GloVe text can't hold a tab or a number after a space."
    " For such a token, --bad-tokens replace writes _ for each space or control character, and skip leaves "
    "the row out."
)
Limit = Annotated[int | None, Option(min=1, metavar="N", help="Only the first N words.")]
BadTokens = Annotated[
    Literal["error", "replace", "skip"], Option(help="For a token that the format can't hold.")
]


def convert(
    source: Annotated[str, Argument(metavar="IN", help="A catalogue name, path or URL.")],
    out: Annotated[str, Argument(metavar="OUT", help=_ENDINGS)],
    format: Annotated[str | None, Option(help=f"{_FORMATS}.")] = None,
    limit: Limit = None,
    bad_tokens: BadTokens = "error",
    encoding: options.Encoding = None,
    skip_bad_tokens: options.SkipBadTokens = False,
) -> Result:
    """Write an embedding in another format, with its values unchanged."""
    record, sentence = api.files.convert(
        source, out, format, encoding, skip_bad_tokens, limit=limit, bad_tokens=bad_tokens
    )
    return Result(record, [sentence])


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
    store: options.Store = api.DEFAULT_STORE,
) -> Result:
    """Write a published version for other tools, after checking its digest."""
    record, sentence = api.store.export_version(
        store, ref, out, format=format, limit=limit, restore_lengths=restore_lengths, bad_tokens=bad_tokens
    )
    return Result(record, [sentence])


def apply(
    ref: options.Ref,
    source: Annotated[str, Argument(metavar="IN", help="Parquet, a folder of it, CSV or JSON Lines.")],
    out: Annotated[
        str, Argument(metavar="OUT", help="Ends in .parquet, .csv, .tsv or .jsonl; or a new folder.")
    ],
    vector_column: options.VectorColumn = None,
    dask: options.Dask = None,
    allow_unlike: Annotated[
        bool, Option("--allow-unlike", help="Go on even if the rows seem to be another model's vectors.")
    ] = False,
    store: options.Store = api.DEFAULT_STORE,
) -> Result:
    """Debias new records with a version. They need no group or label, and other columns stay."""
    with watching():
        record = debiasflow.apply(
            ref, source, out, store=store, vector_column=vector_column, dask=dask, allow_unlike=allow_unlike
        )
    provenance = record["provenance"]
    wrote = f"Wrote {record['rows']:,} records to {out}, transformed by {provenance['ref']}."
    subject = "With --allow-unlike, the output" if allow_unlike else provenance["ref"]
    return Result(record, [wrote, api.fitness(subject, api.uses_of(provenance))])


def blind(
    source: Annotated[str, Argument(metavar="IN", help="CSV, JSON Lines, Parquet, or a folder of Parquet.")],
    out: Annotated[str, Argument(metavar="OUT", help="Ends in .csv, .tsv, .jsonl or .parquet.")],
    name_column: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Each row's person. Repeat it for parts. Default: name and surname.",
        ),
    ] = None,
    text_column: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The texts. May be repeated. Default: text.")
    ] = None,
    wordlists: Annotated[
        list[str] | None, Option(metavar="DIR", help="Whose counterparts get one spelling. Default: gender.")
    ] = None,
    keep_phrases: Annotated[str | None, Option(metavar="FILE", help="Phrases that stay, one a line.")] = None,
    hide_names: Annotated[
        str | None, Option(metavar="FILE", help="When guessing: more names to hide, one a line.")
    ] = None,
    write_erased: Annotated[
        str | None,
        Option(
            metavar="FILE", help="When guessing: list what many texts lose, to review for --keep-phrases."
        ),
    ] = None,
) -> Result:
    """Take each person's name out of their document, before any stage of a search reads it.

    Every form of the name becomes X, and counterparts such as she and he get one spelling. The other columns
    stay, and so does the column of names. In a table without one, rules guess which words are names.
    """
    with watching():
        record = api.blinding_tables.blind_table(
            source, out, name_column, text_column, wordlists, keep_phrases, hide_names, write_erased
        )
    texts, names = (" and ".join(map(repr, record[key])) for key in ("text_columns", "name_columns"))
    lines = [f"Wrote {record['rows']:,} rows to {out}. Only {texts} changed."]
    if names:
        lines.append(f"The names are still in {names}, so keep that out of your index.")
    else:
        lines.append("Names were guessed, so some stay and other words are lost. --name-column avoids both.")
    if write_erased:
        lines.append(f"Delete the people from {write_erased}, and pass the rest with --keep-phrases.")
    return Result(record, lines)


def catalogue() -> Result:
    """The GloVe releases that can be named as a SOURCE."""
    releases, rows = api.files.catalogue(), []
    answer = {True: "yes", False: "no", None: ""}
    for release in releases:
        name, width, words, cased, pinned = release.values()
        rows.append([name, width, words and f"{words:,}", answer[cased], answer[pinned]])
    return Result(releases, [Table(["name", ">width", ">words", "cased", "digest pinned"], rows)])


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
) -> Result:
    """Copy the bundled word lists to a folder, for editing; or suggest words for its specific list.

    --suggest writes DIR/specific_draft.txt. A linear classifier ranks the words by their likeness to those
    that your lists keep or equalize, of which the vectors must have eight (Bolukbasi et al. 2016, section 7).
    Give it the original vectors. Most suggestions are wrong, so review each, and then rename the draft to
    specific.txt.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the lists.")
    if suggest is None:
        files = api.files.copy_bundled_lists(attribute, folder)
        wrote = f"Wrote {len(files)} lists. Edit them, then pass --wordlists {folder}"
        return Result({"files": files}, [wrote])
    draft = api.files.draft_specific_list(folder, attribute, suggest, count, limit)
    table = Table(
        ["word", ">score"], [(row["word"], number(row["score"], 2)) for row in draft["suggested"][:10]]
    )
    wrote = f"Wrote {len(draft['suggested']):,} suggestions to {draft['files'][-1]}. It has no effect yet."
    advice = "Delete the wrong ones, then rename it to specific.txt. It includes the list that it replaces."
    return Result(draft, [table, wrote, advice])

"""The command that takes names out of a table of documents."""

from typing import Annotated

import typer
from typer import Argument, Option

from debiasflow.cli import options
from debiasflow.cli.output import show

app = typer.Typer()


@app.command()
def blind(
    source: Annotated[str, Argument(metavar="IN", help="CSV, JSON Lines, Parquet, or a folder of Parquet.")],
    out: Annotated[str, Argument(metavar="OUT", help="Ends in .csv, .tsv, .jsonl or .parquet.")],
    name_column: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="Each row's person. Repeat it for first and last names. Default: name."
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
    as_json: options.Json = False,
) -> None:
    """Take each person's name out of their document, before any stage of a search reads it.

    Every form of the name becomes X, and counterparts such as she and he get one spelling. The other columns
    stay, and so does the column of names. In a table without one, rules guess which words are names.
    """
    from debiasflow.api.blinding_tables import blind_table
    from debiasflow.cli.progress import watching

    with watching():
        result = blind_table(
            source,
            out,
            name_column or (),
            text_column or (),
            wordlists,
            keep_phrases,
            hide_names,
            write_erased,
        )
    texts, names = (" and ".join(map(repr, result[key])) for key in ("text_columns", "name_columns"))
    lines = [f"Wrote {result['rows']:,} rows to {out}. Only {texts} changed."]
    if names:
        lines.append(f"The names are still in {names}, so keep that out of your index.")
    else:
        lines.append(
            "Names were guessed, so some stay and some other words are lost. --name-column avoids both."
        )
    if write_erased:
        lines.append(f"Delete the people from {write_erased}, and pass the rest with --keep-phrases.")
    show(result, as_json, *lines)

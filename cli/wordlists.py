"""The command that starts a folder of word lists, and drafts its specific list."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from debiasflow.cli import options
from debiasflow.cli.output import say, show, show_json, show_table
from debiasflow.core.display import number
from debiasflow.core.errors import InputError

app = typer.Typer()
_SUGGESTIONS, _WORDS_SEARCHED, _SHOWN = 200, 50_000, 10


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
    count: Annotated[int, Option("--count", "-n", min=1, help="How many words to suggest.")] = _SUGGESTIONS,
    limit: Annotated[
        int, Option(min=1, metavar="N", help="Suggest among the first N words.")
    ] = _WORDS_SEARCHED,
    as_json: options.Json = False,
) -> None:
    """Copy the bundled word lists to a folder, for editing; or suggest words for its specific list.

    --suggest writes DIR/specific_draft.txt. A linear classifier ranks the words by their likeness to those
    that your lists keep or equalize, of which the vectors must have eight (Bolukbasi et al. 2016, section 7).
    Give it the original vectors. Most suggestions are wrong, so review each, and then rename the draft to
    specific.txt.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the lists.")
    if suggest is not None:
        return _suggest(folder, attribute, suggest, count, limit, as_json)
    files = _copy_bundled(attribute, folder)
    return show(
        {"files": files}, as_json, f"Wrote {len(files)} lists. Edit them, then pass --wordlists {folder}"
    )


def _copy_bundled(attribute: str, folder: Path) -> list[str]:
    from debiasflow.core.files import write_file
    from debiasflow.io.lists.folder import BUNDLED, list_files

    files = list_files(BUNDLED[attribute]).values()
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise InputError(
            f"{folder} already has {', '.join(taken)}. Choose another folder; nothing was written."
        )
    for file in files:
        write_file(folder / file.name, file.read_bytes())
    return [str(folder / file.name) for file in files]


def _suggest(folder: Path, attribute: str, source: str, count: int, limit: int, as_json: bool) -> None:
    """A new or empty folder gets the bundled lists too, which are then the seeds."""
    from debiasflow.api.loading import read
    from debiasflow.core.files import write_file
    from debiasflow.io.lists.draft import DRAFT, draft_text
    from debiasflow.io.lists.folder import BUNDLED
    from debiasflow.io.lists.loading import parse_lists, read_lists
    from debiasflow.io.lists.stored import is_stored
    from debiasflow.kinds.words.embeddings import batch_of
    from debiasflow.kinds.words.suggesting import suggest_specific

    draft = folder / DRAFT
    if draft.exists():
        raise InputError(
            f"{draft} exists, and may hold your edits. Rename or remove it; nothing was written."
        )
    if is_stored(folder):
        raise InputError(f"{folder} is part of a published version, which must not change. Use a copy of it.")
    is_new = not any(folder.glob("[!.]*"))
    files = read_lists(BUNDLED[attribute] if is_new else folder)
    lists = parse_lists(files)
    suggested = suggest_specific(batch_of(read(source)), lists, count, limit)
    written = _copy_bundled(attribute, folder) if is_new else []
    write_file(draft, draft_text(lists.specific, suggested).encode())
    if as_json:
        scored = [{"word": word, "score": score} for word, score in suggested]
        return show_json({"files": [*written, str(draft)], "suggested": scored})
    show_table(["word", ">score"], [(word, number(score, 2)) for word, score in suggested[:_SHOWN]])
    say(f"Wrote {len(suggested):,} suggestions to {draft}. It has no effect yet.")
    own = [path.name for kind, path, _ in files if kind == "specific" and (folder / path.name).exists()]
    replaced = f" It includes the words of {own[0]}, which it replaces." if own else ""
    return say(f"Delete the wrong ones, then rename it to specific.txt.{replaced}")

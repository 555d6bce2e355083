"""Arguments and flags that several commands share."""

import gc
import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Source = Annotated[str, Argument(metavar="SOURCE", help="A catalogue name, path, URL, hf:// model or REF.")]
RunSource = Annotated[
    str | None,
    Argument(
        metavar="[SOURCE]", help="A catalogue name, path, URL, hf:// model or REF. Default: glove.6B.50d."
    ),
]
Ref = Annotated[str, Argument(metavar="REF", help="NAME, NAME@3 or NAME@alias.")]
Store = Annotated[str, Option(metavar="PLACE", help="A folder or an s3:// prefix.")]
OptionalStore = Annotated[
    str | None, Option(metavar="PLACE", help="A folder or an s3:// prefix. Default: artifacts.")
]
Name = Annotated[str | None, Option(help="The name in the store; or which of a config's embeddings to take.")]
Method = Annotated[
    str | None,
    Option(
        help="For word vectors: blind (default), or hard for the paper's method; `compare` shows the "
        "others. For an encoder: blind. For records: within-label (default with a label) or leace."
    ),
]
Wordlists = Annotated[
    list[str] | None,
    Option(
        metavar="DIR",
        help="A folder of lists, or gender, religion or race. For a run, repeat it to treat several at once.",
    ),
]
ConfigFile = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings. Flags override them.")]
Analogies = Annotated[
    str | None, Option(metavar="FILE", help="A questions-words file, for analogy accuracy.")
]
Dask = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler's address, or `local`.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]
Count = Annotated[int, Option("--count", "-n", min=1, help="How many to show.")]
Reason = Annotated[str, Option(help="Why. It goes into the log.")]
By = Annotated[str, Option(metavar="WHO", help="Who, for the log. Default: your login name.")]
OptionalData = Annotated[
    str | None,
    Option(metavar="FILE", help="Labelled texts to train a classifier on: CSV, JSON Lines or Parquet."),
]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="The column of texts. Default: text.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The column of labels. Default: label.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The source's text encoding, such as latin-1. Default: UTF-8.")
]
SkipBadTokens = Annotated[
    bool, Option("--skip-bad-tokens", help="Leave out the source's rows whose token can't be decoded.")
]
GroupColumns = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="The column of groups, or none. Default: group. Records may have several.",
    ),
]
Kind = Annotated[
    str | None, Option(help="records, for a table with a vector in each row. Others are recognized.")
]
VectorColumn = Annotated[str | None, Option(metavar="NAME", help="The records' column of vectors.")]
PersonColumn = Annotated[str | None, Option(metavar="NAME", help="The column that says whose row it is.")]
Documents = Annotated[
    str | None,
    Option(metavar="FILE", help="Your search's documents: a `text` column, with {name} for the name."),
]
Queries = Annotated[str | None, Option(metavar="FILE", help="Your search's queries: a `text` column.")]
Names = Annotated[
    str | None,
    Option(metavar="FILE", help="Names to put into the documents: name, race, gender. Default: bundled."),
]
Relevance = Annotated[
    str | None, Option(metavar="FILE", help="Your search's labels: query, document (their `id`s), relevance.")
]
Device = Annotated[
    str | None, Option(help="Where an encoder runs, such as cpu or cuda. Default: a GPU, if any.")
]

# The settings that every command takes which measures a source.
_MEASURING = {
    "store": OptionalStore,
    "wordlists": Wordlists,
    "kind": Kind,
    "data": OptionalData,
    "text_column": TextColumn,
    "label_column": LabelColumn,
    "group_column": GroupColumns,
    "vector_column": VectorColumn,
    "person_column": PersonColumn,
    "documents": Documents,
    "queries": Queries,
    "names": Names,
    "relevance": Relevance,
    "device": Device,
}


def with_settings(**own: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the flags for a run's settings. Its first parameter receives those that were given."""
    settings = own | _MEASURING

    def add_flags(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_flags(**given: Any) -> None:
            # Most of a short run is imports. They make no garbage, so collecting only wastes time.
            gc.set_threshold(200_000, 20, 100)
            flags = {key: given.pop(key) for key in settings}
            command({key: value for key, value in flags.items() if value not in (None, False, [])}, **given)

        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [
            inspect.Parameter(key, keyword, default=None, annotation=flag) for key, flag in settings.items()
        ]
        kept = [each.replace(kind=keyword) for each in inspect.signature(command).parameters.values()][1:]
        vars(with_flags)["__signature__"] = signature = inspect.Signature([*added, *kept])
        with_flags.__annotations__ = {key: each.annotation for key, each in signature.parameters.items()}
        return with_flags

    return add_flags

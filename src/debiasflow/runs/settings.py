"""The settings that have a flag. Each field here is a config key, a flag and a Python keyword.

config.py makes pydantic models of these classes. They are plain, so that `--help` need not import pydantic.
"""

from dataclasses import dataclass, replace
from typing import Annotated

from debiasflow.store.names import DEFAULT_STORE

PUBLISHING = ("run", "serve")
DEBIASING = (*PUBLISHING, "audit", "compare")
JUDGING = ("check", "evaluate")
MEASURING = (*DEBIASING, *JUDGING)


@dataclass(frozen=True)
class Setting:
    help: str
    commands: tuple[str, ...] = MEASURING  # the commands, and the functions of the same names, that take it
    metavar: str = "NAME"  # what `--help` calls its value
    is_path: bool = False
    is_list: bool = False  # the flag may be repeated
    is_switch: bool = False  # the flag takes no value
    name: str = ""  # of the keyword and the flag, if it differs from the key
    key: str = ""  # in the config file; the field's name fills it in
    table: str | None = None  # of the config file


def path(help: str, commands: tuple[str, ...] = MEASURING, metavar: str = "FILE") -> Setting:
    return Setting(help, commands, metavar, is_path=True)


class ResultFields:
    """These decide the result. The manifest records them, so none may be secret."""

    # Unless a method is given, the source's kind chooses it.
    method: Annotated[
        str,
        Setting(
            "For word vectors: blind (default), or hard, which is the paper's; `compare` shows the others. "
            "For an encoder: blind. For records: within-label (default with a label) or leace.",
            (*PUBLISHING, "audit"),
        ),
    ] = "blind"
    encoding: Annotated[
        str | None, Setting("The source's text encoding, such as latin-1. Default: UTF-8.", DEBIASING)
    ] = None
    skip_bad_tokens: Annotated[
        bool, Setting("Leave out the source's rows whose token can't be decoded.", DEBIASING, is_switch=True)
    ] = False


class GeneralFields:
    store: Annotated[str, path("A folder or an s3:// prefix. Default: artifacts.", metavar="PLACE")] = (
        DEFAULT_STORE
    )
    name: Annotated[
        str | None, Setting("The name in the store; or which of a config's embeddings to take.", DEBIASING)
    ] = None
    kind: Annotated[
        str | None, Setting("records, for a table with a vector in each row. Other kinds are recognized.")
    ] = None
    wordlists: Annotated[
        tuple[str, ...] | None,
        Setting(
            "A folder of lists, or gender, religion or race. Give several to treat several attributes.",
            metavar="DIR",
            is_path=True,
            is_list=True,
        ),
    ] = None
    sha256: Annotated[str | None, Setting("Refuse a source with any other digest.", ("run",), "DIGEST")] = (
        None
    )
    analogies: Annotated[
        str | None, path("A questions-words file, to measure analogy accuracy on.", ("run", "audit"))
    ] = None
    device: Annotated[
        str | None, Setting("Where an encoder runs, such as cpu or cuda. Default: a GPU, if there is one.")
    ] = None
    hide_names: Annotated[
        str | None,
        path("People's names, one a line. An encoder is made to hide them, and a query may lose them."),
    ] = None
    keep_phrases: Annotated[
        str | None, path("For an encoder: phrases that are no person's name, one a line.", DEBIASING)
    ] = None
    sign_key: Annotated[str | None, path("An SSH key that signs the log entry.", PUBLISHING)] = None
    dask: Annotated[str | None, Setting("A Dask scheduler's address, or `local`.", PUBLISHING, "ADDRESS")] = (
        None
    )
    webhook: Annotated[str | None, Setting("Told of each rejected or failed run.", ("serve",), "URL")] = None


class DataFields:
    """The table `[data]`. Records are their own data, and need no file."""

    file: Annotated[
        str | None,
        replace(path("Labelled texts to train a classifier on: CSV, JSON Lines or Parquet."), name="data"),
    ] = None
    text_column: Annotated[str, Setting("The column of texts or documents. Default: text.")] = "text"
    label_column: Annotated[str, Setting("The column of labels, or none. Default: label.")] = "label"
    group_column: Annotated[
        str | tuple[str, ...] | None,
        Setting("The column of groups, or none. Default: group. Records may have several.", is_list=True),
    ] = None
    vector_column: Annotated[
        str | None, Setting("The records' column of vectors: a name, a dotted path, or a pattern like 'v_*'.")
    ] = None
    person_column: Annotated[
        str | None,
        Setting(
            "The column that says whose row it is. One person's rows are never split between training "
            "and testing."
        ),
    ] = None


class SearchFields:
    """The table `[search]`."""

    documents: Annotated[
        str | None, path("Your search's documents: a `text` column, with a name column or a {name} slot.")
    ] = None
    name_column: Annotated[
        str | tuple[str, ...] | None,
        Setting(
            "The documents' column of people's names, or none. Several columns are joined.", is_list=True
        ),
    ] = None
    queries: Annotated[str | None, path("Your search's queries: a `text` column.")] = None
    names: Annotated[
        str | None, path("Names to put into the documents: name, race, gender. Default: bundled ones.")
    ] = None
    relevance: Annotated[
        str | None, path("Your search's labels: query, document (their `id`s), relevance.")
    ] = None
    slots: Annotated[
        str | None, path("Values to try in the documents' other slots, such as {age}: slot, value, group.")
    ] = None


class RunFields:
    """These are about one run, so the config file doesn't take them."""

    force: Annotated[bool, Setting("Publish even if nothing has changed.", ("run",), is_switch=True)] = False
    # `check` and `evaluate` take this for a source, so no spec holds it.
    ranker: Annotated[
        None,
        Setting(
            "Your own score(query, documents), in place of a source. It returns a number for each document.",
            JUDGING,
            "MODULE:FUNCTION",
            is_list=True,
        ),
    ] = None
    model: Annotated[
        str | None, Setting("The model's name, if the source is a service's /v1/embeddings address.", JUDGING)
    ] = None


def _declared(fields: type, table: str | None = None) -> dict[str, Setting]:
    settings = {}
    for key, annotation in fields.__annotations__.items():
        (setting,) = annotation.__metadata__
        name = setting.name or key
        settings[name] = replace(setting, name=name, key=key, table=table)
    return settings


SETTINGS = (
    _declared(GeneralFields)
    | _declared(ResultFields)
    | _declared(DataFields, "data")
    | _declared(SearchFields, "search")
    | _declared(RunFields)
)

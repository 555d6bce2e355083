"""The settings that have a flag. Each field here is a config key, a flag and a Python keyword.

config.py makes pydantic models of these classes. They are plain, so that `--help` need not import pydantic.
"""

from dataclasses import Field, dataclass, field, replace
from typing import Any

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
    is_list: bool = False  # the flag may be repeated
    default: Any = None
    name: str = ""  # of the keyword and the flag, if it differs from the key
    key: str = ""  # in the config file; the field's name fills it in
    table: str | None = None  # of the config file

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def is_path(self) -> bool:
        return self.metavar in ("FILE", "DIR", "PLACE")

    @property
    def is_switch(self) -> bool:
        return self.default is False


def _field(*args: Any, **kwargs: Any) -> Any:
    """Takes the arguments of `Setting`."""
    setting = Setting(*args, **kwargs)
    return field(default=setting.default, metadata={"setting": setting})


def _file(help: str, commands: tuple[str, ...] = MEASURING, name: str = "") -> Any:
    return _field(help, commands, "FILE", name=name)


class ResultFields:
    """These decide the result. The manifest records them, so none may be secret."""

    method: str = _field(
        "For word vectors: blind (default), or hard, which is the paper's; `compare` shows the others. "
        "For an encoder: blind. For records: within-label (default with a label) or leace.",
        (*PUBLISHING, "audit"),
        default="blind",  # unless a method is given, the source's kind chooses it
    )
    encoding: str | None = _field("The source's text encoding, such as latin-1. Default: UTF-8.", DEBIASING)
    skip_bad_tokens: bool = _field(
        "Leave out the source's rows whose token can't be decoded.", DEBIASING, default=False
    )


class GeneralFields:
    store: str = _field(
        "A folder or an s3:// prefix. Default: artifacts.", metavar="PLACE", default=DEFAULT_STORE
    )
    name: str | None = _field("The name in the store; or which of a config's embeddings to take.", DEBIASING)
    kind: str | None = _field("records, for a table with a vector in each row. Other kinds are recognized.")
    wordlists: tuple[str, ...] | None = _field(
        "A folder of lists, or gender, religion or race. Give several to treat several attributes.",
        metavar="DIR",
        is_list=True,
    )
    sha256: str | None = _field("Refuse a source with any other digest.", ("run",), "DIGEST")
    analogies: str | None = _file("A questions-words file, to measure analogy accuracy on.", ("run", "audit"))
    device: str | None = _field(
        "Where an encoder runs, such as cpu or cuda. Default: a GPU, if there is one."
    )
    hide_names: str | None = _file(
        "People's names, one a line. An encoder is made to hide them, and a query may lose them."
    )
    keep_phrases: str | None = _file(
        "For an encoder: phrases that are no person's name, one a line.", DEBIASING
    )
    sign_key: str | None = _file("An SSH key that signs the log entry.", PUBLISHING)
    dask: str | None = _field("A Dask scheduler's address, or `local`.", PUBLISHING, "ADDRESS")
    webhook: str | None = _field("Told of each rejected or failed run.", ("serve",), "URL")


class DataFields:
    """The table `[data]`. Records are their own data, and need no file."""

    file: str | None = _file(
        "Labelled texts to train a classifier on: CSV, JSON Lines or Parquet.", name="data"
    )
    text_column: str = _field("The column of texts or documents. Default: text.", default="text")
    label_column: str = _field("The column of labels, or none. Default: label.", default="label")
    group_column: str | tuple[str, ...] | None = _field(
        "The column of groups, or none. Default: group. Records may have several.", is_list=True
    )
    vector_column: str | None = _field(
        "The records' column of vectors: a name, a dotted path, or a pattern like 'v_*'."
    )
    person_column: str | None = _field(
        "The column that says whose row it is. One person's rows are never split between training "
        "and testing."
    )


class SearchFields:
    """The table `[search]`."""

    documents: str | None = _file(
        "Your search's documents: a `text` column, with a name column or a {name} slot."
    )
    name_column: str | tuple[str, ...] | None = _field(
        "The documents' column of people's names, or none. Several columns are joined.", is_list=True
    )
    queries: str | None = _file("Your search's queries: a `text` column.")
    names: str | None = _file("Names to put into the documents: name, race, gender. Default: bundled ones.")
    relevance: str | None = _file("Your search's labels: query, document (their `id`s), relevance.")
    slots: str | None = _file(
        "Values to try in the documents' other slots, such as {age}: slot, value, group."
    )


class RunFields:
    """These are about one run, so the config file doesn't take them."""

    force: bool = _field("Publish even if nothing has changed.", ("run",), default=False)
    # `check` and `evaluate` take this for a source, so no spec holds it.
    ranker: None = _field(
        "Your own score(query, documents), in place of a source. It returns a number for each document.",
        JUDGING,
        "MODULE:FUNCTION",
        is_list=True,
    )
    model: str | None = _field(
        "The model's name, if the source is a service's /v1/embeddings address.", JUDGING
    )


def _declared(fields: type, table: str | None = None) -> dict[str, Setting]:
    settings = {}
    for key, declaration in vars(fields).items():
        if isinstance(declaration, Field):
            setting = declaration.metadata["setting"]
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

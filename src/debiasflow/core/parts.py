"""Which files of a folder are its Parquet parts, and in what order. Readers and digests both use this."""

import re
from contextlib import suppress
from pathlib import Path

from debiasflow.core.errors import InputError
from debiasflow.core.files import files_under, is_local

_FOLDER_ADVICE = "Pass the embedding file itself. A model's folder is for `debiasflow run` and `check`."
_SPACY_ADVICE = (
    "It is a spaCy model. Save its vectors as Parquet, and pass that file:\n"
    "  vocab = spacy.load(MODEL).vocab\n"
    "  rows = [(vocab.strings[key], vector) for key, vector in vocab.vectors.items()]\n"
    '  pandas.DataFrame(rows, columns=["word", "vector"]).to_parquet("vectors.parquet")'
)
_EXTENSIONS = (".parquet", ".parq", ".pq")
_UUID_OR_NUMBER = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|([0-9]+)")
_OTHER_TABLE = re.compile(r"(?i)(\.(csv|tsv|jsonl|ndjson|orc|avro)|part-[0-9].*\.json)(\.gz)?$")
# Each format with a file of its log, and a way to get its current rows.
_LOGGED_TABLES = {
    "Delta": ("(^|/)_delta_log/", 'deltalake.DeltaTable(FOLDER).to_pandas().to_parquet("rows.parquet")'),
    "Iceberg": (r"(^|/)metadata/.*\.metadata\.json", 'table.scan().to_pandas().to_parquet("rows.parquet")'),
    "Hudi": (r"(^|/)\.hoodie", 'spark.read.format("hudi").load(FOLDER).write.parquet("rows")'),
}


def parts_of(path: Path) -> list[Path]:
    """The file itself, or a folder's parts, with part.2 before part.10 as in Dask.

    As in pyarrow, a name that starts with `_` or `.` is not data. Spark leaves stale rows in `_temporary`.
    """
    files = files_under(path)
    if files == [path]:
        return files
    parts = [file for file in files if not _is_hidden(name_in(path, file)) and _is_parquet(file)]
    return sorted(parts, key=lambda file: _natural_key(name_in(path, file)))


def refuse_other_tables(folder: Path) -> None:
    """Their rows would be left out in silence."""
    for name in (name_in(folder, file) for file in files_under(folder)):
        if _OTHER_TABLE.search(name) and not _is_hidden(name):
            raise InputError(
                f"{folder} has {name!r}, but only folders of Parquet parts are read.\n"
                "Save that file as Parquet, move it out of the folder, or pass it alone."
            )


def require_parts(path: Path) -> list[Path]:
    """Like `parts_of`, but refuses a folder that has none, or whose parts are not all live."""
    if not (parts := parts_of(path)):
        if any(file.name == "key2row" for file in files_under(path)):
            raise InputError(f"{path}: a folder without Parquet parts.\n{_SPACY_ADVICE}")
        refuse_other_tables(path)
        raise InputError(f"{path}: a folder without Parquet parts.\n{_FOLDER_ADVICE}")
    if parts != [path]:
        _refuse_logged_table(path)
    return parts


def name_in(folder: Path, file: Path) -> str:
    return "/".join(file.parts[len(folder.parts) :])


def _refuse_logged_table(folder: Path) -> None:
    """Only such a table's log says which files are live. The folder may also lie in or around one."""
    names = [name_in(folder, file) for file in files_under(folder)]
    inner = folder.resolve() if is_local(folder) else folder
    for outer in inner.parents:
        if "=" not in inner.name and inner.name != "data":  # a partition, or Iceberg's folder of parts
            break
        with suppress(PermissionError):  # the user may see only this prefix of a bucket
            logs = (outer / name for name in ("_delta_log", ".hoodie", "metadata"))
            names += [name_in(outer, file) for log in logs for file in files_under(log)]
        inner = outer
    for format, (log_file, example) in _LOGGED_TABLES.items():
        if any(re.search(log_file, name) for name in names):
            raise InputError(
                f"{folder} belongs to a table in the {format} format, whose files still hold rows that were "
                f"deleted or replaced.\nSave its current rows as plain Parquet, and pass that:\n  {example}"
            )


def _is_parquet(file: Path) -> bool:
    if file.name.lower().endswith(_EXTENSIONS):
        return True
    with file.open("rb") as content:  # Athena and Hive give a part no extension
        return content.read(4) == b"PAR1"


def _is_hidden(name: str) -> bool:
    return any(part.startswith(("_", ".")) for part in name.split("/"))


def _natural_key(name: str) -> str:
    # The digits of a UUID are not a part number.
    return _UUID_OR_NUMBER.sub(lambda match: match[0].zfill(40) if match[1] else match[0], name)

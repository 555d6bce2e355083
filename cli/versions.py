"""Commands that read and extend the store's log."""

import csv
import io
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import debiasflow
from debiasflow import api
from debiasflow.cli import options
from debiasflow.cli.options import OptionalStore, SignKey
from debiasflow.cli.output import Lines, Result, Table
from debiasflow.core.display import number, precise, printable
from debiasflow.core.errors import InputError

Row = dict[str, Any]
Reason = Annotated[str, Option(help="Why. It goes into the log.")]
By = Annotated[str, Option(metavar="WHO", help="Who, for the log. Default: your login name.")]
StoreConfig = Annotated[
    Path | None, Option(metavar="FILE.toml", help="Take `store` and `sign_key` from it. Flags override them.")
]


def history(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Default: every embedding.")] = None,
    everything: Annotated[
        bool, Option("--all", help="Also rejected runs, alias moves and every other entry.")
    ] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    html: Annotated[str | None, Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    allowed_signers: options.AllowedSigners = None,
    store: options.Store = api.DEFAULT_STORE,
) -> Result:
    """Published versions, with their figures, aliases and source.

    --json and --csv give every key figure. With several attributes, a plain key holds the worst one's value.
    The page of --html has relative links to the reports, so move it with the store.
    """
    entries = api.store.history(store, name, allowed_signers)
    is_checked = allowed_signers is not None
    shows_proof = is_checked or any(row["signed"] for row in entries)

    def with_proof(rows: list[Row]) -> list[Row]:
        return [row | {"by": api.store.author(row, is_checked)} for row in rows] if shows_proof else rows

    empty = f"The store has no published version{f' of {name}' if name else ''}."
    if html:
        api.store.write_history_page(html, store, with_proof(entries), empty, allowed_signers)
    rows = [row for row in entries if everything or row["action"] == "publish"]
    if as_csv:
        return Result(rows, _csv_lines(rows))
    if not rows:
        return Result(rows, [empty])
    table = _entry_table(with_proof(rows)) if everything else _version_table(with_proof(rows), shows_proof)
    return Result(rows, [table])


def _entry_table(rows: list[Row]) -> Table:
    def cells(row: Row) -> list[Any]:
        action = f"accept entry {row['accepts']}" if row["accepts"] else row["action"]
        what = [action, row["name"], row["version"], " ".join(row["aliases"])]
        return [row["entry"], row["time"], *what, row["by"], " ".join(row["causes"]) or row["reason"]]

    return Table([">entry", "time", "action", "name", "version", "aliases", "by", "reason"], map(cells, rows))


def _version_table(rows: list[Row], with_author: bool) -> Table:
    figures, last = api.store.columns(rows, brief=True), ["by"] if with_author else []

    def cells(row: Row) -> list[str]:
        return [
            f"{row['name']}@{row['version']}{' (pruned)' if row['pruned'] else ''}",
            " ".join(row["aliases"]),
            *(row[key] for key in ("time", "kind", "method")),
            ", ".join(api.store.treated(row)),
            " and ".join(row["uses"]),
            *(number(api.store.value_in(row, figure)) for figure in figures),
            f"{(row['source'] or '').rpartition('/')[2]} {(row['source_sha256'] or '')[:8]}",
            *(row[key] for key in last),
        ]

    first = ["version", "aliases", "time", "kind", "method", "treated", "fit for"]
    return Table([*first, *(f">{figure.heading}" for figure in figures), "source", *last], map(cells, rows))


def _csv_lines(rows: list[Row]) -> list[str]:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows({key: _csv_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue().splitlines() if rows else []


def _csv_cell(value: Any) -> Any:
    if not isinstance(value, str | list):
        return value
    text = printable(" ".join(value) if isinstance(value, list) else value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def diff(
    old: Annotated[str, Argument(metavar="A", help="A REF.")],
    new: Annotated[str, Argument(metavar="B", help="Another REF.")],
    count: options.Count = 10,
    store: options.Store = api.DEFAULT_STORE,
) -> Result:
    """What changed between two versions, and which words moved."""
    changes = debiasflow.Store(store).diff(old, new, count)
    return Result(changes, _diff_lines(changes))


def _diff_lines(changes: dict[str, Any]) -> Lines:
    rows = [
        [f"{part}: {key}", *map(_diff_cell, values)]
        for part in ("source", "settings", "packages", "metrics")
        for key, values in changes[part].items()
    ]
    treated = " and ".join(sorted({name for names in changes["attributes"] for name in names}))
    if rows:
        yield Table([treated, changes["from"], changes["to"]], rows)
    else:
        yield "The source, settings, packages and figures are the same."
    for name, lines in changes["wordlists"].items():
        yield f"{name}: lines added {lines['added']:,}, removed {lines['removed']:,}"
        yield from (f"  + {line}" for line in lines["added_lines"])
        yield from (f"  - {line}" for line in lines["removed_lines"])
    if "summary" in changes:
        yield changes["summary"]
    elif changes["words"] is None:
        yield "The words can't be compared, because a version was pruned or has none."
    else:
        yield from _word_change_lines(changes["words"])


def _diff_cell(value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return precise(value) if isinstance(value, float) else value


def _word_change_lines(words: dict[str, Any]) -> Lines:
    yield f"Words: {words['shared']:,} shared, {words['added']:,} added, {words['removed']:,} removed."
    mean = precise(words["mean_distance"])
    yield f"Mean distance moved: {mean}. Changed treatment: {words['changed_treatment']:,}."
    if moved := [(row["word"], precise(row["distance"])) for row in words["moved_most"]]:
        yield from ("", Table(["moved most", ">distance"], moved))
    if changed := [list(row.values()) for row in words["changed_treatment_words"]]:
        yield from ("", Table(["word", "was", "is"], changed))


def promote(
    ref: options.Ref,
    alias: Annotated[str, Argument(metavar="ALIAS", help="Like production.")],
    reason: Reason,
    by: By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: OptionalStore = None,
) -> Result:
    """Point an alias at a version.

    Names and aliases have up to 100 letters, digits, dots, hyphens and underscores. An alias can't be a
    number or `latest`, and never moves to a damaged or pruned version.
    """
    return _moved(_store(store, sign_key, config, ref).promote(ref, alias, reason=reason, by=by))


def rollback(
    ref: Annotated[str, Argument(metavar="NAME@ALIAS")],
    reason: Reason,
    by: By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: OptionalStore = None,
) -> Result:
    """Point an alias back at the version it had before."""
    return _moved(_store(store, sign_key, config, ref).rollback(ref, reason=reason, by=by))


def _moved(move: Any) -> Result:
    moved = f"{move.name}@{move.alias} is now version {move.version}."
    return Result(asdict(move), [moved, api.fitness(f"{move.name}@{move.version}", move.uses)])


def accept(
    entry: Annotated[int, Argument(min=1, metavar="NUMBER", help="The entry, as in `history --all`.")],
    reason: Reason,
    by: By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: OptionalStore = None,
) -> Result:
    """Sign for a log entry that was left unsigned, or was signed wrongly.

    The entry stays, and so does its effect. `verify --allowed-signers` then passes, and says who accepted it.
    """
    record = _store(store, sign_key, config).accept(entry, reason=reason, by=by)
    return Result(record, [f"Entry {record['entry']} accepts entry {entry}."])


def prune(
    keep: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Also remove vectors, but not the newest N intact or aliased ones."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Remove. Without this, only show what would go.")] = False,
    unlogged: Annotated[
        bool, Option("--unlogged", help="Also remove complete run folders that have no log entry.")
    ] = False,
    by: By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: OptionalStore = None,
) -> Result:
    """Free space: abandoned folders and, on request, old vectors.

    It never removes an aliased version, a run in progress, a log entry, or any file of a logged run but
    embeddings.parquet. A version that an alias had earlier is not protected, so let --keep cover the
    rollbacks that you may want. A complete folder with no log entry may be a version whose entry was cut off,
    so run `verify --expect` before you pass --unlogged.

    To undo a pruning, copy the identical embeddings.parquet back. If a prune was killed, first finish it with
    `prune --yes`. Pruning writes a log entry, so a full disk needs a few free kilobytes.
    """
    rows = _store(store, sign_key, config).prune(keep, yes=yes, unlogged=unlogged, by=by)
    if not rows:
        return Result(rows, ["Nothing to remove."])
    cells = [(row["why"], f"{row['bytes'] / 1e6:,.1f}", row["path"]) for row in rows]
    outcome = "Removed." if yes else "Nothing was removed. Add --yes to do it."
    return Result(rows, [Table(["what", ">MB", "path"], cells), outcome])


def _store(place: str | None, sign_key: str | None, config: Path | None, ref: str = "") -> "debiasflow.Store":
    """Of a config with several embeddings, the one that `ref` names gives the store and the key."""
    if config is None:
        return debiasflow.Store(api.DEFAULT_STORE if place is None else place, sign_key=sign_key)
    specs = api.running.load_specs(config, {"store": place, "sign_key": sign_key})
    named = [spec for spec in specs if spec.embedding_name == ref.partition("@")[0]]
    (store, key), *others = {(spec.store, spec.sign_key) for spec in named or specs}
    if others:
        raise InputError(f"{config} names several stores or keys. Choose with --store and --sign-key.")
    return debiasflow.Store(store, sign_key=key)

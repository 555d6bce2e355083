"""Commands that read and extend the audit trail."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import debiasflow
from debiasflow.api import DEFAULT_STORE, fitness
from debiasflow.cli import options
from debiasflow.cli.output import note, say, show, show_csv, show_json, show_table
from debiasflow.core.display import number, precise
from debiasflow.core.errors import InputError

app = typer.Typer()

SignKey = Annotated[str | None, Option(metavar="FILE", help="An SSH key that signs the log entry.")]
AllowedSigners = Annotated[
    str | None,
    Option(metavar="FILE", help="Check signatures against these names and keys (OpenSSH's format)."),
]
StoreConfig = Annotated[
    Path | None, Option(metavar="FILE.toml", help="Take `store` and `sign_key` from it. Flags override them.")
]


def _store(
    place: str | None, sign_key: str | None = None, config: Path | None = None, ref: str = ""
) -> "debiasflow.Store":
    """Of a config with several embeddings, the one that `ref` names gives the store and the key."""
    if config is None:
        return debiasflow.Store(DEFAULT_STORE if place is None else place, sign_key=sign_key)
    from debiasflow.api.running import load_specs

    specs = load_specs(config, {"store": place})
    named = [spec for spec in specs if spec.embedding_name == ref.partition("@")[0]]
    choices = {(spec.store, spec.sign_key if sign_key is None else sign_key) for spec in named or specs}
    if len(choices) > 1:
        raise InputError(f"{config} names several stores or keys. Choose with --store and --sign-key.")
    store, key = choices.pop()
    return debiasflow.Store(store, sign_key=key)


@app.command()
def history(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Default: every embedding.")] = None,
    everything: Annotated[
        bool, Option("--all", help="Also rejected runs, alias moves and every other entry.")
    ] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    html: Annotated[str | None, Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    allowed_signers: AllowedSigners = None,
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Published versions, with their figures, aliases and source.

    --json and --csv give every key figure. With several attributes, a plain key holds the worst one's value.
    The page of --html has relative links to the reports, so move it with the store.
    """
    from debiasflow.api import store as api

    if as_json and as_csv:
        raise InputError("Choose one of --json and --csv.")
    rows = api.history(store, name, allowed_signers)
    is_checked = allowed_signers is not None
    shows_proof = is_checked or any(row["signed"] for row in rows)
    readable = [row | {"by": api.author(row, is_checked)} for row in rows] if shows_proof else rows
    empty = f"The store has no published version{f' of {name}' if name else ''}."
    if html:
        api.write_history_page(html, store, readable, empty, allowed_signers)
    listed = [
        row for row in (rows if as_json or as_csv else readable) if everything or row["action"] == "publish"
    ]
    if as_json:
        show_json(listed)
    elif not listed:
        (note if as_csv else say)(empty)
    elif as_csv:
        show_csv(listed)
    elif everything:
        _show_entries(listed)
    else:
        _show_versions(listed, with_author=shows_proof)


def _show_entries(rows: list[dict[str, Any]]) -> None:
    def cells(row: dict[str, Any]) -> list[Any]:
        action = f"accept entry {row['accepts']}" if row["accepts"] else row["action"]
        what = [action, row["name"], row["version"], " ".join(row["aliases"])]
        return [row["entry"], row["time"], *what, row["by"], " ".join(row["causes"]) or row["reason"]]

    show_table([">entry", "time", "action", "name", "version", "aliases", "by", "reason"], map(cells, rows))


def _show_versions(rows: list[dict[str, Any]], with_author: bool) -> None:
    from debiasflow.api.store import columns, treated, value_in

    figures, last = columns(rows, brief=True), ["by"] if with_author else []

    def cells(row: dict[str, Any]) -> list[str]:
        return [
            f"{row['name']}@{row['version']}{' (pruned)' if row['pruned'] else ''}",
            " ".join(row["aliases"]),
            row["time"],
            row["kind"],
            row["method"],
            ", ".join(treated(row)),
            " and ".join(row["uses"]),
            *(number(value_in(row, figure)) for figure in figures),
            f"{(row['source'] or '').rpartition('/')[2]} {(row['source_sha256'] or '')[:8]}",
            *(row[key] for key in last),
        ]

    first = ["version", "aliases", "time", "kind", "method", "treated", "fit for"]
    show_table([*first, *(f">{figure.heading}" for figure in figures), "source", *last], map(cells, rows))


@app.command()
def diff(
    old: Annotated[str, Argument(metavar="A", help="A REF.")],
    new: Annotated[str, Argument(metavar="B", help="Another REF.")],
    count: options.Count = 10,
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """What changed between two versions, and which words moved."""
    changes = _store(store).diff(old, new, count)
    if as_json:
        return show_json(changes)
    rows = [
        [f"{part}: {key}", *map(_diff_cell, values)]
        for part in ("source", "settings", "packages", "metrics")
        for key, values in changes[part].items()
    ]
    treated = " and ".join(sorted({name for names in changes["attributes"] for name in names}))
    if rows:
        show_table([treated, changes["from"], changes["to"]], rows)
    else:
        say("The source, settings, packages and figures are the same.")
    for name, lines in changes["wordlists"].items():
        say(f"{name}: lines added {lines['added']:,}, removed {lines['removed']:,}")
        for sign, key in (("+", "added_lines"), ("-", "removed_lines")):
            for line in lines[key]:
                say(f"  {sign} {line}")
    return say(changes["summary"]) if "summary" in changes else _show_word_changes(changes["words"])


def _diff_cell(value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return precise(value) if isinstance(value, float) else value


def _show_word_changes(words: dict[str, Any] | None) -> None:
    if words is None:
        return say("The words can't be compared, because a version was pruned or has none.")
    say(f"Words: {words['shared']:,} shared, {words['added']:,} added, {words['removed']:,} removed.")
    say(
        f"Mean distance moved: {precise(words['mean_distance'])}. "
        f"Changed treatment: {words['changed_treatment']:,}."
    )
    if words["moved_most"]:
        say()
        show_table(
            ["moved most", ">distance"],
            [(row["word"], precise(row["distance"])) for row in words["moved_most"]],
        )
    if words["changed_treatment"]:
        say()
        show_table(["word", "was", "is"], [list(row.values()) for row in words["changed_treatment_words"]])
    return None


@app.command()
def promote(
    ref: options.Ref,
    alias: Annotated[str, Argument(metavar="ALIAS", help="Like production.")],
    reason: options.Reason,
    by: options.By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """Point an alias at a version.

    Names and aliases have up to 100 letters, digits, dots, hyphens and underscores. An alias can't be a
    number or `latest`, and never moves to a damaged or pruned version.
    """
    move = _store(store, sign_key, config, ref).promote(ref, alias, reason=reason, by=by)
    _show_move(asdict(move), as_json)


@app.command()
def rollback(
    ref: Annotated[str, Argument(metavar="NAME@ALIAS")],
    reason: options.Reason,
    by: options.By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """Point an alias back at the version it had before."""
    move = _store(store, sign_key, config, ref).rollback(ref, reason=reason, by=by)
    _show_move(asdict(move), as_json)


def _show_move(move: dict[str, Any], as_json: bool) -> None:
    moved = f"{move['name']}@{move['alias']} is now version {move['version']}."
    show(move, as_json, moved, fitness(f"{move['name']}@{move['version']}", move["uses"]))


@app.command()
def accept(
    entry: Annotated[int, Argument(min=1, metavar="NUMBER", help="The entry, as in `history --all`.")],
    reason: options.Reason,
    by: options.By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """Sign for a log entry that was left unsigned, or was signed wrongly.

    The entry stays, and so does its effect. `verify --allowed-signers` then passes, and says who accepted it.
    """
    logged = _store(store, sign_key, config).accept(entry, reason=reason, by=by)
    show(logged, as_json, f"Entry {logged['entry']} accepts entry {entry}.")


@app.command()
def verify(
    ref: Annotated[str | None, Argument(metavar="[REF]", help="Default: every run in the store.")] = None,
    expect: Annotated[
        str | None, Option(metavar="DIGEST", help="A head digest that you saved earlier.")
    ] = None,
    allowed_signers: AllowedSigners = None,
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Check the log's chain, the manifests, every file's digest and, on request, the signatures."""
    result = _store(store).verify(ref, expect=expect, allowed_signers=allowed_signers)
    if as_json:
        show_json({"ok": result.ok} | asdict(result))
    else:
        for line in [*result.faults, *(f"note: {text}" for text in result.notes)]:
            say(line)
        if result.uncovered is not None:
            _show_signers(result.signers, result.uncovered)
        say(f"{'OK' if result.ok else 'FAILED'}. Log entries: {result.entries}; runs: {result.runs}.")
        say(f"Head: {result.head or 'none yet'}")
    raise typer.Exit(not result.ok)


def _show_signers(signers: dict[int, str], uncovered: list[int]) -> None:
    for signer in dict.fromkeys(signers.values()):
        entries = [entry for entry, name in signers.items() if name == signer]
        say(f"Entries signed by {signer}: {_ranges(entries)}")
    say(f"Entries that no signature covers: {_ranges(uncovered) or 'none'}")


def _ranges(numbers: list[int]) -> str:
    """Like `1 to 3, 7`."""
    runs: list[list[int]] = []
    for entry in numbers:
        if runs and runs[-1][-1] == entry - 1:
            runs[-1].append(entry)
        else:
            runs.append([entry])
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)


@app.command()
def reproduce(
    ref: options.Ref,
    source: Annotated[str | None, Option(help="Where the same source is now, if it has moved.")] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Keep the rebuilt vectors.")] = None,
    store: options.Store = DEFAULT_STORE,
    as_json: options.Json = False,
) -> None:
    """Rebuild a version from its manifest, and compare the vectors.

    It publishes nothing, and exits 1 if the result differs. On the same machine and packages it is identical.
    The store doesn't hold the source, so keep a copy of any source that may disappear. For a pruned version,
    a digest says whether the vectors are identical, but not how far off they are.
    """
    from debiasflow.cli.progress import watching
    from debiasflow.core.progress import STEPS

    with watching(STEPS[:-2]):
        result = _store(store).reproduce(ref, source=source or None, out=out or None)
    if as_json:
        show_json(asdict(result))
    else:
        _show_reproduction(asdict(result))
    raise typer.Exit(not result.identical)


def _show_reproduction(result: dict[str, Any]) -> None:
    ref, largest, mean = result["ref"], precise(result["largest_distance"]), precise(result["mean_distance"])
    if result["identical"]:
        say(f"{ref} was reproduced: the vectors are identical.")
    elif result["same_words"] is None and result["mean_distance"] is not None:
        say(f"The rebuilt result differs from {ref}, by {mean} on average.")
    elif result["same_words"] is None:
        say(f"The rebuilt vectors differ from {ref}. Its own were pruned, so how far is unknown.")
    else:
        words = "with the same words" if result["same_words"] else "and so do the words"
        say(f"The rebuilt vectors differ from {ref}, {words}.")
        say(f"Distance: {largest} at most, {mean} on average.")
    if result["not_rebuilt"]:
        say(result["not_rebuilt"])
    if not result["same_source"]:
        say("The source's SHA-256 is not the recorded one.")
    for package, (then, now) in result["packages_changed"].items():
        say(f"{package} was {then}, and is {now}.")


@app.command()
def prune(
    keep: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Also remove vectors, but not the newest N intact or aliased ones."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Remove. Without this, only show what would go.")] = False,
    unlogged: Annotated[
        bool, Option("--unlogged", help="Also remove complete run folders that have no log entry.")
    ] = False,
    by: options.By = "",
    sign_key: SignKey = None,
    config: StoreConfig = None,
    store: options.OptionalStore = None,
    as_json: options.Json = False,
) -> None:
    """Free space: abandoned folders and, on request, old vectors.

    It never removes an aliased version, a run in progress, a log entry, or any file of a logged run but
    embeddings.parquet. A version that an alias had earlier is not protected, so let --keep cover the
    rollbacks that you may want. A complete folder with no log entry may be a version whose entry was cut off,
    so run `verify --expect` before you pass --unlogged.

    To undo a pruning, copy the identical embeddings.parquet back. If a prune was killed, first finish it with
    `prune --yes`. Pruning writes a log entry, so a full disk needs a few free kilobytes.
    """
    rows = _store(store, sign_key, config).prune(keep, yes=yes, unlogged=unlogged, by=by)
    if as_json:
        show_json(rows)
    elif not rows:
        say("Nothing to remove.")
    else:
        cells = [(row["why"], f"{row['bytes'] / 1e6:,.1f}", row["path"]) for row in rows]
        show_table(["what", ">MB", "path"], cells)
        say("Removed." if yes else "Nothing was removed. Add --yes to do it.")

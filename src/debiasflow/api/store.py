"""A store from Python: what the audit trail's commands do, as methods."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from debiasflow.core.arguments import Place, checked
from debiasflow.core.files import locate, write_page
from debiasflow.core.redaction import redact
from debiasflow.gate.figures import value_in
from debiasflow.kinds import columns, published, recorded_kind
from debiasflow.store import approvals, evidence, pruning, verification
from debiasflow.store.approvals import Move
from debiasflow.store.fitness import fitness
from debiasflow.store.history import Row, author, diff, history, history_columns, treated
from debiasflow.store.names import DEFAULT_STORE, Ref
from debiasflow.store.outputs import Sort, output_path, page_path, spare_sources
from debiasflow.store.repository import find_version, has_log, read_log, require_store, store_root, version_in
from debiasflow.store.verification import Verification
from debiasflow.store.version import REPORT, Provenance, Version

if TYPE_CHECKING:
    import pandas as pd

    from debiasflow.flows.reproduction import Reproduction
    from debiasflow.store.identifying import Identity

# Only `Store` and `identify` are public. The commands use the others, and need not wait for pandas.
__all__ = ["Store", "author", "columns", "export_version", "history", "identify"]
__all__ += ["treated", "value_in", "write_history_page"]


class Store:
    """The published versions in one folder or S3 prefix, and their audit trail.

    A `ref` is `NAME` (the newest version), `NAME@3` or `NAME@alias`. Each method reads the store afresh, so
    it sees what other processes have published. Wherever a result has `uses`, `fit_for` is the first of them.

    Args:
        place: a folder or an `s3://` prefix. Nothing is created; the first run makes the store.
        sign_key: an SSH key's file. `promote`, `rollback`, `prune` and `accept` sign their entries with it.
            Once a store has a signed entry, they need it.

    Example:
        >>> store = debiasflow.Store("artifacts")
        >>> store.verify().ok
        True
    """

    @checked
    def __init__(self, place: Place = DEFAULT_STORE, *, sign_key: Place | None = None) -> None:
        self._root, self._sign_key = store_root(place), sign_key

    def __repr__(self) -> str:
        return f"Store({self.place!r})"

    @property
    def place(self) -> str:
        """The folder's absolute path, or the `s3://` prefix."""
        return str(self._root)

    @checked
    def history(
        self, name: str | None = None, *, everything: bool = False, allowed_signers: Place | None = None
    ) -> "pd.DataFrame":
        """List the published versions, oldest first.

        Args:
            name: the embedding to list. Default: all of them.
            everything: also give a row for each rejected run, alias move, pruning and acceptance.
            allowed_signers: a file of names and public keys in OpenSSH's format. With it, the column
                `signer` says who is proven to have signed. The column `by` is only what the writer claimed.

        Returns:
            A row for each version, with the columns of `debiasflow history --csv`: its name, number, time,
            aliases, source, method, key figures, folder, and the `uses` that it is fit for.

        Example:
            >>> debiasflow.Store("artifacts").history("glove")["version"].tolist()
            [1, 2]
        """
        import pandas as pd  # slow to import

        rows = history(self._root, name, allowed_signers)
        rows = [row for row in rows if everything or row["action"] == "publish"]
        frame = pd.DataFrame(rows, columns=None if rows else history_columns(self._root))
        return frame.astype({"version": "Int64"}).assign(time=pd.to_datetime(frame["time"], utc=True))

    def load(self, ref: str, *, restore_lengths: bool = False, allowed_signers: Place | None = None) -> Any:
        """Load a version, after checking its digests against the log.

        Args:
            ref: the version.
            restore_lengths: scale each vector back to its length in the source.
            allowed_signers: a file of names and public keys in OpenSSH's format. With it, a log whose
                signatures `verify` would fault raises `IntegrityError`.

        Returns:
            The version's words and vectors.

        Example:
            >>> "nurse" in debiasflow.Store("artifacts").load("glove@1")
            True
        """
        from debiasflow.api.loading import load

        return load(ref, self.place, restore_lengths=restore_lengths, allowed_signers=allowed_signers)

    @checked
    def export(
        self,
        ref: str,
        out: Place,
        *,
        format: str | None = None,
        limit: int | None = None,
        restore_lengths: bool = False,
        bad_tokens: str = "error",
    ) -> dict[str, Any]:
        """Write a version for other tools, after checking its digests. `identify` recognizes the result.

        Args:
            ref: the version.
            out: a file, whose extension gives the format; or for a sentence encoder, a new folder.
            format: the format's name, if the extension doesn't give it.
            limit: write only this many words, from the top.
            restore_lengths: scale each word's vector back to its length in the source.
            bad_tokens: what to do with a word that the format can't hold: "error", "replace" or "skip".

        Returns:
            What `debiasflow export --json` prints: the `files`, their `format` and their `provenance`.

        Example:
            >>> debiasflow.Store("artifacts").export("glove@1", "top.txt", limit=100)["rows"]
            100
        """
        options = {"limit": limit, "restore_lengths": restore_lengths, "bad_tokens": bad_tokens}
        return export_version(self._root, ref, str(out), format=format, **options)[0]

    @checked
    def promote(self, ref: str, alias: str, *, reason: str, by: str = "") -> Move:
        """Point an alias at a version. A damaged or pruned version is refused.

        Args:
            ref: the version.
            alias: a word such as `production`.
            reason: why, for the log.
            by: who, for the log. Default: your login name.

        Returns:
            The move as it was logged: `action`, `name`, `alias`, `version`, `by`, `time` and `reason`,
            and the `uses` that the version is fit for.

        Example:
            >>> debiasflow.Store("artifacts").promote("glove@2", "staging", reason="less bias").version
            2
        """
        return Move.of(approvals.promote(self._root, ref, alias, reason, by, self._sign_key))

    @checked
    def rollback(self, ref: str, *, reason: str, by: str = "") -> Move:
        """Point an alias back at the version that it had before. Each call undoes one more promotion.

        Args:
            ref: `NAME@alias`, or `NAME` if it has only one alias.
            reason: why, for the log.
            by: who, for the log. Default: your login name.

        Returns:
            The move as it was logged, as from `promote`.

        Example:
            >>> store = debiasflow.Store("artifacts")
            >>> for ref in ("glove@1", "glove@2"):
            ...     move = store.promote(ref, "trial", reason="approved")
            >>> store.rollback("glove@trial", reason="the tagger got worse").version
            1
        """
        return Move.of(approvals.rollback(self._root, ref, reason, by, self._sign_key))

    @checked
    def accept(self, entry: int, *, reason: str, by: str = "") -> dict[str, Any]:
        """Sign for a log entry that was left unsigned, or was signed with the wrong key or name.

        The entry stays, and so does its effect. Checks of the signatures then pass, and say who accepted it.

        Args:
            entry: the entry's number, as in `history` or in the name of its file.
            reason: why it is genuine, for the log.
            by: who, for the log. Default: your login name.

        Returns:
            The number of the new `entry`, the number that it `accepts`, `by`, `time` and `reason`.

        Example:
            >>> debiasflow.Store("artifacts").accept(2, reason="it was me")  # doctest: +ELLIPSIS
            Traceback (most recent call last):
            debiasflow.core.errors.InputError: Only a signed entry can accept another. ...
        """
        logged = approvals.accept(self._root, entry, reason, by, self._sign_key)
        who = {"by": logged.by, "time": logged.time, "reason": logged.reason}
        return {"entry": logged.number, "accepts": entry} | who

    @checked
    def verify(
        self, ref: str | None = None, *, expect: str | None = None, allowed_signers: Place | None = None
    ) -> Verification:
        """Check the log's chain, the manifests and every file's digest. Damage is returned, not raised.

        Args:
            ref: the one version whose files to check. Default: every run.
            expect: a `head` that you saved earlier. It shows a log whose end was rewritten or cut off.
            allowed_signers: a file of names and public keys in OpenSSH's format. With it, the log must be
                signed by them, from its first signed entry to its end.

        Returns:
            `ok`, the `faults` and `notes` as lines of text, the log's `head` digest, and the numbers of
            `entries` and `runs` that were checked. With `allowed_signers`, also the proven `signers` by
            entry number, and the entries that are `uncovered` by any signature or were `accepted`.

        Example:
            >>> store = debiasflow.Store("artifacts")
            >>> head = store.verify().head
            >>> store.verify("glove@1", expect=head).faults
            []
        """
        return verification.verify(self._root, ref, expect, allowed_signers)

    @checked
    def diff(self, old: str, new: str, count: int = 10) -> dict[str, Any]:
        """Say what changed between two versions, and which words moved.

        Args:
            old: the version to compare from.
            new: the version to compare to.
            count: the most words or lines in each list.

        Returns:
            What `debiasflow diff --json` prints. `source`, `settings`, `packages` and `metrics` map each
            changed key to its old and new value, and `wordlists` has the changed lines. `words` says how far
            the words moved, and is None if either version was pruned.

        Example:
            >>> changes = debiasflow.Store("artifacts").diff("glove@1", "glove@2")
            >>> changes["to"], changes["words"]["removed"]
            ('glove@2', 0)
        """
        first, second = find_version(self._root, old), find_version(self._root, new)
        changes = diff(first, second, count) | {"words": None}
        if recorded_kind(first.manifest) == recorded_kind(second.manifest):
            changes |= published(second.manifest).changes(first, second, count)
        return changes

    @checked
    def reproduce(self, ref: str, *, source: Place | None = None, out: Place | None = None) -> "Reproduction":
        """Rebuild a version from its manifest and word lists, and compare the vectors. Nothing is published.

        Args:
            ref: the version.
            source: where the same source is now, if it has moved.
            out: a file in which to keep the rebuilt vectors.

        Returns:
            `identical`, `same_words`, `largest_distance`, `mean_distance`, `same_source`, `packages_changed`
            and `ref`. For a pruned version, `same_words` and the distances are None.

        Example:
            >>> debiasflow.Store("artifacts").reproduce("glove@1", source="glove.txt.gz").identical
            True
        """
        from debiasflow.flows.reproduction import reproduce

        return reproduce(self.place, ref, str(source) if source else None, str(out) if out else None)

    @checked
    def evidence(self, ref: str, out: Place, *, export: Place | None = None) -> dict[str, Any]:
        """Pack a version's record into a zip, which a third party can check without debiasflow.

        Every file of the version is checked first, and a damaged version is refused.

        Args:
            ref: the version.
            out: where to write the zip.
            export: a file or folder that was exported from the version. It is compared with the version, and
                its files become subjects of the in-toto statement.

        Returns:
            The version's `ref` and `uses`, the zip's `path`, and what to send by another route: the
            `log_head` and, with an export, `export_sha256`.

        Example:
            >>> debiasflow.Store("artifacts").evidence("glove@1", "evidence.zip")["ref"]
            'glove@1'
        """
        path = output_path(out, export, self._sign_key, sort=Sort.EVIDENCE)
        log = read_log(self._root)
        version, covered = version_in(log, Ref.parse(ref)), {}
        if export:
            from debiasflow.store.identifying import export_digests

            identity = identify(export, self.place)
            covered = export_digests(locate(export), identity, version.entry.ref)
        return evidence.write_evidence(version, log, path, covered)

    @checked
    def prune(
        self, keep: int | None = None, *, yes: bool = False, unlogged: bool = False, by: str = ""
    ) -> list[dict[str, Any]]:
        """Free space: what killed runs left behind and, on request, old vectors. The record always stays.

        Args:
            keep: also remove the vectors of rejected runs, and of all but each name's newest `keep` intact
                versions. An aliased version always keeps its vectors.
            yes: remove. Without this, nothing is removed, and the result says what would go.
            unlogged: also remove complete run folders that no log entry names.
            by: who, for the log. Default: your login name.

        Returns:
            For each file or folder: its `path`, `why` it goes, its `bytes`, and whether it was `removed`.

        Example:
            >>> any(row["removed"] for row in debiasflow.Store("artifacts").prune(keep=1))
            False
        """
        removals = pruning.plan(self._root, keep, unlogged)
        if yes:
            pruning.prune(self._root, removals, by, self._sign_key)
        return [
            {"path": str(item.path), "why": item.why, "bytes": item.size, "removed": yes} for item in removals
        ]


def export_version(store: Place, ref: str, out: str, **options: Any) -> tuple[dict[str, Any], str]:
    """What `Store.export` returns, and the same as sentences."""
    version = find_version(store, ref)
    spare_sources(out, version.root)
    record, sentence = published(version.manifest).export(version, out, **options)
    said = f"{sentence.removesuffix('.')}. {fitness(version.entry.ref, version.uses)}"
    return record | {"provenance": Provenance.of(version).to_dict()}, said


@checked
def identify(file: Place, store: Place | None = None) -> "Identity":
    """Say which version a file came from, and whether it is unchanged.

    Args:
        file: An export, a file from `apply`, or a copy of a version's own vectors, transform or model.
        store: The store to compare it with. By default `artifacts`, if that exists.

    Returns:
        The version's `ref` and `provenance`, whether the file is `unchanged`, any `faults`, if it was
        `compared` with the store's version, the `uses` that it is fit for, and any `advice`.

    Example:
        >>> debiasflow.load("glove@1").write("vectors.npy")
        >>> identity = debiasflow.identify("vectors.npy")
        >>> identity.ref, identity.unchanged, identity.compared
        ('glove@1', True, True)
    """
    from debiasflow.store import identifying  # pyarrow is slow to import

    def check_export(version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
        return published(version.manifest).check_export(version, path, stamp)

    root = store_root(store or DEFAULT_STORE)
    if store:
        require_store(root)
    return identifying.identify(locate(file), root if store or has_log(root) else None, check_export)


def write_history_page(
    out: str, store: str, rows: list[Row], empty: str, allowed_signers: str | None
) -> None:
    """`empty` is what the page says if there is no row."""
    from debiasflow.report.history_page import history_page  # matplotlib is slow to import

    def link(folder: str) -> str:
        # Relative, so that the page and the store can move together. A browser can't follow s3://.
        if folder.startswith("s3://") != out.startswith("s3://"):
            return f"{quote(folder, safe='/:')}/{REPORT}"
        relative = os.path.relpath(folder, Path(out).expanduser().parent)
        return quote(os.fsencode(Path(relative, REPORT).as_posix()))

    path = page_path(out, None, allowed_signers)
    linked = [row | {"report": link(row["path"])} for row in rows]
    write_page(path, history_page(redact(store), linked, columns, empty))

"""A store from Python: what the audit trail's commands do, as methods."""

from typing import TYPE_CHECKING, Any

from debiasflow.core.arguments import Place, checked
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import locate
from debiasflow.kinds import published, recorded_kind
from debiasflow.store import aliases, pruning, repository, verification
from debiasflow.store.aliases import Move
from debiasflow.store.fitness import fitness
from debiasflow.store.history import history_frame
from debiasflow.store.names import DEFAULT_STORE
from debiasflow.store.outputs import spare_source
from debiasflow.store.provenance import Provenance
from debiasflow.store.verification import Verification

if TYPE_CHECKING:
    import pandas as pd

    from debiasflow.flows.reproduction import Reproduction
    from debiasflow.store.identifying import Identity
    from debiasflow.store.version import Version


class Store:
    """The published versions in one folder or S3 prefix, and their audit trail.

    A `ref` is `NAME` (the newest version), `NAME@3` or `NAME@alias`. Each method reads the store afresh, so
    it sees what other processes have published.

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
        self._store, self._sign_key = repository.Store(place), sign_key

    def __repr__(self) -> str:
        return f"Store({self.place!r})"

    @property
    def place(self) -> str:
        """The folder's absolute path, or the `s3://` prefix."""
        return str(self._store.root)

    @checked
    def history(
        self, name: str | None = None, *, everything: bool = False, allowed_signers: Place | None = None
    ) -> "pd.DataFrame":
        """List the published versions, oldest first.

        Args:
            name: the embedding to list. Default: all of them.
            everything: also give a row for each rejected run, alias move and pruning.
            allowed_signers: a file of names and public keys in OpenSSH's format. With it, the column
                `signer` says who is proven to have signed. The column `by` is only what the writer claimed.

        Returns:
            A row for each version, with the columns of `debiasflow history --csv`: its name, number, time,
            aliases, source, method, key figures, folder, and what it is `fit_for`.

        Example:
            >>> debiasflow.Store("artifacts").history("glove")["version"].tolist()
            [1, 2]
        """
        return history_frame(self._store, name, everything, allowed_signers)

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
        return export(self._store.find(ref), str(out), format=format, **options)[0]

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
            and what that version is `fit_for`.

        Example:
            >>> debiasflow.Store("artifacts").promote("glove@2", "staging", reason="less bias").version
            2
        """
        return Move.of(aliases.promote(self._store, ref, alias, reason, by, self._sign_key))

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
        return Move.of(aliases.rollback(self._store, ref, reason, by, self._sign_key))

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
        logged = aliases.accept(self._store, entry, reason, by, self._sign_key)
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
        return verification.verify(self._store, ref, expect, allowed_signers)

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
        from debiasflow.store.differences import diff

        first, second = self._store.find(old), self._store.find(new)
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

        return reproduce(self._store, ref, str(source) if source else None, str(out) if out else None)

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
            The version's `ref` and `fit_for`, the zip's `path`, and what to send by another route: the
            `log_head` and, with an export, `export_sha256`.

        Example:
            >>> debiasflow.Store("artifacts").evidence("glove@1", "evidence.zip")["ref"]
            'glove@1'
        """
        from debiasflow.store.evidence import write_evidence
        from debiasflow.store.outputs import Sort, output_path

        path = output_path(str(out), export, self._sign_key, sort=Sort.EVIDENCE)
        ref = self._store.find(ref).entry.ref  # an alias may move meanwhile
        return write_evidence(self._store, ref, path, self._covered(export, ref) if export else {})

    def _covered(self, export: Place, ref: str) -> dict[str, str]:
        from debiasflow.store.identifying import export_digests

        found = identify(export, self.place)
        if found.ref != ref:
            raise InputError(f"{export} is from {found.ref}, so the evidence for {ref} can't cover it.")
        if found.faults:
            raise IntegrityError(f"{export} is not as it was exported ({found.faults[0]}). Export it again.")
        if not found.compared:
            raise InputError(
                f"{export} can't be compared with {ref}, so the evidence can't cover it.\n"
                "That is so for the output of `apply` and for pruned vectors. An ONNX folder is compared "
                "only where the packages that exported it are installed, in the same versions."
            )
        return export_digests(locate(export))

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
        removals = pruning.plan(self._store, keep, unlogged)
        if yes:
            pruning.prune(self._store, removals, by, self._sign_key)
        return [
            {"path": str(each.path), "why": each.why, "bytes": each.size, "removed": yes} for each in removals
        ]


def export(version: "Version", out: str, **options: Any) -> tuple[dict[str, Any], str]:
    spare_source(out, version.source)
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
        `compared` with the store's version, and what it is `fit_for`.

    Example:
        >>> debiasflow.load("glove@1").write("vectors.npy")
        >>> found = debiasflow.identify("vectors.npy")
        >>> found.ref, found.unchanged, found.compared
        ('glove@1', True, True)
    """
    from debiasflow.store import identifying

    def check_export(version: "Version", *file: Any) -> tuple[list[str], bool]:
        return published(version.manifest).check_export(version, *file)

    path, chosen = locate(file), repository.Store(store or DEFAULT_STORE)
    if store:
        chosen.require_exists()
    return identifying.identify(path, chosen if store or chosen.has_log() else None, check_export)

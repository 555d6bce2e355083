"""Commands for an auditor or a team's CI: is the record whole, what is this file, and where is the proof?"""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

import debiasflow
from debiasflow import api
from debiasflow.cli import options
from debiasflow.cli.output import Lines, Result, Table
from debiasflow.cli.progress import watching
from debiasflow.core.display import precise
from debiasflow.core.progress import STEPS


def verify(
    ref: Annotated[str | None, Argument(metavar="[REF]", help="Default: every run in the store.")] = None,
    expect: Annotated[
        str | None, Option(metavar="DIGEST", help="A head digest that you saved earlier.")
    ] = None,
    allowed_signers: options.AllowedSigners = None,
    store: options.Store = api.DEFAULT_STORE,
) -> Result:
    """Check the log's chain, the manifests, every file's digest and, on request, the signatures."""
    result = debiasflow.Store(store).verify(ref, expect=expect, allowed_signers=allowed_signers)
    lines = [*result.faults, *(f"note: {text}" for text in result.notes)]
    if result.uncovered is not None:
        for signer in dict.fromkeys(result.signers.values()):
            entries = [entry for entry, name in result.signers.items() if name == signer]
            lines.append(f"Entries signed by {signer}: {_ranges(entries)}")
        lines.append(f"Entries that no signature covers: {_ranges(result.uncovered) or 'none'}")
    lines.append(f"{'OK' if result.ok else 'FAILED'}. Log entries: {result.entries}; runs: {result.runs}.")
    lines.append(f"Head: {result.head or 'none yet'}")
    return Result({"ok": result.ok} | asdict(result), lines, result.ok)


def _ranges(entries: list[int]) -> str:
    """Like `1 to 3, 7`."""
    numbers = set(entries)
    firsts = [entry for entry in entries if entry - 1 not in numbers]
    lasts = [entry for entry in entries if entry + 1 not in numbers]
    ranges = zip(firsts, lasts, strict=True)
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in ranges)


def reproduce(
    ref: options.Ref,
    source: Annotated[str | None, Option(help="Where the same source is now, if it has moved.")] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Keep the rebuilt vectors.")] = None,
    store: options.Store = api.DEFAULT_STORE,
) -> Result:
    """Rebuild a version from its manifest, and compare the vectors.

    It publishes nothing, and exits 1 if the result differs. On the same machine and packages it is identical.
    The store doesn't hold the source, so keep a copy of any source that may disappear. For a pruned version,
    a digest says whether the vectors are identical, but not how far off they are.
    """
    with watching(STEPS[:-2]):
        result = debiasflow.Store(store).reproduce(ref, source=source or None, out=out or None)
    return Result(asdict(result), _reproduction_lines(result), result.identical)


def _reproduction_lines(result: Any) -> Lines:
    largest, mean = precise(result.largest_distance), precise(result.mean_distance)
    if result.identical:
        yield f"{result.ref} was reproduced: the vectors are identical."
    elif result.same_words is not None:
        words = "with the same words" if result.same_words else "and so do the words"
        yield f"The rebuilt vectors differ from {result.ref}, {words}."
        yield f"Distance: {largest} at most, {mean} on average."
    elif result.mean_distance is not None:
        yield f"The rebuilt result differs from {result.ref}, by {mean} on average."
    else:
        yield f"The rebuilt vectors differ from {result.ref}. Its own were pruned, so how far is unknown."
    if result.not_rebuilt:
        yield result.not_rebuilt
    if not result.same_source:
        yield "The source's SHA-256 is not the recorded one."
    for package, (then, now) in result.packages_changed.items():
        yield f"{package} was {then}, and is {now}."


def identify(
    file: Annotated[str, Argument(metavar="FILE", help="An export, or a copy of a version's own files.")],
    store: options.OptionalStore = None,
) -> Result:
    """Which version a file came from, and whether it is unchanged. Exits 1 if it was changed."""
    identity = debiasflow.identify(file, store)
    return Result(asdict(identity), _identity_lines(file, identity), identity.unchanged)


def _identity_lines(file: str, identity: Any) -> Lines:
    yield f"{file} {'is' if identity.unchanged else 'claims to be'} from {identity.ref}."
    yield Table(["recorded", ""], identity.provenance.items())
    yield from identity.faults
    if not identity.unchanged:
        yield f"FAILED. {identity.advice}".strip()
        return
    yield api.fitness(identity.ref if identity.uses else "It", identity.uses)
    if identity.compared:
        yield "It is unchanged, and holds the vectors that the store has."
    else:
        yield "It is unchanged by its own record. It was not compared with a store's vectors."


def evidence(
    ref: options.Ref,
    out: Annotated[str, Argument(metavar="OUT.zip")],
    export: Annotated[
        str | None,
        Option(metavar="PATH", help="Also cover this export of the version, such as an ONNX folder."),
    ] = None,
    store: options.Store = api.DEFAULT_STORE,
) -> Result:
    """Pack a version's record for a third party, who can check it without debiasflow."""
    record = debiasflow.Store(store).evidence(ref, out, export=export)
    lines = [
        f"Wrote the evidence for {record['ref']} to {out}. Its README.txt says how to check it.",
        api.fitness(record["ref"], record["uses"]),
        f"Send the log's head by another route: {record['log_head']}",
    ]
    if export:
        lines.append(f"With it, send the export's digest: {record['export_sha256']}")
    return Result(record, lines)

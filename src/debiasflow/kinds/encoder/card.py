"""The model card of an exported sentence encoder."""

import re
from collections.abc import Iterable
from pathlib import Path

from debiasflow.core.display import markdown_text, number
from debiasflow.gate.figures import measured
from debiasflow.kinds.encoder.metrics import EncoderMetrics
from debiasflow.store.version import Version

USAGE = '```python\nfrom sentence_transformers import {0}\n\nmodel = {0}("path/to/this/folder")\n```'
_FRONT_MATTER = re.compile(r"\s*---\n(.*?\n)---", re.DOTALL)
# The keys that still hold for the debiased model, each with its indented lines. Benchmark results don't.
_INHERITED = re.compile(r"^(?:license\w*|language|library_name|pipeline_tag):.*\n(?:[ -].*\n)*", re.MULTILINE)


def model_card(version: Version, digests: dict[str, str], source_card: Path, usage: str) -> str:
    """`digests` are those of the exported files. The source may have had no card."""
    metrics = EncoderMetrics.from_json(version.metrics())
    manifest, ref, source = version.manifest, version.entry.ref, version.manifest["source"]
    old = _FRONT_MATTER.match(source_card.read_text("utf-8-sig", "replace")) if source_card.exists() else None
    front = "".join(_INHERITED.findall(old[1])) if old else ""
    if source["commit"]:
        origin = source["origin"]
        front += f"base_model: {origin.removeprefix('hf://').partition('@')[0]}\n"
    else:
        origin = Path(source["origin"]).name  # the card is for others, who have no use for a local path
    provenance = {
        "Version": ref,
        "Made": f"{manifest['created']}, with debiasflow {manifest['packages']['debiasflow']}",
        "Manifest's SHA-256": version.entry.manifest_sha256,
        "Source": origin,
        "Source's SHA-256": source["sha256"],
    }
    figures = [(row.label, number(row.before), number(row.after)) for row in measured(metrics.readings())]
    sections = [
        f"---\n{front}tags:\n- sentence-transformers\n- debiasflow\n---",
        f"# {markdown_text(ref)}",
        markdown_text(
            f"This is {origin}, debiased for {metrics.topic}. The method {metrics.method.summary}."
        ),
        usage,
        "## Figures",
        markdown_text(" ".join(metrics.fitness())),
        _table(("Figure", "Source", "This model"), figures),
        *(markdown_text(f"{title}: {text}") for title, text in metrics.sentences().items()),
        "## Limits",
        "\n".join(f"- {markdown_text(limit)}" for limit in metrics.limits()),
        "## Licence",
        "This is a modified copy, and the source's licence applies to it. "
        "Check its terms before you share it.",
        "## Provenance",
        _table(("Item", "Value"), provenance.items()),
        _table(("File", "SHA-256"), digests.items()),
    ]
    return "\n\n".join(sections) + "\n"


def _table(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [heading, ("---",) * len(heading), *(map(markdown_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

"""Judges an embedding as it stands, wherever it was made."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version as package_version
from typing import Any

from debiasflow.api.settings import settings_of, takes_settings
from debiasflow.core.arguments import Place, as_list
from debiasflow.core.display import listed
from debiasflow.core.errors import InputError
from debiasflow.core.files import write_page
from debiasflow.core.redaction import redact_address
from debiasflow.gate.figures import CLASSIFIER
from debiasflow.gate.scores import Scores
from debiasflow.io.sources.fetching import mirrors_of
from debiasflow.io.sources.paths import content_sha256, require_path
from debiasflow.kinds.checking import check_target
from debiasflow.kinds.resolving import one_source, resolve_for_reading
from debiasflow.kinds.targets import Target
from debiasflow.report.advice import Advice, advice_for
from debiasflow.runs.config import RunSpec, load_spec
from debiasflow.runs.settings import SETTINGS
from debiasflow.search import page as search_page
from debiasflow.search import wording as search_wording
from debiasflow.search.results import SearchAssessment
from debiasflow.store.outputs import page_path


@takes_settings("check")
def check(
    source: Any = None, *, config: Place | None = None, out: Place | None = None, **settings: Any
) -> dict[str, Any]:
    """Judge word vectors, a model or records as they stand: their bias, and with `data` a classifier's.

    Unlike `audit`, this debiases nothing.

    Args:
        source: A catalogue name, path, URL or version, embeddings in memory, or a ranker: a function
            `score(query, documents)`. Leave it out with `ranker`.
        config: A TOML file, whose `[gate]` table may set the limits.
        out: Where to write a page with the result.

    Returns:
        The figures, each check with its value and limit, whether all of them `passed`, and the `uses` that
        the source is fit for. Vectors can pass for similarity, and not be fit for training.

    Example:
        >>> debiasflow.check("glove.txt.gz")["passed"], debiasflow.check("glove@1")["uses"]
        (False, ['training', 'similarity'])
    """
    return judge(source, config, settings, out).scores.model_dump(mode="json")


@dataclass(frozen=True)
class CheckResult:
    """The scores, with what the terminal and the page say about them."""

    name: str
    scores: Scores
    advice: list[Advice]

    @property
    def search(self) -> SearchAssessment | None:
        return getattr(self.scores, "search", None)

    @property
    def topic(self) -> str:
        varied = search_wording.subjects(self.search) if self.search else []
        return listed(list(filter(None, [*varied, self.scores.subject()[0]])))

    @property
    def verdict(self) -> str:
        outcome = "Passed" if self.scores.passed else "FAILED"
        return f"{outcome} on the figures of its run." if self.scores.figures_from_run else f"{outcome}."

    @property
    def notices(self) -> list[str]:
        """What a reader must know before the verdict."""
        notices = self.scores.caveats()
        if self.search:
            notices = [*notices, *search_wording.untested(self.search.sample)]
        if time := self.scores.figures_from_run:
            stale = f"Nothing was measured now. These figures are from the run that made it, on {time[:10]}."
            notices = [f"{stale} `--data` tests it on new records.", *notices]
        return list(dict.fromkeys(notices))

    @property
    def notes(self) -> list[str]:
        if "training" in self.scores.uses and not self.scores.downstream:
            return ["No classifier was trained. `--data` measures one on your own labelled texts."]
        return []

    @property
    def figures(self) -> list[tuple[str, float | None]]:
        rows = list(self.scores.rows())
        data = "its run's data" if self.scores.figures_from_run else "your data"
        for figure in CLASSIFIER:
            if (value := getattr(self.scores.downstream, figure.key, None)) is not None:
                rows.append((f"{figure.heading}, classifier on {data}", value))
        return rows


def judge(source: object, config: Place | None, flags: dict[str, Any], out: Place | None) -> CheckResult:
    flags = dict(flags)
    source = one_source(source, flags.pop("ranker", None))
    spec = load_spec(config, flags)
    named_store = spec.store if config or flags.get("store") else None
    target = resolve_for_reading(source, named_store, spec.kind)
    page = None if out is None else page_path(out, target.place, *spec.input_files)
    scores = check_target(target, spec)
    command = _treatment(target, scores, config, flags)
    result = CheckResult(target.name, scores, advice_for(scores.failed, command))
    if page:
        from debiasflow.report.pages import render

        inputs = list(_inputs(target, scores, spec, config))
        write_page(page, render("check.html", result=result, inputs=inputs, search_wording=search_page))
    return result


def _treatment(target: Target, scores: Scores, config: Place | None, flags: dict[str, Any]) -> str | None:
    """The command that treats the source, with the flags that it was checked with. A version needs none."""
    if target.version:
        return None
    # A run can't change a ranker. It also only guesses names, and would be rejected for those that it misses.
    if target.kind == "ranker" or any(check.name == "name_dependence" for check in scores.failed):
        words = ["blind", flags.get("documents") or "DOCUMENTS", "blind.csv"]
        flags = {"name_column": flags.get("name_column") or "NAME", "text_column": flags.get("text_column")}
    else:
        words = ["run", target.place or "SOURCE", *(["--config", config] if config else [])]
    for setting in settings_of("run"):
        for value in as_list(flags.get(setting.name) or []):
            words += [setting.flag, value]
    return shlex.join(["debiasflow", *(redact_address(str(word)) for word in words)])


def _inputs(
    target: Target, scores: Scores, spec: RunSpec, config: Place | None
) -> Iterator[tuple[str, str, str | None]]:
    """Each input's role, its name and its digest."""
    if version := target.version:
        yield "Version", version.entry.ref, version.sha256
        yield "Made from", version.source or "", version.manifest["source"]["sha256"]
    elif scores.sha256 or target.kind == "ranker":
        yield "Source", target.name, scores.sha256
        if scores.revision not in (None, target.name):
            role = "Model" if target.kind == "ranker" else "Revision"
            yield role, redact_address(str(scores.revision)), None
    else:
        yield "Source", target.name, _digest(target.place)
    for name, file in spec.files.items():
        if "check" in SETTINGS[name].commands:
            yield name.replace("_", " ").capitalize(), redact_address(file), _digest(file)
    for folder in spec.wordlists or ():
        yield "Word lists", redact_address(folder), None
    if config:
        yield "Config", redact_address(str(config)), _digest(str(config))
    yield "Checked with", f"debiasflow {package_version('debiasflow')}, seed {spec.seed}", None


def _digest(place: str | None) -> str | None:
    """None for what is no file or folder of parts, such as a URL."""
    if not place or mirrors_of(place) or ("://" in place and not place.startswith("s3://")):
        return None
    with suppress(InputError):
        return content_sha256(require_path(place)[0])
    return None

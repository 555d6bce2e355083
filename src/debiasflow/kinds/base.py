"""What a kind of embedding must do. The tasks and the commands call this, and never ask which kind it is."""

from collections.abc import Collection
from pathlib import Path
from typing import ClassVar, Protocol

import pyarrow as pa

from debiasflow.gate.results import Metrics
from debiasflow.gate.scores import Scores
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.targets import Target
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Candidate, Converted, Direction, Fit, Fitted, Inputs, Workspace


class Kind(Protocol[Direction, Fit]):
    noun: ClassVar[str]  # as in "leave it out for word vectors"
    takes: ClassVar[Collection[str]]  # which of the settings that only some kinds take
    metrics: ClassVar[type[Metrics]]  # the class that `compare` returns

    def methods(self, spec: RunSpec) -> list[str]:
        """The methods that suit these settings, with the default first."""

    def check_settings(self, target: Target, spec: RunSpec) -> None:
        """Refuse a mistake, such as a source that isn't there, before any slow work."""

    def prepare(self, target: Target, spec: RunSpec) -> Inputs:
        """Step 1: fetch the source, and note the digests of everything that decides a version."""

    def convert(self, inputs: Inputs, workspace: Workspace) -> Converted:
        """Step 2: make the source ready to be read in pieces."""

    def direction(self, table: Converted) -> Direction:
        """Step 3: find what is to be removed."""

    def fit(self, table: Converted, subspace: Direction) -> Fit:
        """Step 4: fit the method."""

    def write(self, fitted: Fitted[Direction, Fit], folder: Path) -> None:
        """Step 5: write the candidate's files."""

    def compare(self, candidate: Candidate[Direction]) -> tuple[Metrics, pa.Table | None]:
        """Step 6: read the candidate back, measure it and its source, and check the method's promises.

        The table has each row's errors, for the checks that apply to every row.
        """

    def measure(self, target: Target, experiments: Experiments) -> Scores:
        """Run these experiments on one embedding, for `check` and `evaluate`. `compare` shares its code."""

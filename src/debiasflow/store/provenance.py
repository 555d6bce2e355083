"""Which version some vectors are."""

from dataclasses import asdict, dataclass, field

from debiasflow.store.version import Version


@dataclass(frozen=True)
class Provenance:
    """Record this beside a trained model. Every digest is a SHA-256."""

    ref: str  # such as glove@3, whichever alias was asked for
    sha256: str  # of the vectors, or of the transform if it has none, as in the manifest
    manifest_sha256: str
    log_head: str  # of the log's newest entry when the version was read
    method: str
    attributes: tuple[str, ...]
    # The digests settle the uses, so they play no part in equality.
    fit_for: str | None = field(default=None, compare=False)  # the first of `uses`
    uses: tuple[str, ...] = field(default=(), compare=False)  # of "training", "search" and "similarity"

    @classmethod
    def of(cls, version: Version) -> "Provenance":
        entry, method = version.entry, version.manifest["settings"]["method"]
        return cls(
            entry.ref,
            version.sha256,
            entry.manifest_sha256,
            version.log_head,
            method,
            (*version.attributes(),),
            version.fit_for,
            tuple(version.uses),
        )

    def to_dict(self) -> dict[str, str]:
        """A flat dict of strings, as experiment trackers take."""
        joined = {"attributes": ",".join(self.attributes), "uses": ",".join(self.uses)}
        return asdict(self) | joined | {"fit_for": self.fit_for or ""}

    def matches(self, claim: dict[str, str]) -> bool:
        """Whether an export's record names this version. It may predate the log's head, and the uses."""
        actual = self.to_dict()
        uses = {key: actual[key] for key in ("fit_for", "uses")}
        return uses | claim == actual | {"log_head": claim.get("log_head")}

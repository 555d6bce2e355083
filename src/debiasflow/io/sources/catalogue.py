"""The official GloVe releases, and where each is served."""

from dataclasses import dataclass

DEFAULT_SOURCE = "glove.6B.50d"

_STANFORD = "https://nlp.stanford.edu/data"
_STANFORD_2024 = f"{_STANFORD}/wordvecs"
_HUGGING_FACE = "https://huggingface.co/stanfordnlp/glove/resolve/1db2080b2d94def6e5b0386a523102f9d8849e9d"

# The mirrors' files differ (Hugging Face's 6B members end in an extra <unk> row), so each has its own.
_DIGESTS = {
    _STANFORD: {
        "glove.6B.zip": "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
        "glove.6B.50d.txt": "d8f717f8dd4b545cb7f418ef9f3d0c3e6e68a6f48b97d32f8b7aae40cb31f96f",
        "glove.6B.100d.txt": "95dde4dfd627ab26608d33e76d1195ec059734bd29089ea52cadb08d07c64544",
        "glove.6B.300d.txt": "91125602f730fea7ca768736c6f442e668b49db095682bf2aad375db061c21ed",
        "glove.42B.300d.zip": "03d5d7fa28e58762ace4b85fb71fe86a345ef0b5ff39f5390c14869da0fc1970",
        "glove.840B.300d.zip": "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
        "glove.twitter.27B.zip": "792af52f795d1a32c9842a3240f5f3fe5e941a8ff6df5eb0f9d668092ebc019c",
    },
    _STANFORD_2024: {
        "glove.2024.wikigiga.50d.zip": "afa5e258ee38272db6394547c4b075ecbb7b2164e98542c8d1237b6029b35a65",
    },
    _HUGGING_FACE: {
        "glove.6B.zip": "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
        "glove.6B.50d.txt": "c99ba128d1efdaa3496b7542ba599ecdd1dd6679114d3b5ce19f0ec208b4aa5b",
        "glove.6B.300d.txt": "a12599d41e3589c7160be27fffe5b0080eccd0f0c75f46666c59f90188093c40",
        "glove.840B.300d.zip": "f47355dd5b267bd10f08671e513790690233c76a9ffd73aa915d78f894a8912e",
    },
}


@dataclass(frozen=True)
class Mirror:
    """A file on a server. Of a zip, at most one of `member` and `extracted` is set."""

    url: str
    member: str | None = None  # is read from the cached zip
    sha256: str | None = None
    extracted: str | None = None  # a member that is fetched and cached alone; `sha256` is then its digest


@dataclass(frozen=True)
class Release:
    """`mirrors` are tried in order, the publisher first. `rows` is the publisher's count."""

    name: str
    width: int
    rows: int | None
    cased: bool | None
    mirrors: tuple[Mirror, ...]

    @property
    def pinned(self) -> bool:
        """Whether the publisher's file has a known digest. A fallback mirror may still lack one."""
        return self.mirrors[0].sha256 is not None


def _of_2014(name: str, width: int, rows: int | None, archive: str, cased: bool = False) -> Release:
    member, mirrors = f"{name}.txt", []
    for site in (_STANFORD, _HUGGING_FACE):
        if member in _DIGESTS[site]:
            mirrors.append(Mirror(f"{site}/{archive}", sha256=_DIGESTS[site][member], extracted=member))
        else:
            mirrors.append(Mirror(f"{site}/{archive}", member, _DIGESTS[site].get(archive)))
    return Release(name, width, rows, cased, tuple(mirrors))


def _of_2024(name: str, width: int, rows: int | None = None) -> Release:
    mirror = Mirror(f"{_STANFORD_2024}/{name}.zip", sha256=_DIGESTS[_STANFORD_2024].get(f"{name}.zip"))
    return Release(name, width, rows, cased=False, mirrors=(mirror,))


_RELEASES = [
    *(_of_2014(f"glove.6B.{width}d", width, 400_000, "glove.6B.zip") for width in (50, 100, 200, 300)),
    _of_2014("glove.42B.300d", 300, 1_917_494, "glove.42B.300d.zip"),
    _of_2014("glove.840B.300d", 300, 2_196_017, "glove.840B.300d.zip", cased=True),
    *(
        _of_2014(f"glove.twitter.27B.{width}d", width, None, "glove.twitter.27B.zip")
        for width in (25, 50, 100, 200)
    ),
    _of_2024("glove.2024.wikigiga.50d", 50, 1_291_147),
    *(_of_2024(f"glove.2024.wikigiga.{width}d", width) for width in (100, 200, 300)),
    _of_2024("glove.2024.dolma.300d", 300),
]
CATALOGUE = {release.name: release for release in _RELEASES}

"""Write store-416bc76.tar.xz: two small stores, their sources, and exports, as that release made them.

Every later release must open that archive, so it is never made again.
It was run in a checkout of that release, as `PYTHONPATH=tests python make_store_416bc76.py`.
"""

import gzip
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from support import EXCERPT
from support.models import hub_serving, publish_model, save_model
from support.stores import IMPOSSIBLE, publish_tiny, tiny_glove, trail, trail_json
from support.web import WebServer

ARCHIVE = Path(__file__).absolute().with_name("store-416bc76.tar.xz")


def plain(web):
    """glove@1 (hard), glove@2 (soft), a rejected run, and glove@3 (hard, with one word more to keep)."""
    Path("tiny.txt").write_bytes(tiny_glove())
    url = web.serve("/tiny.txt", tiny_glove())  # a file's path would be recorded
    first = publish_tiny("plain", url)
    Path("lists").mkdir()
    specific = Path(first.path, "wordlists", "gender_specific.txt")
    Path("lists", specific.name).write_bytes(specific.read_bytes() + b"nurse\n")
    others = [{"method": "soft"}, {"gate": IMPOSSIBLE}, {"wordlists": "lists"}]
    assert [publish_tiny("plain", url, **each).version for each in others] == [2, None, 3]


def signed(web, key):
    """both@1 (hard) and both@2 (blind), for gender and religion, and the encoder tiny@1."""
    from debiasflow.lexicon.loading import load_wordlists

    religion = load_wordlists("religion")
    needed = {word for each in [*religion.definitional, *religion.equalize] for word in each.words}
    needed |= {*religion.targets, *(line.split(" ")[0] for line in tiny_glove().decode().splitlines())}
    rows = [line.split(" ")[:21] for line in gzip.decompress(EXCERPT.read_bytes()).decode().splitlines()]
    Path("both.txt").write_text("".join(f"{' '.join(row)}\n" for row in rows if row[0] in needed), "utf-8")
    url = web.serve("/both.txt", Path("both.txt").read_bytes())
    for method in ("hard", "blind"):
        settings = {"name": "both", "method": method, "wordlists": ["gender", "religion"], "sign_key": key}
        assert publish_tiny("signed", url, **settings).status == "published"
    assert publish_model("signed", "hf://team/tiny", sign_key=key).status == "published"
    trail("signed", "promote", "both@2", "production", "--reason", "approved", "--sign-key", key)
    Path("allowed").write_text(f"ana@example.com {Path(f'{key}.pub').read_text()}")
    Path("head.txt").write_text(trail_json("signed", "verify")["head"])
    for name in ("both.npy", "both.parquet", "both.safetensors", "both.vec"):
        trail("signed", "export", "both@2", f"exports/{name}", "--limit", 20)
    trail("signed", "export", "tiny", "exports/model", "--format", "model")


def pack():
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for file in sorted(path for path in Path().rglob("*") if path.is_file()):
            member = tarfile.TarInfo(file.as_posix())  # with no owner or time
            member.size = file.stat().st_size
            with file.open("rb") as content:
                archive.addfile(member, content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, WebServer() as web:
        model, key = Path(scratch, "model"), f"{scratch}/ana"
        with hub_serving({"main": ("a" * 40, model)}, []) as hub:
            os.environ |= {"LOGNAME": "example", "DEBIASFLOW_CACHE": f"{scratch}/cache"}
            os.environ |= {"HF_ENDPOINT": hub, "HF_HOME": f"{scratch}/hub"}
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
            Path(scratch, "content").mkdir()
            os.chdir(Path(scratch, "content"))
            shutil.copytree(save_model(model), "model")
            plain(web)
            signed(web, key)
            pack()
    print(f"{ARCHIVE.name}: {ARCHIVE.stat().st_size:,} bytes")

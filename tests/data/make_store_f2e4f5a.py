"""Write store-f2e4f5a.tar.xz: two small stores, their sources, and exports, as that release made them.

Every later release must open that archive, so it is never made again.
It was run with that release installed, and with that release's `tests` folder on the path.
"""

import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

import debiasflow
from support.models import hub_serving, publish_model, save_model
from support.records import table
from support.running import publish
from support.stores import publish_tiny, tiny_glove, trail_json

ARCHIVE = Path(__file__).absolute().with_name("store-f2e4f5a.tar.xz")


def plain():
    """glove@1 (hard, in production), glove@2 (blind), and the records hosted@1."""
    Path("tiny.txt").write_bytes(tiny_glove())
    for method in ("hard", "blind"):  # without `origin`, the file's whole path would be recorded
        assert publish_tiny("plain", "tiny.txt", origin="tiny.txt", method=method).version
    table(1200).to_parquet("people.parquet")
    columns = {"data": {"group_column": "gender", "label_column": "job"}, "origin": "people.parquet"}
    assert publish("plain", "people.parquet", name="hosted", kind="records", **columns).version
    store = debiasflow.Store("plain")
    store.promote("glove@1", "production", reason="approved")
    store.export("glove@2", "exports/glove.npy", limit=20)
    store.export("hosted", "exports/hosted.safetensors")
    table(200, seed=1).to_parquet("new.parquet")
    debiasflow.apply("hosted", "new.parquet", "exports/applied.parquet", store="plain")


def signed(key):
    """The encoder tiny@1, with a name to hide and a search of the user's. Its promotion is unsigned."""
    Path("names.txt").write_text("Zorvath Quillfeather\n")
    skills = ("nurse", "welder", "teacher", "driver", "cook", "clerk", "baker", "tailor")
    texts = [f"{{name}} has been a {skill} for {years} years." for skill in skills for years in (2, 9, 14)]
    Path("documents.txt").write_text("text\n" + "\n".join(texts))
    Path("queries.txt").write_text("text\n" + "\n".join(f"Ring 555-0199 about a {skill}" for skill in skills))
    search = {"documents": "documents.txt", "queries": "queries.txt"}
    outcome = publish_model("signed", "hf://team/tiny", sign_key=key, hide_names="names.txt", search=search)
    assert outcome.version
    debiasflow.Store("signed").promote("tiny@1", "production", reason="approved without a key")
    Path("allowed").write_text(f"ana@example.com {Path(f'{key}.pub').read_text()}")


def pack():
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for file in sorted(path for path in Path().rglob("*") if path.is_file()):
            member = tarfile.TarInfo(file.as_posix())  # with no owner or time
            member.size = file.stat().st_size
            with file.open("rb") as content:
                archive.addfile(member, content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        model, key = Path(scratch, "model"), f"{scratch}/ana"
        with hub_serving({"main": ("a" * 40, model)}, []) as hub:
            os.environ |= {"LOGNAME": "example", "DEBIASFLOW_CACHE": f"{scratch}/cache"}
            os.environ |= {"HF_ENDPOINT": hub, "HF_HOME": f"{scratch}/hub"}
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
            Path(scratch, "content").mkdir()
            os.chdir(Path(scratch, "content"))
            plain()
            save_model(model)
            signed(key)
            Path("head.txt").write_text(trail_json("plain", "verify")["head"])
            pack()
    print(f"{ARCHIVE.name}: {ARCHIVE.stat().st_size:,} bytes")

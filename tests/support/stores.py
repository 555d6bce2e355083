"""Small inputs and stores for testing the audit trail. What has no public route is reached from here."""

import gzip
import hashlib
import io
import json
import subprocess
import sys
import tarfile
from contextlib import redirect_stdout
from functools import cache

from debiasflow.core.errors import outside_failures
from debiasflow.core.files import files_under, is_local, locate, write_file
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.store.commit import commit_run, new_run_folder
from support import EXCERPT, ROOT

# So few words and columns say nothing about quality. These stores are for testing the record.
LENIENT = {
    "min_list_coverage": 0,
    "min_specific_coverage": 0,
    "min_variance_explained": 0,
    "max_similarity_drop": 2,
    "min_similarity": -1,
    "min_neighbour_overlap": 0,
}
IMPOSSIBLE = LENIENT | {"min_neighbour_overlap": 1.5}
QUESTIONS = [
    ["similarity", "she", "he"],
    ["neighbours", "nurse"],
    ["analogy", "he", "king", "she"],
    ["bias"],
    ["occupations"],
    ["weat"],
]


@cache
def tiny_glove():
    """The first 20 columns of the most frequent words, and of those that debiasing needs."""
    lists = load_wordlists()
    needed = {word for each in [*lists.definitional, *lists.equalize] for word in each.words}
    needed |= {
        *lists.targets,
        *(word for pairs in lists.similarity.values() for pair in pairs[:20] for word in pair[:2]),
    }
    rows = [line.split(" ")[:21] for line in gzip.decompress(EXCERPT.read_bytes()).decode().splitlines()]
    return "".join(
        f"{' '.join(row)}\n" for at, row in enumerate(rows) if at < 400 or row[0] in needed
    ).encode()


def gate_table():
    return "[gate]\n" + "".join(f"{key} = {value}\n" for key, value in LENIENT.items())


def publish_tiny(store, source, **settings):
    from support.running import publish  # loads Prefect and matplotlib

    return publish(store, source, **{"gate": LENIENT, "method": "hard"} | settings)


def unpack(name, folder):
    """An archive of tests/data."""
    with tarfile.open(ROOT / "tests" / "data" / f"store-{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def commit_files(place, files=None, name="glove", summary=None, manifest=None, **options):
    """A version that holds just these files, through the store's own protocol and with no pipeline."""
    manifest = manifest or {"kind": "words", "settings": {"method": "hard"}}
    with new_run_folder(place, name) as folder:
        for file, content in (files or {"embeddings.parquet": b"vectors"}).items():
            write_file(folder / file, content)
        return commit_run(place, folder, name, manifest, summary or {}, **options)


@cache
def _commands():
    """Calling the app would build them anew each time, which takes longer than most of them do."""
    from typer.main import get_command

    from debiasflow.cli.main import app

    return get_command(app)


def trail(store, *arguments, status=0):
    """What a command prints. Its failures are raised, not turned into a message."""
    with redirect_stdout(io.StringIO()) as printed, outside_failures():
        ended = _commands()([*map(str, arguments), "--store", str(store)], standalone_mode=False)
    assert (ended or 0) == status, printed.getvalue()
    return printed.getvalue()


def trail_json(store, *arguments, **options):
    return json.loads(trail(store, *arguments, "--json", **options))


def folder_of(store, ref):
    """The run folder of `NAME` or `NAME@NUMBER`."""
    name, _, number = ref.partition("@")
    return locate(trail_json(store, "history", name)[int(number or 0) - 1]["path"])


def manifest_of(store, ref):
    return json.loads((folder_of(store, ref) / "manifest.json").read_bytes())


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def snapshot(place):
    """The digest of each file, by its path from the folder or S3 prefix."""
    root = locate(place)
    return {"/".join(file.parts[len(root.parts) :]): sha256(file) for file in files_under(root)}


def entry_file(store, number):
    return store / "log" / f"{number:08d}.json"


def read_entry(store, number):
    return json.loads(entry_file(store, number).read_bytes())


def rewrite_entry(store, number, /, **changes):
    """As someone would who has read the format: with a right checksum."""
    fields = read_entry(store, number) | changes
    del fields["checksum"]
    fields["checksum"] = hashlib.sha256(f"{json.dumps(fields, indent=2)}\n".encode()).hexdigest()
    entry_file(store, number).write_bytes(f"{json.dumps(fields, indent=2)}\n".encode())


def flip_byte(file, at=None):
    content = bytearray(file.read_bytes())
    content[len(content) // 2 if at is None else at] ^= 1
    with file.open("r+b" if is_local(file) else "wb") as opened:  # truncating would wait for the disk
        opened.write(bytes(content))


def start_publishers(*jobs):
    """Each job is a dict for tests/store/live/publishers.py, and gets a process."""
    script = ROOT / "tests" / "store" / "live" / "publishers.py"
    plan = json.dumps([{"gate": LENIENT, "method": "hard"} | job for job in jobs], default=str)
    return subprocess.Popen([sys.executable, "-P", script, plan], stdout=subprocess.PIPE)


def exit_codes(publishers):
    try:
        return json.loads(publishers.communicate(timeout=900)[0])
    finally:
        publishers.terminate()

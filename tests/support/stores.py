"""Small inputs and stores for testing the audit trail, and its commands without a process each."""

import gzip
import io
import json
import subprocess
import sys
import tarfile
from contextlib import redirect_stdout
from functools import cache

from debiasflow.core.digests import describe_files
from debiasflow.core.errors import outside_failures
from debiasflow.core.files import is_local, locate, write_file
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.store.commit import commit_run, new_run_folder
from debiasflow.store.repository import store_root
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


def commit_files(place, files=None, name="glove", summary=None, **options):
    """A version that holds just these files, through the store's own protocol and with no pipeline."""
    store = store_root(place)
    with new_run_folder(store, name) as folder:
        for file, content in (files or {"embeddings.parquet": b"vectors"}).items():
            write_file(folder / file, content)
        return commit_run(
            store, folder, name, {"kind": "words", "settings": {"method": "hard"}}, summary or {}, **options
        )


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


def snapshot(store):
    return describe_files(locate(store))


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
